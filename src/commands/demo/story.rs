//! The sample project, and the agent that plays every role from a script.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

type Files = BTreeMap<PathBuf, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Story {
    pub(super) request: String,
    files: Files,
    turn: Vec<Turn>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Turn {
    step: String,
    attempt: Option<u32>,
    #[serde(default)]
    write: Files,
    report: Value,
}

/// What the scripted agent needs of the command protocol's step.
#[derive(Deserialize)]
struct Step {
    id: String,
    attempt: u32,
    workdir: PathBuf,
    report: PathBuf,
}

impl Story {
    pub(super) fn load() -> Result<Story> {
        Ok(toml::from_str(include_str!("story.toml"))?)
    }

    /// Makes the project a repository in `root`, whose agent is the command `agent`.
    pub(super) fn create_project(mut self, root: &Path, agent: &[&str]) -> Result<()> {
        let config = self.files.entry(baton_project::config::PATH.into()).or_default();
        *config += &format!("agents.scripted.command = {}\n", json!(agent));
        write(root, &self.files)?;
        let commit = "-c user.name=baton -c user.email=baton@example.com commit -qm Start";
        for arguments in ["init -q --template=", "add --all", commit] {
            let git = Command::new("git").args(arguments.split(' ')).current_dir(root).output();
            let git = git.context("the demo needs git; install it")?;
            ensure!(git.status.success(), "git failed: {}", String::from_utf8_lossy(&git.stderr));
        }
        Ok(())
    }

    /// Plays the step that `BATON_STEP` names, as any command agent would.
    pub(super) fn play_step(&self) -> Result<()> {
        let file = std::env::var_os("BATON_STEP").context("only `baton demo` starts this agent")?;
        let step: Step = serde_json::from_slice(&fs::read(file)?)?;
        let is_due = |t: &&Turn| t.step == step.id && t.attempt.unwrap_or(1) == step.attempt;
        let turn = self.turn.iter().find(is_due).context("the demo's script has no such step")?;
        write(&step.workdir, &turn.write)?;
        Ok(fs::write(step.report, turn.report.to_string())?)
    }
}

fn write(root: &Path, files: &Files) -> Result<()> {
    for (path, text) in files {
        let file = root.join(path);
        fs::create_dir_all(file.parent().unwrap_or(root))?;
        fs::write(file, text)?;
    }
    Ok(())
}
