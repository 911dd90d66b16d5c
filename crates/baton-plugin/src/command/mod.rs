//! The `/baton:` commands. The host expands them only when the user types them, so they are the
//! user's own voice, which the text of a prompt never is.

mod arguments;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use arguments::Arguments;
use baton_agents::resolve;
use baton_core::{Budget, Cause, Choice, Mode, Question, Refusal, Timing, Words};
use baton_engine::{Launch, Order, Overrides, Project, Run, Status, Wanted};
use baton_project::Request;

use crate::conduct::{open, reworded};
use crate::desk::Desk;
use crate::directions;

pub(crate) enum Response {
    /// For the user alone. No model is called.
    Show(String),
    /// The PM has something to do.
    Direct { directions: String, for_the_user: Vec<String> },
}

impl Response {
    fn direct(directions: String) -> Response {
        Response::Direct { directions, for_the_user: Vec::new() }
    }
}

pub(crate) struct Command<'a> {
    pub(crate) desk: &'a Desk,
    pub(crate) cwd: &'a Path,
    pub(crate) text: &'a str,
}

impl Command<'_> {
    pub(crate) fn carry_out(&self, name: &str) -> Result<Response> {
        match name {
            "run" => self.start(),
            "resume" => self.take_over(Wanted::Unfinished, None),
            "revise" => self.revise(),
            _ if !self.desk.has_a_run() => bail!(
                "this conversation has no run; start one with /baton:run, or take one over with /baton:resume"
            ),
            "status" => self.status(),
            "approve" | "reject" | "answer" => self.answer(name),
            "tell" => self.tell(),
            "pause" => self.order(Order::Pause),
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
            driver: self.desk.driver(),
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
        let own = self.desk.stored().filter(|board| revision.is_some() || board.is_active());
        let dir = project.find(named.or(own.as_ref().map(|board| &*board.run)), wanted)?;
        let mut run = open(&project, &dir)?;
        if !run.state().in_place || run.read().setup.checkout != project.root() {
            bail!("`{0}` does not work in this checkout; use `baton resume {0}`", dir.name);
        }
        match revision {
            Some(arguments) => {
                let words = self.words(&run, &arguments)?;
                run.revise(words).map_err(reworded)?;
            }
            None if run.state().end.is_some() => bail!("the run `{}` has ended", dir.name),
            None => {}
        }
        run.resume(self.desk.driver())?;
        self.adopt(run)
    }

    fn adopt(&self, run: Run) -> Result<Response> {
        let mut for_the_user = run.read().outlook(run.project());
        if run.state().rules.budget != Budget::default() {
            for_the_user.push(
                "warning: the budget cannot hold here, since Claude Code tells a plugin no usage"
                    .into(),
            );
        }
        let (record, _) = run.close()?;
        self.desk.bind(&record.dir.name)?;
        let direction = self.desk.go_on(|_| Ok(()))?;
        Ok(Response::Direct {
            directions: format!("{}\n{direction}", directions::STANDING),
            for_the_user,
        })
    }

    fn status(&self) -> Result<Response> {
        let board = self.desk.board()?;
        let status = Status::read(&self.project()?, &self.desk.run_dir(&board.run))?;
        let steps = status
            .steps
            .iter()
            .map(|step| format!("{}. {} ({}): {}\n", step.id, step.stage, step.role, step.result));
        Ok(Response::Show(steps.collect::<String>() + &directions::for_the_user(&board)))
    }

    fn answer(&self, name: &str) -> Result<Response> {
        let direction = self.desk.go_on(|table| {
            let question = table.run.state().waiting.clone().ok_or(Refusal::NotWaiting)?;
            let mut text = self.text.trim();
            let mut choice = match name {
                "approve" => Choice::Approve,
                "reject" => Choice::Reject,
                _ => take_choice(&question, &mut text),
            };
            // The choice may stand before the options or after them.
            let mut arguments = Arguments::parse(text, &["--allow", "--attach"])?;
            if choice == Choice::Answer {
                choice = take_choice(&question, &mut arguments.words);
            }
            let words = self.words(&table.run, &arguments)?;
            let allowed = arguments.paths("--allow").map(String::from).collect();
            let choice = table.run.allow(allowed, choice)?;
            table.answer(choice, words, &question)
        })?;
        Ok(Response::direct(direction))
    }

    fn tell(&self) -> Result<Response> {
        let arguments = Arguments::parse(self.text, &["--now", "--replan", "--attach"])?;
        let timing = match (arguments.has("--replan"), arguments.has("--now")) {
            (true, _) => Timing::Replan,
            (_, true) => Timing::Now,
            _ => Timing::Later,
        };
        let direction = self.desk.go_on(|table| {
            let words = self.words(&table.run, &arguments)?;
            table.run.obey(&Order::Tell { words, timing }).map_err(reworded)
        })?;
        Ok(match timing {
            Timing::Later => Response::Show("baton: every later brief will hold this.".into()),
            Timing::Now | Timing::Replan => Response::direct(direction),
        })
    }

    /// A conversation must be able to get free even of a run that cannot be read.
    fn abort(&self) -> Result<Response> {
        if let Err(error) = self.desk.board() {
            self.desk.unbind()?;
            bail!("{error}\nThis conversation is now free of that run.");
        }
        self.order(Order::Abort)
    }

    fn order(&self, order: Order) -> Result<Response> {
        self.desk.conduct(|table| Ok(table.run.obey(&order)?))?;
        Ok(Response::Show(directions::for_the_user(&self.desk.board()?)))
    }

    fn project(&self) -> Result<Project> {
        let project = self.desk.project()?;
        if resolve(&project.store()) != resolve(&self.desk.store) {
            bail!(
                "the hooks could not find this repository's runs; unset GIT_DIR, or use `baton run`"
            );
        }
        Ok(project)
    }

    fn words(&self, run: &Run, arguments: &Arguments) -> Result<Words> {
        let files = self.files(run.project(), arguments, "--attach");
        Ok(run.project().words(&run.read().dir, arguments.words, &files)?)
    }

    fn files(&self, project: &Project, arguments: &Arguments, option: &str) -> Vec<PathBuf> {
        arguments.files(option, self.cwd, project.env.get("HOME").map(Path::new))
    }
}

/// Takes the option that the words begin with. An answer in words may begin with any word at all.
fn take_choice(question: &Question, words: &mut &str) -> Choice {
    let (first, rest) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
    let named =
        question.options.iter().find(|option| first.eq_ignore_ascii_case(&option.to_string()));
    let is_prose = matches!(question.cause, Cause::Unclear { .. }) && !rest.is_empty();
    let Some(&choice) = named.filter(|_| !is_prose) else { return Choice::Answer };
    *words = rest.trim_start();
    choice
}
