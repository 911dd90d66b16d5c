//! Folds one line of the journal into the state.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    AgreementChange, ApprovalsChange, CardsChange, CasesChange, ChecksChange, NoteKind,
    ProgressChange, QuestionsChange, ReviewsChange, SpendingChange, State, StepsChange,
};
use crate::workflow::RoundsChange;
use crate::{Cause, Choice, Event, ReportKind};

/// What happened, and what the rules of the time made of it.
#[derive(Debug, Clone, PartialEq)]
pub struct Transition {
    pub event: Event,
    pub consequences: Vec<Consequence>,
}

macro_rules! consequences {
    ($($part:ident($change:ty),)*) => {
        /// A change to one part of the state.
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Consequence {
            $($part($change),)*
        }

        $(impl From<$change> for Consequence {
            fn from(change: $change) -> Consequence {
                Consequence::$part(change)
            }
        })*
    };
}

consequences! {
    Progress(ProgressChange),
    Rounds(RoundsChange),
    Steps(StepsChange),
    Cards(CardsChange),
    Agreement(AgreementChange),
    Checks(ChecksChange),
    Reviews(ReviewsChange),
    Cases(CasesChange),
    Questions(QuestionsChange),
    Approvals(ApprovalsChange),
    Spending(SpendingChange),
}

impl State {
    pub fn apply(&mut self, event: &Event, consequences: &[Consequence]) {
        self.apply_event(event);
        consequences.iter().for_each(|consequence| self.apply_consequence(consequence));
    }

    /// Stores what the event itself says, and nothing that follows from it.
    pub(crate) fn apply_event(&mut self, event: &Event) {
        if let Some(attempt) = event.attempt() {
            self.spending.add(attempt.usage);
        }
        match event {
            Event::Started(_)
            | Event::Unexplained { .. }
            | Event::ApprovedAhead { .. }
            | Event::Widened { .. }
            | Event::Aborted
            | Event::Migrated => {}
            Event::Imported(import) => {
                self.mode = import.session.mode.unwrap_or(self.mode);
                self.imported = Some((**import).clone());
            }
            Event::Archived { accepted } => self.work.add_documents(None, accepted),
            Event::StructureGiven { text } => self.structure = Some(text.clone()),

            Event::StepStarted { step, .. } => {
                self.notes.mark_read();
                self.steps.start(*step, self.work.head());
            }
            Event::StepAccepted { step, report, accepted, attempt } => {
                self.steps.accept(*step, attempt, report, accepted, self.work.head());
                match self.steps.get(*step).filter(|step| step.kind != ReportKind::Work) {
                    Some(author) => self.work.add_documents(Some(&author.stage), accepted),
                    None => self.work.add(accepted),
                }
            }
            Event::StepRefused { step, reasons, attempt } => {
                self.steps.refuse(*step, attempt, reasons);
            }
            Event::StepBlocked { step, report, attempt } => {
                self.steps.report_blocked(*step, attempt, report);
            }
            Event::StepHeld { step, report, attempt, .. } => {
                self.steps.suspend(*step, attempt, report.as_deref());
            }
            Event::StepSuspended { step, attempt } => self.steps.suspend(*step, attempt, None),
            Event::Checked(run) => {
                self.work.add_leftovers(&run.leftovers);
                self.checks.add(run, self.work.version());
            }

            Event::Asked { question } => self.questions.show(question),
            Event::Answered { choice, words } => {
                let kind = match self.questions.shown().map(|question| &question.cause) {
                    Some(Cause::Unclear { questions }) => {
                        NoteKind::Answer { questions: questions.clone() }
                    }
                    _ if *choice == Choice::Reject => NoteKind::Feedback,
                    _ => NoteKind::Told,
                };
                self.notes.add(kind, words);
                self.questions.answer(*choice, words);
            }
            Event::UserEdited { accepted } => {
                self.steps.mark_user_edit();
                self.work.add(accepted);
            }
            Event::Told { words, .. } => self.notes.add_unread(words),
            Event::Revised { words } => self.notes.add(NoteKind::Revision, words),
            Event::Synced { base, origin, head, applied, .. } => {
                self.work.sync(base, origin.as_ref(), head, applied.as_ref());
            }
            Event::Rebased { origin, branch } => {
                self.work.rebase(origin);
                self.progress.set_branch(branch.as_deref());
            }
            Event::Reloaded { policy } => {
                self.structure = policy.structure.clone().or(self.structure.take());
                self.policy = Arc::new((**policy).clone());
            }

            Event::Paused => self.progress.pause(),
            Event::Halted { cause } => self.progress.halt(cause),
            Event::Resumed { driver } => self.progress.resume(driver),
            Event::Finished { outcome, result, branch } => {
                self.work.finish(result);
                self.progress.finish(*outcome, result, branch.as_deref());
            }
            Event::Applied { .. } => self.work.mark_applied(),
            Event::Remarked { text } => self.notes.add_remark(text),
            Event::BackedUp { .. } => {}
        }
    }

    pub(crate) fn apply_consequence(&mut self, consequence: &Consequence) {
        match consequence {
            Consequence::Progress(change) => {
                if let ProgressChange::StageEntered(_) = change {
                    self.steps.begin_stage();
                }
                self.progress.apply(change);
            }
            Consequence::Rounds(change) => self.rounds.apply(change),
            Consequence::Steps(change) => self.steps.apply(change),
            Consequence::Cards(change) => self.cards.apply(change),
            Consequence::Agreement(change) => self.agreement.apply(change),
            Consequence::Checks(change) => self.checks.apply(change),
            Consequence::Reviews(change) => self.reviews.apply(change, &self.work),
            Consequence::Cases(change) => self.cases.apply(change, self.work.version()),
            Consequence::Questions(change) => self.questions.apply(change),
            Consequence::Approvals(change) => self.approvals.apply(change),
            Consequence::Spending(change) => self.spending.apply(change),
        }
    }
}
