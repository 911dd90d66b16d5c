//! Installing a Python project's dependencies in a worktree.

use super::Project;
use crate::toolchain::shell::quote;

const DEVELOPMENT: [&str; 6] = ["dev", "test", "tests", "testing", "lint", "typing"];

impl Project<'_> {
    /// The development extras or groups that the project defines under `table`.
    fn development(&self, table: &str) -> Vec<&'static str> {
        DEVELOPMENT
            .into_iter()
            .filter(|name| self.get(&format!("{table}.{name}")).is_some())
            .collect()
    }

    pub(super) fn managed_install(&self) -> Option<String> {
        let flags = |flag: &str, table: &str| {
            self.development(table).iter().map(|name| format!(" {flag} {name}")).collect::<String>()
        };
        let extras = "project.optional-dependencies";
        Some(match self.manager()? {
            "uv" => format!(
                "uv sync{}{}{}",
                self.frozen(),
                flags("--extra", extras),
                flags("--group", "dependency-groups")
            ),
            "poetry" => format!("poetry install --no-interaction{}", flags("--extras", extras)),
            "pdm" => format!("pdm install --frozen-lockfile{}", flags("--group", extras)),
            _ if self.folder.has_lock("Pipfile.lock") => "pipenv sync --dev".to_owned(),
            _ => "pipenv install --dev --skip-lock".to_owned(),
        })
    }

    pub(super) fn new_venv(&self) -> String {
        format!("rm -rf {0} && python3 -m venv {0}", self.venv)
    }

    pub(super) fn pip_install(&self, check_commands: &str) -> Option<String> {
        let listed = |keys: &str| {
            let entries = self.get(keys).and_then(toml::Value::as_array).into_iter().flatten();
            entries
                .filter_map(toml::Value::as_str)
                .map(|entry| quote(entry).into_owned())
                .collect::<Vec<_>>()
        };
        let all_of = |table: &str| {
            self.development(table)
                .iter()
                .flat_map(|name| listed(&format!("{table}.{name}")))
                .collect::<Vec<_>>()
        };
        let mut wanted: Vec<_> =
            self.requirements.iter().map(|file| format!("-r {file}")).collect();
        wanted.extend(all_of("dependency-groups"));
        if self.folder.has("setup.py") || self.get("build-system").is_some() {
            let mut extras = self.development("project.optional-dependencies");
            if self.get("project").is_none() && self.declared.contains("extras_require") {
                // pip only warns about the ones that do not exist.
                extras = vec!["dev", "test", "tests"];
            }
            wanted.push(if extras.is_empty() {
                "-e .".into()
            } else {
                format!("-e '.[{}]'", extras.join(","))
            });
        } else {
            // An application is not a package, and often cannot be built as one.
            wanted.extend(
                [listed("project.dependencies"), all_of("project.optional-dependencies")].concat(),
            );
        }
        if wanted.is_empty() && !check_commands.contains(&format!("{}/bin/", self.venv)) {
            return None;
        }
        wanted.extend(
            ["pytest", "ruff", "mypy", "flake8"]
                .into_iter()
                .filter(|tool| check_commands.contains(tool))
                .map(String::from),
        );
        let install = format!(
            " && {}/bin/python -m pip install --quiet --disable-pip-version-check {}",
            self.venv,
            wanted.join(" ")
        );
        Some(self.new_venv() + if wanted.is_empty() { "" } else { &install })
    }
}
