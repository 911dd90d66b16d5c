//! baton, with its built-in roles, every guard on, and a check after each change.

use std::fs;

use baton_testkit::moves::{finish_with, write};
use baton_testkit::{Host, Scratch, Script, Value, json};

use super::{AgentCall, MOST_ROUNDS, Played, with_tasks};
use crate::measure::{Sample, measure};
use crate::project::{self, CHECK, REQUEST};
use crate::{Bench, work};

pub(crate) struct Baton {
    pub(crate) scratch: Scratch,
    runs: usize,
}

impl Baton {
    pub(crate) fn new(bench: &Bench, files: usize) -> Baton {
        Baton::on(bench, Host::Command, files)
    }

    pub(crate) fn on(bench: &Bench, host: Host, files: usize) -> Baton {
        let scratch = Scratch::new().with_host(host);
        scratch.link("baton", &bench.baton);
        let config = include_str!("../../work/config.toml").replace("$CHECK", CHECK);
        scratch.write(".baton/config.toml", host.config() + &config);
        scratch.write(".baton/workflows/common.toml", workflow(1));
        project::fill(&scratch, files);
        Baton { scratch, runs: 0 }
    }

    /// Replaces and commits a workflow or the configuration.
    pub(crate) fn set(&self, path: &str, text: &str) {
        self.scratch.write(format!(".baton/{path}"), text);
        self.scratch.commit("Configure baton");
    }

    /// Plays the common work. More than [`MOST_ROUNDS`] take a longer [`workflow`].
    pub(crate) fn play(&mut self, rounds: usize) -> Played {
        let (sample, calls) = self.run("common", script(rounds, 0));
        let code =
            self.scratch.git(&["show", &format!("baton/{}:{}", self.last(), work::CODE_FILE)]);
        Played::checked(sample, calls, rounds, &code)
    }

    /// Runs a workflow, which must end approved, with its check passed and its steps confined.
    #[track_caller]
    pub(crate) fn run(&mut self, workflow: &str, script: Script) -> (Sample, Vec<AgentCall>) {
        self.runs += 1;
        let (name, earlier) = (self.last(), self.scratch.calls().len());
        self.scratch.play(script);
        let sample = self.measure(&["run", REQUEST, "--workflow", workflow, "--name", &name]);
        let status = self.status();
        assert!(
            status["outcome"] == "approved" && status["checks"][0]["status"] == "pass",
            "{status:#}"
        );
        let journal = self.scratch.read(status["journal"].as_str().expect("a run has a journal"));
        assert!(
            !cfg!(target_os = "linux") || journal.contains(r#""protection":"Landlock"#),
            "the steps were not confined; the benchmarks need a kernel with Landlock"
        );
        let calls = self.scratch.calls().split_off(earlier);
        let timed = calls.iter().map(|call| AgentCall {
            stage: call.stage().into(),
            started: (call.started - calls[0].started).as_secs_f64(),
            bytes: call.brief.len(),
        });
        (sample, timed.collect())
    }

    /// Plays this many runs of one step and a check.
    pub(crate) fn add_past_runs(&mut self, count: usize) {
        self.scratch.play(Script::new());
        for _ in 0..count {
            self.runs += 1;
            self.measure(&["run", REQUEST, "--workflow", "quick", "--name", &self.last()]);
        }
    }

    #[track_caller]
    pub(crate) fn measure(&self, arguments: &[&str]) -> Sample {
        measure(&self.scratch, &[&["baton"], arguments].concat())
    }

    /// The name of the last run.
    pub(crate) fn last(&self) -> String {
        format!("run-{}", self.runs)
    }

    pub(crate) fn status(&self) -> Value {
        self.measure(&["status", &self.last(), "--json"]).ran.json()
    }

    /// Deletes the worktrees and the store, so that the next run starts as the first did.
    pub(crate) fn forget(&self) {
        for folder in [self.scratch.root().join("baton"), self.scratch.path(".git/baton")] {
            fs::create_dir_all(&folder).and_then(|()| fs::remove_dir_all(&folder)).expect("ours");
        }
    }
}

/// How many rounds lie between two rejections, for the work to last this many within one loop's limit.
fn rounds_in_a_lap(rounds: usize) -> usize {
    (rounds.div_ceil(MOST_ROUNDS)..rounds).find(|lap| rounds.is_multiple_of(*lap)).unwrap_or(rounds)
}

/// The stage of a round, by the round's place in its lap.
fn stage(id: &str, place: usize) -> String {
    if place == 0 { id.into() } else { format!("{id}{place}") }
}

/// The common workflow. For more than [`MOST_ROUNDS`], the stages of a round are repeated, and only
/// the last copy has its ways back.
pub(crate) fn workflow(rounds: usize) -> String {
    let text = with_tasks(include_str!("../../work/baton.toml"));
    let second_stage = text.match_indices("[[stage]]").nth(1).expect("it has several stages").0;
    let ((plan, round), lap) = (text.split_at(second_stage), rounds_in_a_lap(rounds));
    let copy = |place: usize| {
        let lines =
            round.lines().filter(move |line| place + 1 == lap || !line.starts_with("on_fail"));
        lines.map(move |line| match line.strip_prefix("id = ") {
            Some(id) => format!("id = \"{}\"\n", stage(id.trim_matches('"'), place)),
            None => format!("{line}\n"),
        })
    };
    plan.to_owned() + &(0..lap).flat_map(copy).collect::<String>()
}

/// The common work as the scripted agent and the scripted model play it. The first round also
/// edits this many `modules`.
pub(crate) fn script(rounds: usize, modules: usize) -> Script {
    let says = |summary: &str| finish_with(json!({ "summary": summary }));
    let fault = json!({"class": "scope_blocker", "severity": "major", "summary": work::FAULT});
    let rejection = finish_with(json!({"summary": "One fault.", "findings": [fault]}));
    let plan = [write(work::PLAN_FILE, work::PLAN_TEXT), says(work::PLANNED)];
    let lap = rounds_in_a_lap(rounds);
    (1..=rounds).fold(Script::new().on("plan", plan), |script, round| {
        let stage = |id: &str| stage(id, (round - 1) % lap);
        let approves = round == rounds || round % lap != 0;
        let module = |at: usize| write(project::module_path(at), project::module(at, 1));
        let more = (0..if round == 1 { modules } else { 0 }).map(module);
        let edit = write(work::CODE_FILE, work::code(round));
        script
            .on(&stage("implement"), more.chain([edit, says(work::IMPLEMENTED)]))
            .on(&stage("review"), [if approves { says("No faults.") } else { rejection.clone() }])
    })
}
