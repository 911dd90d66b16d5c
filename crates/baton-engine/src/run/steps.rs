//! The two ends of an attempt, which are the same whoever plays it.

use baton_agents::Cancel;
use baton_core::{Event, Input, Refusal, Step, StepId, StepStatus};
use baton_workspace::Oid;

use super::Run;
use crate::step::{Harvest, Work};
use crate::{Activity, Result};

impl Run {
    /// Records that the step's next attempt starts.
    pub(super) fn begin<'a>(
        &mut self,
        id: StepId,
        cancel: Cancel,
        tell: impl Fn(Activity) + Send + 'a,
    ) -> Result<Work<'a>> {
        let step = self.state().step(id).ok_or(Refusal::StepNotDue(id))?;
        let resumed = step.has_started();
        if resumed {
            self.carry_draft_to_head(step)?;
        } else if self.site.side_lane(self.state(), step).is_none() {
            // Done before the start is recorded: after it, whatever is there counts as the draft.
            let head = &self.state().head;
            self.site.hold(&self.site.main(head)?, self.state(), head)?;
        }
        self.record(Input::Start(id))?;
        self.work(id, resumed, cancel, tell)
    }

    pub(super) fn work<'a>(
        &self,
        id: StepId,
        resumed: bool,
        cancel: Cancel,
        tell: impl Fn(Activity) + Send + 'a,
    ) -> Result<Work<'a>> {
        let step = self.state().step(id).filter(|step| step.status == StepStatus::Running);
        let step = step.ok_or(Refusal::StepNotRunning(id))?.clone();
        let shown = self.state().workflow().handoffs.is_some();
        Ok(Work {
            site: self.site.clone(),
            state: self.record.state.clone(),
            documents: if shown { self.record.rendered() } else { Vec::new() },
            step,
            resumed,
            cancel,
            tell: Box::new(tell),
        })
    }

    /// Lets a step that stopped half-way see what was accepted since, and keep its own draft.
    fn carry_draft_to_head(&self, step: &Step) -> Result<()> {
        let (site, state) = (&self.site, self.state());
        let Some(base) = step.base.as_ref().filter(|base| **base != state.head && !state.in_place)
        else {
            return Ok(());
        };
        let place = site.place_of(state, step)?;
        let draft = site.capture(&place, state, &[])?;
        let merged =
            site.repo().merge(&Oid::from(&*base.tree), &Oid::from(&*state.head.tree), &draft)?;
        place.reset_to(&site.commit(&merged.tree, &state.head, "A draft")?.commit.into())?;
        Ok(place.set_head(&Oid::from(&*state.head.commit))?)
    }

    /// Has the core judge what an attempt left, and returns its event.
    pub(super) fn conclude(&mut self, harvest: Harvest, witnessed: bool) -> Result<Event> {
        let (place, own) = (harvest.place.clone(), harvest.own.clone());
        let submission = harvest.submission(&self.site, self.state(), witnessed)?;
        let id = submission.step;
        let step = self.state().step(id).ok_or(Refusal::StepNotRunning(id))?;
        let apart = self.site.side_lane(self.state(), step);
        let event = self.state().decide(Input::Submit(Box::new(submission)))?;
        self.record(event.clone())?;
        if matches!(event, Event::StepAccepted { .. }) {
            self.site.know(&place, Some(&own.tree));
            // The accepted work must not be taken for somebody's edits when this is next used.
            place.set_head(&own.commit.into())?;
            if apart.is_some() {
                self.site.release(self.state())?;
            }
        }
        Ok(event)
    }
}
