//! Looks at everything that a run needs, through the code that a run would use.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use baton_agents::{Agent, Billing, Environment, Host, Layer};
use baton_core::Workflow;
use baton_engine::{Error, Overrides, Project, Setup};
use baton_project::roles::Source;
use baton_project::{Config, FileError, config};

use super::{Finding, Level};

const OLDEST_GIT: [u32; 2] = [2, 38];

#[derive(Default)]
struct Findings(Vec<Finding>);

pub(super) fn all(cwd: &Path) -> Vec<Finding> {
    let mut found = Findings::default();
    found.git();
    let examined = match Project::discover(cwd) {
        Ok(project) => found.project(&project),
        Err(error) => Err(("repository", error)),
    };
    if let Err((topic, error)) = examined {
        found.error(topic, error);
        // The configuration may name another agent, so finding none is not yet a problem.
        if let Err(missing) = Agent::detect(&Environment::current()) {
            found.advice("agent", Level::Warning, &missing.to_string());
        }
        found.other_agents(&Environment::current(), &[]);
    }
    found.0
}

impl Findings {
    fn git(&mut self) {
        let output = Command::new("git").arg("--version").output();
        let said =
            output.map(|o| String::from_utf8_lossy(&o.stdout).into_owned()).unwrap_or_default();
        let version = said.split_whitespace().nth(2).unwrap_or_default();
        let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
        let fix = format!("install git {}.{} or later", OLDEST_GIT[0], OLDEST_GIT[1]);
        match numbers.as_slice() {
            [] => self.add("git", Level::Problem, "no working git is on PATH", Some(fix)),
            old if old < &OLDEST_GIT[..] => {
                self.add("git", Level::Problem, format!("{version} is too old"), Some(fix))
            }
            _ => self.ok("git", version),
        }
    }

    /// Stops at an error that leaves the rest unknown, and names its topic.
    fn project(&mut self, project: &Project) -> Result<(), (&'static str, Error)> {
        let root = project.root();
        let branch = project.repo.current_branch().map_err(|e| ("repository", e.into()))?;
        let branch = branch.as_deref().unwrap_or("a detached HEAD");
        self.ok("repository", format!("{}, on {branch}", root.display()));
        match baton_workspace::default_home() {
            Ok(home) => self.ok("worktrees", home.display().to_string()),
            Err(error) => self.error("worktrees", error.into()),
        }
        Config::load(root).map_err(|error| ("configuration", error.into()))?;
        match root.join(config::PATH).exists() {
            true => self.ok("configuration", config::PATH),
            false => self.ok("configuration", "none, so the defaults; `baton init` writes one"),
        }
        self.roles(project).map_err(|error| ("roles", error))?;
        let (setup, rules) =
            Setup::read(project, Overrides::default()).map_err(|e| ("workflow", e))?;
        self.ok("workflow", format!("{}: {}", rules.workflow_name, rules.workflow.description));
        setup.rules.warnings.iter().for_each(|warning| self.file("rules", Level::Warning, warning));
        self.agents(project, &setup, &rules.workflow);
        self.confinement(setup.layer(&project.env));
        self.commands(&setup);
        self.plugin(project);
        Ok(())
    }

    fn roles(&mut self, project: &Project) -> Result<(), Error> {
        let roles = project.roles()?;
        let [own, user, built_in] = [Source::Project, Source::User, Source::Builtin]
            .map(|source| roles.visible().filter(|role| role.source == source).count());
        self.ok("roles", format!("{own} in the project, {user} of yours, {built_in} built in"));
        let faults = roles.skipped.iter().map(|skipped| &skipped.error).chain(&roles.warnings);
        faults.for_each(|fault| self.file("roles", Level::Warning, fault));
        Ok(())
    }

    fn agents(&mut self, project: &Project, setup: &Setup, workflow: &Workflow) {
        let (env, mut agents) = (&project.env, BTreeMap::new());
        for role in setup.roles.keys() {
            match setup.role_agent(role, workflow, env) {
                Ok(found) => drop(agents.insert(found.agent_name, found.agent)),
                Err(error) => self.error("agent", error),
            }
        }
        for (name, agent) in &agents {
            let billing = agent.host().billing(env);
            let surprising = matches!(billing, Billing::ApiKey { overrides_login: true, .. });
            let layer = agent.layer(setup.layer(env), project.root(), env);
            let about = format!("{name}: {}; confinement: {layer}", about(agent, env));
            self.add("agent", if surprising { Level::Warning } else { Level::Ok }, about, None);
        }
        self.other_agents(env, &agents.values().map(Agent::host).collect::<Vec<_>>());
    }

