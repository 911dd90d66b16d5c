//! A guard that cannot tell does not pass.

use crate::rig::*;

const CASES: &str = "docs/test-cases/demo-tc.md";

#[test]
fn a_new_failure_or_crash_goes_back_from_anywhere_in_a_long_log() {
    for (fault, shown) in [
        ("echo FAIL: calc", "these lines:)\nFAIL: calc"),
        ("no-such-program", "not found"),
        ("kill -SEGV $$", "FAIL: old"),
    ] {
        let project = project();
        let chatter = format!("{}\n", "chatter ".repeat(40)).repeat(1_000);
        project.write("chatter.txt", chatter);
        project.write(
            "check.sh",
            "echo FAIL: old; cat chatter.txt; . src/lib.sh; cat chatter.txt; exit 1\n",
        );
        project.write("src/lib.sh", ":\n");
        project.commit("Add a check that fails");
        let script = Script::new().on("develop", [write("src/lib.sh", fault)]);
        project.play(script.on("develop", [write("src/lib.sh", ": mended\n")]));
        project.start("quick", &[]).assert_code(3);
        assert_eq!((project.waiting(), project.calls().len()), ("failing_before".into(), 2));
        assert!(project.calls()[1].brief.contains(shown), "{}", project.calls()[1].brief);
    }
}

#[test]
fn a_role_repairs_a_case_document_that_cannot_be_read() {
    let project = project();
    let writes = |line: &str| {
        let spec = write("docs/specs/demo-spec.md", "A spec\n");
        [spec, shell(format!("mkdir -p docs/test-cases; {line} > {CASES}")), says("Planned")]
    };
    project.play(
        Script::new()
            .on("plan", writes(r"printf '## TC-001 Sum\n\nThe user\222s total\n'"))
            .on("plan", writes(r"printf '## TC-001 Sum\n## TC-001 Refund\n'"))
            .on("plan", writes(r"printf '## TC-001 Sum\n## TC-002 Refund\n'")),
    );
    project.start("feature", &[]).assert_code(3);
    let plans = project.calls_to("plan");
    assert!(plans[1].brief.contains("demo-tc.md:3: it is not UTF-8 text"));
    assert!(plans[2].brief.contains("demo-tc.md:2: TC-001 is already the id"));
    assert_eq!(project.waiting(), "approval");
}

#[test]
fn the_users_case_document_is_refused_until_it_can_be_read() {
    let project = project();
    project.start("feature", &[]).assert_code(3);
    let file = project.workdir().join(CASES);
    let large = format!("## TC-001 Sum\n{}", "words\n".repeat(800_000));
    for (bytes, says) in [
        (&b"## TC-001 Sum\nThe user\x92s total\n"[..], "demo-tc.md:2: it is not UTF-8"),
        (b"## TC-001 Sum\n## TC-001 Refund\n", "demo-tc.md:2: TC-001 is already"),
        (b"## Case 1\n", "no test case found"),
        (large.as_bytes(), "larger than the limit"),
    ] {
        project.write(&file, bytes);
        for command in ["approve", "resume", "approve"] {
            project.baton(&[command]).assert_code(2).assert_says(says);
        }
        assert!(project.waiting() == "approval" && std::fs::read(&file).unwrap() == bytes);
    }
    std::fs::remove_file(&file).unwrap();
    project.baton(&["approve"]).assert_code(2).assert_says("the test cases were deleted");
    project.write(&file, "## TC-001 Sum\n## TC-002 Refund\n");
    project.baton(&["resume"]).assert_code(3);
    project.baton(&["approve"]);
    assert!(project.calls_to("qa")[0].brief.contains("TC-002: Refund"));
}

#[test]
fn a_signature_that_may_be_incompatible_is_listed_in_the_report() {
    let project = project();
    project.write("package.json", r#"{"name":"shop","main":"src/index.ts"}"#);
    project.write("src/index.ts", "export function pay(to: Omit<User, 'id'>) {}\n");
    project.commit("Add the library");
    let edit = write("src/index.ts", "export function pay(to: Payee) {}\n");
    project.play(Script::new().on("develop", [edit]));
    let done = project.start("quick", &[]);
    let listed = done.assert_code(0).stdout.split("Not verified").nth(1).unwrap();
    let listed = listed.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        listed.contains("pay(to: Omit<User, 'id'>)") && listed.contains("pay(to: Payee)"),
        "{listed}"
    );
}

#[test]
fn a_cut_diff_shows_source_first_and_names_every_file() {
    let project = project();
    let numbers = |count| (0..count).map(|n| format!("{n}\n")).collect::<String>();
    let large = ["a.csv", "package-lock.json", "src/big.js"];
    let mut work = Vec::from(large.map(|path| write(path, numbers(20_000))));
    work.extend((1..=100).map(|n| write(format!("note{n}.txt"), "A note\n")));
    work.push(write("src/api.js", format!("// @generated\n{}", numbers(9_000))));
    work.extend([write("src/z.js", "function refund() {}\n"), says("Done")]);
    project.play(Script::new().on("develop", work));
    project.start("feature", &["--yes"]);
    let brief = &project.calls_to("review")[0].brief;
    for part in [
        "+function refund() {}",
        "+++ b/src/big.js",
        "package-lock.json +20000 -0 (lock file, not shown)",
        "src/api.js +9001 -0 (generated, not shown)",
        "a.csv +20000 -0",
    ] {
        assert!(brief.contains(part), "{part} is not in {brief}");
    }
    assert!((1..=100).all(|n| brief.contains(&format!("\nnote{n}.txt +1 -0"))));
    assert!(!brief.contains("+++ b/package-lock.json") && brief.len() < 50_000);
}
