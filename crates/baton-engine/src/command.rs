//! What the user can say to a run. The terminal, the plugin and the page all send these.

use std::fs;
use std::path::PathBuf;

use baton_agents::Cancel;
use baton_core::{Choice, Refusal, Timing};
use baton_project::FileError;
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::{Error, Project, QuestionId, Record, Result, Run, RunDir, RunUpdate, SESSION_VARIABLE};

const ATTACHMENT_BYTES: u64 = 50 << 20;

/// A driver that was started before an upgrade reads this JSON too, so its keys stay.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Answer(Answer),
    Tell {
        #[serde(rename = "words")]
        message: Message,
        timing: Timing,
    },
    /// Reopens a finished run for one more change.
    Revise {
        message: Message,
    },
    Pause,
    Abort,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// The question that the user saw. An answer never goes to any other.
    pub question: QuestionId,
    pub choice: Choice,
    pub message: Message,
    /// Further files for the step that the question is about, which then runs again.
    pub allow: Vec<String>,
}

/// The user's words and files, before the run has taken them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub(crate) text: String,
    #[serde(rename = "attachments")]
    pub(crate) files: Vec<PathBuf>,
}

impl Message {
    /// Masks the secrets in the text, and checks that the files can be attached.
    pub fn new(project: &Project, text: &str, files: &[PathBuf]) -> Result<Message> {
        check_attachments(files)?;
        let files = files.iter().map(|file| std::path::absolute(file).at(file));
        Ok(Message { text: project.secrets().mask(text), files: files.collect::<Result<_>>()? })
    }
}

impl Command {
    /// Has the run's live driver execute the command, or else opens the run and executes it here.
    /// In that case the run is returned, for the caller to drive or close.
    pub fn send(
        &self,
        project: &Project,
        dir: &RunDir,
        interrupt: &Cancel,
        observer: impl FnMut(&Record, RunUpdate) + Send + 'static,
    ) -> Result<Option<Run>> {
        project.refuse_inside_a_run(match self {
            Command::Answer(_) => "deciding for the user",
            _ => "steering a run",
        })?;
        // The driver cannot tell who left a message, so the sender checks for it.
        if project.env.get(SESSION_VARIABLE).is_some()
            && let Ok(record) = Record::read(dir)
        {
            project.refuse_own_conversation(&record.state)?;
        }
        let mut run = match self {
            // These are for a run that has stopped, whose driver is at most on its way out.
            Command::Answer(_) | Command::Revise { .. } => Run::open_when_free(project, dir)?,
            Command::Tell { .. } | Command::Pause | Command::Abort => {
                match self.post_or_open(project, dir, interrupt)? {
                    Some(run) => run,
                    None => return Ok(None),
                }
            }
        };
        run.observe(observer);
        match run.execute(self) {
            Ok(()) => Ok(Some(run)),
            // The user's own edits may have been taken in first.
            Err(error) if run.has_recorded() => run.close().and(Err(error)),
            Err(error) => Err(error),
        }
    }

    fn post_or_open(
        &self,
        project: &Project,
        dir: &RunDir,
        interrupt: &Cancel,
    ) -> Result<Option<Run>> {
        let is_abort = *self == Command::Abort;
        loop {
            // A driver works from memory, so it also takes an abort that nobody can read back.
            if dir.is_live()
                && dir.post(self, interrupt)?
                && !(is_abort && Record::read(dir).is_err())
            {
                return Ok(None);
            }
            match Run::open(project, dir) {
                Err(Error::Busy { .. }) => {}
                Err(error) if is_abort => {
                    return abort_unopened(project, dir, &error).map(|()| None);
                }
                opened => return opened.map(Some),
            }
        }
    }

    /// As [`Command::send`], for a caller that will not drive the run.
    pub fn send_only(&self, project: &Project, dir: &RunDir, interrupt: &Cancel) -> Result<()> {
        self.send(project, dir, interrupt, |_, _| {})?.map(Run::close).transpose().map(drop)
    }
}

/// Whatever keeps a run from opening does not keep it from being aborted.
fn abort_unopened(project: &Project, dir: &RunDir, cause: &Error) -> Result<()> {
    let record = Record::read(dir).ok();
    let has_ended = record.as_ref().is_some_and(|record| record.state.progress.has_ended());
    // A journal that git shows to be incomplete may have gone on after its ending.
    if dir.is_abandoned() || (has_ended && !matches!(cause, Error::Journal(_))) {
        return Err(Refusal::Ended.into());
    }
    // The further lines of an error are advice, which no longer applies.
    let cause = cause.to_string().lines().next().unwrap_or_default().into();
    dir.abandon(project, cause, record.map(|record| record.chain.hash))
}

pub(crate) fn check_attachments(files: &[PathBuf]) -> Result<()> {
    for file in files {
        let problem = match fs::metadata(file) {
            Err(cause) => format!("it cannot be attached: {cause}"),
            Ok(found) if !found.is_file() => "it is not a file".into(),
            Ok(found) if found.len() > ATTACHMENT_BYTES => "it is larger than 50 MiB".into(),
            Ok(_) => continue,
        };
        return Err(FileError::new(file, problem, "attach a screenshot, a log or the like").into());
    }
    Ok(())
}

/// Copies files into the run, and gives their names there.
pub(crate) fn attach(dir: &RunDir, files: &[PathBuf]) -> Result<Vec<String>> {
    let folder = dir.attachments();
    let store = |file: &PathBuf| {
        baton_workspace::create_folder(&folder)?;
        let number = fs::read_dir(&folder).at(&folder)?.count() + 1;
        let name = format!("{number}-{}", file.file_name().unwrap_or_default().to_string_lossy());
        fs::copy(file, folder.join(&name)).at(file)?;
        Ok(name)
    };
    files.iter().map(store).collect()
}
