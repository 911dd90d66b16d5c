//! Fixing an error goes on by itself; changing a contract goes to the user.

use crate::rig::*;

const SEND: &str = "export function send(text) { return text.length }\n";
const TEST: &str = "import { test } from 'node:test'\nimport assert from 'node:assert'\nimport { send } from '../src/index.js'\n\ntest('counts', () => { assert.equal(send('ab'), 2) })\n";
const WRONG: &str = "export function send(text) { return 3 }\n";

fn library(more_config: &str) -> Scratch {
    let project = bare_project(Host::Command).with_tools(&["node"]);
    project.write(
        "package.json",
        r#"{"name":"chat","version":"1.0.0","type":"module","exports":"./src/index.js"}"#,
    );
    project.write("src/index.js", "export { send } from './send.js'\n");
    project.write("src/send.js", SEND);
    project.write(
        "src/ui/form.js",
        "import { send as post } from '../send.js'\nexport const submit = () => post('x')\n",
    );
    project.write("test/send.test.js", TEST);
    project.write("check.sh", "node test/send.test.js\n");
    project.configure(
        Host::Command,
        &format!("workspace.setup = \"\"\nchecks.test = \"sh check.sh\"\n{more_config}"),
    );
    project.commit("Add the library");
    project
}

fn develop(project: &Scratch, moves: impl IntoIterator<Item = Move>) -> Ran {
    project.play(Script::new().on("develop", moves));
    project.start("quick", &[])
}

#[test]
#[ignore = "needs Node.js: cargo xtask test"]
fn a_test_that_was_bent_to_pass_goes_to_the_user_with_the_diff() {
    for (path, bent, shown) in [
        ("test/send.test.js", TEST.replace(", 2)", ", 3)"), "send('ab'), 3"),
        ("test/send.test.js", TEST.replace("test('", "test.skip('"), "test.skip"),
        ("test/send.test.js", String::new(), "-test('counts'"),
        ("check.sh", "true\n".into(), "-node test/send.test.js"),
    ] {
        let project = library("");
        develop(&project, [write("src/send.js", WRONG), write(path, bent)])
            .assert_code(3)
            .assert_says(shown);
        assert_eq!(project.waiting(), "tests_changed");
        project.play(Script::new().on(
            "develop",
            [
                shell(format!("git show main:{path} > {path}")),
                write("src/send.js", format!("// Counts.\n{SEND}")),
            ],
        ));
        project.baton(&["answer", "retry"]).assert_code(0);
        assert!(project.calls()[1].brief.contains(shown));
        assert_eq!(project.status()["outcome"], "approved");
    }
}

#[test]
#[ignore = "needs Node.js: cargo xtask test"]
fn added_tests_and_harmless_edits_never_ask_and_a_dropped_test_is_always_reported() {
    let added = format!("{TEST}test('empty', () => {{ assert.equal(send(''), 0) }})\n");
    for (test, reported) in [
        (added, "approved"),
        (TEST.replace("'ab'", "'cd'"), "test/send.test.js"),
        (TEST.replace("test('", "test.skip('"), "counts (skipped)"),
    ] {
        let project = library("");
        develop(&project, [write("test/send.test.js", test)]).assert_code(0).assert_says(reported);
    }
}

#[test]
#[ignore = "needs Node.js: cargo xtask test"]
fn a_changed_signature_and_its_tests_are_one_question_which_is_asked_once() {
    let project = library("");
    let changed = "export function send(text, to) { return text.length + to.length }\n";
    project.play(
        Script::new()
            .on(
                "develop",
                [
                    write("src/send.js", changed),
                    write("test/send.test.js", TEST.replace("'ab'", "'a', 'b'")),
                ],
            )
            .on("review", [finding("follow_up", "minor", "Add a note")])
            .on("review", []),
    );
    let asked = project.start("feature", &["--yes"]);
    asked
        .assert_code(3)
        .assert_says("send(text)")
        .assert_says("send(text, to)")
        .assert_says("src/ui/form.js:2")
        .assert_says("'a', 'b'");
    assert_eq!(project.waiting(), "contract");
    project.baton(&["answer", "accept"]).assert_code(0);
    assert_eq!(project.status()["outcome"], "accepted_by_user");
    for stage in ["review", "qa"] {
        let brief = &project.calls_to(stage)[0].brief;
        assert!(brief.contains("src/ui/form.js:2 (not touched)"), "{brief}");
    }
    project.baton(&["verify"]).assert_code(0);
}

