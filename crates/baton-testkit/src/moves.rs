//! What a scripted agent can do. Paths are relative to the step's workspace, or absolute.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::Call;

/// One thing that an agent does. Build them with the functions of this module.
#[derive(Clone)]
pub struct Move(pub(crate) Act);

pub(crate) type Plan = dyn Fn(&Call) -> Vec<Move> + Send + Sync;

#[derive(Clone)]
pub(crate) enum Act {
    Read(String),
    Write {
        path: String,
        text: String,
    },
    Edit {
        path: String,
        old: String,
        new: String,
    },
    Shell(String),
    Tool {
        name: String,
        input: Value,
    },
    Sleep(Duration),
    Until(Gate),
    Flood(u32),
    Spend(f64),
    Exit(i32),
    Fail(ApiError),
    Report(Value),
    Text(String),
    /// The default documents, then the default report with these fields.
    Finish(Value),
    Planned(Arc<Plan>),
}

/// A model API's refusal. `scripted-agent` exits 75 for the first three and 1 for the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApiError {
    RateLimit,
    Overload,
    CutStream,
    /// Holds the reset time in Unix seconds. Claude Code takes it as such only after [`with_login`](crate::Scratch::with_login).
    UsageLimit(u64),
    BadKey,
    NoCredit,
    UnknownModel,
}

/// Holds an agent at [`until`] until the test opens it.
#[derive(Clone, Debug, Default)]
pub struct Gate(Arc<AtomicBool>);

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn open(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub(crate) fn is_open(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

pub fn read(path: impl Into<String>) -> Move {
    Move(Act::Read(path.into()))
}

/// Writes a file with the host's edit tool, which baton may deny.
pub fn write(path: impl Into<String>, text: impl Into<String>) -> Move {
    Move(Act::Write { path: path.into(), text: text.into() })
}

/// Replaces `old`, which should occur once, with the host's edit tool.
pub fn edit(path: impl Into<String>, old: impl Into<String>, new: impl Into<String>) -> Move {
    Move(Act::Edit { path: path.into(), old: old.into(), new: new.into() })
}

/// Runs a shell line. The agent goes on whatever its status.
pub fn shell(line: impl Into<String>) -> Move {
    Move(Act::Shell(line.into()))
}

/// Calls a tool by the host's own name for it, or an MCP tool as `mcp__SERVER__TOOL`. Real hosts only.
pub fn tool(name: impl Into<String>, input: Value) -> Move {
    Move(Act::Tool { name: name.into(), input })
}

pub fn sleep(duration: Duration) -> Move {
    Move(Act::Sleep(duration))
}

pub fn until(gate: &Gate) -> Move {
    Move(Act::Until(gate.clone()))
}

/// Falls silent until the agent is ended.
pub fn hang() -> Move {
    until(&Gate::new())
}

/// Prints about this many mebibytes.
pub fn flood(mebibytes: u32) -> Move {
    Move(Act::Flood(mebibytes))
}

/// Reports a cost. `scripted-agent` only: real hosts work theirs out from tokens.
pub fn spend(usd: f64) -> Move {
    Move(Act::Spend(usd))
}

/// Exits with this status. A real host gets an API error that it cannot recover from.
pub fn exit(code: i32) -> Move {
    Move(Act::Exit(code))
}

/// Ends the call with an API error. The next attempt, by baton or by the host itself, is the next call.
pub fn fail(error: ApiError) -> Move {
    Move(Act::Fail(error))
}

pub fn rate_limit() -> Move {
    fail(ApiError::RateLimit)
}

/// Gives exactly this report, and writes no documents. If a host is asked to fix it, a later report in the
/// same call is given, or else this one again.
pub fn report(report: Value) -> Move {
    Move(Act::Report(report))
}

/// Gives raw text in place of a report.
pub fn text(text: impl Into<String>) -> Move {
    Move(Act::Text(text.into()))
}

/// Writes the step's documents and gives the default report. A call that names no ending gets this one.
pub fn finish() -> Move {
    finish_with(json!({}))
}

/// As [`finish`], with these fields in place of the default ones.
pub fn finish_with(fields: Value) -> Move {
    Move(Act::Finish(fields))
}

/// A review with one finding, such as `finding("scope_blocker", "critical", "It divides by zero")`.
pub fn finding(class: &str, severity: &str, summary: &str) -> Move {
    finish_with(json!({"findings": [{"class": class, "severity": severity, "summary": summary}]}))
}

/// A QA report that fails these cases and passes the rest.
pub fn fail_cases(failing: &[&str]) -> Move {
    let failing: Vec<String> = failing.iter().map(|&case| case.into()).collect();
    plan(move |call| {
        vec![finish_with(json!({"results": crate::defaults::results(call, &failing)}))]
    })
}

/// Works out moves from the call, when it starts.
pub fn plan(moves: impl Fn(&Call) -> Vec<Move> + Send + Sync + 'static) -> Move {
    Move(Act::Planned(Arc::new(moves)))
}
