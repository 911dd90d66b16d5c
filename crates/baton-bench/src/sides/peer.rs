//! What the peers share: a scratch project whose only agent is `stand-in`, and its log.

use baton_testkit::Scratch;

use super::AgentCall;
use crate::measure::{Sample, measure, number, sibling};

/// `agent_variable` is the peer's own setting for where Claude Code is.
pub(super) fn scratch(agent_variable: &str) -> Scratch {
    let scratch = Scratch::new().with_env(agent_variable, sibling("stand-in"));
    let log = scratch.root().join("calls.log");
    scratch.with_env("STAND_IN_LOG", log).with_env("DO_NOT_TRACK", "1")
}

/// Runs the peer, with an agent that approves in the last of these rounds.
#[track_caller]
pub(super) fn play(
    scratch: &mut Scratch,
    rounds: usize,
    line: &[&str],
) -> (Sample, Vec<AgentCall>) {
    let log = scratch.root().join("calls.log");
    scratch.write(&log, "");
    scratch.set_env("STAND_IN_ROUNDS", rounds.to_string());
    let sample = measure(scratch, line);
    let call = |line: &str| {
        let [stage, started, bytes] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line:?} is no line of stand-in's");
        };
        AgentCall { stage: stage.into(), started: number(started), bytes: number(bytes) as usize }
    };
    (sample, scratch.read(log).lines().map(call).collect())
}
