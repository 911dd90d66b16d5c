use std::path::Path;

use baton_project::output::junit::{self, Status};
use baton_project::output::{
    Ending, LogContext, Symptoms, failing_part, fingerprint, mentioned_paths,
};

use crate::project;

const REPORT: &str = r#"<?xml version="1.0"?><testsuites>
  <testcase name="top &amp; bare" classname="test"><failure message="x"/></testcase>
  <testsuite name="math" failures="0">
    <testcase name="adds" classname="math"><system-out><![CDATA[<failure/>]]></system-out></testcase>
    <testsuite name="inner"><testcase name="later"><skipped/></testcase></testsuite>
    <testcase name="throws"><error>boom</error></testcase>
  </testsuite></testsuites>"#;

#[test]
fn junit_counts_every_case_wherever_it_stands() {
    let tests = junit::parse(Path::new("r.xml"), REPORT).unwrap();
    let found: Vec<_> = tests.iter().map(|test| (test.id.as_str(), test.status)).collect();
    let expected = [
        ("test::top & bare", Status::Failed),
        ("math::adds", Status::Passed),
        ("math::inner::later", Status::Skipped),
        ("math::throws", Status::Failed),
    ];
    assert_eq!(found, expected);
    assert!(junit::parse(Path::new("r.xml"), "Tests passed").is_err());
}

#[test]
fn a_junit_path_may_be_a_file_a_folder_or_a_glob() {
    let root = project(&[
        ("app/build/test-results/test/a.xml", REPORT),
        ("app/build/test-results/test/out.bin", "x"),
        ("build/test-results/b.xml", REPORT),
    ]);
    let count = |pattern| junit::read(root.path(), pattern).unwrap().len();
    assert_eq!(
        ["./build/test-results/b.xml", "app/", "**/build/test-results", "build/*/*.xml", "none"]
            .map(count),
        [4, 4, 8, 4, 0]
    );
}

#[test]
fn the_failing_part_is_found_in_the_middle_of_a_long_log() {
    let passes = "\u{1b}[32m✓\u{1b}[0m handles an error 한글\n".repeat(500);
    let log = format!(
        "0 errors\n{passes}\u{1b}[31mAssertionError\u{1b}[0m: 1 != 2\n\tat a.js:3\n{passes}10%\r1 failed\n"
    );
    let part = failing_part(&log, 400);
    assert!(part.starts_with("[…]\nAssertionError: 1 != 2\n\tat a.js:3\n[…]\n"), "{part}");
    assert!(part.ends_with("\n1 failed") && part.len() <= 400, "{part}");
    assert_eq!(failing_part("short\n", 400), "short");
}

#[test]
fn a_fingerprint_ignores_what_varies_between_runs() {
    let first = "   Compiling a\n✖ adds (1.5ms)\n duration_ms: 3.2\n10:01:02 at /w/1/a.js:3:9 /tmp/x1/f\n\
                 thread 't' (12) panicked\n1 != 2 <A at 0x7f00aa11bb22>\n=== 1 failed in 0.12s ===";
    let second = "✖ adds (912 ms)\n duration_ms: 40\nthread 't' (977) panicked\n\
                  11:41:59 at /w/2/a.js:3:9 /tmp/zz/f\n1 != 2 <A at 0x7f99cc11bb00>\n== 1 failed in 1m 3s ==";
    let print = |log: &str| fingerprint(log, &[Path::new("/w/1"), Path::new("/w/2")]);
    assert_eq!(print(first), print(second));
    for (old, new) in [("1 != 2", "1 != 3"), ("adds", "sums"), ("a.js:3:9", "a.js:4:9")] {
        assert_ne!(print(first), print(&first.replace(old, new)), "{new}");
    }
}

#[test]
fn a_further_failure_shows_in_the_output_and_a_moved_line_or_a_new_pass_does_not() {
    let pytest = "FAILED t.py::test_a - assert 1 == 2\n=== 1 failed in 0.1s ===";
    let tap = "not ok 1 - adds\n  error: 'no'\n# pass 0\n# fail 1";
    let lint = "/w/a.js\n  3:1  error  Unexpected var  no-var\n✖ 1 problem (1 error, 0 warnings)";
    let tsc = "a.ts(3,1): error TS2304: Cannot find name 'x'.\nFound 1 error in a.ts:3";
    let unittest = "FAIL: test_a (t.T.test_a)\nAssertionError: 1 != 2\nFAILED (failures=1)";
    let spec = "✖ api v2 (1.5ms)\n  Error: no\nℹ fail 1\n✖ failing tests:";
    let cargo = "test a ... FAILED\ntest src/lib.rs - f (line 6) ... FAILED";
    for (before, same, further) in [
        (unittest, format!("ERROR:root:x\n{unittest}").replace("=1", "=1, skipped=1"), "ERROR: b"),
        (spec, format!("▶ error handling\nError: bad input\n● Console\n{spec}"), "✖ api v1 (2ms)"),
        (cargo, cargo.replace('6', "9") + "\ntest fails ... ignored", "test a2 ... FAILED"),
        (
            pytest,
            format!("raise ValueError(x)\n{pytest}").replace("1 ==", "0 =="),
            "FAILED t.py::test_a[1]",
        ),
        (pytest, pytest.replace("1 failed", "1 failed, 3 passed"), "FAILED t.py::test_b - boom"),
        (tap, tap.replace("not ok 1", "ok 1 - fails early\nnot ok 2"), "not ok 3 tests the cart"),
        (lint, lint.replace("3:1", "19:4"), "  8:1  error  Unexpected var  no-var"),
        (
            tsc,
            tsc.replace("(3,", "(40,").replace(":3", ":40"),
            "a.ts(9,1): error TS2304: Cannot find name 'y'.",
        ),
    ] {
        assert!(!of(&same).go_beyond(&of(before)), "{same}");
        assert!(of(&format!("{further}\n{same}")).go_beyond(&of(before)), "{further}");
    }
}

