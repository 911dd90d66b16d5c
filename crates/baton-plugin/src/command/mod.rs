//! The `/baton:` commands. The host expands them only when the user types them, so they are known
//! to come from the user, unlike the text of a prompt.

mod arguments;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use arguments::Arguments;
use baton_agents::{Cancel, resolve};
use baton_core::{Budget, Cause, Choice, Mode, Question, Refusal, Timing};
use baton_engine::{
    Answer, Command, Launch, Message, Overrides, Project, Record, Run, RunDir, Status, Wanted,
};
use baton_project::Request;

use crate::instructions;
use crate::open_run::reword_for_plugin;
use crate::session_state::Phase;
use crate::session_store::SessionStore;

const TOLD: &str = "baton: every later brief will include this.";

pub(crate) enum Response {
    /// For the user alone. No model is called.
    Show(String),
    /// The PM has something to do.
    Instruct { instructions: String, for_the_user: Vec<String> },
}

impl Response {
    fn instruct(instructions: String) -> Response {
        Response::Instruct { instructions, for_the_user: Vec::new() }
    }
}

pub(crate) struct SlashCommand<'a> {
    pub(crate) store: &'a SessionStore,
    pub(crate) cwd: &'a Path,
    pub(crate) text: &'a str,
}

impl SlashCommand<'_> {
    pub(crate) fn execute(&self, name: &str) -> Result<Response> {
        match name {
            "run" => self.start(),
            "resume" => self.take_over(Wanted::Unfinished, None),
            "revise" => self.revise(),
            _ if !self.store.has_a_run() => bail!(
                "this conversation has no run; start one with /baton:run, or take one over with /baton:resume"
            ),
            "status" => self.status(),
            "approve" | "reject" | "answer" => self.answer(name),
            "tell" => self.tell(),
            "pause" => self.pause(),
            "abort" => self.abort(),
            _ => bail!("this baton has no command `{name}`; run `baton init --claude` again"),
        }
    }

    fn start(&self) -> Result<Response> {
        let known = ["--workflow", "--name", "--file", "--mode", "--model", "--attach", "--yes"];
        let (arguments, project) = (Arguments::parse(self.text, &known)?, self.project()?);
        let request = match (self.files(&project, &arguments, "--file").pop(), arguments.words) {
            (None, "") => None,
            (None, words) => Some(Request::from_text(words)?),
            (Some(file), "") => Some(Request::read(&file)?),
            (Some(_), _) => bail!("give the request in words or with --file, not both"),
        };
        let launch = Launch {
            request,
            name: arguments.value("--name"),
            mode: match arguments.value("--mode").as_deref() {
                None | Some("delivery") => Mode::Delivery,
                Some("chain") => Mode::Chain,
                Some(_) => bail!("--mode is `delivery` or `chain`"),
            },
            in_place: true,
            driver: self.store.driver(),
            attachments: self.files(&project, &arguments, "--attach"),
            overrides: Overrides {
                workflow: arguments.value("--workflow"),
                model: arguments.value("--model"),
                approve_ahead: arguments.has("--yes"),
                agent: None,
            },
        };
        self.adopt(Run::start(&project, launch)?)
    }

    fn revise(&self) -> Result<Response> {
        self.take_over(Wanted::Finished, Some(Arguments::parse(self.text, &["--attach"])?))
    }

    /// Makes a run this conversation's, and reopens it if there is a `revision`.
    fn take_over(&self, wanted: Wanted, revision: Option<Arguments>) -> Result<Response> {
        let project = self.project()?;
        let named = Some(self.text.trim()).filter(|name| revision.is_none() && !name.is_empty());
        let own = self.store.stored().filter(|session| revision.is_some() || session.is_active());
        let dir = project.find(named.or(own.as_ref().map(|session| &*session.run)), wanted)?;
        let mut run = Run::open_when_free(&project, &dir)?;
        if !run.state().in_place() {
            bail!("`{0}` does not work in this checkout; use `baton resume {0}`", dir.name);
        }
        match revision {
            Some(arguments) => {
                let message = self.message(&arguments)?;
                run.execute(&Command::Revise { message }).map_err(reword_for_plugin)?;
            }
            None if run.state().progress.has_ended() => bail!("the run `{}` has ended", dir.name),
            None => {}
        }
        run.resume(self.store.driver())?;
        self.adopt(run)
    }

    fn adopt(&self, run: Run) -> Result<Response> {
        let mut for_the_user = run.read().preflight(run.project());
        if run.state().policy().budget != Budget::default() {
            for_the_user.push(
                "warning: the budget cannot be enforced here, since Claude Code reports no usage to a plugin"
                    .into(),
            );
        }
        let (record, _) = run.close()?;
        self.store.bind(&record.dir.name)?;
        let instruction = self.store.advance()?;
        Ok(Response::Instruct {
            instructions: format!("{}\n{instruction}", instructions::PM_RULES),
            for_the_user,
        })
    }

    fn status(&self) -> Result<Response> {
        let session = self.store.load()?;
        let status = Status::read(&self.project()?, &self.store.run_dir(&session.run))?;
        let steps = status
            .steps
            .iter()
            .map(|step| format!("{}. {} ({}): {}\n", step.id, step.stage, step.role, step.result));
        Ok(Response::Show(steps.collect::<String>() + &instructions::for_the_user(&session)))
    }

    fn answer(&self, name: &str) -> Result<Response> {
        let record = Record::read(&self.store.run_dir(&self.store.load()?.run))?;
        let (question, asked) = record.question().ok_or(Refusal::NotWaiting)?;
        let mut text = self.text.trim();
        let mut choice = match name {
            "approve" => Choice::Approve,
            "reject" => Choice::Reject,
            _ => take_choice(asked, &mut text),
        };
        // The choice may stand before the options or after them.
        let mut arguments = Arguments::parse(text, &["--allow", "--attach"])?;
        if choice == Choice::Answer {
            choice = take_choice(asked, &mut arguments.words);
        }
        let (message, allow) =
            (self.message(&arguments)?, arguments.paths("--allow").map(String::from).collect());
        self.store.send(&Command::Answer(Answer { question, choice, message, allow }))?;
        Ok(Response::instruct(self.store.advance()?))
    }

    fn tell(&self) -> Result<Response> {
        let arguments = Arguments::parse(self.text, &["--now", "--replan", "--attach"])?;
        let timing = match (arguments.has("--replan"), arguments.has("--now")) {
            (true, _) => Timing::Replan,
            (_, true) => Timing::Now,
            _ => Timing::Later,
        };
        self.store.send(&Command::Tell { message: self.message(&arguments)?, timing })?;
        // While the checks run, waiting for them here would hold up the user's next command.
        let is_checking = self.store.load()?.phase == Phase::ChecksRunning;
        Ok(match timing {
            Timing::Now if is_checking => Response::Show(TOLD.into()),
            Timing::Later => Response::Show(TOLD.into()),
            Timing::Now | Timing::Replan => Response::instruct(self.store.advance()?),
        })
    }

    /// Whatever is wrong with the run, the conversation gets its tools back.
    fn abort(&self) -> Result<Response> {
        let stored = self.store.stored().map(|session| self.store.run_dir(&session.run));
        match (self.store.load(), stored.filter(RunDir::exists)) {
            (Ok(_), _) => self.store.send(&Command::Abort)?,
            (Err(_), Some(dir)) => {
                Command::Abort.send_only(&self.project()?, &dir, &Cancel::new())?
            }
            (Err(error), None) => {
                self.store.unbind()?;
                bail!("{error}\nThis conversation is now free of that run.");
            }
        }
        // While another process holds the session's lock, `load` would give the state from before.
        let session = self.store.update(|session| Ok(session.clone()))?;
        let status = Status::read(&self.project()?, &self.store.run_dir(&session.run))?;
        let lines = [instructions::for_the_user(&session)].into_iter().chain(status.error);
        Ok(Response::Show(lines.collect::<Vec<_>>().join("\n")))
    }

    fn pause(&self) -> Result<Response> {
        self.store.send(&Command::Pause)?;
        Ok(Response::Show(instructions::for_the_user(&self.store.load()?)))
    }

    fn project(&self) -> Result<Project> {
        let project = self.store.project()?;
        if resolve(&project.store()) != resolve(&self.store.dir) {
            bail!(
                "the hooks could not find this repository's runs; unset GIT_DIR, or use `baton run`"
            );
        }
        Ok(project)
    }

    fn message(&self, arguments: &Arguments) -> Result<Message> {
        let project = self.project()?;
        Ok(Message::new(&project, arguments.words, &self.files(&project, arguments, "--attach"))?)
    }

    fn files(&self, project: &Project, arguments: &Arguments, option: &str) -> Vec<PathBuf> {
        arguments.files(option, self.cwd, project.env.get("HOME").map(Path::new))
    }
}

/// Takes the option that the words begin with, unless they are a free-text answer to a question.
fn take_choice(question: &Question, words: &mut &str) -> Choice {
    let (first, rest) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
    let named =
        question.options.iter().find(|option| first.eq_ignore_ascii_case(&option.to_string()));
    let is_prose = matches!(question.cause, Cause::Unclear { .. }) && !rest.is_empty();
    let Some(&choice) = named.filter(|_| !is_prose) else { return Choice::Answer };
    *words = rest.trim_start();
    choice
}
