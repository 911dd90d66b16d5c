//! Each way of driving a run, with `agent.sh` in the project playing every role.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::rig::*;

/// The conversation that the stored runs of the plugin belong to.
const SESSION: &str = "stored";
/// A run that never stops must fail its test, not hang it.
const MOST_TURNS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Way {
    /// Headless, with answers on the command line.
    Terminal,
    /// Headless, with answers through `baton ui`.
    Page,
    /// `start`, `next` and `submit`.
    Submit,
    /// The plugin, with answers as `/baton:` commands.
    Plugin,
    /// The plugin, with answers in its dialog.
    Dialog,
}

pub(crate) struct Driver<'a> {
    pub(crate) project: &'a Scratch,
    pub(crate) run: &'a str,
    pub(crate) way: Way,
}

impl Driver<'_> {
    pub(crate) fn status(&self) -> Value {
        self.project.baton(&["status", self.run, "--json"]).assert_code(0).json()
    }

    pub(crate) fn journal(&self) -> String {
        self.project.read(format!(".git/baton/runs/{}/journal.jsonl", self.run))
    }

    /// Starts the run in place, and plays it until it stops.
    pub(crate) fn start(&self, workflow: &str) -> Value {
        let options = ["--workflow", workflow, "--in-place", "Add a cooldown"];
        let command = match self.way {
            Way::Terminal | Way::Page => "run",
            Way::Submit => "start",
            Way::Plugin | Way::Dialog => {
                let words = format!("--name {} --workflow {workflow} Add a cooldown", self.run);
                self.type_in("run", &words);
                return self.play_on();
            }
        };
        self.command(&[&[command, "--name", self.run], &options[..]].concat());
        self.play_on()
    }

    /// Answers the open question, and plays the run until it stops again.
    pub(crate) fn answer(&self, choice: &str, words: &str) -> Value {
        match (self.way, choice) {
            (Way::Terminal | Way::Submit, _) if words.is_empty() => {
                self.command(&["answer", self.run, choice])
            }
            (Way::Terminal | Way::Submit, _) => {
                self.command(&["answer", self.run, choice, "-m", words])
            }
            (Way::Page, _) => self.press(choice, words),
            (Way::Plugin, "approve" | "reject" | "answer") => self.type_in(choice, words),
            (Way::Plugin, _) => self.type_in("answer", &format!("{choice} {words}")),
            (Way::Dialog, _) => {
                // The dialog opens only once a hook has shown the question.
                self.hook("UserPromptSubmit", json!({ "prompt": "Go on" }));
                self.tool("next", json!({}), json!({ "choice": choice, "words": words }));
            }
        }
        self.play_on()
    }

    /// Gives `tell`, `pause` or `abort`. The page has no buttons for these.
    pub(crate) fn order(&self, name: &str, words: &str) -> Value {
        match self.way {
            Way::Plugin | Way::Dialog => self.type_in(name, words),
            _ if words.is_empty() => self.command(&[name, self.run]),
            _ => self.command(&[name, self.run, "-m", words]),
        }
        self.status()
    }

    /// Plays the steps that baton does not play itself, and gives the status once none is left.
    pub(crate) fn play_on(&self) -> Value {
        for _ in 0..MOST_TURNS {
            let status = self.status();
            match self.way {
                _ if status["state"] != "running" => return status,
                Way::Terminal | Way::Page => self.command(&["log", self.run, "--follow"]),
                Way::Submit => self.submit_steps(),
                Way::Plugin | Way::Dialog => self.take_a_turn(&status),
            }
        }
        panic!("{:?} does not stop: {}", self.way, self.status());
    }

    #[track_caller]
    fn command(&self, arguments: &[&str]) {
        let ran = self.project.baton(arguments);
        assert!(matches!(ran.code, Some(0 | 1 | 3)), "{arguments:?}: {ran:#?}");
    }

    /// Does a step's work, and gives its report.
    fn play(&self, mut step: Value) -> String {
        let (file, report) = (self.project.root().join("step"), self.project.root().join("report"));
        step["report"] = json!(report);
        self.project.write(&file, step.to_string());
        let mut agent = self.project.command("sh");
        Ran::from(agent.arg("agent.sh").env("BATON_STEP", file).output().unwrap()).assert_code(0);
        self.project.read(report)
    }

    fn submit_steps(&self) {
        let report = self.project.root().join("submitted");
        for _ in 0..MOST_TURNS {
            let next = self.project.baton(&["next", self.run, "--json"]).json();
            let Some(step) = next["steps"].get(0) else { return };
            self.project.write(&report, self.play(step.clone()));
            let id = step["id"].as_str().unwrap();
            self.command(&["submit", self.run, "--step", id, "--report", report.to_str().unwrap()]);
        }
    }

    /// Plays the step that is running, or else the first that baton names.
    ///
    /// A PM may start several cards at once, which no other way does in place.
    fn take_a_turn(&self, status: &Value) {
        let steps = status["steps"].as_array().unwrap();
        let id = match steps.iter().find(|step| step["result"] == "running") {
            Some(step) => step["id"].as_str().unwrap().to_owned(),
            None => {
                let directions = self.tool("next", json!({}), Value::Null);
                let Some((_, rest)) = directions.split_once("prompt \"step ") else { return };
                let id = rest.split('"').next().unwrap();
                self.start_subagent(id);
                id.to_owned()
            }
        };
        let file = format!(".git/baton/runs/{}/steps/{id}/step.json", self.run);
        let step: Value = serde_json::from_str(&self.project.read(file)).unwrap();
        let report = self.play(step.clone());
        if step["kind"] == "intake" {
            let report: Value = serde_json::from_str(&report).unwrap();
            self.tool("submit", json!({ "report": report }), Value::Null);
        } else {
            let agent = format!("agent-{id}");
            self.hook("SubagentStop", json!({"agent_id": agent, "last_assistant_message": report}));
        }
    }

    fn start_subagent(&self, step: &str) {
        let mut call = json!({
            "tool_name": "Agent",
            "tool_use_id": format!("call-{step}"),
            "tool_input": { "prompt": format!("step {step}") },
        });
        self.hook("PreToolUse", call.clone()).assert_says("updatedInput");
        call["tool_response"] = json!({ "isAsync": true, "agentId": format!("agent-{step}") });
        self.hook("PostToolUse", call);
    }

    fn type_in(&self, command: &str, words: &str) {
        let event = json!({ "command_name": format!("baton:{command}"), "command_args": words });
        self.hook("UserPromptExpansion", event);
    }

    fn hook(&self, moment: &str, mut event: Value) -> Ran {
        event["hook_event_name"] = moment.into();
        (event["session_id"], event["cwd"]) = (SESSION.into(), json!(self.project.repo()));
        let file = self.project.root().join("event");
        self.project.write(&file, event.to_string());
        let mut hook = self.project.baton_command(&["hook"]);
        hook.env("CLAUDE_PLUGIN_ROOT", "plugin").stdin(File::open(file).unwrap());
        Ran::from(hook.output().unwrap()).assert_code(0).clone()
    }

    /// Calls one of the PM's tools. `form` fills in the first dialog; any other is declined.
    fn tool(&self, name: &str, arguments: Value, mut form: Value) -> String {
        let tool = format!("mcp__plugin_baton_run__{name}");
        self.hook("PreToolUse", json!({ "tool_name": tool, "tool_use_id": "call" }));
        let mut command = self.project.baton_command(&["mcp"]);
        command.env("CLAUDE_CODE_SESSION_ID", SESSION).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = Server(command.spawn().unwrap());
        let (mut input, output) = (server.0.stdin.take().unwrap(), server.0.stdout.take().unwrap());
        let mut send = |mut message: Value| {
            message["jsonrpc"] = "2.0".into();
            writeln!(input, "{message}").unwrap();
        };
        send(json!({"id": "hello", "method": "initialize", "params": {
            "protocolVersion": "2025-06-18",
            "capabilities": { "elicitation": {} },
            "clientInfo": { "name": "host", "version": "1" },
        }}));
        send(json!({ "method": "notifications/initialized" }));
        send(json!({"id": "call", "method": "tools/call", "params": {
            "name": name, "arguments": arguments, "_meta": { "claudecode/toolUseId": "call" },
        }}));
        for line in BufReader::new(output).lines() {
            let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
            if message["method"] == "elicitation/create" {
                let action = if form.is_null() { "decline" } else { "accept" };
                let result = json!({ "action": action, "content": form.take() });
                send(json!({ "id": message["id"], "result": result }));
            } else if message["id"] == "call" {
                assert_eq!(message["result"]["isError"], false, "{message}");
                return message["result"]["content"][0]["text"].as_str().unwrap().into();
            }
        }
        panic!("`baton mcp` hung up");
    }

    /// Opens the page as a browser does, and presses a button.
    fn press(&self, choice: &str, words: &str) {
        let (mut ui, mut link) = (Server(self.project.spawn(&["ui"])), String::new());
        BufReader::new(ui.0.stdout.as_mut().unwrap()).read_line(&mut link).unwrap();
        let (host, token) = link.trim().strip_prefix("http://").unwrap().split_once('/').unwrap();
        let send = |method: &str, path: &str, header: &str, body: &str| {
            let (mut stream, mut response) = (TcpStream::connect(host).unwrap(), String::new());
            let request = format!(
                "{method} /{token}{path} HTTP/1.1\r\nHost: {host}\r\nOrigin: http://{host}\r\n\
                 {header}\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            );
            stream.write_all(request.as_bytes()).unwrap();
            stream.read_to_string(&mut response).unwrap();
            response
        };
        let first = send("GET", "", "Accept: text/html", "");
        let cookie = format!("Cookie: {}", between(&first, "Set-Cookie: ", ';'));
        let page = send("GET", &format!("run?run={}", self.run), &cookie, "");
        let question = between(&page, "name=\"question\" value=\"", '"');
        let form = format!("choice={choice}&words={}&question={question}", words.replace(' ', "+"));
        let response = send("POST", &format!("answer?run={}", self.run), &cookie, &form);
        assert!(response.starts_with("HTTP/1.1 200"), "{response}");
        // The process that goes on with the run may still hold it when the status has settled.
        self.command(&["log", self.run, "--follow"]);
    }
}

/// A process that ends when this drops.
struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn between<'a>(text: &'a str, before: &str, after: char) -> &'a str {
    let rest = text.split_once(before).unwrap_or_else(|| panic!("no {before} in {text}")).1;
    rest.split(after).next().unwrap()
}
