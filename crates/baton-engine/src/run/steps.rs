//! Starting and concluding an attempt, which is the same for every driver.

use baton_agents::Cancel;
use baton_core::{Event, Input, Refusal, Step, StepId, StepStatus, rules};
use baton_workspace::Oid;

use super::{Oversight, Run};
use crate::step::{AttemptChanges, Checkpoint, Work};
use crate::{Activity, Result};

impl Run {
    /// Records that the step's next attempt starts.
    pub(super) fn begin<'a>(
        &mut self,
        id: StepId,
        cancel: Cancel,
        notify: impl Fn(Activity) + Send + 'a,
    ) -> Result<Work<'a>> {
        let step = self.state().steps.get(id).ok_or(Refusal::StepNotDue(id))?;
        let resumed = step.has_started();
        if resumed {
            self.rebase_draft(step)?;
        } else if !self.context.workspaces.has_own_worktree(self.state(), step) {
            // Done before the start is recorded: after it, whatever is there counts as the draft.
            let head = self.state().work.head();
            self.context.workspaces.reset(
                &self.context.workspaces.main(head)?,
                self.state(),
                head,
            )?;
        }
        Checkpoint::new(&self.context.dir, id).clear()?;
        self.record(Input::Start(id))?;
        Ok(Work { resumed, ..self.running_work(id, cancel, notify)? })
    }

    /// The work of a step that has already started.
    pub(super) fn running_work<'a>(
        &self,
        id: StepId,
        cancel: Cancel,
        notify: impl Fn(Activity) + Send + 'a,
    ) -> Result<Work<'a>> {
        let step = self.state().steps.get(id).filter(|step| step.status == StepStatus::Running);
        let step = step.ok_or(Refusal::StepNotRunning(id))?.clone();
        let has_handoffs = self.state().workflow().handoffs.is_some();
        Ok(Work {
            context: self.context.clone(),
            state: self.record.state.clone(),
            documents: if has_handoffs { self.record.rendered() } else { Vec::new() },
            step,
            resumed: true,
            cancel,
            notify: Box::new(notify),
        })
    }

    /// Lets a step that stopped half-way see what was accepted since, and keep its own draft.
    fn rebase_draft(&self, step: &Step) -> Result<()> {
        let (context, state) = (&self.context, self.state());
        let Some(base) =
            step.base.as_ref().filter(|base| *base != state.work.head() && !state.in_place())
        else {
            return Ok(());
        };
        let workdir = context.workspaces.for_step(state, step)?;
        let draft = workdir.snapshot(state)?;
        let merged = context.repo().merge(
            &Oid::from(&*base.tree),
            &Oid::from(&*state.work.head().tree),
            &draft,
        )?;
        let rebased = context.revisions.commit(&merged.tree, state.work.head(), "A draft")?;
        workdir.reset_to(&Oid::from(&*rebased.commit))?;
        Ok(workdir.set_head(&Oid::from(&*state.work.head().commit))?)
    }

    /// Has the core judge an attempt's changes, and returns its event.
    pub(super) fn conclude(
        &mut self,
        changes: AttemptChanges,
        oversight: Oversight,
    ) -> Result<Event> {
        let (workdir, revision) = (changes.workdir.clone(), changes.revision.clone());
        let submission = changes.submission(&self.context, self.state(), oversight)?;
        let id = submission.step;
        let step = self.state().steps.get(id).ok_or(Refusal::StepNotRunning(id))?;
        let has_own_worktree = self.context.workspaces.has_own_worktree(self.state(), step);
        let event = rules::judge(self.state(), Input::Submit(Box::new(submission)))?;
        self.record(event.clone())?;
        if matches!(event, Event::StepAccepted { .. }) {
            self.context.workspaces.cache_tree(&workdir, &revision.tree);
            // The accepted work must not be taken for somebody's edits when this is next used.
            workdir.set_head(&Oid::from(&*revision.commit))?;
            if has_own_worktree {
                self.context.workspaces.release(self.state())?;
            }
        }
        Ok(event)
    }
}
