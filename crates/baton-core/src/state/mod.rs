//! Where a run stands: the fold of its journal.
//!
//! Nothing here decides or refuses anything. Each part opens with the changes that it can undergo,
//! and [`crate::rules`] says which of them follow from an event. Stored journals hold those
//! changes, so their JSON and their meaning must stay; a new rule adds new ones.

mod agreement;
mod approvals;
mod cards;
mod cases;
mod checks;
mod fold;
mod notes;
mod progress;
mod questions;
mod reviews;
mod spending;
mod steps;
mod work;

use std::sync::Arc;

pub use agreement::{Agreement, AgreementChange, Gap, Item};
pub use approvals::{Approval, Approvals, ApprovalsChange};
pub use cards::{Cards, CardsChange};
pub use cases::{Case, CaseSource, Cases, CasesChange};
pub use checks::{Checks, ChecksChange};
pub use fold::{Consequence, Transition};
pub use notes::{Note, NoteKind, Notes};
pub use progress::{End, Progress, ProgressChange};
pub use questions::{Decision, Questions, QuestionsChange};
pub use reviews::{Finding, FindingStatus, ReviewRound, Reviews, ReviewsChange};
pub use spending::{Spending, SpendingChange};
pub use steps::{NewStep, Steps, StepsChange};
pub use work::{ChangedSince, CodeVersion, Work};

use crate::workflow::{Flow, NAME, Rounds};
use crate::{Import, Mode, Policy, Request, Stage, Start, Workflow};

#[derive(Debug, Clone, PartialEq)]
pub struct State {
    name: String,
    request: Request,
    mode: Mode,
    in_place: bool,
    policy: Arc<Policy>,
    structure: Option<String>,
    imported: Option<Import>,

    pub progress: Progress,
    pub rounds: Rounds,
    pub work: Work,
    pub steps: Steps,
    pub cards: Cards,
    pub agreement: Agreement,
    pub checks: Checks,
    pub reviews: Reviews,
    pub cases: Cases,
    pub questions: Questions,
    pub approvals: Approvals,
    pub notes: Notes,
    pub spending: Spending,
}

impl State {
    /// A run before its first transition.
    pub fn new(start: Start) -> State {
        State {
            name: start.name,
            request: start.request,
            mode: start.mode,
            in_place: start.in_place,
            structure: start.policy.structure.clone(),
            policy: Arc::new(start.policy),
            imported: None,
            progress: Progress::new(start.driver),
            rounds: Rounds::default(),
            work: Work::new(start.base, start.origin),
            steps: Steps::default(),
            cards: Cards::default(),
            agreement: Agreement::default(),
            checks: Checks::default(),
            reviews: Reviews::default(),
            cases: Cases::default(),
            questions: Questions::default(),
            approvals: Approvals::default(),
            notes: Notes::default(),
            spending: Spending::default(),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Whether the run works in the user's checkout, where a change may be the user's own.
    pub fn in_place(&self) -> bool {
        self.in_place
    }

    pub fn policy(&self) -> &Arc<Policy> {
        &self.policy
    }

    /// The project's section on its structure, or the map that stands in for it.
    pub fn structure(&self) -> Option<&str> {
        self.structure.as_deref()
    }

    pub fn imported(&self) -> Option<&Import> {
        self.imported.as_ref()
    }

    pub fn workflow(&self) -> &Workflow {
        &self.policy.workflow
    }

    pub fn flow(&self) -> Flow<'_> {
        self.workflow().flow(self.progress.route())
    }

    /// The current stage; none once the last one is behind.
    pub fn stage(&self) -> Option<&Stage> {
        self.workflow().stage(self.progress.at()?)
    }

    /// A workflow's path with the run's name filled in.
    pub fn expand(&self, pattern: &str) -> String {
        pattern.replace(NAME, &self.name)
    }

    /// The files that hold QA cases.
    pub fn case_documents(&self) -> impl Iterator<Item = String> {
        self.workflow().stages.iter().filter_map(|stage| Some(self.expand(stage.cases.as_ref()?)))
    }

    /// The files in the repository that baton itself writes from the journal.
    pub fn rendered_paths(&self) -> Vec<String> {
        self.workflow().rendered_paths(&self.name)
    }
}
