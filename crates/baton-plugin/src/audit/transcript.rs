//! Reads transcripts leniently and a line at a time, keeping only calls, times and counts.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use baton_agents::{ToolKind, edited_file};
use baton_project::FileError;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Agent, Edit, MAIN, Shell, Tokens};

/// The metadata that Claude Code keeps beside a subagent's transcript.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Meta {
    /// The Agent call that started it.
    pub(crate) tool_use_id: Option<String>,
    agent_type: Option<String>,
    description: Option<String>,
}

impl Meta {
    pub(crate) fn read(transcript: &Path, agent: &str) -> Option<Meta> {
        Meta::beside(&subagents_folder(transcript).join(format!("agent-{agent}.jsonl")))
    }

    fn beside(file: &Path) -> Option<Meta> {
        serde_json::from_slice(&fs::read(file.with_extension("meta.json")).ok()?).ok()
    }
}

#[derive(Default)]
pub(super) struct Session {
    pub(super) agents: Vec<Agent>,
    pub(super) cwd: Option<PathBuf>,
    pub(super) mcp_calls: usize,
    pub(super) missing: usize,
    pub(super) unreadable: usize,
    /// By the id of the call.
    delegations: HashMap<String, Delegation>,
    /// A reply takes a line for each of its blocks, and a fork repeats its parent's.
    replies: HashMap<String, (usize, Tokens)>,
    calls: HashSet<String>,
    pending: HashMap<String, PendingCall>,
}

struct Delegation {
    caller: usize,
    role: String,
    description: String,
    agent: Option<String>,
    failed: bool,
}

/// A call whose result is still to come: the agent's index, and the call's among its own.
enum PendingCall {
    Edit(usize, usize),
    Shell(usize, usize),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(rename = "type")]
    kind: String,
    timestamp: Option<Timestamp>,
    cwd: Option<PathBuf>,
    #[serde(default)]
    is_sidechain: bool,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_use_result: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Launched {
    agent_id: String,
}

pub(super) fn read(path: &Path) -> Result<Session, FileError> {
    let mut session = Session::default();
    session.read_file(path, MAIN)?;
    session.agents[0].role = MAIN.into();
    let mut files = Vec::new();
    find_transcripts(&subagents_folder(path), &mut files);
    // Earlier versions kept a subagent's file beside the conversation's.
    let named = session.delegations.values().filter_map(|call| call.agent.as_ref());
    let beside = named.map(|agent| path.with_file_name(format!("agent-{agent}.jsonl")));
    files.extend(beside.filter(|file| file.exists()));
    files.sort();

    let mut metas = Vec::new();
    for file in files {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let at = session.read_file(&file, stem.trim_start_matches("agent-"))?;
        metas.push((at, Meta::beside(&file).unwrap_or_default()));
    }
    session.link(metas);
    Ok(session)
}

impl Session {
    fn read_file(&mut self, path: &Path, id: &str) -> Result<usize, FileError> {
        let unreadable =
            |cause| FileError::new(path, format!("it cannot be read: {cause}"), "check the path");
        let own = self.add(id);
        let (mut is_idle, mut inline) = (true, None);
        for bytes in BufReader::new(File::open(path).map_err(unreadable)?).split(b'\n') {
            let bytes = bytes.map_err(unreadable)?;
            let text = String::from_utf8_lossy(&bytes);
            let Ok(line) = serde_json::from_str::<Line>(text.trim_start_matches('\u{feff}')) else {
                self.unreadable += usize::from(!text.trim().is_empty());
                continue;
            };
            let Some(message) =
                line.message.filter(|_| ["user", "assistant"].contains(&&*line.kind))
            else {
                continue;
            };
            let Ok(message) = serde_json::from_str::<Value>(message.get()) else {
                self.unreadable += 1;
                continue;
            };
            // The earliest versions wrote all subagents into the conversation's own file.
            let at = match line.is_sidechain && id == MAIN {
                true => *inline.get_or_insert_with(|| self.add("unnamed")),
                false => own,
            };
            self.cwd = self.cwd.take().or(line.cwd.clone());
            match (self.agents[at].spans.last_mut(), line.timestamp) {
                (Some(span), Some(time)) if !is_idle || line.kind == "assistant" => {
                    span.1 = span.1.max(time)
                }
                (_, Some(time)) => self.agents[at].spans.push((time, time)),
                (_, None) => {}
            }
            is_idle = message["stop_reason"] == "end_turn";
            self.take_message(at, &message, &line);
        }
        Ok(own)
    }

    fn add(&mut self, id: &str) -> usize {
        let parent = (id != MAIN).then(|| MAIN.into());
        self.agents.push(Agent {
            id: id.into(),
            role: "subagent".into(),
            parent,
            ..Agent::default()
        });
        self.agents.len() - 1
    }

