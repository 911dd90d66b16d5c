//! Facts that a program can get, put in the brief so that no model turn is spent on finding them.

use baton_core::{Card, CaseSource, CheckStatus, Reason, ReportKind, Stage, StageKind};
use baton_documents::Language;
use baton_inspect::Uses;
use baton_workspace::{Oid, both};
use serde_json::{Value, json};

use super::Work;
use crate::Result;
use crate::checks::GitTree;
use crate::site::locked;

const DIFF_BYTES: usize = 40_000;
const FILES_LISTED: usize = 60;
const NAMES_TRACED: usize = 12;
const USES_PER_NAME: usize = 8;
const COMMON_WORD: usize = 300;

impl Work<'_> {
    pub(super) fn facts(&self, stage: &Stage) -> Result<Value> {
        let (state, step) = (&self.state, &self.step);
        let findings = step.findings.iter().filter_map(|id| state.finding(id));
        let mut facts = json!({
            "findings": findings.collect::<Vec<_>>(),
            "cases": step.cases.iter().filter_map(|id| state.case(id)).collect::<Vec<_>>(),
        });
        match step.kind {
            ReportKind::Work => {
                let after = step.card.iter().flat_map(|card| &card.after);
                let (built, passed_over): (Vec<_>, Vec<_>) =
                    after.partition(|id| self.built_cards().any(|card| card.id == **id));
                (facts["after"], facts["passed_over"]) = (json!(built), json!(passed_over));
                self.add_why_it_is_back(&mut facts);
            }
            ReportKind::Review => {
                let open = state
                    .findings
                    .iter()
                    .filter(|f| Some(&f.stage) == state.at.as_ref() && f.is_open());
                facts["earlier"] = json!(open.collect::<Vec<_>>());
                facts["narrowed"] =
                    json!(state.stage().is_some_and(|s| s.converge && state.reviews_made(s) > 0));
                let since = state.last_review(stage).map(|round| &round.saw.tree);
                self.add_change(&mut facts, since, true)?;
            }
            ReportKind::Qa => {
                // Where no reviewer reads the diff, QA does.
                let flow = state.flow();
                let reviewed = flow.reachable(None).iter().any(|s| s.kind == StageKind::Review);
                let since =
                    state.latest(&stage.id).and_then(|qa| qa.base.as_ref()).map(|base| &base.tree);
                self.add_change(&mut facts, since, !reviewed)?;
            }
            ReportKind::Cards => {
                let roles = state.card_roles(stage).into_iter().map(|(name, scope)| {
                    let description = self.site.setup.roles.get(name).map(|role| &role.description);
                    json!({ "name": name, "description": description, "write": scope.allow })
                });
                facts["card_roles"] = roles.collect();
                facts["built"] = json!(self.built_cards().collect::<Vec<_>>());
            }
            // A stage that writes nothing is there to study the code that the request names.
            ReportKind::Document if state.scope(step).is_read_only() => {
                let mut names = baton_inspect::names_in(&state.request.text);
                names.truncate(NAMES_TRACED);
                let tree = GitTree::new(self.site.repo(), &state.head.tree);
                facts["uses"] =
                    json!(self.telling(baton_inspect::uses(&tree, &names, USES_PER_NAME)?));
            }
            ReportKind::Escalation => {
                let matter = state
                    .open_question()
                    .map(|q| baton_documents::question(state, q, Language::English));
                facts["matter"] = json!(matter);
            }
            ReportKind::Document if stage.cases.is_some() => {
                let from_request =
                    state.cases.iter().filter(|case| case.source == CaseSource::Request);
                facts["given_cases"] = from_request.map(|case| &*case.summary).collect();
            }
            ReportKind::Intake | ReportKind::Document => {}
        }
        Ok(facts)
    }

    fn built_cards(&self) -> impl Iterator<Item = &Card> {
        self.state.accepted().filter_map(|step| step.card.as_ref())
    }

    fn add_why_it_is_back(&self, facts: &mut Value) {
        let state = &self.state;
        match &self.step.reason {
            Reason::ChecksFailed => {
                facts["failures"] = json!(state.failures_to_mend());
                facts["logs"] = json!(self.site.dir.checks(state.checks.len()));
            }
            Reason::PromiseBroken => {
                let (breaks, tests) = state.open_promises();
                (facts["breaks"], facts["tests"]) = (json!(breaks), json!(tests));
            }
            Reason::SentBack(step) => {
                facts["sent_back"] = json!(state.step(*step).map(|s| &s.report))
            }
            Reason::Conflicts(paths) => facts["conflicts"] = json!(paths),
            Reason::Revision => facts["revision"] = json!(true),
            Reason::InTurn | Reason::Rejected | Reason::Findings(_) | Reason::CasesFailed(_) => {}
        }
    }

    /// The code that changed since the role last looked, and where the changed names are used.
    fn add_change(&self, facts: &mut Value, since: Option<&String>, with_diff: bool) -> Result<()> {
        let (state, repo) = (&self.state, self.site.repo());
        let from = since.unwrap_or(&state.base.tree);
        let paths: Vec<String> = state.changed_code().cloned().collect();
        let results = state.checks.last().into_iter().flat_map(|run| &run.results);
        facts["passed"] =
            results.filter(|r| r.status == CheckStatus::Pass).map(|r| &*r.command).collect();
        facts["since_last"] = json!(since.is_some());
        facts["files"] = json!(paths[..paths.len().min(FILES_LISTED)]);
        facts["more_files"] = json!(paths.len().saturating_sub(FILES_LISTED));
        facts["dropped_tests"] =
            json!(state.checks.last().map(|run| &run.inspection.dropped_tests));
        if paths.is_empty() || *from == state.head.tree {
            return Ok(());
        }
        let (old, new) = (Oid::from(&**from), Oid::from(&*state.head.tree));
        let diff =
            || with_diff.then(|| repo.diff(&old, &new, Some(&paths), DIFF_BYTES)).transpose();
        let (uses, diff) = both(|| self.uses_of_changed_names(from, &paths), diff);
        facts["uses"] = json!(uses?);
        if let Some(diff) = diff? {
            facts["diff"] = json!(diff.text);
            facts["diff_rest"] = json!(diff.truncated.then(|| format!("git diff {from} HEAD")));
        }
        Ok(())
    }

    /// Names whose signature changed come first, since their callers are the likeliest to break.
    fn uses_of_changed_names(&self, from: &str, paths: &[String]) -> Result<Vec<Uses>> {
        let (repo, trees) = (self.site.repo(), [from, &self.state.head.tree].map(String::from));
        // Held throughout, so that roles side by side wait for one search.
        let mut last = locked(&self.site.last_uses);
        if let Some((_, uses)) = last.as_ref().filter(|(searched, _)| *searched == trees) {
            return Ok(self.telling(uses.clone()));
        }
        let (before, after) = (GitTree::new(repo, from), GitTree::new(repo, &self.state.head.tree));
        let change = baton_inspect::Change::new(&before, &after, paths);
        let mut touched = change.touched_names()?;
        touched.sort_by_key(|name| !name.signature);
        let names: Vec<String> =
            touched.into_iter().take(NAMES_TRACED).map(|name| name.symbol).collect();
        let uses = change.uses(&names, USES_PER_NAME)?;
        *last = Some((trees, uses.clone()));
        Ok(self.telling(uses))
    }

    /// Leaves out what tells a role nothing: the run's own documents, a word that is everywhere,
    /// and a name whose every use is in the diff.
    fn telling(&self, mut all: Vec<Uses>) -> Vec<Uses> {
        for uses in &mut all {
            let listed = uses.places.len();
            uses.places.retain(|place| !self.state.is_document(&place.path));
            uses.total -= listed - uses.places.len();
        }
        all.retain(|uses| {
            uses.total <= COMMON_WORD && uses.places.iter().any(|place| !place.touched)
        });
        all
    }
}
