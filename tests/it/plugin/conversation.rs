//! A project with the plugin, and a scripted PM that does only what baton's words tell it to.

use std::collections::VecDeque;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

pub(super) use baton_testkit::{Gate, Reply, Request};

pub(super) use crate::rig::*;

pub(super) const SESSION: &str = "11111111-1111-4111-8111-111111111111";
pub(super) const NEXT: &str = "mcp__plugin_baton_run__next";
const SUBMIT: &str = "mcp__plugin_baton_run__submit";
pub(super) const PERMISSIONS: [&str; 4] =
    ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"];

/// A trusted project with the plugin installed, and an obedient PM.
pub(super) fn with_plugin(more_config: &str) -> Scratch {
    let project = project_on(Host::Claude, more_config);
    baton_plugin::install(&project.repo(), &project.env().collect()).unwrap();
    project.commit("Install the plugin");
    let settings = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": { "approved": ["dummy-anthropic-key"] },
        "projects": { project.repo().to_str().unwrap(): { "hasTrustDialogAccepted": true } },
    });
    project.write(project.home().join(".claude.json"), settings.to_string());
    Pm::default().take_part(&project);
    project
}

#[derive(Default)]
pub(super) struct Pm {
    intake: Value,
    foreground: bool,
    lapses: VecDeque<(&'static str, Reply)>,
}

impl Pm {
    /// Fields for its intake report.
    pub(super) fn with_intake(self, intake: Value) -> Pm {
        Pm { intake, ..self }
    }

    pub(super) fn in_the_foreground(self) -> Pm {
        Pm { foreground: true, ..self }
    }

    /// Once, and after any earlier lapse, it gives this reply to a message that holds `cue`.
    pub(super) fn lapse(mut self, cue: &'static str, reply: Reply) -> Pm {
        self.lapses.push_back((cue, reply));
        self
    }

    pub(super) fn take_part(mut self, project: &Scratch) {
        project.respond(move |request| match request.subagent() {
            _ if request.tools.is_empty() => None,
            None if request.offers("Agent") => Some(self.reply(&request.latest())),
            Some(_) if request.count("Step file: ") == 0 => Some(Reply::text("I have no brief.")),
            _ => None,
        });
    }

    fn reply(&mut self, heard: &str) -> Reply {
        if let Some((_, lapse)) = self.lapses.pop_front_if(|(cue, _)| heard.contains(*cue)) {
            return lapse;
        }
        if heard.contains("Step file: ") {
            let mut report = json!({ "summary": "As asked.", "done_criteria": ["It works"] });
            report
                .as_object_mut()
                .unwrap()
                .extend(self.intake.as_object().cloned().unwrap_or_default());
            return Reply::tool(SUBMIT, json!({ "report": report }));
        }
        let direction =
            heard.rsplit_once("baton run demo").map(|(_, rest)| rest.lines().next().unwrap());
        match direction {
            Some(line) if line.contains(": call Agent") => {
                let quoted: Vec<&str> = line.split('"').skip(1).step_by(2).collect();
                Reply::Tools(
                    quoted.chunks(2).map(|call| self.agent_call(call[0], call[1])).collect(),
                )
            }
            Some(line) if line.contains("`next`") => Reply::tool(NEXT, json!({})),
            _ if heard.contains("`next` tool now") => Reply::tool(NEXT, json!({})),
            None if heard.contains("<task-notification>") => Reply::tool(NEXT, json!({})),
            _ => Reply::text("That is all for now."),
        }
    }

    fn agent_call(&self, description: &str, prompt: &str) -> (String, Value) {
        let mut input = json!({ "description": description, "prompt": prompt });
        if self.foreground {
            input["run_in_background"] = false.into();
        }
        ("Agent".into(), input)
    }
}

pub(super) fn bash(command: &str) -> Reply {
    Reply::tool("Bash", json!({ "command": command }))
}

pub(super) trait Conversation {
    /// Types a prompt into the conversation `session` under `claude -p`, and returns at once.
    fn begin_in(&self, session: &str, prompt: &str) -> Child;
    /// All that the main conversation has been told.
    fn told_the_pm(&self) -> String;
    fn pm_requests(&self) -> Vec<Request>;
    fn transcript(&self, session: &str) -> Option<std::path::PathBuf>;

    fn say_in(&self, session: &str, prompt: &str) -> Ran {
        let (mut host, started) = (self.begin_in(session, prompt), Instant::now());
        while host.try_wait().unwrap().is_none() && started.elapsed() < Duration::from_secs(120) {
            std::thread::sleep(Duration::from_millis(10));
        }
        host.kill().unwrap();
        let ran = finished(host);
        assert!(
            ran.code.is_some(),
            "Claude Code did not end. The PM heard:\n{}",
            self.told_the_pm()
        );
        ran
    }

    fn say(&self, prompt: &str) -> Ran {
        self.say_in(SESSION, prompt)
    }

    /// `/baton:run` of a workflow, under the name `demo`.
    fn ask_for(&self, workflow: &str) -> Ran {
        self.say(&format!("/baton:run --name demo --workflow {workflow} Add a cooldown"))
    }

    #[track_caller]
    fn assert_told(&self, text: &str) {
        let told = self.told_the_pm();
        assert!(told.contains(text), "no {text:?} in\n{told}");
    }

    #[track_caller]
    fn assert_approved(&self);
}

impl Conversation for Scratch {
    fn begin_in(&self, session: &str, prompt: &str) -> Child {
        let flag = if self.transcript(session).is_some() { "--resume" } else { "--session-id" };
        let mut host = self.command("claude");
        host.args(["-p", prompt, flag, session]).args(PERMISSIONS);
        host.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn told_the_pm(&self) -> String {
        self.pm_requests().iter().map(Request::latest).collect::<Vec<_>>().join("\n-----\n")
    }

    fn pm_requests(&self) -> Vec<Request> {
        let is_pm = |request: &Request| request.subagent().is_none() && request.offers("Agent");
        self.requests().into_iter().filter(is_pm).collect()
    }

    fn transcript(&self, session: &str) -> Option<std::path::PathBuf> {
        let projects = std::fs::read_dir(self.home().join(".claude/projects")).ok()?.flatten();
        projects
            .map(|folder| folder.path().join(format!("{session}.jsonl")))
            .find(|file| file.exists())
    }

    fn assert_approved(&self) {
        let status = self.status();
        assert!(status["outcome"] == "approved", "{status:#}\n{}", self.told_the_pm());
        self.baton(&["verify", "demo"]).assert_code(0);
    }
}

/// Two cards that can be built at once.
pub(super) fn two_cards() -> Script {
    with_cards(&[
        card("c1", "developer", &["src/a/**"], &[]),
        card("c2", "developer", &["src/b/**"], &[]),
    ])
}