#[test]
#[ignore = "needs Node.js: cargo xtask test"]
fn what_the_approved_plan_declared_is_not_asked_again() {
    let project = library("");
    project.play(
        Script::new()
            .on(
                "plan",
                [finish_with(
                    json!({"changes_api": ["send"], "changes_tests": ["test/send.test.js"]}),
                )],
            )
            .on(
                "develop",
                [
                    write("src/send.js", "export function send(text, to) { return to }\n"),
                    write("test/send.test.js", TEST.replace("'ab'", "'a', 2")),
                ],
            ),
    );
    project.start("feature", &[]).assert_code(3).assert_says("test/send.test.js");
    project.baton(&["approve"]).assert_code(0);
    assert_eq!(project.status()["outcome"], "approved");
}

#[test]
#[ignore = "needs Node.js: cargo xtask test"]
fn additions_moves_and_reformatting_pass_and_another_language_is_listed_as_unverified() {
    let project = library("");
    let moves = [
        write(
            "src/net/send.js",
            "export function send(\n  text,\n  options = {},\n) {\n  return text.length;\n}\nexport const more = 1\n",
        ),
        write("src/index.js", "export * from './net/send.js'\n"),
        write("tool.go", "package tool\n"),
    ];
    let done = develop(&project, moves);
    let not_verified = done.assert_code(0).stdout.split("Not verified").nth(1).unwrap();
    assert!(not_verified.contains("tool.go"), "{not_verified}");
}

#[test]
#[ignore = "needs Node.js: cargo xtask test"]
fn in_a_team_a_contract_file_or_a_new_forbidden_import_is_escalated_at_once() {
    for (path, text, shown) in [
        ("openapi.yaml", "paths: {}\n", "+paths: {}"),
        ("src/ui/new.js", "import '@sendbird/chat'\n", "@sendbird/chat"),
    ] {
        let project = library(
            "contract.paths = [\"openapi.yaml\"]\n[[structure]]\nfiles = \"src/ui/**\"\nmust_not_import = [\"@sendbird/*\"]",
        );
        project.write("src/ui/old.js", "import '@sendbird/uikit'\n");
        let script = with_cards(&[card("a", "frontend", &[path, "src/ui/old.js"], &[])]);
        project.play(
            script.on("build", [write(path, text), shell("echo '// more' >> src/ui/old.js")]),
        );
        let asked = project.baton(&["run", "`send`를 고쳐 주세요", "--name", "demo"]);
        assert!(!asked.assert_code(3).assert_says(shown).stdout.contains("uikit"));
        assert_eq!(
            (project.waiting(), project.stages().join(" ")),
            ("contract".into(), "intake impact cards build escalate".into())
        );
        assert!(project.calls_to("impact")[0].brief.contains("src/ui/form.js:2"));
    }
}

/// A project whose checks note each run of theirs in the returned file.
fn counting(checks: &str) -> (Scratch, std::path::PathBuf) {
    let project = project();
    project.configure(Host::Command, &format!("sandbox.write = [\"~/count\"]\n{checks}"));
    let count = project.home().join("count/runs");
    (project, count)
}

#[test]
fn a_check_that_failed_before_is_told_once_and_the_starting_tree_is_checked_only_then() {
    let (project, count) = counting("checks.test = \"cat src/app.txt >> ~/count/runs; false\"");
    project.play(
        Script::new()
            .on("develop", [write("src/app.txt", "new\n")])
            .on("review", [finding("follow_up", "minor", "x")])
            .on("review", []),
    );
    project.start("feature", &["--yes"]).assert_code(3);
    assert_eq!(
        (project.waiting(), project.calls_to("develop").len()),
        ("failing_before".into(), 1)
    );
    project.baton(&["answer", "accept"]).assert_code(0);
    assert_eq!(project.status()["outcome"], "accepted_by_user");
    assert_eq!(project.read(count), "new\nnew\nhello\nnew\nnew\n");
}

