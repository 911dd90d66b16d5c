//! One session: a few actions of the user's, a command of baton's with more actions in its midst,
//! and then a look at what must hold. And so on.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::choices::{Action, Command, File, Place, Slip};
use super::coverage::Seen;
use super::model::Model;
use super::moment::Moment;
use super::user::User;
use super::world::{REQUEST, path_of, text_at};
use super::{agent, invariants};
use crate::rig::*;

const TURNS: usize = 8;

pub(super) struct Session {
    rng: Rng,
    user: User,
    /// Commands go to the latest.
    runs: Vec<Run>,
    /// The commands that come next, last first.
    planned: Vec<Command>,
    seen: BTreeSet<Seen>,
    pub(super) transcript: Vec<String>,
}

#[derive(Clone, Default)]
struct Run {
    name: String,
    base_branch: String,
}

impl Session {
    pub(super) fn new(seed: u64) -> Session {
        let mut rng = Rng::with_seed(seed);
        let user = User::new(Model::new(rng.fork()));
        Session {
            rng,
            user,
            runs: Vec::new(),
            planned: Vec::new(),
            seen: BTreeSet::new(),
            transcript: Vec::new(),
        }
    }

    pub(super) fn play(&mut self) -> BTreeSet<Seen> {
        for file in [File::Env, File::Ignored, File::Diary, File::NotebookOutput] {
            self.act(Action::Write(Place::Checkout, file), None);
        }
        for _ in 0..TURNS {
            for _ in 0..self.rng.u8(..4) {
                let action = Action::between_commands(&mut self.rng);
                self.act(action, None);
            }
            let run = self.runs.last().cloned().unwrap_or_default();
            let state = &self.user.world.status(&run.name)["state"];
            let random = Command::random(&mut self.rng, state.as_str());
            let command = self.planned.pop().unwrap_or(random);
            self.give(command, &run);
            invariants::check(&self.user.world, &self.user.model);
        }
        // Whatever can leak is sent now, and whatever survives only by luck goes.
        for run in self.runs.clone() {
            for command in [Command::Pr, Command::HtmlReport, Command::Abort] {
                self.give(command, &run);
            }
        }
        self.baton(&["clean"], None).assert_code(0);
        self.act(Action::Prune, None);
        invariants::check(&self.user.world, &self.user.model);
        self.seen.iter().copied().chain(Seen::in_world(&self.user.world)).collect()
    }

    fn give(&mut self, command: Command, Run { name: run, base_branch }: &Run) {
        let turn = self.transcript.len();
        let (new_run, try_it) = (format!("run{}", self.runs.len()), Moment::Trying.call());
        let html = self.user.world.html_folder().join(format!("{turn}.html"));
        let option;
        let arguments = match command {
            Command::Run { workflow, in_place } => {
                self.runs
                    .push(Run { name: new_run.clone(), base_branch: self.user.world.branch() });
                self.user.works_in_place = in_place;
                self.user.base_a_run_on_head();
                let start = ["run", REQUEST, "--name", &new_run, "--workflow", workflow];
                start.into_iter().chain(in_place.then_some("--in-place")).collect()
            }
            Command::Sync => {
                if self.user.world.branch() == *base_branch {
                    self.user.base_a_run_on_head();
                }
                vec!["sync", run]
            }
            Command::Answer => {
                option = self.choose_an_option(run);
                if option == "approve" {
                    vec!["approve", run]
                } else {
                    vec!["answer", run, &option]
                }
            }
            Command::Resume => vec!["resume", run],
            Command::Revise => vec!["revise", run, "-m", "Make it shorter"],
            Command::Apply => vec!["apply", run],
            Command::Try => vec!["try", run, "--", "sh", "-c", &try_it],
            Command::Pr => vec!["pr", run],
            Command::HtmlReport => vec!["report", run, "--html", html.to_str().unwrap()],
            Command::Abort => vec!["abort", run],
            Command::Clean => vec!["clean"],
        };
        let (slip, moment) = (Slip::random(&mut self.rng), command.moment(&mut self.rng));
        let User { world, model, .. } = &mut self.user;
        model.show_secrets(
            &text_at(&path_of(&world.checkout, File::Env)),
            &world.journals().concat(),
        );
        world.project.play(agent::script(world.checkout.clone(), turn, slip));
        let calls = world.project.calls().len();

        let ran = self.baton(&arguments, moment);
        if let Some(slip) = slip.filter(|_| self.user.world.project.calls().len() > calls) {
            self.transcript.push(format!("    a developer, if called, copied {slip:?}"));
        }
        let is_told_to_resume = ran.code == Some(2) && ran.stderr.contains("`baton resume");
        if is_told_to_resume && self.rng.u8(..4) > 0 {
            self.planned = vec![command, Command::Resume];
        }
        self.seen.extend(Seen::in_command(command, &ran));
    }

