//! Deals out a script's moves, and keeps the record of calls.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::moves::Act;
use crate::{Host, Script, defaults, lock, string};

/// One message from baton to an agent, and what came of it.
#[derive(Clone, Debug)]
pub struct Call {
    pub host: Host,
    pub step_file: PathBuf,
    /// The step file as it was when the call began.
    pub step: Value,
    /// The message: a brief, a follow-up or a repair.
    pub brief: String,
    /// The model that was asked for; empty if `scripted-agent` was given none.
    pub model: String,
    /// Whether the conversation held earlier messages from baton.
    pub continued: bool,
    /// What the agent saw after each move: a command's output, or why a write failed.
    pub results: Vec<String>,
    pub started: Instant,
    /// When the agent exited, or the model last answered with an ending.
    pub ended: Option<Instant>,
}

impl Call {
    pub(crate) fn new(host: Host, step_file: &str, brief: &str, model: &str) -> Self {
        let text = std::fs::read(step_file)
            .unwrap_or_else(|cause| panic!("cannot read the step file {step_file}: {cause}"));
        Self {
            host,
            step_file: step_file.into(),
            step: serde_json::from_slice(&text).expect("the step file is JSON"),
            brief: brief.into(),
            model: model.into(),
            continued: false,
            results: Vec::new(),
            started: Instant::now(),
            ended: None,
        }
    }

    pub fn stage(&self) -> &str {
        string(&self.step["stage"])
    }

    pub fn card(&self) -> Option<&str> {
        self.step["card"]["id"].as_str()
    }

    pub fn workdir(&self) -> &Path {
        Path::new(string(&self.step["workdir"]))
    }

    /// Whether both calls were under way at some moment.
    pub fn overlaps(&self, other: &Call) -> bool {
        self.ended.is_none_or(|end| other.started < end)
            && other.ended.is_none_or(|end| self.started < end)
    }
}

#[derive(Default)]
pub(crate) struct Player(Mutex<State>);

#[derive(Default)]
struct State {
    script: Script,
    /// How many calls were made before this script was set.
    earlier: usize,
    calls: Vec<Call>,
}

/// A call that is being played.
pub(crate) struct Playing {
    index: usize,
    pub(crate) call: Call,
    pub(crate) acts: VecDeque<Act>,
}

impl Player {
    pub(crate) fn set(&self, script: Script) {
        let mut state = lock(&self.0);
        (state.script, state.earlier) = (script, state.calls.len());
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        lock(&self.0).calls.clone()
    }

    pub(crate) fn begin(&self, call: Call) -> Playing {
        let mut state = lock(&self.0);
        let is_same = |other: &&Call| {
            (other.stage(), other.card(), &other.step["run"])
                == (call.stage(), call.card(), &call.step["run"])
        };
        let count = state.calls[state.earlier..].iter().filter(is_same).count();
        let moves = state.script.moves(call.stage(), call.card(), count).cloned();
        let index = state.calls.len();
        state.calls.push(call.clone());
        drop(state);
        Playing { index, acts: defaults::expand(moves, &call, index + 1).into(), call }
    }

    pub(crate) fn record(&self, playing: &Playing, result: String) {
        lock(&self.0).calls[playing.index].results.push(result);
    }

    pub(crate) fn end(&self, playing: &Playing) {
        lock(&self.0).calls[playing.index].ended = Some(Instant::now());
    }
}

impl Playing {
    /// The next act that the agent itself carries out, after any waiting. `None` at the end, or once it is `gone`.
    pub(crate) fn next(&mut self, gone: impl Fn(Duration) -> bool) -> Option<Act> {
        loop {
            match self.acts.pop_front()? {
                Act::Sleep(duration) if gone(duration) => return None,
                Act::Sleep(_) => {}
                Act::Until(gate) => {
                    while !gate.is_open() {
                        if gone(Duration::from_millis(10)) {
                            return None;
                        }
                    }
                }
                act => return Some(act),
            }
        }
    }
}
