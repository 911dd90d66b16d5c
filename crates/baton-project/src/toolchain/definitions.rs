//! The files that decide what a check does, so that an edit to them cannot pass unnoticed.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::folder::{Folder, literal};
use super::reach::Reach;
use super::shell::Command;

const PYTHON: &str = "{pyproject.toml,setup.cfg,tox.ini}";

/// Programs, and globs for the settings that they read.
const SETTINGS: [(&[&str], &[&str]); 19] = [
    (&["npm", "pnpm", "yarn", "bun", "npx"], &["package.json", ".npmrc"]),
    (&["jest", "react-scripts"], &["package.json", "**/jest.{config,setup}.*", "src/setupTests.*"]),
    (&["vitest"], &["**/vitest.{config,workspace,setup}.*", "vite.config.*"]),
    (&["mocha"], &["package.json", ".mocharc*"]),
    (&["playwright"], &["playwright.config.*"]),
    (&["eslint"], &["package.json", "**/eslint.config.*", "**/.eslintrc*", ".eslintignore"]),
    (&["prettier"], &[".prettierrc*", "prettier.config.*", ".prettierignore"]),
    (&["stylelint"], &[".stylelintrc*", "stylelint.config.*", ".stylelintignore"]),
    (&["biome"], &["biome.json*"]),
    (&["tsc", "vue-tsc"], &["**/tsconfig*.json"]),
    (&["turbo"], &["turbo.json"]),
    (&["pytest", "tox"], &[PYTHON, "{pytest.ini,.pytest.ini,pytest.toml}", "**/conftest.py"]),
    (&["ruff", "flake8"], &[PYTHON, "**/{ruff.toml,.ruff.toml,.flake8}"]),
    (&["mypy", "pyright"], &[PYTHON, "{mypy.ini,.mypy.ini,pyrightconfig.json}"]),
    (
        &["cargo"],
        &[
            "**/Cargo.toml",
            ".cargo/config*",
            ".config/nextest.toml",
            "{clippy,.clippy,rustfmt,.rustfmt}.toml",
        ],
    ),
    (&["gradle", "gradlew"], &["**/*.gradle", "**/*.gradle.kts", "gradle.properties"]),
    (&["mvn", "mvnw"], &["**/pom.xml"]),
    (&["golangci-lint"], &[".golangci.*"]),
    (&["make"], &["{GNUmakefile,makefile,Makefile}", "*.mk"]),
];

/// Programs whose file arguments are the code being checked, not part of the check.
const LINTERS_AND_RUNNERS: &[&str] = &[
    "eslint",
    "prettier",
    "stylelint",
    "biome",
    "tsc",
    "esbuild",
    "ruff",
    "mypy",
    "flake8",
    "py_compile",
    "grep",
    "rg",
    "cat",
    "head",
    "tail",
    "wc",
    "jq",
    "diff",
    "cmp",
    "test",
    "[",
    "cc",
    "gcc",
    "shellcheck",
    "--check",
];
const SOURCE_FOLDERS: [&str; 4] = ["src/", "lib/", "app/", "cmd/"];
/// The keys of `package.json` and of TOML manifests that do not affect any check.
const IRRELEVANT_KEYS: [&str; 16] = [
    "version",
    "description",
    "authors",
    "author",
    "keywords",
    "dependencies",
    "devDependencies",
    "peerDependencies",
    "optionalDependencies",
    "dev-dependencies",
    "build-dependencies",
    "optional-dependencies",
    "dependency-groups",
    "exports",
    "files",
    "bin",
];

/// Globs for the files that define `command`: manifests, the settings of the tools that it
/// reaches, and the scripts that it names. They also match files that do not exist yet, since a
/// new `conftest.py` changes a check as much as an edited one.
pub fn defining_files(root: &Path, command: &str) -> Vec<String> {
    globs(&Folder::open(root, ""), command)
}

