//! Whether an event is allowed now. A live run and a replay pass through the same test.

use super::*;
use crate::{Report, StageKind};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the run has ended")]
    Ended,
    #[error("the run has not finished")]
    NotFinished,
    #[error(
        "the run was aborted; `baton diff` shows its work, and `baton path` the folder with it"
    )]
    Aborted,
    #[error("step {0} is not due")]
    StepNotDue(StepId),
    #[error("step {0} is not running")]
    StepNotRunning(StepId),
    #[error("step {step} cannot be accepted: {}", reasons.join("; "))]
    Unacceptable { step: StepId, reasons: Vec<String> },
    #[error("the run is not waiting for an answer")]
    NotWaiting,
    #[error("`{choice}` does not answer this question; choose {}", list(options))]
    NotAnOption { choice: Choice, options: Vec<Choice> },
    #[error("this question is not about a step that changes code, so no file can be allowed")]
    NothingToWiden,
    #[error("`{path}` {why}")]
    NotAllowed { path: String, why: String },
    #[error("say what you want, with -m")]
    NeedsWords,
    #[error("this workflow has no {0} stage to return to")]
    NowhereToReturn(&'static str),
    #[error("the run is at `{0}`, which the changed workflow does not have in the same form")]
    StageGone(String),
    #[error(
        "the changed rules leave nobody who may build the card `{0}`; keep its role and scope, or first plan again with `baton tell --replan`"
    )]
    CardStranded(String),
    #[error("{0} is out of turn")]
    OutOfTurn(&'static str),
}

fn list(options: &[Choice]) -> String {
    options.iter().map(|option| format!("`{option}`")).collect::<Vec<_>>().join(" or ")
}

