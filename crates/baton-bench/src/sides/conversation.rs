//! Sends baton the hook events and MCP calls that Claude Code would, with no host in between.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use baton_testkit::{Scratch, Value, json};

use super::{Baton, workflow};
use crate::measure::{Sample, finish, metered};
use crate::project::REQUEST;
use crate::{Bench, work};

const SESSION: &str = "11111111-1111-4111-8111-111111111111";
/// How many steps are left for the conversation to play.
pub(crate) const STEPS_LEFT: usize = 15;

pub(crate) struct Conversation {
    pub(crate) scratch: Scratch,
    /// The id of the step in play, or of the last one.
    step: usize,
}

impl Conversation {
    pub(crate) fn without_a_run(bench: &Bench, files: usize) -> Conversation {
        Conversation { scratch: Baton::new(bench, files).scratch, step: 0 }
    }

    /// Takes over a run that has played at least this many steps in place. No workflow may loop for
    /// a thousand steps by itself, so the user keeps rejecting the result until there are enough.
    pub(crate) fn after(bench: &Bench, files: usize, steps: usize) -> Conversation {
        let stage =
            |step| format!("[[stage]]\nid = 'more{step}'\nkind = 'work'\nrole = 'developer'\n");
        let rest = format!(
            "[[stage]]\nid = 'pause'\nkind = 'approval'\nreads = ['plan']\n{}\
             [[stage]]\nid = 'last-checks'\nkind = 'checks'\n",
            (0..=STEPS_LEFT).map(stage).collect::<String>()
        );
        let baton = Baton::new(bench, files);
        baton.set("workflows/common.toml", &(workflow(steps.min(200).div_ceil(2)) + &rest));
        let scratch = baton.scratch;
        let run = ["run", REQUEST, "--workflow", "common", "--name", "demo", "--in-place"];
        scratch.run("baton", &run).assert_code(3);
        let mut step = scratch.calls().len();
        while step < steps {
            scratch.run("baton", &["reject", "-m", "Once more."]).assert_code(3);
            let earlier = std::mem::replace(&mut step, scratch.calls().len());
            assert!(step > earlier, "a rejection sends the work back");
        }

        let conversation = Conversation { scratch, step };
        conversation.command("baton:resume", "demo");
        conversation.command("baton:approve", "").ran.assert_says("call Agent");
        conversation
    }

    /// The PM calls Agent, and baton puts the brief in.
    pub(crate) fn start_step(&mut self) -> Sample {
        self.step += 1;
        let input = json!({ "prompt": format!("step {}", self.step) });
        let mut call =
            json!({"tool_name": "Agent", "tool_use_id": self.agent(), "tool_input": input});
        let sample = self.send("PreToolUse", call.clone());
        sample.ran.assert_says(REQUEST);
        call["tool_response"] = json!({"isAsync": true, "agentId": self.agent()});
        self.send("PostToolUse", call);
        sample
    }

    /// The subagent asks to write a file.
    pub(crate) fn edit(&self, path: &str) -> Sample {
        let input = json!({"file_path": self.scratch.path(path), "content": work::code(0)});
        let call = json!({"tool_name": "Write", "tool_input": input, "agent_id": self.agent()});
        self.send("PreToolUse", call)
    }

    /// An edit within its scope, to which baton says nothing.
    pub(crate) fn allowed_edit(&self) -> Sample {
        let sample = self.edit(work::CODE_FILE);
        assert_eq!(sample.ran.stdout, "");
        sample
    }

    /// The subagent ends, having changed a file, and baton judges and records its step.
    pub(crate) fn end_step(&self) -> Sample {
        self.scratch.write(work::CODE_FILE, work::code(self.step));
        let report = json!({ "summary": work::IMPLEMENTED }).to_string();
        let stop = json!({"agent_id": self.agent(), "agent_type": "baton", "last_assistant_message": report});
        let sample = self.send("SubagentStop", stop);
        let status = self.scratch.run("baton", &["status", "--json"]).json();
        assert_eq!(status["steps"][self.step - 1]["result"], "accepted", "{:?}", sample.ran);
        sample
    }

    /// Starts the MCP server, calls `next` while a step is due, and closes it.
    pub(crate) fn call_next(&self) -> Sample {
        let id = format!("next{}", self.step);
        let tool = "mcp__plugin_baton_run__next";
        self.send("PreToolUse", json!({"tool_name": tool, "tool_use_id": id, "tool_input": {}}));
        let client = json!({"name": "bench", "version": "1"});
        let opening =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let call = json!({"name": "next", "arguments": {}, "_meta": {"claudecode/toolUseId": id}});
        let messages = [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": opening}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
        ];
        let mut server = metered(&self.scratch, &["baton", "mcp"]);
        server.env("CLAUDE_CODE_SESSION_ID", SESSION).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = server.spawn().expect("meter starts");
        let input = server.stdin.as_mut().expect("it is piped");
        messages.iter().try_for_each(|message| writeln!(input, "{message}")).expect("it reads");
        let answer = BufReader::new(server.stdout.as_mut().expect("it is piped")).lines().nth(1);
        assert!(matches!(&answer, Some(Ok(text)) if text.contains("call Agent")), "{answer:?}");
        finish(&self.scratch, server.wait_with_output().expect("it was started").into())
    }

    fn agent(&self) -> String {
        format!("agent{}", self.step)
    }

    fn command(&self, name: &str, arguments: &str) -> Sample {
        self.send("UserPromptExpansion", json!({"command_name": name, "command_args": arguments}))
    }

    fn send(&self, moment: &str, mut event: Value) -> Sample {
        event["hook_event_name"] = moment.into();
        (event["session_id"], event["cwd"]) = (SESSION.into(), json!(self.scratch.repo()));
        let file = self.scratch.root().join("event");
        self.scratch.write(&file, event.to_string());
        let mut hook = metered(&self.scratch, &["baton", "hook"]);
        hook.env("CLAUDE_PLUGIN_ROOT", "plugin").stdin(File::open(file).expect("it was written"));
        let sample = finish(&self.scratch, hook.output().expect("meter starts").into());
        sample.ran.assert_code(0);
        sample
    }
}