pub(super) fn globs(top: &Folder<'_>, command: &str) -> Vec<String> {
    let reach = Reach::of(top, command);
    let mut globs = BTreeSet::new();
    let mut files = reach.files.clone();
    for (dir, command) in &reach.commands {
        let folder = top.join(dir);
        let settings = SETTINGS.iter().filter(|(programs, _)| command.runs_any(programs));
        globs.extend(settings.flat_map(|(_, globs)| *globs).map(|glob| folder.glob(glob)));
        for subject in subjects(command) {
            files.remove(&folder.path(subject));
        }
    }
    // Source files are left out: a check such as `node src/cli.js --help` names the product, not
    // its own definition.
    files.retain(|file| !SOURCE_FOLDERS.iter().any(|folder| file.starts_with(folder)));
    globs.extend(files.iter().map(|file| literal(file)));
    globs.into_iter().collect()
}

fn subjects(command: &Command) -> impl Iterator<Item = &String> {
    let is_judge = |program: &&&str| {
        !["test", "["].contains(program)
            || command.words.first().is_some_and(|first| first == **program)
    };
    let arguments = LINTERS_AND_RUNNERS
        .iter()
        .filter(is_judge)
        .find_map(|program| command.arguments_of(program));
    let is_runner_script = command.runs_any(&["sh", "bash"])
        || command.words.first().is_some_and(|first| first.starts_with("./"));
    let is_setting = |word: &String| {
        ["-c", "--config", "-p", "--project"]
            .iter()
            .any(|flag| command.value_of(flag) == Some(word))
    };
    arguments
        .filter(|_| !is_runner_script)
        .unwrap_or_default()
        .iter()
        .filter(move |word| !is_setting(word))
}

/// Whether an edit to a defining file could change what a check does. New dependencies, a new
/// version or a new script in a manifest cannot, and putting the old manifest back would only
/// break the build.
pub fn changes_definition(path: &str, before: &str, after: &str) -> bool {
    let parse = |source: &str| match path.rsplit('/').next() {
        Some("package.json") => serde_json::from_str::<Value>(source).ok(),
        Some("Cargo.toml" | "pyproject.toml") => toml::from_str::<Value>(source).ok(),
        _ => None,
    };
    match (parse(before), parse(after)) {
        (Some(before), Some(after)) => {
            let after = without_new_scripts(after, &before);
            essence(before, 0) != essence(after, 0)
        }
        _ if path.ends_with(".gradle") || path.ends_with(".gradle.kts") => {
            !gradle_logic(before).eq(gradle_logic(after))
        }
        _ => before != after,
    }
}

fn essence(value: Value, depth: usize) -> Value {
    let Value::Object(table) = value else { return value };
    let matters = |key: &String| !IRRELEVANT_KEYS.contains(&key.as_str());
    let nested = |key: &str| depth == 0 && ["package", "project", "workspace"].contains(&key);
    let entries = table.into_iter().filter(|(key, _)| matters(key));
    let entries = entries
        .map(|(key, value)| if nested(&key) { (key, essence(value, 1)) } else { (key, value) });
    Value::Object(
        entries
            .filter(|(_, value)| value.as_object().is_none_or(|table| !table.is_empty()))
            .collect(),
    )
}

/// A new `pretest` would run with `test`, so hooks still count.
fn without_new_scripts(mut after: Value, before: &Value) -> Value {
    if let Some(scripts) = after.get_mut("scripts").and_then(Value::as_object_mut) {
        scripts.retain(|name, _| {
            !before["scripts"][name].is_null()
                || name.starts_with("pre")
                || name.starts_with("post")
        });
    }
    after
}

fn gradle_logic(script: &str) -> impl Iterator<Item = &str> {
    script.lines().map(str::trim).filter(|line| {
        let word = line.split(['(', ' ']).next().unwrap_or_default().to_lowercase();
        let is_dependency =
            ["implementation", "runtimeonly", "compileonly"].iter().any(|end| word.ends_with(end))
                || ["api", "ksp", "kapt", "versioncode", "versionname", "version"]
                    .contains(&word.as_str());
        !line.is_empty() && !is_dependency
    })
}
