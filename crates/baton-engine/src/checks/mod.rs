//! Runs the checks on the run's head, and finds out what a failure or a pass really means.

mod before;
mod command;
mod git_tree;
mod inspect;
mod sweep;

use std::sync::Arc;

use baton_agents::Cancel;
use baton_core::{
    Cause, Change, ChangeKind, CheckResult, CheckRun, CheckStatus, Choice, Revision, State,
};
use baton_project::Check;
use baton_workspace::{Oid, both};
pub(crate) use git_tree::GitTree;

use crate::site::{Place, Site};
use crate::{Activity, Result, digest};

pub(crate) struct Checking<'a> {
    pub(crate) site: Arc<Site>,
    pub(crate) state: Arc<State>,
    pub(crate) cancel: Cancel,
    pub(crate) tell: Box<dyn Fn(Activity) + Send + Sync + 'a>,
}

impl Checking<'_> {
    pub(crate) fn run(&self) -> Result<CheckRun> {
        // Reading the code needs only git's objects, so it overlaps with the commands.
        let (checked, inspected) = both(|| self.check_head(), || self.inspect());
        let ((mut results, leftovers), (mut inspection, originals)) = (checked?, inspected?);
        self.mark_old_failures(&mut results)?;
        // A new failure sends the work back anyway, and the tests may be edited again.
        if let (Some(edit), Some(tree)) = (&mut inspection.test_edit, originals)
            && results
                .iter()
                .all(|result| result.status == CheckStatus::Pass || result.failed_before)
        {
            edit.originals_fail = self.failures_hidden_from(&results, &tree)?;
        }
        Ok(CheckRun { tree: self.state.head.tree.clone(), results, inspection, leftovers })
    }

    /// The results on the head, and what the checks left in the user's checkout.
    fn check_head(&self) -> Result<(Vec<CheckResult>, Vec<Change>)> {
        let (site, state) = (&self.site, &self.state);
        let checks = &site.setup.toolchain.checks;
        if checks.is_empty() {
            return Ok(Default::default());
        }
        let key = |check: &Check| digest([&*state.rules.setup, &state.code_tree, &check.run]);
        let earlier = |check: &Check| {
            let mut results = state.checks.iter().flat_map(|run| &run.results);
            let pass =
                results.find(|r| r.status == CheckStatus::Pass && r.fingerprint == key(check))?;
            Some(CheckResult { name: check.name.clone(), cached: true, millis: 0, ..pass.clone() })
        };
        // A failing check may need what a passing one builds, so passes are reused only all together.
        if let Some(results) = checks.iter().map(earlier).collect() {
            return Ok((results, Vec::new()));
        }
        let place = site.main(&state.head)?;
        let mut results =
            self.check_at(&place, &state.head, &checks.iter().collect::<Vec<_>>(), "")?;
        for (result, check) in
            results.iter_mut().zip(checks).filter(|(r, _)| r.status == CheckStatus::Pass)
        {
            result.fingerprint = key(check);
        }
        Ok((results, if state.in_place { self.leftovers(&place)? } else { Vec::new() }))
    }

    /// New files, and those that the user has already called their own once, since a check that
    /// rewrites a file every time would otherwise ask about it for ever.
    fn leftovers(&self, place: &Place) -> Result<Vec<Change>> {
        let (site, state) = (&self.site, &self.state);
        let was_claimed = |path: &String| {
            let mut accepted =
                state.decisions.iter().filter(|decision| decision.choice == Choice::Accept);
            accepted.any(|d| matches!(&d.question.cause, Cause::Unexplained { paths } if paths.contains(path)))
        };
        let mut changes =
            site.changes(state, &state.head.tree, &site.capture(place, state, &[])?)?;
        changes.retain(|change| change.kind == ChangeKind::Added || was_claimed(&change.path));
        Ok(changes)
    }

    /// Checks a tree that is not the run's head.
    pub(crate) fn check_elsewhere(
        &self,
        at: &Revision,
        checks: &[&Check],
        label: &str,
    ) -> Result<Vec<CheckResult>> {
        self.check_at(&self.site.spare(at)?, at, checks, label)
    }

    fn check_at(
        &self,
        place: &Place,
        at: &Revision,
        checks: &[&Check],
        label: &str,
    ) -> Result<Vec<CheckResult>> {
        let (site, state) = (&self.site, &self.state);
        site.hold(place, state, at)?;
        if let Some(output) = site.set_up(place, state, &self.cancel, &self.tell)? {
            return Ok(checks.iter().map(|check| self.unable(check, &output)).collect());
        }
        let swept = self.sweep(place)?;
        site.soil(place);
        let batches: Vec<_> = checks.chunk_by(|a, b| a.independent && b.independent).collect();
        let mut results = Vec::new();
        for (number, batch) in batches.iter().enumerate() {
            results.extend(self.run_together(place, batch, label)?);
            if !place.is_in_place() {
                let commands =
                    batch.iter().map(|check| &*check.run).collect::<Vec<_>>().join("` or `");
                site.undo(
                    place,
                    state,
                    &Oid::from(&*at.tree),
                    &commands,
                    number + 1 == batches.len(),
                )?;
            }
        }
        site.know(place, Some(&at.tree));
        self.mark_end_of_checks()?;
        for failure in results.iter_mut().filter(|result| result.status == CheckStatus::Fail) {
            failure.output.extend(swept.iter().map(|note| format!("\n{note}")));
        }
        Ok(results)
    }

    fn run_together(
        &self,
        place: &Place,
        checks: &[&Check],
        label: &str,
    ) -> Result<Vec<CheckResult>> {
        let [first, rest @ ..] = checks else { return Ok(Vec::new()) };
        if rest.is_empty() {
            return Ok(vec![self.run_check(place, first, label)?]);
        }
        let (first, rest) =
            both(|| self.run_check(place, first, label), || self.run_together(place, rest, label));
        Ok([vec![first?], rest?].concat())
    }

    fn checks_where(&self, results: &[CheckResult], status: CheckStatus) -> Vec<&Check> {
        let has =
            |check: &&Check| results.iter().any(|r| r.name == check.name && r.status == status);
        self.site.setup.toolchain.checks.iter().filter(has).collect()
    }
}
