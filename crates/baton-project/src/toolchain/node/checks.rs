//! Package scripts as checks.

use super::{Manager, Package, last_command};
use crate::Check;
use crate::toolchain::hazard::{self, Hazard};
use crate::toolchain::reach::{self, Reach};
use crate::toolchain::shell::{self, Command};

/// Each check, and the scripts that may serve as it, best first.
pub(super) const CHECKS: [(&str, &[&str]); 4] = [
    ("types", &["typecheck", "type-check", "check-types", "check:types", "types:check", "tsc"]),
    ("lint", &["lint", "lint:check", "lint:ci"]),
    ("build", &["build"]),
    ("test", &["test", "test:ci", "test:run", "test:unit"]),
];

/// With `CI` set these runners neither watch nor write new snapshots.
pub(crate) fn ci_prefix(reach: &Reach) -> &'static str {
    let is_runner = |command: &Command| {
        command.runs_any(&["jest", "vitest"])
            || ["react-scripts test", "craco test", "react-app-rewired test"]
                .iter()
                .any(|phrase| command.runs_phrase(phrase))
    };
    if reach.any(is_runner) { "CI=true " } else { "" }
}

impl Package<'_> {
    /// The first script that neither watches nor rewrites, or else one adjusted not to. The error
    /// is a note for the user.
    pub(super) fn check(&self, name: &str, scripts: &[&str]) -> Result<Option<Check>, String> {
        let mut unfit = Vec::new();
        let check = |run: String, reach: &Reach| Check {
            junit: self.junit(reach).filter(|_| name == "test"),
            independent: ["types", "lint"].contains(&name),
            ..Check::new(name, run)
        };
        for &script in scripts {
            let Some(body) = self.script(script) else { continue };
            // npm's placeholder prints a message and fails; others print and pass.
            if shell::segments(body).iter().all(|(segment, _)| Command::parse(segment).is_no_op()) {
                continue;
            }
            let reach = Reach::of(self.folder, &self.run(script, ""));
            match Hazard::within(&reach) {
                Some(hazard) => unfit.push((script, hazard, reach)),
                None => {
                    let once =
                        if hazard::is_bare_vitest(&last_command(body)) { "--run" } else { "" };
                    return Ok(Some(check(
                        format!("{}{}", ci_prefix(&reach), self.run(script, once)),
                        &reach,
                    )));
                }
            }
        }
        let read_only_commands = unfit.iter().find_map(|(script, _, reach)| {
            let commands = self.read_only_commands(script, 0)?.join(" && ");
            let ci = ci_prefix(reach);
            let run = match self.manager {
                Manager::Yarn => format!("{ci}yarn exec {}", shell::quote(&commands)),
                _ => format!("export {ci}PATH=\"$PWD/node_modules/.bin:$PATH\" && {commands}"),
            };
            Some(check(run, reach))
        });
        match (read_only_commands, unfit.first()) {
            (None, Some((script, hazard, _))) => Err(format!(
                "`{}` is not used as a check: {hazard}",
                self.folder.command(&self.run(script, ""))
            )),
            (read_only_commands, _) => Ok(read_only_commands),
        }
    }

    /// The commands of a script and its hooks, each made to run once and to change nothing.
    fn read_only_commands(&self, script: &str, depth: usize) -> Option<Vec<String>> {
        const DEEPEST: usize = 3;
        let hooked = [format!("pre{script}"), script.to_owned(), format!("post{script}")];
        let mut commands = Vec::new();
        for (segment, operator) in
            hooked.iter().filter_map(|name| self.script(name)).flat_map(shell::segments)
        {
            if !["&&", ""].contains(&operator) || depth > DEEPEST {
                return None;
            }
            let is_fit = |command: &str| Hazard::within(&Reach::of(self.folder, command)).is_none();
            if is_fit(segment) {
                commands.push(segment.to_owned());
            } else if let Some(read_only_commands) = hazard::made_read_only(segment)
                .filter(|read_only_commands| is_fit(read_only_commands))
            {
                commands.push(read_only_commands);
            } else {
                let command = Command::parse(segment);
                let names = reach::script_names(&command);
                let is_named =
                    |name: &&str| names.iter().any(|glob| baton_glob::matches_plain(glob, name));
                let called: Vec<_> =
                    reach::scripts(&self.manifest).map(|(name, _)| name).filter(is_named).collect();
                if called.is_empty() {
                    return None;
                }
                for inner in called {
                    commands.extend(self.read_only_commands(inner, depth + 1)?);
                }
            }
        }
        Some(commands)
    }

    /// Where the test runner is already told to write JUnit XML.
    fn junit(&self, reach: &Reach) -> Option<String> {
        let flags =
            ["--outputFile.junit", "--outputFile", "--test-reporter-destination", "--junitxml"];
        let words = reach.commands.iter().flat_map(|(_, command)| command.words.windows(2));
        let named = words.filter_map(|pair| match pair[1].split_once('=') {
            Some((flag, path)) => flags.contains(&flag).then_some(path),
            None => flags.contains(&pair[0].as_str()).then_some(pair[1].as_str()),
        });
        if let Some(path) =
            named.into_iter().find(|path| path.ends_with(".xml") && !crate::paths::escapes(path))
        {
            return Some(path.trim_start_matches("./").to_owned());
        }
        let reporters = self.manifest["jest"]["reporters"].as_array();
        let by_default = reporters.is_some_and(|all| all.contains(&"jest-junit".into()))
            || reach.any(|command| command.words.iter().any(|word| word.ends_with("jest-junit")));
        let setting = |key: &str| self.manifest["jest-junit"][key].as_str();
        let file = format!(
            "{}/{}",
            setting("outputDirectory").unwrap_or("."),
            setting("outputName").unwrap_or("junit.xml")
        );
        by_default
            .then(|| file.trim_start_matches("<rootDir>/").trim_start_matches("./").to_owned())
    }
}