    /// One that lets the run go on, or else `retry` if it no longer waits.
    fn choose_an_option(&mut self, run: &str) -> String {
        let status = self.user.world.status(run);
        let options = status["waiting"]["options"].as_array().into_iter().flatten();
        let mut options: Vec<&str> = options.filter_map(Value::as_str).collect();
        options.retain(|option| !["abort", "reject"].contains(option));
        self.rng.choice(options).unwrap_or("retry").into()
    }

    /// Runs baton. If it comes to `moment`, the user acts there, and may then kill it.
    fn baton(&mut self, arguments: &[&str], moment: Option<Moment>) -> Ran {
        self.transcript.push(format!("baton {}", arguments.join(" ")));
        let world = &self.user.world;
        // Not pipes, which whatever outlives a killed baton would hold open.
        let output = ["stdout", "stderr"].map(|name| world.project.home().join(name));
        let [stdout, stderr] = output.each_ref().map(|file| fs::File::create(file).unwrap());
        let start = || world.baton(arguments).stdout(stdout).stderr(stderr).spawn().unwrap();
        let (mut baton, held) = match moment {
            Some(moment) => moment.hold(&world.project, start),
            None => (start(), None),
        };
        let is_disturbed = held.is_some();
        if let Some(held) = held {
            self.transcript.push(format!("    is held at {:?}", held.moment));
            for _ in 0..self.rng.u8(1..4) {
                let action = Action::during(&mut self.rng, held.moment);
                self.act(action, Some(&held.folder));
            }
            if self.rng.u8(..4) == 0 {
                held.kill(&mut baton);
            }
        }
        let code = baton.wait().unwrap().code();
        let [stdout, stderr] = output.map(|file| text_at(&file));
        let error = stderr.lines().find(|line| line.starts_with("error")).unwrap_or_default();
        self.transcript.push(match code {
            Some(code) => format!("    exits {code} {error}"),
            None => "    is killed".into(),
        });
        assert!(!stderr.contains("panicked") && !stderr.contains("Usage:"), "{stderr}");
        // What the user did before a command may make baton refuse it, but never breaks it.
        let is_refusal = code == Some(2) || error.contains("nothing was pushed");
        assert!(error.is_empty() || is_refusal || is_disturbed, "BROKEN: {stderr}");
        Ran { code, stdout, stderr }
    }

    /// `busy` is the folder that baton is at work in, if it is running.
    fn act(&mut self, action: Action, busy: Option<&Path>) {
        let Some(folder) = self.folder(action.place(), busy) else { return };
        if matches!(action, Action::Write(..)) && folder != self.user.world.checkout {
            self.seen.insert(Seen::WriteInRunsFolder);
        }
        let indent = if busy.is_some() { "        " } else { "" };
        let note = self.user.act(action, &folder);
        self.transcript.push(format!("{indent}{action:?} {note}"));
    }

    /// None if there is no run, or baton cannot say where its folder is.
    fn folder(&self, place: Place, busy: Option<&Path>) -> Option<PathBuf> {
        let world = &self.user.world;
        let folder = match (place, busy) {
            (Place::Checkout, _) => world.checkout.clone(),
            (Place::RunsFolder, Some(busy)) => busy.into(),
            (Place::RunsFolder, None) => {
                let path = world.baton(&["path", &self.runs.last()?.name]).output().unwrap();
                Ran::from(path).stdout.lines().next()?.into()
            }
        };
        // In place, the checkout may have moved since baton named it.
        let is_worktree = folder.starts_with(world.baton_home());
        Some(if is_worktree { folder } else { world.checkout.clone() })
    }
}
