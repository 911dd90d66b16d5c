//! Puts the plugin into a project, and takes it out.
//!
//! Claude Code loads a plugin that lies in `.claude/skills/`, so no settings file is ever touched.

use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use baton_agents::Environment;
use baton_workspace::{Backups, Repo};

const FOLDER: &str = ".claude/skills/baton";
const MANIFEST: &str = ".claude-plugin/plugin.json";
const SHORT_NAME: &str = ".claude/commands/subagent.md";
const SHORT_NAME_AS_A_SKILL: &str = ".claude/skills/subagent";
/// Tells baton's `/subagent` from one that the user wrote.
const SHORT_NAME_MARK: &str = "description: Short for /baton:run";

macro_rules! embedded {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../plugin/", $path)))),*] };
}

const FILES: &[(&str, &str)] = embedded![
    ".claude-plugin/plugin.json",
    ".mcp.json",
    "README.md",
    "agents/builder.md",
    "agents/reader.md",
    "agents/role.md",
    "agents/tester.md",
    "agents/writer.md",
    "commands/abort.md",
    "commands/answer.md",
    "commands/approve.md",
    "commands/pause.md",
    "commands/reject.md",
    "commands/resume.md",
    "commands/revise.md",
    "commands/run.md",
    "commands/status.md",
    "commands/tell.md",
    "hooks/hooks.json",
];

/// Installs or updates the plugin in the project at `root`. The lines say what was done.
pub fn install(root: &Path, env: &Environment) -> Result<Vec<String>> {
    let folder = root.join(FOLDER);
    if folder.exists() && !is_ours(&folder) {
        bail!("{FOLDER} is not baton's plugin; move it away first");
    }
    back_up_edited(root)?;
    FILES.iter().try_for_each(|(path, text)| write(&folder.join(path), text))?;
    let mut lines = vec![format!("Installed the Claude Code plugin in {FOLDER}.")];
    let is_taken = [SHORT_NAME, SHORT_NAME_AS_A_SKILL].iter().any(|path| root.join(path).exists());
    if is_taken && !has_short_name(root) {
        lines.push("Left your own /subagent as it is; start a run with /baton:run.".into());
    } else {
        write(&root.join(SHORT_NAME), &short_name())?;
        lines.push(format!("Added {SHORT_NAME}, so /subagent is short for /baton:run."));
    }
    lines.push(
        "Start Claude Code here, trust the folder, and choose \"Use this MCP server\".".into(),
    );
    if env.which("baton").is_none() {
        lines.push("Put `baton` on PATH: the plugin calls it by that name.".into());
    }
    Ok(lines)
}

/// Takes out what [`install`] put in, and nothing else. The lines say what was done.
pub fn remove(root: &Path, _env: &Environment) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    let (has_plugin, has_short_name) = (is_installed(root), has_short_name(root));
    back_up_edited(root)?;
    if has_plugin {
        let mut paths = FILES.iter().rev().map(|(path, _)| Path::new(FOLDER).join(path));
        paths.try_for_each(|path| delete(root, &path))?;
        lines.push(format!("Removed the Claude Code plugin from {FOLDER}."));
    }
    if has_short_name {
        delete(root, SHORT_NAME.as_ref())?;
        lines.push(format!("Removed {SHORT_NAME}."));
    }
    if lines.is_empty() {
        lines.push("The Claude Code plugin is not installed in this project.".into());
    }
    Ok(lines)
}

/// Whether [`install`] has put the plugin into the project at `root`.
pub fn is_installed(root: &Path) -> bool {
    is_ours(&root.join(FOLDER))
}

/// Whether `command` is baton's short name for `/baton:run`, as seen from `folder`.
pub(crate) fn is_short_name(folder: &Path, command: &str) -> bool {
    let nearest = || folder.ancestors().find(|root| root.join(SHORT_NAME).exists());
    command == "subagent" && nearest().is_some_and(has_short_name)
}

/// Moves away the installed files that differ from this version's, since the user may have edited them.
fn back_up_edited(root: &Path) -> Result<()> {
    let files = FILES.iter().filter(|_| is_installed(root));
    let files = files.map(|(path, text)| (format!("{FOLDER}/{path}"), (*text).to_owned()));
    let edited =
        files.chain(has_short_name(root).then(|| (SHORT_NAME.to_owned(), short_name()))).filter(
            |(path, text)| fs::read(root.join(path)).is_ok_and(|found| found != text.as_bytes()),
        );
    let edited: Vec<String> = edited.map(|(path, _)| path).collect();
    if !edited.is_empty() {
        Backups::new(&Repo::discover(root)?, "plugin").remove(root, &edited)?;
    }
    Ok(())
}

fn has_short_name(root: &Path) -> bool {
    fs::read_to_string(root.join(SHORT_NAME)).is_ok_and(|text| text.contains(SHORT_NAME_MARK))
}

fn short_name() -> String {
    let lines = include_str!("../plugin/commands/run.md").lines();
    let lines =
        lines.map(|line| if line.starts_with("description:") { SHORT_NAME_MARK } else { line });
    lines.map(|line| format!("{line}\n")).collect()
}

fn is_ours(folder: &Path) -> bool {
    let manifest = fs::read(folder.join(MANIFEST)).unwrap_or_default();
    serde_json::from_slice::<serde_json::Value>(&manifest)
        .is_ok_and(|found| found["name"] == "baton")
}

fn write(path: &Path, text: &str) -> Result<()> {
    let written =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
    written.map_err(|cause| anyhow!("cannot write {}: {cause}", path.display()))
}

/// Deletes a file, and the folders that this leaves empty.
fn delete(root: &Path, path: &Path) -> Result<()> {
    if root.join(path).exists() {
        fs::remove_file(root.join(path))
            .map_err(|cause| anyhow!("cannot remove {}: {cause}", path.display()))?;
    }
    let mut folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    folders.all(|folder| fs::remove_dir(root.join(folder)).is_ok());
    Ok(())
}
