//! Who fixes a fault in work that was built from cards, and within which files.

use super::{ScopeRules, failures_to_fix, open_contract_changes};
use crate::{Card, CaseId, FindingId, Reason, Stage, State, any_matches};

/// Who plays a stage this time.
#[derive(Default)]
pub(super) struct Assignee {
    pub(super) role: String,
    /// The cards' files, where they bound the work.
    pub(super) bound: Option<Vec<String>>,
    /// Further files that the user let the same work write.
    pub(super) widened: Vec<String>,
}

pub(super) fn assignee(state: &State, stage: &Stage, reason: &Reason) -> Assignee {
    let fallback = stage.role.as_deref().unwrap_or_default();
    if !stage.to_owner || !state.cards.bind() {
        return Assignee { role: fallback.into(), ..Assignee::default() };
    }
    let everyone = || state.cards.all().iter().map(|card| card.role.as_str()).collect();
    let suspects = owners(state, reason).unwrap_or_else(everyone);
    let reach = ScopeRules::of(state).of_role(fallback);
    let is_in_reach = |card: &Card| {
        suspects.contains(&&*card.role) && card.files.iter().any(|file| reach.covers(file))
    };
    let shared = suspects.iter().any(|role| *role != suspects[0]);
    // When several roles could be at fault, the stage's own role takes the work. If it may write
    // none of their files it could do nothing, so the first of them takes it.
    let owner = suspects.first().filter(|_| !(shared && state.cards.all().iter().any(is_in_reach)));
    let role = owner.copied().unwrap_or(fallback);
    let is_theirs = |holder: &str| owner.is_none() || holder == role;

    let scope = ScopeRules::of(state).of_role(role);
    let cards = state.cards.all().iter().filter(|card| is_theirs(&card.role));
    let files = cards.flat_map(|card| &card.files).filter(|file| scope.covers(file));
    let gained = gained_files(state).into_iter().filter(|(holder, _)| is_theirs(holder));
    let widened: std::collections::BTreeSet<_> = gained.map(|(_, path)| path).collect();
    Assignee {
        role: role.into(),
        bound: Some(files.cloned().collect()),
        widened: widened.into_iter().cloned().collect(),
    }
}

/// The part of the reason for building again that concerns a card; none if it is all other cards'.
pub(super) fn share_of(state: &State, card: &Card, reason: &Reason) -> Option<Reason> {
    match reason {
        Reason::Findings(ids) => {
            let path = |id: &FindingId| state.reviews.finding(id)?.path.as_ref();
            let owns =
                |c: &Card, id: &FindingId| path(id).is_some_and(|p| any_matches(&c.files, p));
            share(state, card, ids, owns).map(Reason::Findings)
        }
        Reason::CasesFailed(ids) => {
            let owns = |c: &Card, id: &CaseId| {
                state.cases.get(id).and_then(|case| case.card.as_ref()) == Some(&c.id)
            };
            share(state, card, ids, owns).map(Reason::CasesFailed)
        }
        other => Some(other.clone()),
    }
}

/// The ids that the card owns, and those that no card does.
fn share<Id: Clone>(
    state: &State,
    card: &Card,
    ids: &[Id],
    owns: impl Fn(&Card, &Id) -> bool,
) -> Option<Vec<Id>> {
    let concerns = |id: &&Id| owns(card, id) || !state.cards.all().iter().any(|c| owns(c, id));
    let own: Vec<Id> = ids.iter().filter(concerns).cloned().collect();
    (!own.is_empty() || ids.is_empty()).then_some(own)
}

/// The roles behind a failure; none if a part of it cannot be traced.
fn owners<'a>(state: &'a State, reason: &Reason) -> Option<Vec<&'a str>> {
    let gained = gained_files(state);
    let of_files = |files: &[String]| -> Vec<&str> {
        let cards =
            state.cards.all().iter().filter(|c| files.iter().any(|f| any_matches(&c.files, f)));
        let gainers = gained.iter().filter(|(_, path)| files.contains(path));
        cards.map(|card| &*card.role).chain(gainers.map(|(role, _)| *role)).collect()
    };
    let parts: Vec<Vec<&str>> = match reason {
        Reason::ChecksFailed => {
            failures_to_fix(state).iter().map(|result| of_files(&result.files)).collect()
        }
        Reason::ContractChangeRefused => {
            let (violations, tests) = open_contract_changes(state);
            let paths = violations.into_iter().map(|violation| violation.path);
            let paths: Vec<_> = paths.chain(tests.into_iter().flat_map(|t| t.files)).collect();
            vec![of_files(&paths)]
        }
        Reason::Findings(ids) => {
            let findings = ids.iter().filter_map(|id| state.reviews.finding(id));
            findings.map(|finding| of_files(finding.path.as_slice())).collect()
        }
        Reason::CasesFailed(ids) => {
            let of_case = |id: &CaseId| {
                let card = state.cases.get(id).and_then(|case| case.card.as_ref());
                state.cards.all().iter().filter(|c| Some(&c.id) == card).map(|c| &*c.role).collect()
            };
            ids.iter().map(of_case).collect()
        }
        _ => Vec::new(),
    };
    (!parts.is_empty() && !parts.iter().any(Vec::is_empty)).then(|| parts.concat())
}

/// The files that roles changed beyond their cards, because the user allowed it.
fn gained_files(state: &State) -> Vec<(&str, &String)> {
    let mut gained = Vec::new();
    for step in state.steps.since_cards().iter().filter(|step| !step.widened.is_empty()) {
        let bound = step.bound.as_deref().unwrap_or_default();
        let paths = step.changes.iter().map(|change| &change.path);
        gained.extend(paths.filter(|p| !any_matches(bound, p)).map(|p| (&*step.role, p)));
    }
    gained
}
