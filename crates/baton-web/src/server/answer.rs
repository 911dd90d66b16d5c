//! Records an answer from the page, and lets the run go on.

use std::path::Path;
use std::process::{Command, Stdio};

use baton_core::{Choice, Driver, Refusal};
use baton_engine::{Error, Project, Result, Run, RunDir};

use super::http::{Fields, Response};
use crate::view::asked;

/// A driver holds its lock for a moment after it asks. Each try waits a tenth of a second.
const TRIES: usize = 30;

pub(super) fn answer(
    project: &Project,
    dir: &RunDir,
    form: &Fields,
    baton: &Path,
) -> Result<Response> {
    let choice: Choice = serde_json::from_value(form.get("choice").into())
        .map_err(|_| Error::Usage("choose one of the question's options".into()))?;
    let words = project.words(dir, &form.get("words").replace("\r\n", "\n"), &[])?;

    let mut run = open(project, dir)?;
    let (hash, question) = asked(run.read()).ok_or(Refusal::NotWaiting)?;
    let (shown, language) = (question.clone(), run.read().setup.language);
    let answered = match hash == form.get("question") {
        true => run.answer(choice, words, Some(&shown)),
        false => Err(Error::QuestionChanged),
    };
    let closed = run.close();
    if let Err(Error::QuestionChanged) = answered {
        let why = language.pick(
            "This has changed since it was shown, so your answer was not recorded. Look at it again.",
            "표시된 뒤에 내용이 바뀌어서 답변을 기록하지 않았습니다. 다시 확인해 주세요.",
        );
        return closed.map(|_| Response::text("409 Conflict", why));
    }
    let (record, _) = answered.and(closed)?;
    if record.state.driver == Driver::Headless && record.state.end.is_none() {
        resume(project, dir, baton)?;
    }
    Ok(Response::text("200 OK", "recorded"))
}

fn open(project: &Project, dir: &RunDir) -> Result<Run> {
    let is_free = |opened: &Result<Run>| !matches!(opened, Err(Error::Busy { .. }));
    let mut tries = std::iter::repeat_with(|| Run::open(project, dir)).take(TRIES);
    tries.find(is_free).unwrap_or_else(|| Run::open(project, dir))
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
