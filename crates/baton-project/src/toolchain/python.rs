//! Python projects, under uv, Poetry, PDM, Pipenv or plain pip.
//!
//! A worktree gets a virtual environment of its own, since the user's may hold an editable install
//! of the checkout. A project that declares nothing to install borrows the user's, with the
//! worktree's code first on `PYTHONPATH`.

use toml::Table;

use super::folder::Folder;
use super::shell::quote;
use super::{Environment, Stack, strings};
use crate::{Check, Config, FileError, toml_file};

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
const DEVELOPMENT: [&str; 6] = ["dev", "test", "tests", "testing", "lint", "typing"];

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

struct Tests {
    /// `.` for tests that lie beside the code.
    folder: &'static str,
    need_pytest: bool,
}

impl Tests {
    fn find(project: &Folder<'_>) -> Option<Self> {
        const MOST_READ: usize = 20;
        let is_test = |name: &&String| {
            name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
        };
        ["tests", "test", ".", "tests/unit"].into_iter().find_map(|name| {
            let folder = if name == "." { project.clone() } else { project.join(name) };
            let mut files = folder.names().iter().filter(is_test).take(MOST_READ).peekable();
            files.peek()?;
            let sources: Vec<_> = files
                .map(|file| (file, folder.peek(file)))
                .filter(|(_, source)| source.contains("def test"))
                .collect();
            let suits_unittest = |(file, source): &(&String, String)| {
                file.starts_with("test")
                    && source.contains("TestCase")
                    && !source.contains("pytest")
                    && !source.contains("\ndef test")
            };
            let need_pytest = name == "tests/unit" || !sources.iter().all(suits_unittest);
            (!sources.is_empty()).then_some(Self { folder: name, need_pytest })
        })
    }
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

    /// `python ARGUMENTS` in the project's environment, whether in a worktree or the checkout.
    fn python(&self, arguments: &str) -> String {
        match self.manager() {
            Some("uv") if arguments.contains("pytest") && !self.declared.contains("pytest") => {
                format!("uv run --frozen --with pytest python {arguments}")
            }
            Some("uv") => format!("uv run --frozen python {arguments}"),
            Some(manager) => format!("{manager} run python {arguments}"),
            None => format!("python3 {arguments}"),
        }
    }

    fn checks(&self, tests: Option<&Tests>) -> Vec<Check> {
        let is_dependency = |tool: &str| {
            let mut entries = self.declared.split(['\n', '"', '\'']);
            entries.any(|entry| {
                entry.trim_start().strip_prefix(tool).is_some_and(|rest| {
                    !rest.starts_with(|c: char| c.is_alphanumeric() || "-_".contains(c))
                })
            })
        };
        let side_by_side = |name, arguments| Check {
            independent: true,
            ..Check::new(name, self.python(arguments))
        };
        let mut checks = Vec::new();
        if is_dependency("mypy") && (self.get("tool.mypy").is_some() || self.folder.has("mypy.ini"))
        {
            let has_files =
                self.get("tool.mypy.files").or(self.get("tool.mypy.packages")).is_some()
                    || self.folder.peek("mypy.ini").contains("\nfiles");
            let arguments = if has_files {
                "-m mypy"
            } else if self.folder.has("src") {
                "-m mypy src"
            } else {
                "-m mypy ."
            };
            checks.push(side_by_side("types", arguments));
        }
        if is_dependency("ruff")
            && (self.get("tool.ruff").is_some()
                || self.folder.has_any(&["ruff.toml", ".ruff.toml"]))
        {
            checks.push(side_by_side("lint", "-m ruff check --no-fix ."));
        }
        let wants_pytest =
            self.declared.contains("pytest") || self.folder.has_any(&["pytest.ini", "conftest.py"]);
        let arguments = match tests {
            _ if wants_pytest => "-m pytest".to_owned(),
            Some(Tests { need_pytest: true, .. }) => "-m pytest".to_owned(),
            _ if self.folder.has("manage.py") => "manage.py test --noinput".to_owned(),
            Some(Tests { folder, .. })
                if *folder == "." || self.folder.has_file(&format!("{folder}/__init__.py")) =>
            {
                "-m unittest discover".to_owned()
            }
            Some(Tests { folder, .. }) => format!("-m unittest discover -s {folder}"),
            None => return checks,
        };
        checks.push(Check { junit: self.junit(), ..Check::new("test", self.python(&arguments)) });
        checks
    }

    fn junit(&self) -> Option<String> {
        let options = ["pyproject.toml", "pytest.ini", "setup.cfg"]
            .map(|name| self.folder.peek(name))
            .join("\n");
        let mut words = options
            .split(|c: char| c.is_whitespace() || "=\"',[]".contains(c))
            .filter(|word| !word.is_empty());
        words.find(|word| ["--junitxml", "--junit-xml"].contains(word))?;
        words.next().filter(|path| !crate::paths::escapes(path)).map(String::from)
    }

    /// The development extras or groups that the project defines under `table`.
    fn development(&self, table: &str) -> Vec<&'static str> {
        DEVELOPMENT
            .into_iter()
            .filter(|name| self.get(&format!("{table}.{name}")).is_some())
            .collect()
    }

    fn managed_install(&self) -> Option<String> {
        let flags = |flag: &str, table: &str| {
            self.development(table).iter().map(|name| format!(" {flag} {name}")).collect::<String>()
        };
        let extras = "project.optional-dependencies";
        Some(match self.manager()? {
            "uv" => format!(
                "uv sync --frozen{}{}",
                flags("--extra", extras),
                flags("--group", "dependency-groups")
            ),
            "poetry" => format!("poetry install --no-interaction{}", flags("--extras", extras)),
            "pdm" => format!("pdm sync{}", flags("--group", extras)),
            _ if self.folder.has("Pipfile.lock") => "pipenv sync --dev".to_owned(),
            _ => "pipenv install --dev --skip-lock".to_owned(),
        })
    }

    fn new_venv(&self) -> String {
        format!("rm -rf {0} && python3 -m venv {0}", self.venv)
    }

    fn pip_install(&self, check_commands: &str) -> Option<String> {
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

    fn environment(&self) -> Environment {
        let is_source_root = |name: &&str| {
            self.folder.has_folder(name) && !self.folder.has_file(&format!("{name}/__init__.py"))
        };
        // Bytecode is trusted by size and whole seconds, so a quick edit could go unseen.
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