    fn other_agents(&mut self, env: &Environment, in_use: &[Host]) {
        for host in Host::KNOWN.iter().filter(|host| !in_use.contains(host)) {
            if let Ok(agent) = Agent::find(host.name(), env) {
                self.ok("installed", format!("{}: {}", host.name(), about(&agent, env)));
            }
        }
    }

    fn plugin(&mut self, project: &Project) {
        match (baton_plugin::is_installed(project.root()), project.env.which("baton")) {
            (false, _) => self.ok("plugin", "not in this project; `baton init --claude` adds it"),
            (true, Some(_)) => self.ok("plugin", "installed, with its hooks"),
            (true, None) => {
                let message = "installed, but its hooks cannot find `baton`";
                self.add("plugin", Level::Warning, message, Some("put `baton` on PATH".into()));
            }
        }
    }

    fn confinement(&mut self, layer: Layer) {
        let fix = match layer {
            Layer::Off => "set `mode = \"auto\"` under [sandbox]",
            Layer::Unavailable => "run baton on a Linux with Landlock, or in a container",
            _ => return self.ok("confinement", format!("{layer} holds the checks and set-up")),
        };
        let message = format!("{layer}: checks and set-up can write wherever you can");
        self.add("confinement", Level::Warning, message, Some(fix.into()));
    }

    fn commands(&mut self, setup: &Setup) {
        let toolchain = &setup.toolchain;
        if toolchain.checks.is_empty() {
            let fix = format!("add [checks] to {}", config::PATH);
            self.add("checks", Level::Warning, "none, so no result can be `approved`", Some(fix));
        }
        for check in &toolchain.checks {
            self.command("checks", format!("{}: {}", check.name, check.run), &check.run);
        }
        for note in &toolchain.notes {
            self.advice("checks", Level::Warning, note);
        }
        match &toolchain.setup {
            Some(install) => self.command("set-up", install.run.clone(), &install.run),
            None => self.ok("set-up", "none"),
        }
        if let Some(teardown) = setup.config.workspace.teardown() {
            self.command("teardown", teardown.into(), teardown);
        }
        toolchain.app.iter().for_each(|app| self.command("app", app.clone(), app));
    }

    /// Warns if the command opens with a bare name that the shell does not know.
    fn command(&mut self, topic: &'static str, message: String, command: &str) {
        let program = command.split_whitespace().next().unwrap_or_default();
        let mut lookup = Command::new("sh");
        lookup.args(["-c", r#"command -v "$1""#, "sh", program]).stdout(Stdio::null());
        let is_bare = program.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        if !is_bare || lookup.status().is_ok_and(|status| status.success()) {
            return self.ok(topic, message);
        }
        let fix = format!("install `{program}`, which is not on PATH, unless set-up brings it");
        self.add(topic, Level::Warning, message, Some(fix));
    }

    fn error(&mut self, topic: &'static str, error: Error) {
        match error {
            Error::Files(faults) => faults.iter().for_each(|f| self.file(topic, Level::Problem, f)),
            error => self.advice(topic, Level::Problem, &error.to_string()),
        }
    }

    fn file(&mut self, topic: &'static str, level: Level, fault: &FileError) {
        let cause = FileError { fix: String::new(), ..fault.clone() };
        self.add(
            topic,
            level,
            cause.to_string(),
            Some(fault.fix.clone()).filter(|f| !f.is_empty()),
        );
    }

    /// baton's messages give the cause, then a semicolon, then the fix.
    fn advice(&mut self, topic: &'static str, level: Level, text: &str) {
        match text.split_once("; ") {
            Some((cause, fix)) => self.add(topic, level, cause, Some(fix.into())),
            None => self.add(topic, level, text, None),
        }
    }

    fn ok(&mut self, topic: &'static str, message: impl Into<String>) {
        self.add(topic, Level::Ok, message, None);
    }

    /// Several roles may share one fault.
    fn add(
        &mut self,
        topic: &'static str,
        level: Level,
        message: impl Into<String>,
        fix: Option<String>,
    ) {
        let message = message.into();
        if !self.0.iter().any(|known| known.topic == topic && known.message == message) {
            self.0.push(Finding { topic, level, message, fix });
        }
    }
}

fn about(agent: &Agent, env: &Environment) -> String {
    format!("{}; bills {}", agent.program().display(), agent.host().billing(env))
}