fn require(holds: bool, otherwise: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl State {
    pub(super) fn admit(&self, event: &Event) -> Result<(), Refusal> {
        let due =
            |effect, what| require(self.pending().contains(&effect), Refusal::OutOfTurn(what));
        let done = || require(self.result().is_some(), self.why_no_result());
        let can_reopen =
            || require(self.flow().reopening().is_some(), Refusal::NowhereToReturn("work"));
        match event {
            Event::Remarked { .. } => Ok(()),
            Event::Applied => {
                require(self.end.is_some() && self.last_finished.is_some(), self.why_no_result())
            }
            Event::UserEdited { .. } if self.result().is_some() => Ok(()),
            Event::Revised { words } => {
                done().and(can_reopen()).and(require(!words.is_empty(), Refusal::NeedsWords))
            }
            Event::Synced { .. } => done().and(can_reopen()),
            _ if self.end.is_some() => Err(Refusal::Ended),

            Event::Started(_) => Err(Refusal::OutOfTurn("a second start")),
            Event::Imported(import) => self.admit_import(import),
            Event::Archived { .. } => require(
                self.head == self.base && !self.steps.iter().any(Step::has_started),
                Refusal::OutOfTurn("an archive"),
            ),
            Event::StructureGiven { .. } => {
                let needed = self.stage().is_some_and(|s| s.kind == StageKind::Precondition);
                require(needed, Refusal::OutOfTurn("a structure section"))
            }
            Event::StepStarted { step: id, stage, role, attempt } => {
                let same = |s: &Step| s.stage == *stage && s.role == *role && s.attempt == *attempt;
                let ready = self.pending().contains(&Effect::Step(*id));
                require(ready && self.step(*id).is_some_and(same), Refusal::StepNotDue(*id))
            }
            Event::StepAccepted { step, report, landing, .. } => {
                self.admit_acceptance(self.running_step(*step)?, report, landing)
            }
            Event::StepBlocked { step, report, .. } => {
                self.running_step(*step)?;
                require(report.blocked.is_some(), Refusal::OutOfTurn("a block with no cause"))
            }
            Event::StepHeld { step, cause, .. } => {
                self.running_step(*step)?;
                let fits = matches!(cause, Cause::Unexplained { .. } | Cause::Unwitnessed);
                require(fits, Refusal::OutOfTurn("such a hold"))
            }
            Event::StepRefused { step, .. } | Event::StepSuspended { step, .. } => {
                self.running_step(*step).map(drop)
            }
            Event::Checked(run) => {
                let complete = run.results.iter().map(|r| &r.name).eq(&self.rules.checks);
                require(
                    complete,
                    Refusal::OutOfTurn("a run of other checks than the frozen ones"),
                )?;
                require(run.tree == self.head.tree, Refusal::OutOfTurn("a check of another tree"))?;
                require(self.checks_are_due(), Refusal::OutOfTurn("a check run"))
            }
            Event::Unexplained { .. } => {
                let possible = self.in_place && self.waiting.is_none();
                require(possible, Refusal::OutOfTurn("an unexplained change"))
            }
            Event::Asked { question } => due(Effect::Ask(question.clone()), "this question"),
            Event::ApprovedAhead { documents } => {
                due(Effect::ApproveAhead(documents.clone()), "an approval in advance")
            }
            Event::Widened { paths } => {
                let question = self.waiting.as_ref().ok_or(Refusal::NotWaiting)?;
                self.stuck_step(&question.cause).ok_or(Refusal::NothingToWiden)?;
                let refusal = |path: &String| {
                    Some(Refusal::NotAllowed {
                        path: path.clone(),
                        why: self.why_not_allowed(path)?,
                    })
                };
                paths.iter().find_map(refusal).map_or(Ok(()), Err)
            }
            Event::Answered { choice, words } => {
                let options = self.waiting.as_ref().ok_or(Refusal::NotWaiting)?.options.clone();
                require(
                    options.contains(choice),
                    Refusal::NotAnOption { choice: *choice, options },
                )?;
                let needs_words = matches!(choice, Choice::Reject | Choice::Answer);
                require(!needs_words || !words.is_empty(), Refusal::NeedsWords)
            }
            Event::Told { words, timing } => {
                let possible = *timing != Timing::Replan || self.replanning().is_some();
                require(possible, Refusal::NowhereToReturn("planning"))?;
                require(!words.is_empty(), Refusal::NeedsWords)
            }
            Event::Reloaded { rules } => self.admit_reload(rules),
            Event::Finished { outcome, .. } => due(Effect::Finish(*outcome), "this ending"),
            Event::UserEdited { .. }
            | Event::Paused
            | Event::Halted { .. }
            | Event::Resumed { .. }
            | Event::Aborted => Ok(()),
        }
    }

    pub fn why_no_result(&self) -> Refusal {
        if self.end == Some(End::Aborted) { Refusal::Aborted } else { Refusal::NotFinished }
    }

    pub(super) fn running_step(&self, id: StepId) -> Result<&Step, Refusal> {
        let step = self.step(id).filter(|step| step.status == StepStatus::Running);
        step.ok_or(Refusal::StepNotRunning(id))
    }

    fn admit_acceptance(
        &self,
        step: &Step,
        report: &Report,
        landing: &Landing,
    ) -> Result<(), Refusal> {
        let mut reasons = self.report_faults(step, report);
        reasons.extend(self.change_faults(step, landing));
        let scope = self.scope(step).with_lock_files_of(&landing.changes);
        let outside = landing.changes.iter().filter(|change| !scope.allows(&change.path));
        reasons.extend(outside.map(|change| format!("`{}` is out of its scope", change.path)));
        if report.blocked.is_some() {
            reasons.push("it reported itself blocked".into());
        }
        if landing.changes.is_empty() && landing.head != self.head {
            reasons.push("it moves the head with no change".into());
        }
        require(reasons.is_empty(), Refusal::Unacceptable { step: step.id, reasons })
    }

    fn admit_import(&self, import: &Import) -> Result<(), Refusal> {
        let fresh = self.imported.is_none() && !self.steps.iter().any(Step::has_started);
        require(fresh, Refusal::OutOfTurn("an import"))?;
        let mut named = import.history.iter().map(|past| &past.stage).chain(&import.sent_to);
        let unknown = named.find(|id| self.workflow().stage(id).is_none());
        unknown.map_or(Ok(()), |id| Err(Refusal::StageGone(id.clone())))
    }

    fn admit_reload(&self, rules: &Rules) -> Result<(), Refusal> {
        let route_stays = self.route.as_ref().is_none_or(|r| rules.workflow.routes.contains_key(r));
        let in_use = self.at.iter().chain(self.current_steps().iter().map(|step| &step.stage));
        for id in in_use {
            let kind_in = |workflow: &crate::Workflow| workflow.stage(id).map(|stage| stage.kind);
            let stays = route_stays && kind_in(&rules.workflow) == kind_in(self.workflow());
            require(stays, Refusal::StageGone(id.clone()))?;
        }
        let reloaded = State { rules: rules.clone().into(), ..self.clone() };
        let open = self.current_steps().iter().filter(|step| step.is_open());
        for card in open.filter_map(|step| step.card.as_ref()) {
            let is_played = rules.scopes.contains_key(&card.role)
                || rules.workflow.roles().any(|(role, _)| role == card.role);
            let scope = reloaded.role_scope(&card.role);
            let can_build = is_played && card.files.iter().any(|file| scope.covers(file));
            require(can_build, Refusal::CardStranded(card.id.clone()))?;
        }
        Ok(())
    }
}
