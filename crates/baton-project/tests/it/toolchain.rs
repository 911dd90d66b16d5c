use baton_project::toolchain::{changes_definition, defining_files};
use baton_project::{Config, Toolchain};

use crate::{assert_freezes, project};

fn detect(files: &[(&str, &str)]) -> Toolchain {
    let root = project(files);
    let config = Config::load(root.path()).expect("a configuration");
    let toolchain = Toolchain::detect(root.path(), &config).expect("a toolchain");
    assert_freezes(&toolchain);
    toolchain
}

fn checks(toolchain: &Toolchain) -> Vec<String> {
    toolchain.checks.iter().map(|check| format!("{}: {}", check.name, check.run)).collect()
}

fn package(scripts: &str) -> String {
    format!(r#"{{"scripts": {{{scripts}}}, "devDependencies": {{"vite": "1"}}}}"#)
}

#[test]
fn each_package_manager_installs_what_is_locked() {
    for (lock, test, setup) in [
        ("package-lock.json", "npm test", "npm ci"),
        ("pnpm-lock.yaml", "pnpm test", "pnpm install --frozen-lockfile"),
        ("yarn.lock", "yarn test", "yarn install --frozen-lockfile"),
        ("README.md", "npm test", "npm install --no-package-lock"),
    ] {
        let found = detect(&[("package.json", &package(r#""test": "node --test""#)), (lock, "")]);
        assert_eq!(checks(&found), [format!("test: {test}")]);
        assert!(found.setup.unwrap().run.contains(setup));
    }
}

#[test]
fn a_detected_script_never_watches_or_rewrites() {
    for (scripts, expected) in [
        (r#""test": "echo \"Error: no test specified\" && exit 1""#, None),
        (r#""test": "vitest""#, Some("test: CI=true npm test -- --run")),
        (r#""test": "react-scripts test""#, Some("test: CI=true npm test")),
        (r#""test": "jest --watchAll=false""#, Some("test: CI=true npm test")),
        (r#""test": "jest --watch", "test:ci": "jest""#, Some("test: CI=true npm run test:ci")),
        (r#""test": "jest --watchAll -u""#, Some("test: export CI=true BIN && jest")),
        (r#""test": "ng test""#, Some("test: export BIN && ng test --watch=false")),
        (r#""test": "nodemon --exec mocha""#, None),
        (r#""test": "npm run a", "a": "npm test || mocha -w""#, None),
        (
            r#""test": "mocha", "pretest": "eslint --fix .""#,
            Some("test: export BIN && eslint . && mocha"),
        ),
        (
            r#""lint": "eslint 'a b' --fix&&prettier --write .""#,
            Some("lint: export BIN && eslint 'a b' && prettier --check ."),
        ),
        (
            r#""lint": "run-s l:*", "l:a": "eslint --fix", "l:b": "tsc""#,
            Some("lint: export BIN && eslint && tsc"),
        ),
        (r#""lint": "concurrently \"eslint . --fix\" tsc""#, None),
        (r#""lint": "sh fix.sh""#, None),
        (r#""lint": "turbo run lint""#, None),
        (r#""lint": "eslint --fix-dry-run .", "fmt": "eslint --fix""#, Some("lint: npm run lint")),
    ] {
        let found = detect(&[
            ("package.json", &package(scripts)),
            ("fix.sh", "# it's a script\neslint --fix ."),
            ("packages/a/package.json", &package(r#""lint": "eslint --fix""#)),
        ]);
        let expected =
            expected.map(|run| run.replace("BIN", "PATH=\"$PWD/node_modules/.bin:$PATH\""));
        assert_eq!(checks(&found), Vec::from_iter(expected.clone()), "{scripts}");
        assert_eq!(
            found.notes.is_empty(),
            expected.is_some() || scripts.contains("no test"),
            "{scripts}"
        );
    }
}

#[test]
fn each_ecosystem_gets_its_checks() {
    let unittest = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass";
    for (files, expected) in [
        (
            vec![("Cargo.toml", ""), ("Cargo.lock", "")],
            vec!["test: cargo test --workspace --no-fail-fast --locked"],
        ),
        (vec![("go.mod", "")], vec!["lint: go vet ./...", "test: go test ./..."]),
        (
            vec![("settings.gradle.kts", ""), ("gradlew", "")],
            vec!["test: sh ./gradlew test --continue --console=plain"],
        ),
        (vec![("tests/test_a.py", unittest)], vec!["test: python3 -m unittest discover -s tests"]),
        (vec![("tests/test_a.py", "def test_a(): pass")], vec!["test: python3 -m pytest"]),
        (vec![("requirements.txt", "flask")], vec![]),
        (
            vec![
                ("uv.lock", ""),
                ("pyproject.toml", "[dependency-groups]\ndev = ['pytest', 'ruff>=1']\n[tool.ruff]"),
            ],
            vec![
                "lint: uv run --frozen python -m ruff check --no-fix .",
                "test: uv run --frozen python -m pytest",
            ],
        ),
        (
            vec![("Makefile", "F := -w\nlint: fmt\n\tvet\nfmt:\n\t@gofmt $(F) .\ncheck:\n\t./run")],
            vec!["test: make check"],
        ),
        (vec![("Makefile", "test:\n\t@echo none yet")], vec![]),
        (
            vec![("my api/go.mod", ""), ("examples/go.mod", "")],
            vec![
                "my api-lint: (cd 'my api' && go vet ./...)",
                "my api-test: (cd 'my api' && go test ./...)",
            ],
        ),
    ] {
        assert_eq!(checks(&detect(&files)), expected);
    }
}

#[test]
fn only_a_modules_build_folder_is_build_output() {
    let found =
        detect(&[("settings.gradle", ""), ("app/build.gradle", ""), ("tools/build/x.sh", "")]);
    assert_eq!(found.keep, [".gradle", ".kotlin", "build", "app/build"]);
}

#[test]
fn junit_is_expected_only_where_the_tool_writes_it() {
    let junit = |files: &[(&str, &str)]| detect(files).checks[0].junit.clone();
    let node =
        r#""test": "node --test --test-reporter=junit --test-reporter-destination=out/r.xml""#;
    assert_eq!(junit(&[("package.json", &package(node))]).unwrap(), "out/r.xml");
    assert_eq!(junit(&[("pytest.ini", "[pytest]\naddopts = --junitxml=R.xml")]).unwrap(), "R.xml");
    assert_eq!(junit(&[("build.gradle", "")]).unwrap(), "**/build/test-results");
    assert_eq!(junit(&[("package.json", &package(r#""test": "jest""#))]), None);
}

#[test]
fn python_installs_into_the_worktree() {
    let setup =
        |files: &[(&str, &str)]| detect(files).setup.map(|setup| setup.run).unwrap_or_default();
    let library = "[build-system]\n[project.optional-dependencies]\ntest = ['pytest']";
    assert!(setup(&[("pyproject.toml", library)]).ends_with("-e '.[test]' pytest"));
    assert!(setup(&[("pyproject.toml", "[project]\ndependencies = ['a>1']")]).ends_with(" 'a>1'"));
    assert_eq!(setup(&[("pyproject.toml", "[project]")]), "");
    assert_eq!(
        setup(&[("setup.py", ""), (".baton/config.toml", "workspace.setup = 'pip install -e .'")]),
        "rm -rf .venv && python3 -m venv .venv && pip install -e ."
    );
}

#[test]
fn the_configuration_replaces_detection() {
    let config = "checks.own = 'sh ci.sh'\nworkspace.setup = ''\napp.run = 'serve'";
    let found = detect(&[
        ("package.json", &package(r#""test": "jest""#)),
        (".baton/config.toml", config),
        ("ci.sh", ""),
    ]);
    assert_eq!(checks(&found), ["own: sh ci.sh"]);
    assert_eq!(found.definitions["own"], ["ci.sh"]);
    assert_eq!((found.setup, found.app.as_deref()), (None, Some("serve")));
}

#[test]
fn a_broken_manifest_is_not_a_project_without_checks() {
    let root = project(&[("package.json", "{\n\"scripts\": {,}}")]);
    assert_eq!(Toolchain::detect(root.path(), &Config::default()).unwrap_err().line, Some(2));
}

#[test]
fn the_app_is_one_that_listens_on_the_given_port() {
    let app =
        |script: &str, source| detect(&[("package.json", &package(script)), ("s.js", source)]).app;
    assert_eq!(
        app(r#""dev": "vite""#, "").unwrap(),
        "npm run dev -- --port \"$PORT\" --strictPort --host 127.0.0.1"
    );
    assert_eq!(
        app(r#""start": "node s.js""#, "listen(process.env.PORT)").unwrap(),
        "BROWSER=none npm run start"
    );
    assert_eq!(app(r#""start": "node s.js""#, "listen(3000)"), None);
    assert_eq!(app(r#""dev": "vite build --watch""#, ""), None);
    assert!(detect(&[("index.html", "")]).web && !detect(&[("go.mod", "")]).web);
}

#[test]
fn a_check_is_defined_by_its_scripts_and_settings_but_not_its_subject() {
    let scripts = package(
        r#""test": "npm run a && eslint -c e.json src/a.js && node --check src/b.js", "a": "./ci/run.sh""#,
    );
    let root = project(&[
        ("package.json", &scripts),
        ("ci/run.sh", "#!/bin/sh\nnode ci/more.js > out.txt\njest"),
        ("ci/more.js", ""),
        ("e.json", ""),
        ("src/a.js", ""),
        ("src/b.js", ""),
        ("out.txt", ""),
    ]);
    let globs = defining_files(root.path(), "npm test");
    let defines = |path: &&str| globs.iter().any(|glob| baton_glob::matches(glob, path));
    assert!(
        ["package.json", "ci/run.sh", "ci/more.js", "e.json", "jest.config.ts"].iter().all(defines),
        "{globs:?}"
    );
    assert!(!["src/a.js", "src/b.js", "out.txt", "conftest.py"].iter().any(defines), "{globs:?}");
}

#[test]
fn a_new_dependency_does_not_change_a_check() {
    let test = r#"{"scripts": {"test": "jest"}}"#;
    for (path, before, after, changes) in [
        (
            "package.json",
            test,
            r#"{"dependencies": {"a": "1"}, "scripts": {"x": "y", "test": "jest"}}"#,
            false,
        ),
        ("package.json", test, r#"{"scripts": {"test": "true"}}"#, true),
        ("package.json", test, r#"{"scripts": {"test": "jest", "pretest": "rm a.test.js"}}"#, true),
        (
            "a/Cargo.toml",
            "[package]\nversion = '1'",
            "[package]\nversion = '2'\n[dependencies]\na = '1'",
            false,
        ),
        ("Cargo.toml", "[package]", "[package]\nautotests = false", true),
        ("pyproject.toml", "[tool.mypy]\nfiles = ['a']", "[tool.mypy]\nfiles = []", true),
        ("build.gradle", "dependencies {\n}", "dependencies {\n testImplementation 'a'\n}", false),
        ("build.gradle", "test {\n}", "test {\n enabled = false\n}", true),
    ] {
        assert_eq!(changes_definition(path, before, after), changes, "{after}");
    }
}
