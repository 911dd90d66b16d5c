//! Who mends a fault in work that was built from cards, and within which files.

use super::*;
use crate::{Card, ReportKind, Stage, any_matches};

/// Who plays a stage this time.
#[derive(Default)]
pub(super) struct Assignee {
    pub(super) role: String,
    /// The cards' files, where they bound the work.
    pub(super) bound: Option<Vec<String>>,
    /// Further files that the user let the same work write.
    pub(super) widened: Vec<String>,
}

impl State {
    pub(super) fn assignee(&self, stage: &Stage, reason: &Reason) -> Assignee {
        let fallback = stage.role.as_deref().unwrap_or_default();
        if !stage.to_owner || !self.cards_bind {
            return Assignee { role: fallback.into(), ..Assignee::default() };
        }
        let everyone = || self.cards.iter().map(|card| card.role.as_str()).collect();
        let suspects = self.owners(reason).unwrap_or_else(everyone);
        let reach = self.role_scope(fallback);
        let is_in_reach = |card: &Card| {
            suspects.contains(&&*card.role) && card.files.iter().any(|file| reach.covers(file))
        };
        let shared = suspects.iter().any(|role| *role != suspects[0]);
        // The fallback takes what is unclear, unless its own scope keeps it from all of that.
        let owner = suspects.first().filter(|_| !(shared && self.cards.iter().any(is_in_reach)));
        let role = owner.copied().unwrap_or(fallback);
        let is_theirs = |holder: &str| owner.is_none() || holder == role;

        let scope = self.role_scope(role);
        let cards = self.cards.iter().filter(|card| is_theirs(&card.role));
        let files = cards.flat_map(|card| &card.files).filter(|file| scope.covers(file));
        let gained = self.gained_files().into_iter().filter(|(holder, _)| is_theirs(holder));
        let widened: std::collections::BTreeSet<_> = gained.map(|(_, path)| path).collect();
        Assignee {
            role: role.into(),
            bound: Some(files.cloned().collect()),
            widened: widened.into_iter().cloned().collect(),
        }
    }

    /// What concerns a card, of the reason for building again; none if that is all other cards'.
    pub(super) fn share_of(&self, card: &Card, reason: &Reason) -> Option<Reason> {
        let share = |ids: &[String], owns: &dyn Fn(&Card, &String) -> bool| {
            let concerns = |id: &&String| owns(card, id) || !self.cards.iter().any(|c| owns(c, id));
            let own: Vec<String> = ids.iter().filter(concerns).cloned().collect();
            (!own.is_empty() || ids.is_empty()).then_some(own)
        };
        match reason {
            Reason::Findings(ids) => {
                let path = |id: &String| self.finding(id)?.path.as_ref();
                let owns =
                    |c: &Card, id: &String| path(id).is_some_and(|p| any_matches(&c.files, p));
                share(ids, &owns).map(Reason::Findings)
            }
            Reason::CasesFailed(ids) => {
                let owns = |c: &Card, id: &String| {
                    self.case(id).and_then(|case| case.card.as_ref()) == Some(&c.id)
                };
                share(ids, &owns).map(Reason::CasesFailed)
            }
            other => Some(other.clone()),
        }
    }

    /// The roles behind a failure; none if a part of it cannot be traced.
    fn owners(&self, reason: &Reason) -> Option<Vec<&str>> {
        let gained = self.gained_files();
        let of_files = |files: &[String]| -> Vec<&str> {
            let cards =
                self.cards.iter().filter(|c| files.iter().any(|f| any_matches(&c.files, f)));
            let gainers = gained.iter().filter(|(_, path)| files.contains(path));
            cards.map(|card| &*card.role).chain(gainers.map(|(role, _)| *role)).collect()
        };
        let parts: Vec<Vec<&str>> = match reason {
            Reason::ChecksFailed => {
                self.failures_to_mend().iter().map(|result| of_files(&result.files)).collect()
            }
            Reason::PromiseBroken => {
                let (breaks, tests) = self.open_promises();
                let paths = breaks.into_iter().map(|broken| broken.path);
                let paths: Vec<_> = paths.chain(tests.into_iter().flat_map(|t| t.files)).collect();
                vec![of_files(&paths)]
            }
            Reason::Findings(ids) => {
                let findings = ids.iter().filter_map(|id| self.finding(id));
                findings.map(|finding| of_files(finding.path.as_slice())).collect()
            }
            Reason::CasesFailed(ids) => {
                let of_case = |id: &String| {
                    let card = self.case(id).and_then(|case| case.card.as_ref());
                    self.cards.iter().filter(|c| Some(&c.id) == card).map(|c| &*c.role).collect()
                };
                ids.iter().map(of_case).collect()
            }
            _ => Vec::new(),
        };
        (!parts.is_empty() && !parts.iter().any(Vec::is_empty)).then(|| parts.concat())
    }

    /// The files that roles changed beyond their cards, with the user's leave.
    fn gained_files(&self) -> Vec<(&str, &String)> {
        let mut gained = Vec::new();
        for step in self.steps_since_cards().iter().filter(|step| !step.widened.is_empty()) {
            let bound = step.bound.as_deref().unwrap_or_default();
            let paths = step.changes.iter().map(|change| &change.path);
            gained.extend(paths.filter(|p| !any_matches(bound, p)).map(|p| (&*step.role, p)));
        }
        gained
    }

    pub(super) fn steps_since_cards(&self) -> &[Step] {
        let cards = self.accepted().rfind(|step| step.kind == ReportKind::Cards);
        &self.steps[cards.map_or(self.steps.len(), |step| step.id.0)..]
    }
}
