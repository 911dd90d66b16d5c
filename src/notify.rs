//! Tells a user who has walked away that a run needs them, or has ended.

use std::time::Duration;

use baton_agents::{Context, Job};
use baton_engine::{Project, Record, RunState, Status};

use crate::terminal;

const TIMEOUT: Duration = Duration::from_secs(10);

/// A notification that fails never fails the run.
pub(crate) fn send(project: &Project, record: &Record, status: &Status) {
    let message = match (record.state.questions.shown(), status.state) {
        (Some(question), _) => baton_documents::headline(&record.state, question, status.language),
        (_, RunState::Failed) => status.error.clone().unwrap_or_default(),
        (_, RunState::Done) => {
            status.outcome.map(|outcome| format!("done: {outcome}")).unwrap_or_default()
        }
        _ => return,
    };
    let mut context =
        Context { timeout: Some(TIMEOUT), ..Context::new(project.root(), project.env.clone()) };
    // Notification servers read the body as markup.
    let (title, body) =
        (format!("baton: {}", status.run), message.replace('&', "&amp;").replace('<', "&lt;"));
    let desktop = baton_agents::notification(&title, &body);
    if project.env.which(desktop[0]).is_some() {
        // There may be no desktop, as over SSH.
        let _ = Job::new(desktop).run(&context);
    }

    let Some(command) = &record.setup.config.notify else { return };
    context.env.set("BATON_RUN", &status.run);
    context.env.set("BATON_STATE", status.state.to_string());
    context.env.set("BATON_MESSAGE", message);
    match Job::shell(command).stdin(serde_json::json!(status).to_string()).run(&context) {
        Ok(finished) if finished.exit.success() => {}
        Ok(finished) => {
            terminal::note(&format!("warning: the `notify` command failed: {}", finished.output))
        }
        Err(error) => {
            terminal::note(&format!("warning: the `notify` command did not start: {error}"))
        }
    }
}