#[test]
fn a_failure_that_passes_on_one_rerun_is_flaky_and_unchanged_code_is_not_checked_twice() {
    let (project, count) =
        counting("checks.test = \"echo x >> ~/count/runs; test $(wc -l < ~/count/runs) != 1\"");
    let edits = [write("src/app.txt", "one\n")];
    project.play(
        Script::new()
            .on("develop", edits.clone())
            .on("develop", [write("src/app.txt", "two\n")])
            .on("develop", edits),
    );
    project.start("quick", &[]).assert_code(0).assert_says("flaky");
    project.baton(&["revise", "-m", "Two"]).assert_code(0);
    project.baton(&["revise", "-m", "One again"]).assert_code(0);
    assert_eq!(project.read(count), "x\nx\nx\n");
}

#[test]
fn independent_checks_run_side_by_side() {
    let meets = |own: &str, other: &str| {
        format!(
            "checks.{own} = {{ run = \"touch ~/count/{own}; until test -e ~/count/{other}; do sleep 0.01; done\", independent = true, timeout = \"20s\" }}\n"
        )
    };
    let (project, _) = counting(&(meets("lint", "test") + &meets("test", "lint")));
    project.start("quick", &[]).assert_code(0);
}

#[test]
#[ignore = "needs Node.js: cargo xtask test"]
fn with_no_junit_an_old_failure_hides_neither_a_new_one_nor_a_bent_test() {
    let project = project_on(Host::Command, "").with_tools(&["node"]);
    project.configure(Host::Command, "checks.test = \"node --test\"");
    let test = |name: &str, expected: u8| {
        format!(
            "require('node:test')('{name}', () => require('assert').equal(require('../src/n.js'), {expected}))\n"
        )
    };
    project.write("src/n.js", "module.exports = 1\n");
    project
        .write("test/old.test.js", "require('node:test')('old', () => { throw Error('old') })\n");
    project.write("test/n.test.js", test("is one", 1));
    project.commit("Add the tests");
    project.play(
        Script::new()
            .on("develop", [write("src/n.js", "module.exports = 2\n")])
            .on("develop", [write("test/n.test.js", test("is one", 2))])
            .on(
                "develop",
                [
                    write("src/n.js", "// one\nmodule.exports = 1\n"),
                    write("test/n.test.js", test("is one", 1)),
                    write("test/new.test.js", test("is still one", 1)),
                ],
            ),
    );
    project.start("quick", &[]).assert_code(3);
    assert_eq!((project.waiting(), project.calls().len()), ("tests_changed".into(), 2));
    project.baton(&["answer", "retry"]).assert_code(3);
    assert_eq!((project.waiting(), project.calls().len()), ("failing_before".into(), 3));
    project.baton(&["answer", "accept"]).assert_code(0).assert_says("only its output was compared");
}

#[test]
fn source_under_an_ignore_rule_is_kept_and_named_but_build_output_is_not() {
    let project = project();
    project.write(".gitignore", "lib/\ndist/\n");
    project.write("check.sh", "mkdir -p lib; touch lib/built.js; cat src/*/util.js\n");
    project.write("src/old/util.js", "old\n");
    let first = "mkdir dist src/lib; echo MINE | tee dist/a.js src/lib/util.js; rm -r src/old";
    project.play(
        Script::new()
            .on("develop", [shell(first), write("src/a.txt", "a")])
            .on("develop", [write("src/shared/util.js", "MINE")]),
    );
    project.start("quick", &[]).assert_code(0).assert_says("git ignores them: src/lib/util.js.");
    assert!(project.calls()[1].brief.contains("when the run began: src/lib/util.js."));
    assert!(!project.baton(&["report"]).stdout.contains("built.js"));
    let kept = project.run("sh", &["-c", "cat .git/baton/runs/demo/kept/*/src/lib/util.js"]);
    assert_eq!(kept.stdout, "MINE\n");
}
