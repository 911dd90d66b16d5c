//! The rules of a configuration that its types cannot enforce.

use std::path::Path;

use baton_agents::Host;

use super::Config;
use crate::{FileError, did_you_mean, toml_file};

pub(super) fn validate(config: &Config, file: &Path, source: &str) -> Result<(), FileError> {
    let validator = Validator { config, file, source };
    validator.agents()?;
    validator.checks()?;
    validator.globs()?;
    validator.servers()?;
    validator.numbers()?;
    validator.locations()
}

struct Validator<'a> {
    config: &'a Config,
    file: &'a Path,
    source: &'a str,
}

type Verdict = Result<(), FileError>;

impl Validator<'_> {
    fn refuse(&self, keys: &[&str], message: &str, fix: &str) -> Verdict {
        let message = format!("`{}` {message}", keys.join("."));
        Err(FileError::new(self.file, message, fix).at(toml_file::line_of(self.source, keys)))
    }

    fn agents(&self) -> Verdict {
        for (name, agent) in &self.config.agents {
            let keys = ["agents", name];
            match (&agent.command, &agent.acp) {
                (Some(_), Some(_)) => {
                    return self.refuse(&keys, "has both `command` and `acp`", "keep one of them");
                }
                (None, None) if Host::named(name).is_none() => {
                    let fix = "add `command = [\"program\", …]` or `acp = [\"program\", …]`";
                    return self.refuse(&keys, "does not say what to run", fix);
                }
                (Some(words), _) | (_, Some(words))
                    if words.first().is_none_or(String::is_empty) =>
                {
                    return self.refuse(
                        &keys,
                        "names no program",
                        "start the list with the program",
                    );
                }
                _ => {}
            }
        }
        self.known_agent(&["agent"], self.config.agent.as_deref())?;
        self.config.roles.iter().try_for_each(|(name, role)| {
            self.known_agent(&["roles", name, "agent"], role.agent.as_deref())
        })
    }

    fn known_agent(&self, keys: &[&str], agent: Option<&str>) -> Verdict {
        match agent {
            Some(agent) if !self.config.agent_names().any(|known| known == agent) => {
                let fix = did_you_mean(agent, self.config.agent_names());
                self.refuse(keys, &format!("names the unknown agent `{agent}`"), &fix)
            }
            _ => Ok(()),
        }
    }

    fn checks(&self) -> Verdict {
        for check in self.config.checks.iter().flatten() {
            let keys = ["checks", &check.name];
            if check.name.is_empty() || check.name.contains(|c: char| c == '/' || c.is_control()) {
                return self.refuse(
                    &keys,
                    "is not a usable name",
                    "name it with a word, such as `test`",
                );
            }
            if check.run.trim().is_empty() {
                let fix = "give it a command, or remove it";
                return self.refuse(&keys, "has no command, so it could never fail", fix);
            }
            if check
                .run
                .split(['"', '\''])
                .step_by(2)
                .any(|bare| bare.contains(['\u{a0}', '\u{3000}']))
            {
                let message = "has a non-breaking or wide space, at which the shell does not split";
                return self.refuse(&keys, message, "replace it with a plain space");
            }
            if check
                .junit
                .as_deref()
                .is_some_and(|junit| baton_glob::filter_flaw(junit.trim()).is_some())
            {
                let fix = "write a file, folder or glob from the project's root";
                return self.refuse(
                    &["checks", &check.name, "junit"],
                    "is not a path in the project",
                    fix,
                );
            }
        }
        Ok(())
    }

    fn globs(&self) -> Verdict {
        let Config { roles, workspace, contract, structure, .. } = self.config;
        let paths =
            |keys: &[&str], globs: &[String]| self.patterns(keys, globs, baton_glob::filter_flaw);
        for (name, role) in roles {
            paths(&["roles", name, "write"], role.write.as_deref().unwrap_or_default())?;
        }
        paths(&["workspace", "copy"], &workspace.copy)?;
        paths(&["contract", "api"], contract.api.as_deref().unwrap_or_default())?;
        paths(&["contract", "paths"], &contract.paths)?;
        for (index, rule) in structure.iter().enumerate() {
            let index = index.to_string();
            paths(&["structure", &index, "files"], &rule.files)?;
            let keys = ["structure", &index, "must_not_import"];
            self.patterns(&keys, &rule.must_not_import, baton_glob::syntax_flaw)?;
        }
        Ok(())
    }

    fn patterns(
        &self,
        keys: &[&str],
        patterns: &[String],
        flaw: fn(&str) -> Option<baton_glob::Flaw>,
    ) -> Verdict {
        patterns.iter().try_for_each(|pattern| match flaw(pattern) {
            Some((flaw, fix)) => self.refuse(keys, &format!("has `{pattern}`, which {flaw}"), fix),
            None => Ok(()),
        })
    }

    fn servers(&self) -> Verdict {
        for (role, settings) in &self.config.roles {
            for (name, server) in &settings.mcp {
                let keys = ["roles", role, "mcp", name];
                if server.command.is_some() == server.url.is_some() {
                    return self.refuse(
                        &keys,
                        "needs either `command` or `url`",
                        "give exactly one",
                    );
                }
                if server.url.is_some() && !(server.args.is_empty() && server.env.is_empty()) {
                    let fix = "remove `args` and `env`, which belong to a `command`";
                    return self.refuse(&keys, "has a `url`, so baton does not start it", fix);
                }
            }
        }
        Ok(())
    }

    fn numbers(&self) -> Verdict {
        let Config { limits, app, .. } = self.config;
        let unusable = [
            (["limits", "parallel"], limits.parallel == 0),
            (
                ["limits", "budget_usd"],
                limits.budget_usd.is_some_and(|usd| !usd.is_finite() || usd <= 0.0),
            ),
            (["limits", "budget_tokens"], limits.budget_tokens == Some(0)),
            (["app", "port"], app.port == Some(0)),
        ];
        match unusable.iter().find(|(_, unusable)| *unusable) {
            Some((keys, _)) => {
                self.refuse(keys, "must be a number above 0", "raise it, or remove the line")
            }
            None => Ok(()),
        }
    }

    fn locations(&self) -> Verdict {
        if self.config.app.ready.as_ref().is_some_and(|path| !path.starts_with('/')) {
            return self.refuse(&["app", "ready"], "is not a URL path", "write it as \"/health\"");
        }
        let rooted = |folder: &String| folder.starts_with("~/") || Path::new(folder).is_absolute();
        if !self.config.sandbox.write.iter().all(rooted) {
            let fix = "start each folder with / or ~/; the workspace is writable already";
            return self.refuse(&["sandbox", "write"], "has a relative path", fix);
        }
        Ok(())
    }
}
