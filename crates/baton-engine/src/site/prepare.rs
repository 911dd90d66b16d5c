//! Getting a worktree ready: at the right tree, and with its dependencies installed.

use baton_agents::{Cancel, Exit, Job};
use baton_core::{ChangeKind, Revision, State, any_matches, matcher};
use baton_documents::say;
use baton_project::output::failing_part;
use baton_workspace::Oid;

use super::{Place, Site, locked};
use crate::{Activity, Error, Result, digest};

const SETUP_OUTPUT_BYTES: usize = 4_000;

impl Site {
    /// Makes a worktree hold exactly `at`. Whatever else it held is kept under a ref first.
    pub(crate) fn hold(&self, place: &Place, state: &State, at: &Revision) -> Result<()> {
        if place.is_in_place() {
            return Ok(());
        }
        let known = locked(&self.known).get(&place.owner).cloned();
        if known.is_none() {
            let found = self.capture(place, state, &[])?;
            let expected = [place.head_tree().map(String::from), Some(at.tree.clone())];
            if !expected.contains(&Some(found.to_string())) {
                let reference =
                    self.keep(&self.commit(&found, at, "Changes that no accepted step holds")?)?;
                self.remark(say!(
                    self.setup.language,
                    "Unfinished changes in the worktree are kept at {reference}.",
                    "작업 트리에 남아 있던 변경은 {reference}에 보관했습니다."
                ));
            }
        }
        let commit = Oid::from(&*at.commit);
        if known.as_ref() == Some(&at.tree) {
            place.set_head(&commit)?;
        } else {
            place.reset_to(&commit)?;
        }
        self.know(place, Some(&at.tree));
        Ok(())
    }

    /// Notes the tree that a worktree holds; none once somebody else may have changed it.
    pub(crate) fn know(&self, place: &Place, tree: Option<&str>) {
        match tree {
            Some(tree) => locked(&self.known).insert(place.owner.clone(), tree.into()),
            None => locked(&self.known).remove(&place.owner),
        };
    }

    /// Notes that the worktree holds nothing worth keeping, and must be reset before its next use.
    pub(crate) fn soil(&self, place: &Place) {
        self.know(place, Some(""));
    }

    /// Runs the set-up command unless its inputs are as they were last time. A failure is the
    /// environment's fault and stops the run, unless the run itself changed those inputs: then
    /// its output is returned, for a developer to mend.
    pub(crate) fn set_up(
        &self,
        place: &Place,
        state: &State,
        cancel: &Cancel,
        tell: &dyn Fn(Activity),
    ) -> Result<Option<String>> {
        let (Some(lease), Some(setup)) = (place.lease(), &self.setup.toolchain.setup) else {
            return Ok(None);
        };
        let changed: Vec<&String> =
            state.changed.keys().filter(|p| any_matches(&setup.inputs, p)).collect();
        let fingerprint = self.setup_fingerprint(place, state, &changed)?;
        if lease.setup_fingerprint().as_ref() == Some(&fingerprint) {
            return Ok(None);
        }
        tell(Activity::Doing(format!("setting up: {}", setup.run)));
        let mut context = self.context(place, cancel)?;
        context.log = Some(self.dir.path.join("setup.log"));
        let known = locked(&self.known).get(&place.owner).filter(|tree| !tree.is_empty()).cloned();
        let before =
            known.map_or_else(|| self.capture(place, state, &[]), |tree| Ok(tree.into()))?;
        lease.begin_setup()?;
        let finished = Job::shell(&setup.run).keep_warm(&self.warm).run(&context)?;
        self.undo(place, state, &before, &setup.run, true)?;
        if finished.exit.success() {
            return Ok(lease.finish_setup(&fingerprint).map(|()| None)?);
        }
        let output = failing_part(&finished.output, SETUP_OUTPUT_BYTES);
        let hint = context.confinement.and_then(|c| c.hint(&finished.output)).unwrap_or_default();
        let message = format!("the set-up command `{}` failed:\n{output}\n{hint}", setup.run);
        match finished.exit {
            Exit::Cancelled => Err(Error::Cancelled),
            _ if !changed.is_empty() => Ok(Some(message)),
            _ => Err(Error::Environment(format!(
                "{}\nMend the cause and resume, or change `workspace.setup` and resume with --reload.",
                message.trim_end()
            ))),
        }
    }

    /// Restores the tracked files that a command rewrote and says so. Its new files go too,
    /// unless a later command may need them.
    pub(crate) fn undo(
        &self,
        place: &Place,
        state: &State,
        before: &Oid,
        command: &str,
        new_files: bool,
    ) -> Result<()> {
        let changes = self.changes(state, before.as_str(), &self.capture(place, state, &[])?)?;
        let (added, rewritten): (Vec<_>, Vec<_>) =
            changes.iter().partition(|c| c.kind == ChangeKind::Added);
        let mut paths: Vec<&str> = rewritten.iter().map(|change| change.path.as_str()).collect();
        if !paths.is_empty() {
            let listed = paths.join(", ");
            self.remark(say!(
                self.setup.language,
                "`{command}` rewrote tracked files, which were restored: {listed}",
                "`{command}` 명령이 바꾼 추적 파일을 되돌렸습니다: {listed}"
            ));
        }
        paths.extend(added.iter().filter(|_| new_files).map(|change| change.path.as_str()));
        if !paths.is_empty() {
            place.restore(before, &paths)?;
        }
        Ok(())
    }

    fn setup_fingerprint(
        &self,
        place: &Place,
        state: &State,
        changed: &[&String],
    ) -> Result<String> {
        let Some(setup) = &self.setup.toolchain.setup else { return Ok(String::new()) };
        let mut at_base = locked(&self.setup_inputs);
        if at_base.is_none() && !setup.inputs.is_empty() {
            let paths =
                self.repo().list(&Oid::from(&*state.base.tree))?.into_iter().map(|e| e.path);
            let is_input = matcher(&setup.inputs);
            *at_base = Some(paths.filter(|path| is_input(path)).collect());
        }
        let mut inputs: Vec<&String> =
            at_base.iter().flatten().chain(changed.iter().copied()).collect();
        inputs.sort();
        inputs.dedup();
        let mut parts = vec![setup.run.clone()];
        for path in inputs {
            let contents = place.read(path, u64::MAX).ok().flatten();
            parts.extend(contents.map(|contents| format!("\n{path} {}", digest([contents]))));
        }
        Ok(digest(parts))
    }
}
