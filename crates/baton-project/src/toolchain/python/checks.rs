//! Which test runner and linters a Python project uses.

use super::Project;
use crate::Check;
use crate::toolchain::folder::Folder;

pub(super) struct Tests {
    /// `.` for tests that lie beside the code.
    folder: &'static str,
    need_pytest: bool,
}

impl Tests {
    pub(super) fn find(project: &Folder<'_>) -> Option<Self> {
        const MAX_READ: usize = 20;
        let is_test = |name: &&String| {
            name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
        };
        ["tests", "test", ".", "tests/unit"].into_iter().find_map(|name| {
            let folder = if name == "." { project.clone() } else { project.join(name) };
            let mut files = folder.names().iter().filter(is_test).take(MAX_READ).peekable();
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

impl Project<'_> {
    pub(super) fn checks(&self, tests: Option<&Tests>) -> Vec<Check> {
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
}