fn ended(log: &str, ending: Ending) -> Symptoms {
    let mask = &|line: &str| line.replace("hunter2", "[secret]");
    let folders = &[Path::new("/w")];
    let context = LogContext { folders, ending, has_report: false, is_cut: false, mask };
    Symptoms::read(log.as_bytes(), &context).expect("memory can be read")
}

fn of(log: &str) -> Symptoms {
    ended(log, Ending::Code(1))
}

#[test]
fn what_nothing_explains_is_not_an_old_failure() {
    let pytest = "FAILED t.py::test_a\n=== 1 failed in 0.1s ===";
    for (before, now) in [
        // A crash, before a runner or after it.
        (pytest, format!("Traceback (most recent call last):\n{pytest}")),
        (pytest, format!("a.ts(1,2): error TS2304: no\n{pytest}")),
        (pytest, format!("{pytest}\nTypeError: x is not a function")),
        (pytest, format!("Segmentation fault\n{pytest}")),
        // Totals that grow, or that never come.
        (pytest, pytest.replace("1 failed", "1 failed, 1 error")),
        (pytest, "FAILED t.py::test_a\ncollecting".into()),
        // Words that baton does not know.
        ("FAIL: old", "FAIL: old\ncalc: wanted 5, got 0".into()),
        ("src/a.go", "src/a.go\nsrc/b.go".into()),
        ("FAIL: old", String::new()),
        // Names with numbers.
        ("FAIL: old", "FAIL: old\nFAIL: runs 2 tests".into()),
        ("FAIL: 1 plus", "FAIL: 2 plus".into()),
        ("error in step_1", "error in step_2".into()),
    ] {
        assert!(of(&now).go_beyond(&of(before)), "{now}");
        assert!(!of(&now).go_beyond(&of(&now)), "{now}");
    }
    let script = "running tests/a.sh\nFAIL: a";
    assert!(!of(&format!("{script}\nrunning tests/b.sh\nok b")).go_beyond(&of(script)));
}

#[test]
fn another_ending_is_another_failure_unless_it_counts_fewer() {
    for ending in [Ending::Signal(11), Ending::TimedOut, Ending::Code(139)] {
        assert!(ended("FAIL: a", ending).go_beyond(&of("FAIL: a")));
    }
    assert!(of("FAIL: a").go_beyond(&ended("FAIL: a", Ending::Code(2))));
    assert!(!of("FAIL: a").go_beyond(&ended("FAIL: a\nFAIL: b", Ending::Code(2))));
}

#[test]
fn new_lines_are_found_anywhere_and_shown_masked() {
    let chatter = format!("{}\n{}", "x".repeat(200_000), "line 7 of the log\n".repeat(2_000));
    let before = of(&format!("FAIL: old\n{chatter}{chatter}"));
    let now = of(&format!("FAIL: old\n{chatter}FAIL: login hunter2\n{chatter}"));
    assert_eq!(now.lines_beyond(&before), ["FAIL: login [secret]"]);
    assert_ne!(now.digest(), before.digest());
}

#[test]
fn a_log_with_too_many_distinct_failures_is_never_an_old_one() {
    let symptoms = of(&(0..50_001).map(|n| format!("FAIL t{n}\n")).collect::<String>());
    assert!(symptoms.go_beyond(&symptoms));
}

#[test]
fn mentions_are_whole_paths_or_unambiguous_ends() {
    let paths = [
        "index.js",
        "src/index.js",
        "src/a.ts",
        "src/data.ts",
        "x/u.go",
        "y/u.go",
        "app/[id]/내 글.tsx",
        "k/B.kt",
        "test",
    ];
    for (text, expected) in [
        ("at f (/w/1/src/index.js:3:1)", vec!["src/index.js"]),
        (
            "\u{1b}[1msrc/data.ts\u{1b}[0m(3,1): error. See ./index.js.",
            vec!["index.js", "src/data.ts"],
        ),
        ("u.go:3 and B.kt:9, src\\a.ts에서", vec!["src/a.ts", "k/B.kt"]),
        ("in app/[id]/내 글.tsx", vec!["app/[id]/내 글.tsx"]),
        ("node_modules/z/index.js src/a.tsx other/B.kt test/x", vec![]),
    ] {
        assert_eq!(mentioned_paths(text, &paths), expected, "{text}");
    }
}
