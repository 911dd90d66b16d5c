//! Runs the checks on the run's head, and finds out what a failure or a pass really means.

mod baseline;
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
use baton_workspace::{Lease, Oid, both};
pub(crate) use git_tree::GitTree;
use inspect::Inspector;
use sweep::Sweeper;

use crate::context::{NewFiles, RunContext, WorkDir};
use crate::{Activity, Result, digest};

/// Which tree the checks run on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CheckedTree {
    Head,
    /// The run's starting tree, to find the failures that were there already.
    Base,
    /// The head with the edited tests put back.
    OriginalTests,
    /// The branch that is about to be pushed.
    Branch,
}

impl CheckedTree {
    /// Follows a check's name in progress messages and in its log's file name.
    fn suffix(self) -> &'static str {
        match self {
            CheckedTree::Head => "",
            CheckedTree::Base => ".before",
            CheckedTree::OriginalTests => ".original-tests",
            CheckedTree::Branch => ".branch",
        }
    }
}

pub(crate) struct Checking<'a> {
    pub(crate) context: Arc<RunContext>,
    pub(crate) state: Arc<State>,
    pub(crate) cancel: Cancel,
    pub(crate) notify: Box<dyn Fn(Activity) + Send + Sync + 'a>,
}

impl Checking<'_> {
    pub(crate) fn run(&self) -> Result<CheckRun> {
        // Reading the code needs only git's objects, so it overlaps with the commands.
        let (checked, inspected) =
            both(|| self.check_head(), || Inspector::new(&self.context, &self.state).inspect());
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
        Ok(CheckRun { tree: self.state.work.head().tree.clone(), results, inspection, leftovers })
    }

    /// The results on the head, and what the checks left in the user's checkout.
    fn check_head(&self) -> Result<(Vec<CheckResult>, Vec<Change>)> {
        let (context, state) = (&self.context, &self.state);
        let checks = &context.setup.toolchain.checks;
        if checks.is_empty() {
            return Ok(Default::default());
        }
        let key =
            |check: &Check| digest([&*state.policy().setup, state.work.code_tree(), &check.run]);
        let earlier = |check: &Check| {
            let mut results = state.checks.runs().iter().flat_map(|run| &run.results);
            let pass =
                results.find(|r| r.status == CheckStatus::Pass && r.fingerprint == key(check))?;
            Some(CheckResult { name: check.name.clone(), cached: true, millis: 0, ..pass.clone() })
        };
        // A failing check may need what a passing one builds, so passes are reused only all together.
        if let Some(results) = checks.iter().map(earlier).collect() {
            return Ok((results, Vec::new()));
        }
        let workdir = context.workspaces.main(state.work.head())?;
        let mut results = self.check_at(
            &workdir,
            state.work.head(),
            &checks.iter().collect::<Vec<_>>(),
            CheckedTree::Head,
        )?;
        for (result, check) in
            results.iter_mut().zip(checks).filter(|(r, _)| r.status == CheckStatus::Pass)
        {
            result.fingerprint = key(check);
        }
        Ok((results, if state.in_place() { self.leftovers(&workdir)? } else { Vec::new() }))
    }

    /// The checks' output in the checkout: new files, and those that the user has accepted before.
    /// Without the latter, a check that always rewrites a file would raise the same question for ever.
    fn leftovers(&self, workdir: &WorkDir) -> Result<Vec<Change>> {
        let (context, state) = (&self.context, &self.state);
        let was_claimed = |path: &String| {
            let mut accepted = state
                .questions
                .decisions()
                .iter()
                .filter(|decision| decision.choice == Choice::Accept);
            accepted.any(|d| matches!(&d.question.cause, Cause::Unexplained { paths } if paths.contains(path)))
        };
        let mut changes =
            context.revisions.changes(state, &state.work.head().tree, &workdir.snapshot(state)?)?;
        changes.retain(|change| change.kind == ChangeKind::Added || was_claimed(&change.path));
        Ok(changes)
    }

    /// Checks a tree that is not the run's head.
    pub(crate) fn check_other_tree(
        &self,
        at: &Revision,
        checks: &[&Check],
        tree: CheckedTree,
    ) -> Result<Vec<CheckResult>> {
        self.check_at(&self.context.workspaces.scratch(at)?, at, checks, tree)
    }

    fn check_at(
        &self,
        workdir: &WorkDir,
        at: &Revision,
        checks: &[&Check],
        tree: CheckedTree,
    ) -> Result<Vec<CheckResult>> {
        let (context, state) = (&self.context, &self.state);
        context.workspaces.back_up_unseen_work(workdir)?;
        context.workspaces.reset(workdir, state, at)?;
        let (sweeper, mut swept) = (Sweeper::new(context, state), None);
        // What somebody built or edited among set-up's files is not delivered, so set-up makes them again.
        if workdir.lease().map(Lease::expire_changed_setup).transpose()? == Some(true) {
            swept = sweeper.sweep(workdir)?;
        }
        if let Some(output) =
            context.dependencies.install(workdir, state, &self.cancel, &self.notify)?
        {
            return Ok(checks
                .iter()
                .map(|check| self.failed_setup_result(check, &output))
                .collect());
        }
        swept = swept.or(sweeper.sweep(workdir)?);
        context.workspaces.mark_dirty(workdir);
        let batches: Vec<_> = checks.chunk_by(|a, b| a.independent && b.independent).collect();
        let mut results = Vec::new();
        for (number, batch) in batches.iter().enumerate() {
            results.extend(self.run_together(workdir, batch, tree)?);
            if !workdir.is_in_place() {
                let commands =
                    batch.iter().map(|check| &*check.run).collect::<Vec<_>>().join("` or `");
                context.workspaces.restore_after(
                    workdir,
                    state,
                    &Oid::from(&*at.tree),
                    &commands,
                    if number + 1 == batches.len() { NewFiles::Remove } else { NewFiles::Keep },
                )?;
            }
        }
        context.workspaces.cache_tree(workdir, &at.tree);
        sweeper.mark_end_of_checks()?;

        for failure in results.iter_mut().filter(|result| result.status == CheckStatus::Fail) {
            failure.output.extend(swept.iter().map(|note| format!("\n{note}")));
        }
        Ok(results)
    }

    fn run_together(
        &self,
        workdir: &WorkDir,
        checks: &[&Check],
        tree: CheckedTree,
    ) -> Result<Vec<CheckResult>> {
        let [first, rest @ ..] = checks else { return Ok(Vec::new()) };
        if rest.is_empty() {
            return Ok(vec![self.run_check(workdir, first, tree)?]);
        }
        let (first, rest) = both(
            || self.run_check(workdir, first, tree),
            || self.run_together(workdir, rest, tree),
        );
        Ok([vec![first?], rest?].concat())
    }

    fn checks_where(&self, results: &[CheckResult], status: CheckStatus) -> Vec<&Check> {
        let has =
            |check: &&Check| results.iter().any(|r| r.name == check.name && r.status == status);
        self.context.setup.toolchain.checks.iter().filter(has).collect()
    }
}
