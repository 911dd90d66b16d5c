//! Python projects, under uv, Poetry, PDM, Pipenv or plain pip.
//!
//! A worktree gets a virtual environment of its own, since the user's may contain an editable install
//! of the checkout. A project that declares nothing to install borrows the user's, with the
//! worktree's code first on `PYTHONPATH`.

mod checks;
mod install;

use toml::Table;

use self::checks::Tests;
use super::folder::Folder;
use super::{Environment, Stack, strings};
use crate::{Config, FileError, toml_file};

const MANIFESTS: [&str; 8] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "requirements.txt",
    "pytest.ini",
    "tox.ini",
    "manage.py",
];
const REQUIREMENTS: [&str; 12] = [
    "requirements.txt",
    "requirements-dev.txt",
    "requirements_dev.txt",
    "dev-requirements.txt",
    "requirements-test.txt",
    "requirements_test.txt",
    "test-requirements.txt",
    "requirements/base.txt",
    "requirements/dev.txt",
    "requirements/test.txt",
    "requirements/local.txt",
    "tests/requirements.txt",
];

struct Project<'a> {
    folder: &'a Folder<'a>,
    pyproject: Table,
    requirements: Vec<&'static str>,
    /// The text of every file that may declare a dependency or configure a tool.
    declared: String,
    venv: &'static str,
}

pub(super) fn detect(folder: &Folder<'_>, config: &Config) -> Result<Option<Stack>, FileError> {
    let tests = Tests::find(folder);
    if tests.is_none() && !folder.has_any(&MANIFESTS) {
        return Ok(None);
    }
    let project = Project::read(folder)?;
    let checks = project.checks(tests.as_ref());
    let commands: Vec<_> =
        config.checks.as_ref().unwrap_or(&checks).iter().map(|check| check.run.as_str()).collect();
    let own_setup = config.workspace.setup.as_deref().unwrap_or_default();
    let installs_anywhere = own_setup.contains("pip")
        && !["venv", "pipenv", "uv sync"].iter().any(|word| own_setup.contains(word));
    let mut inputs = strings([
        "*requirements*.txt",
        "requirements/**",
        "tests/requirements.txt",
        ".python-version",
    ]);
    inputs.extend(strings([
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "Pipfile",
        "Pipfile.lock",
        "uv.lock",
        "poetry.lock",
        "pdm.lock",
    ]));
    let app = project.app();
    Ok(Some(Stack {
        setup: project.managed_install().or_else(|| project.pip_install(&commands.join("\n"))),
        before_own_setup: installs_anywhere.then(|| project.new_venv()),
        inputs,
        keep: strings([project.venv, "*.egg-info", "src/*.egg-info"]),
        environment: project.environment(),
        web: app.is_some() && (folder.has("manage.py") || folder.has("templates")),
        app,
        checks,
        notes: Vec::new(),
    }))
}

impl<'a> Project<'a> {
    fn read(folder: &'a Folder<'a>) -> Result<Self, FileError> {
        let source = folder.read("pyproject.toml")?.unwrap_or_default();
        let pyproject = toml_file::parse(&folder.file("pyproject.toml"), &source)?;
        let requirements: Vec<_> =
            REQUIREMENTS.into_iter().filter(|name| folder.has_file(name)).collect();
        let others = MANIFESTS[1..].iter().filter(|name| folder.has(name)).chain(&requirements);
        let declared =
            others.fold(source, |all, name| all + "\n" + &folder.peek(name)).to_lowercase();
        let mut project = Self { folder, pyproject, requirements, declared, venv: ".venv" };
        if project.manager().is_none() && !folder.has(".venv") && folder.has_file("venv/pyvenv.cfg")
        {
            project.venv = "venv";
        }
        Ok(project)
    }

    fn get(&self, keys: &str) -> Option<&toml::Value> {
        let mut keys = keys.split('.');
        let first = self.pyproject.get(keys.next()?);
        keys.fold(first, |value, key| value?.get(key))
    }

    fn manager(&self) -> Option<&'static str> {
        let locks = [
            ("uv.lock", "uv"),
            ("poetry.lock", "poetry"),
            ("pdm.lock", "pdm"),
            ("Pipfile", "pipenv"),
        ];
        let locked =
            locks.into_iter().find(|(lock, _)| self.folder.has(lock)).map(|(_, manager)| manager);
        locked.or(self.get("tool.poetry.dependencies").map(|_| "poetry"))
    }

    fn frozen(&self) -> &'static str {
        if self.folder.has_lock("uv.lock") { " --frozen" } else { "" }
    }

    /// `python ARGUMENTS` in the project's environment, whether in a worktree or the checkout.
    fn python(&self, arguments: &str) -> String {
        let frozen = self.frozen();
        match self.manager() {
            Some("uv") if arguments.contains("pytest") && !self.declared.contains("pytest") => {
                format!("uv run{frozen} --with pytest python {arguments}")
            }
            Some("uv") => format!("uv run{frozen} python {arguments}"),
            Some(manager) => format!("{manager} run python {arguments}"),
            None => format!("python3 {arguments}"),
        }
    }

    fn environment(&self) -> Environment {
        let is_source_root = |name: &&str| {
            self.folder.has_folder(name) && !self.folder.has_file(&format!("{name}/__init__.py"))
        };
        // Python validates bytecode by size and time in whole seconds, so it could miss a quick
        // edit.
        let mut set = vec![("PYTHONDONTWRITEBYTECODE", "1")];
        set.extend(match self.manager() {
            Some("poetry") => {
                [("POETRY_VIRTUALENVS_IN_PROJECT", "true"), ("POETRY_VIRTUALENVS_CREATE", "true")]
                    .as_slice()
            }
            Some("pipenv") => &[("PIPENV_VENV_IN_PROJECT", "1")],
            Some("pdm") => &[("PDM_IGNORE_ACTIVE_VENV", "1")],
            _ => &[],
        });
        let mut unset = strings([
            "VIRTUAL_ENV",
            "UV_PROJECT_ENVIRONMENT",
            "PIP_USER",
            "PIP_TARGET",
            "PIP_PREFIX",
        ]);
        unset.extend(self.manager().map(|_| "CONDA_PREFIX".to_owned()));
        Environment {
            venvs: strings([self.venv]),
            python_roots: ["src", "lib"]
                .into_iter()
                .filter(is_source_root)
                .chain(["."])
                .map(String::from)
                .collect(),
            set: set.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            unset,
            own_paths: Vec::new(),
        }
    }

    fn app(&self) -> Option<String> {
        if self.folder.has("manage.py") {
            return Some(self.python("manage.py runserver \"127.0.0.1:$PORT\" --noreload"));
        }
        ["main.py", "app.py", "app/main.py"].into_iter().find_map(|file| {
            let (source, module) =
                (self.folder.peek(file), file.trim_end_matches(".py").replace('/', "."));
            if source.contains("\napp = FastAPI(") {
                Some(self.python(&format!("-m uvicorn {module}:app --port \"$PORT\"")))
            } else {
                source
                    .contains("\napp = Flask(")
                    .then(|| self.python(&format!("-m flask --app {module} run --port \"$PORT\"")))
            }
        })
    }
}
