//! `baton audit`: what a Claude Code transcript shows was really delegated, edited and run.

mod scopes;
mod text;
mod transcript;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use baton_project::FileError;
use jiff::Timestamp;
use scopes::Scopes;
use serde::Serialize;
pub(crate) use transcript::Meta;

const MAIN: &str = "main";

#[derive(Debug, Serialize)]
pub struct Audit {
    /// The main conversation first, and each agent right after the one that called it.
    pub agents: Vec<Agent>,
    /// Subagents that worked at the same time, by their ids.
    pub overlaps: Vec<Overlap>,
    pub tokens_by_role: BTreeMap<String, Tokens>,
    /// The configuration whose scopes were applied.
    pub scopes_from: Option<PathBuf>,
    /// What the transcript cannot show.
    pub unseen: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Agent {
    pub id: String,
    pub role: String,
    pub description: String,
    /// The id of the agent that called it.
    pub parent: Option<String>,
    pub depth: usize,
    /// When it worked. One that was resumed has several.
    pub spans: Vec<(Timestamp, Timestamp)>,
    pub tokens: Tokens,
    pub edits: Vec<Edit>,
    pub commands: Vec<Shell>,
}

#[derive(Debug, Serialize)]
pub struct Edit {
    /// From the project's root, if it lies there.
    pub path: String,
    /// The host refused it, or it failed, so the file did not change.
    pub failed: bool,
    pub mark: Option<Mark>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// The main conversation edited the project itself.
    NotDelegated,
    OutOfScope,
}

#[derive(Debug, Serialize)]
pub struct Shell {
    pub command: String,
    pub failed: bool,
}

#[derive(Debug, Serialize)]
pub struct Overlap {
    pub agents: [String; 2],
    pub seconds: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Tokens {
    /// Cached ones included.
    pub input: u64,
    pub output: u64,
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Tokens) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
    }
}

impl Audit {
    /// Reads a conversation's transcript and its subagents', a line at a time. The scopes are
    /// those of the project that it ran in, or, if that is gone, of the one that contains `here`.
    pub fn read(path: &Path, here: &Path) -> anyhow::Result<Audit> {
        let session = transcript::read(path)?;
        let Some(cwd) = session.cwd else {
            let fix = "give a conversation's .jsonl file, from ~/.claude/projects";
            return Err(FileError::new(path, "it is not a Claude Code transcript", fix).into());
        };
        let scopes = Scopes::find(&cwd, here)?;
        let mut agents = in_tree_order(session.agents);
        let mut tokens_by_role = BTreeMap::<String, Tokens>::new();
        for agent in &mut agents {
            *tokens_by_role.entry(agent.role.clone()).or_default() += agent.tokens;
            scopes.mark(agent);
        }
        let commands: usize = agents.iter().map(|agent| agent.commands.len()).sum();
        let counted = [
            (
                commands,
                "shell command(s): a transcript does not record the files that they changed",
            ),
            (session.mcp_calls, "MCP tool call(s), which may have changed files too"),
            (session.missing, "subagent(s) whose own transcript is missing"),
            (session.unreadable, "line(s) that could not be read"),
        ];
        let unseen = counted.iter().filter(|(count, _)| *count > 0);
        Ok(Audit {
            overlaps: overlaps(&agents),
            unseen: unseen.map(|(count, what)| format!("{count} {what}")).collect(),
            scopes_from: scopes.file,
            agents,
            tokens_by_role,
        })
    }
}

fn in_tree_order(agents: Vec<Agent>) -> Vec<Agent> {
    let mut children = HashMap::<Option<String>, Vec<Agent>>::new();
    for agent in agents {
        children.entry(agent.parent.clone()).or_default().push(agent);
    }
    let (mut ordered, mut stack) = (Vec::new(), children.remove(&None).unwrap_or_default());
    while let Some(agent) = stack.pop() {
        let mut direct = children.remove(&Some(agent.id.clone())).unwrap_or_default();
        direct.sort_by_key(|child| std::cmp::Reverse(child.spans.first().copied()));
        stack.extend(direct.into_iter().map(|child| Agent { depth: agent.depth + 1, ..child }));
        ordered.push(agent);
    }
    ordered
}

/// An agent and its own subagent do not count as overlapping, since the caller only waits.
fn overlaps(agents: &[Agent]) -> Vec<Overlap> {
    let is_ancestor = |outer: usize, inner: usize| {
        agents[outer + 1..=inner].iter().all(|agent| agent.depth > agents[outer].depth)
    };
    let subagents = agents.iter().enumerate().filter(|(_, agent)| agent.depth > 0);
    let mut spans: Vec<_> =
        subagents.flat_map(|(at, agent)| agent.spans.iter().map(move |span| (*span, at))).collect();
    spans.sort();
    let mut shared = BTreeMap::<[usize; 2], f64>::new();
    for (index, &((_, end), one)) in spans.iter().enumerate() {
        for &(later, other) in spans[index + 1..].iter().take_while(|(later, _)| later.0 < end) {
            let pair = [one.min(other), one.max(other)];
            if one != other && !is_ancestor(pair[0], pair[1]) {
                *shared.entry(pair).or_default() +=
                    end.min(later.1).duration_since(later.0).as_secs_f64();
            }
        }
    }
    let named = |(pair, seconds): ([usize; 2], f64)| Overlap {
        agents: pair.map(|at| agents[at].id.clone()),
        seconds,
    };
    shared.into_iter().map(named).collect()
}
