//! Stands in for the engine: a confined workspace, a step file and turns.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_agents::{Agent, Confinement, Context, Ending, Environment, Policy, Secrets, Turn};
use baton_testkit::{Host, Move, Scratch, Script, Value, json};

pub(crate) struct Rig {
    scratch: Scratch,
    pub(crate) context: Context,
    agent: Agent,
}

impl Deref for Rig {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Rig {
    pub(crate) fn new(host: Host) -> Self {
        Self::on(Scratch::new(), host)
    }

    pub(crate) fn on(scratch: Scratch, host: Host) -> Self {
        Self::ready(scratch.with_host(host), host)
    }

    /// For a scratch that already has `host`.
    pub(crate) fn ready(scratch: Scratch, host: Host) -> Self {
        let env: Environment = scratch.env().collect();
        let policy = policy(&scratch);
        scratch.git(&[
            "worktree",
            "add",
            "--quiet",
            "--detach",
            policy.workspace.to_str().unwrap(),
        ]);
        let agent = match host {
            Host::Command => Agent::command(&["scripted-agent".into()], &env),
            _ => Agent::find(host.name(), &env),
        };
        let context = Context {
            timeout: Some(Duration::from_secs(120)),
            secrets: Secrets::new(&env, [""; 0]),
            log: Some(scratch.root().join("agent.log")),
            confinement: Some(Confinement::new(policy.clone(), &env).unwrap()),
            ..Context::new(policy.workspace, env)
        };
        Self { scratch, context, agent: agent.unwrap() }
    }

    pub(crate) fn with_agent(self, agent: Agent) -> Self {
        Self { agent, ..self }
    }

    /// The rule files that baton leaves out of a brief, because `host` loads them.
    pub(crate) fn rules_loaded_by(&self, host: baton_agents::Host) -> Vec<String> {
        let workdir = &self.context.workdir;
        let rules = baton_project::Rules::load(workdir).unwrap();
        rules.loaded_by(host, workdir).into_iter().map(|file| file.path.clone()).collect()
    }

    /// A path in the workspace.
    pub(crate) fn work(&self, path: &str) -> PathBuf {
        self.context.workdir.join(path)
    }

    pub(crate) fn log(&self) -> String {
        self.read(self.root().join("agent.log"))
    }

    pub(crate) fn turn(&self, moves: impl IntoIterator<Item = Move>) -> Ending {
        self.turn_with(moves, |agent, turn| agent.run(turn))
    }

    /// Plays one turn that may not write under `locked/`. `run` can change the turn first.
    pub(crate) fn turn_with(
        &self,
        moves: impl IntoIterator<Item = Move>,
        run: impl FnOnce(&Agent, Turn) -> Ending,
    ) -> Ending {
        self.play(Script::new().on("develop", moves));
        let (step_file, report_file) =
            (self.root().join("step/step.json"), self.root().join("step/report.json"));
        let step = json!({"stage": "develop", "kind": "work", "workdir": self.context.workdir, "report": report_file});
        self.write(&step_file, step.to_string());
        let (message, schema) =
            (format!("/usage 고쳐 주세요 🙂\nStep file: {}\n", step_file.display()), schema());
        let may_write = |path: &Path| {
            if path.starts_with("locked") { Err("that is not yours".to_owned()) } else { Ok(()) }
        };
        let turn = Turn::new(&self.context, &message, &schema, &step_file, &report_file);
        let ending = run(
            &self.agent,
            Turn { role: "You are the first role.", may_write: &may_write, ..turn },
        );
        if let (Err(failure), Ok(log)) =
            (&ending.report, std::fs::read_to_string(self.root().join("agent.log")))
        {
            println!(
                "{failure}\n{}",
                &log[log.ceil_char_boundary(log.len().saturating_sub(3000))..]
            );
        }
        ending
    }

    /// What the agent saw after each move of the latest call.
    pub(crate) fn seen(&self) -> String {
        self.calls().pop().unwrap().results.join("\n")
    }
}

pub(crate) fn policy(scratch: &Scratch) -> Policy {
    let root = scratch.root();
    Policy {
        enabled: true,
        workspace: root.join("pool/work tree"),
        temp: root.join("step-temp"),
        writable: vec![root.join("step")],
        protected: vec![scratch.repo(), scratch.path(".git"), root.join("pool")],
    }
}

/// Holds what schemars writes for optional fields, numbers and enums.
fn schema() -> Value {
    let strings = json!({"type": "array", "items": {"type": "string"}, "default": []});
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "required": ["summary"],
        "properties": {
            "summary": {"type": "string"},
            "evidence_paths": strings,
            "next_actions": strings,
            "responses": {"type": "array", "items": {"type": "object", "required": ["action"], "properties": {
                "action": {"oneOf": [{"const": "fixed"}, {"type": "string", "enum": ["kept"]}]},
                "line": {"type": ["integer", "null"], "format": "uint32", "minimum": 0},
            }}},
        },
    })
}