    fn take_message(&mut self, at: usize, message: &Value, line: &Line) {
        if let Some(id) = message["id"].as_str() {
            let count = |field: &str| message["usage"][field].as_u64().unwrap_or(0);
            let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
            let (_, tokens) = self.replies.entry(id.into()).or_insert((at, Tokens::default()));
            tokens.input =
                tokens.input.max(inputs.map(count).into_iter().fold(0, u64::saturating_add));
            tokens.output = tokens.output.max(count("output_tokens"));
        }
        for block in message["content"].as_array().into_iter().flatten() {
            match (block["type"].as_str(), block["id"].as_str(), block["tool_use_id"].as_str()) {
                (Some("tool_use"), Some(id), _) if self.calls.insert(id.into()) => {
                    self.take_call(at, id, block, line);
                }
                (Some("tool_result"), _, Some(id)) => {
                    self.take_result(id, block["is_error"] == true, line)
                }
                _ => {}
            }
        }
    }

    fn take_call(&mut self, at: usize, id: &str, block: &Value, line: &Line) {
        let (input, agent) = (&block["input"], &mut self.agents[at]);
        let text = |field: &str| input[field].as_str().map(String::from);
        match ToolKind::of(block["name"].as_str().unwrap_or_default()) {
            ToolKind::Edit => {
                let path = line
                    .cwd
                    .clone()
                    .unwrap_or_default()
                    .join(edited_file(input).unwrap_or_default());
                self.pending.insert(id.into(), PendingCall::Edit(at, agent.edits.len()));
                agent.edits.push(Edit {
                    path: path.display().to_string(),
                    failed: false,
                    mark: None,
                });
            }
            ToolKind::Shell => {
                self.pending.insert(id.into(), PendingCall::Shell(at, agent.commands.len()));
                agent
                    .commands
                    .push(Shell { command: text("command").unwrap_or_default(), failed: false });
            }
            ToolKind::Agent => {
                let role = text("subagent_type").unwrap_or("general-purpose".into());
                let description = text("description").unwrap_or_default();
                let call = Delegation { caller: at, role, description, agent: None, failed: false };
                self.delegations.insert(id.into(), call);
            }
            ToolKind::OtherMcp => self.mcp_calls += 1,
            ToolKind::Bypass | ToolKind::Handback | ToolKind::BatonMcp | ToolKind::Harmless => {}
        }
    }

    fn take_result(&mut self, id: &str, failed: bool, line: &Line) {
        match self.pending.remove(id) {
            Some(PendingCall::Edit(agent, call)) => self.agents[agent].edits[call].failed = failed,
            Some(PendingCall::Shell(agent, call)) => {
                self.agents[agent].commands[call].failed = failed
            }
            None => {}
        }
        if let Some(call) = self.delegations.get_mut(id) {
            let launched =
                line.tool_use_result.and_then(|raw| serde_json::from_str(raw.get()).ok());
            (call.agent, call.failed) = (launched.map(|Launched { agent_id }| agent_id), failed);
        }
    }

    /// Gives each subagent its caller and its role, and each agent its tokens.
    fn link(&mut self, metas: Vec<(usize, Meta)>) {
        let named = self
            .delegations
            .iter()
            .filter_map(|(id, call)| Some((call.agent.clone()?, id.clone())));
        let mut call_of: HashMap<String, String> = named.collect();
        for (at, meta) in metas {
            let call = meta.tool_use_id.or_else(|| call_of.remove(&self.agents[at].id));
            if let Some(call) = call.and_then(|id| self.delegations.remove(&id)) {
                let parent = self.agents[call.caller].id.clone();
                let agent = &mut self.agents[at];
                (agent.parent, agent.role, agent.description) =
                    (Some(parent), call.role, call.description);
            }
            // A hook may have rewritten the call, so the host's metadata wins.
            let agent = &mut self.agents[at];
            agent.role = meta.agent_type.unwrap_or(std::mem::take(&mut agent.role));
            agent.description = meta.description.unwrap_or(std::mem::take(&mut agent.description));
            // The plugin's agent types are generic, so the role is read from the description.
            let suffix = agent.description.strip_suffix(')').and_then(|rest| rest.split_once(" ("));
            if let Some((_, role)) = suffix.filter(|_| agent.role.starts_with("baton:")) {
                agent.role = role.into();
            }
        }
        self.missing = self.delegations.values().filter(|call| !call.failed).count();
        for (at, tokens) in self.replies.values() {
            self.agents[*at].tokens += *tokens;
        }
    }
}

fn subagents_folder(transcript: &Path) -> PathBuf {
    transcript.with_extension("").join("subagents")
}

fn find_transcripts(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            find_transcripts(&entry.path(), found);
        } else if name.starts_with("agent-") && name.ends_with(".jsonl") {
            found.push(entry.path());
        }
    }
}
