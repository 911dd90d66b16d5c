//! One attempt at a step: get its workspace ready, brief the role, and see what it did.

mod brief;
mod changes;
mod checkpoint;
mod facts;
pub(crate) mod setup_queue;
mod turn;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use baton_agents::Cancel;
use baton_core::{
    Card, Class, FindingId, Item, ReportKind, Severity, StageId, State, Step, StepId, rules,
};
pub(crate) use brief::{Reader, write_brief};
pub(crate) use changes::AttemptChanges;
pub(crate) use checkpoint::Checkpoint;
use serde::{Deserialize, Serialize};
pub(crate) use turn::AttemptOutcome;

use crate::context::{RunContext, WorkDir};
use crate::error::At;
use crate::{Activity, Result};

/// A step as the command protocol and `baton next` give it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub run: String,
    pub id: String,
    pub stage: StageId,
    pub role: String,
    pub kind: ReportKind,
    pub attempt: u32,
    pub workdir: PathBuf,
    pub brief: PathBuf,
    pub report: PathBuf,
    pub port: u16,
    pub write: Vec<String>,
    pub documents: Vec<String>,
    pub card: Option<Card>,
    pub routes: Vec<String>,
    pub findings: Vec<FindingDue>,
    pub cases: Vec<Item>,
    pub gaps: Vec<Item>,
    pub in_scope: Vec<Item>,
    pub attachments: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingDue {
    pub id: FindingId,
    pub class: Class,
    pub severity: Severity,
    pub summary: String,
}

/// Everything that the thread which works on a step needs.
pub(crate) struct Work<'a> {
    pub(crate) context: Arc<RunContext>,
    pub(crate) state: Arc<State>,
    pub(crate) step: Step,
    /// Whether an earlier attempt may have left a draft in the workspace.
    pub(crate) resumed: bool,
    /// The hand-offs to write into the workspace, where the workflow keeps them there.
    pub(crate) documents: Vec<(String, String)>,
    pub(crate) cancel: Cancel,
    pub(crate) notify: Box<dyn Fn(Activity) + Send + 'a>,
}

impl Work<'_> {
    /// The step's folder, set up for its work.
    pub(crate) fn prepare(&self) -> Result<WorkDir> {
        let (context, state, step) = (&self.context, &self.state, &self.step);
        let workdir = context.workspaces.for_step(state, step)?;
        context.workspaces.back_up_unseen_work(&workdir)?;
        // A separate worktree for writing a document needs no dependencies.
        if !context.workspaces.has_own_worktree(state, step) || step.kind != ReportKind::Document {
            context.dependencies.install(&workdir, state, &self.cancel, &self.notify)?;
        }
        context.workspaces.forget_tree(&workdir);
        workdir.write(&self.documents)?;
        Ok(workdir)
    }

    /// Writes the step's JSON. Its brief is written separately, since that depends on who reads it.
    pub(crate) fn assign(
        &self,
        workdir: &WorkDir,
        port: u16,
        report: PathBuf,
    ) -> Result<Assignment> {
        let (state, step, dir) = (&self.state, &self.step, &self.context.dir);
        let item = |id: &str, summary: &String| Item { id: id.into(), summary: summary.clone() };
        let findings =
            step.findings.iter().filter_map(|id| state.reviews.finding(id)).map(|f| FindingDue {
                id: f.id.clone(),
                class: f.class,
                severity: f.severity,
                summary: f.summary.clone(),
            });
        let cases = step.cases.iter().filter_map(|id| state.cases.get(id));
        let routes =
            rules::routes_on_offer(state).into_iter().filter(|_| step.kind == ReportKind::Intake);
        let noted = state.notes.iter().flat_map(|note| &note.words.attachments);
        let attachments = state.request().attachments.iter().chain(noted);
        let brief = if step.attempt == 1 {
            "brief.md".into()
        } else {
            format!("brief-{}.md", step.attempt)
        };
        let assignment = Assignment {
            run: state.name().into(),
            id: step.id.to_string(),
            stage: step.stage.clone(),
            role: step.role.clone(),
            kind: step.kind,
            attempt: step.attempt,
            workdir: workdir.path().into(),
            brief: dir.step(step.id).join(brief),
            report,
            port,
            write: rules::scope(state, step).allow,
            documents: rules::documents_due(state, step),
            card: step.card.clone(),
            routes: routes.map(String::from).collect(),
            findings: findings.collect(),
            cases: cases.map(|case| item(&case.id, &case.summary)).collect(),
            gaps: state.agreement.gaps().iter().map(|gap| item(&gap.id, &gap.summary)).collect(),
            in_scope: state.agreement.in_scope().to_vec(),
            attachments: attachments.map(|name| dir.attachments().join(name)).collect(),
        };
        let file = Assignment::file(dir, step.id);
        baton_workspace::create_folder(&dir.step(step.id))?;
        fs::write(&file, serde_json::to_vec(&assignment).at(&file)?).at(&file)?;
        Ok(assignment)
    }
}

impl Assignment {
    pub fn file(dir: &crate::RunDir, step: StepId) -> PathBuf {
        dir.step(step).join("step.json")
    }
}
