//! Records an answer from the page, and resumes the run.

use std::path::Path;
use std::process::{Command, Stdio};

use baton_agents::Cancel;
use baton_core::{Driver, Refusal};
use baton_engine::{Answer, Error, Message, Project, QuestionId, Record, Result, RunDir};

use super::http::{Fields, Response};

pub(super) fn answer(
    project: &Project,
    dir: &RunDir,
    form: &Fields,
    baton: &Path,
) -> Result<Response> {
    let choice = form.get("choice").parse();
    let answer = baton_engine::Command::Answer(Answer {
        question: QuestionId(form.get("question").into()),
        choice: choice.map_err(|_| Error::Usage("choose one of the question's options".into()))?,
        message: Message::new(project, &form.get("words").replace("\r\n", "\n"), &[])?,
        allow: Vec::new(),
    });
    let sent = answer.send_only(project, dir, &Cancel::new());
    let record = Record::read(dir)?;
    let progress = &record.state.progress;
    match sent {
        Err(Error::QuestionGone) if record.question().is_none() => Err(Refusal::NotWaiting.into()),
        Err(Error::QuestionGone | Error::DocumentsChanged) => {
            let why = record.setup.language.pick(
                "This has changed since it was shown, so your answer was not recorded. Look at it again.",
                "표시된 뒤에 내용이 바뀌어서 답변을 기록하지 않았습니다. 다시 확인해 주세요.",
            );
            Ok(Response::text("409 Conflict", why))
        }
        Err(error) => Err(error),
        Ok(()) => {
            if *progress.driver() == Driver::Headless && !progress.has_ended() {
                resume(project, dir, baton)?;
            }
            Ok(Response::text("200 OK", "recorded"))
        }
    }
}

/// The run goes on in a process of its own, which outlives the page and never knows its token.
fn resume(project: &Project, dir: &RunDir, baton: &Path) -> Result<()> {
    let mut command = Command::new(baton);
    command.args(["resume", "--detach", "--", &dir.name]).current_dir(project.root());
    let why = match command.stdin(Stdio::null()).output() {
        // 3 means that the run already waits again.
        Ok(output) if matches!(output.status.code(), Some(0 | 3)) => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
        Err(cause) => cause.to_string(),
    };
    Err(Error::Environment(format!(
        "your answer is recorded, but the run did not go on; try `baton resume {}`\n{why}",
        dir.name
    )))
}
