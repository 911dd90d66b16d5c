//! A small project, and the binary under test.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

pub(crate) use baton_testkit::moves::*;
pub(crate) use baton_testkit::{Host, Ran, Scratch, Script, Value, json, wait_until};

pub(crate) const BATON: &str = env!("CARGO_BIN_EXE_baton");
pub(crate) const STRUCTURE: &str =
    "# Notes\n\n## Project structure\n\n- `src/` holds the code\n- `test/` holds its tests\n";

/// A committed project whose one check fails while `src/app.txt` holds the word BUG.
pub(crate) fn project() -> Scratch {
    project_on(Host::Command, "")
}

/// As [`project`], played by `host`, with these lines at the end of its configuration.
pub(crate) fn project_on(host: Host, more_config: &str) -> Scratch {
    let scratch = bare_project(host);
    scratch.write("src/app.txt", "hello\n");
    scratch.write("check.sh", "! grep -Hn BUG src/app.txt\n");
    scratch.configure(host, &format!("checks.test = \"sh check.sh\"\n{more_config}"));
    scratch.commit("Add the app");
    scratch
}

/// A repository with a structure section, `baton` on its PATH, and no configuration yet.
pub(crate) fn bare_project(host: Host) -> Scratch {
    let scratch = Scratch::new().with_env("BATON_BACKOFF_MS", "5");
    let scratch = if host == Host::Command { scratch } else { scratch.with_host(host) };
    scratch.link("baton", BATON.as_ref());
    scratch.write("CLAUDE.md", STRUCTURE);
    scratch
}

pub(crate) trait Baton {
    fn configure(&self, host: Host, lines: &str);
    fn baton_command(&self, arguments: &[&str]) -> Command;
    fn baton(&self, arguments: &[&str]) -> Ran;

    /// Starts baton and returns at once.
    fn spawn(&self, arguments: &[&str]) -> Child {
        let mut command = self.baton_command(arguments);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// As [`Baton::start`], returning at once.
    fn spawn_run(&self, workflow: &str, more: &[&str]) -> Child {
        self.spawn(
            &[&["run", "Add a cooldown", "--name", "demo", "--workflow", workflow], more].concat(),
        )
    }

    /// `baton run` of a workflow, under the name `demo`.
    fn start(&self, workflow: &str, more: &[&str]) -> Ran {
        self.baton(
            &[&["run", "Add a cooldown", "--name", "demo", "--workflow", workflow], more].concat(),
        )
    }

    /// What `status --json` says of the run `demo`.
    fn status(&self) -> Value {
        self.baton(&["status", "demo", "--json"]).assert_code(0).json()
    }

    /// The kind of question that the run `demo` waits on.
    fn waiting(&self) -> String {
        self.status()["waiting"]["kind"].as_str().unwrap_or("nothing").into()
    }

    /// The folder that the run `demo` works in.
    fn workdir(&self) -> PathBuf {
        self.status()["workdir"].as_str().unwrap().into()
    }

    /// Everything that the run `demo` has changed, as a patch.
    fn diff(&self) -> String {
        self.baton(&["diff", "demo"]).assert_code(0).stdout.clone()
    }
}

impl Baton for Scratch {
    fn configure(&self, host: Host, lines: &str) {
        self.write(".baton/config.toml", host.config() + lines + "\n");
    }

    fn baton_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(BATON);
        command.args(arguments);
        command
    }

    fn baton(&self, arguments: &[&str]) -> Ran {
        self.run(BATON, arguments)
    }
}

/// Waits for a process from [`Baton::spawn`].
pub(crate) fn finished(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

/// Sends a signal, such as `INT`, to a process that the test started.
pub(crate) fn signal(project: &Scratch, child: &Child, name: &str) {
    project.run("sh", &["-c", &format!("kill -{name} {}", child.id())]).assert_code(0);
}

/// A report with nothing but a summary.
pub(crate) fn says(summary: &str) -> Move {
    report(json!({ "summary": summary }))
}

pub(crate) fn card(id: &str, role: &str, files: &[&str], after: &[&str]) -> Value {
    json!({"id": id, "role": role, "title": id, "files": files, "after": after, "done_when": [format!("{id} works")]})
}

/// A `team` run on the `small` route, with these cards.
pub(crate) fn with_cards(cards: &[Value]) -> Script {
    Script::new()
        .on("intake", [finish_with(json!({"route": "small"}))])
        .on("cards", [finish_with(json!({ "cards": cards }))])
}
