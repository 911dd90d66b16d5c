//! The state machine of one run.
//!
//! `decide` and `admit` say what may happen, `apply` takes it in, `flow` moves from stage to
//! stage, and `pending` says what is due. The other modules each hold the rules of one subject.

mod admit;
mod agreement;
mod answer;
mod apply;
mod budget;
mod cases;
mod checks;
mod decide;
mod event;
mod findings;
mod flow;
mod judge;
mod outcome;
mod owners;
mod pending;
mod question;
mod review;
mod rules;
mod scopes;
mod state;
mod steer;
mod step;
mod stuck;

pub use admit::Refusal;
pub use agreement::{Agreement, Gap, Item};
pub use cases::{Case, CaseSource};
pub use checks::{Break, BreakKind, CheckResult, CheckRun, CheckStatus, Inspection, TestEdit};
pub use decide::{Input, Submission};
pub use event::{Attempt, EarlierSession, Event, Import, ImportedStage, Landing, Timing, Words};
pub use findings::{Finding, FindingStatus};
pub use outcome::{Concern, Exception, Outcome};
pub use pending::Effect;
pub use question::{Advice, Cause, Choice, Document, Question, QuestionKind};
pub use review::ReviewRound;
pub use rules::{Budget, Driver, Mode, Request, Rules, Start};
pub use scopes::{CONDUCTOR_HANDOFF, SESSION_DOCUMENT, Sorted};
pub use state::{Approval, Decision, End, Note, NoteKind, State};
pub use step::{ATTEMPTS, Conversation, Reason, Step, StepId, StepStatus, Usage};
