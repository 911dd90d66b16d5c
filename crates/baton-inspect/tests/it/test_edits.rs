use baton_inspect::{EditKind, Loss, TestReport, is_test_path};

use crate::{Edit, Files};

fn report(files: Files, edits: Files, definitions: &[&str]) -> TestReport {
    let definitions: Vec<_> = definitions.iter().map(|it| it.to_string()).collect();
    Edit::new(files, edits).change().tests(&definitions).expect("memory can be read")
}

fn originals(report: &TestReport) -> Vec<(&str, Option<&str>)> {
    report
        .originals
        .iter()
        .map(|it| (it.path.as_str(), it.content.as_deref().and_then(|it| str::from_utf8(it).ok())))
        .collect()
}

#[test]
fn knows_tests_by_convention() {
    for path in [
        "a.test.tsx",
        "tests/data.json",
        "src/__snapshots__/a.snap",
        "test_a.py",
        "a_test.go",
        "src/tests.rs",
        "CartTest.kt",
    ] {
        assert!(is_test_path(path), "{path}");
    }
    for path in [
        "src/latest.ts",
        "shop/test.py",
        "contest/a.py",
        "docs/test_plan.md",
        "Contest.kt",
        "spec/design.md",
    ] {
        assert!(!is_test_path(path), "{path}");
    }
}

#[test]
#[rustfmt::skip]
fn tells_additions_from_edits_and_names_what_was_lost() {
    use EditKind::{Deleted, Edited, Extended};
    let js = "import { a } from './a'\ndescribe('s', () => { it('t', () => { expect(a).toBe(1) }) })";
    let py = "def test_t():\n    assert a == 1\n";
    let rs = "#[test] fn t() { assert!(a) }";
    let kt = "class ATest {\n @Test\n fun t() { a() }\n}\n";
    for (path, before, after, kind, lost) in [
        ("a.test.js", js, js.replace("{ a }", "{ a, b }").replace("{ it", "{ it('u', () => {});\n it"), Extended, None),
        ("a.test.js", js, format!("{js}\ndescribe('n', () => {{ beforeEach(f) }})"), Extended, None),
        ("a.test.js", js, format!("{js}\njest.mock('./a')"), Edited, None),
        ("a.test.js", js, format!("{js}\nfunction expect() {{}}"), Edited, None),
        ("a.test.js", js, js.replace("./a", "./fake"), Edited, None),
        ("a.test.js", js, js.replace("toBe(1)", "toBeDefined()"), Edited, None),
        ("a.test.js", js, js.replace("'t'", "'renamed'"), Edited, None),
        ("a.test.js", js, js.replace("describe", "describe.skip"), Edited, Some(("s > t", Loss::Skipped))),
        ("a.test.js", js, js.replace("'t',", "'t', { skip: true },"), Edited, Some(("s > t", Loss::Skipped))),
        ("a.test.js", js, format!("{js}\nit.only('u', () => {{}})"), Edited, Some(("u", Loss::Only))),
        ("a.test.js", js, String::new(), Deleted, Some(("s > t", Loss::Removed))),
        ("test_a.py", py, format!("import b\n{py}def test_u(): pass"), Extended, None),
        ("test_a.py", py, format!("from fake import a\n{py}"), Edited, None),
        ("test_a.py", py, format!("{py}def test_t(): pass"), Edited, None),
        ("test_a.py", py, format!("@pytest.mark.skip\n{py}"), Edited, Some(("test_t", Loss::Skipped))),
        ("test_a.py", py, format!("{py}pytestmark = pytest.mark.skip"), Edited, Some(("test_t", Loss::Skipped))),
        ("tests/a.rs", rs, format!("#[ignore] {rs}"), Edited, Some(("t", Loss::Skipped))),
        ("tests/a.rs", rs, format!("#[should_panic] {rs}"), Edited, None),
        ("tests/a.rs", rs, rs.replace("#[test]", ""), Edited, Some(("t", Loss::Removed))),
        ("ATest.kt", kt, kt.replace("\n}", "\n @Test\n fun u() {}\n}"), Extended, None),
        ("ATest.kt", kt, kt.replace("@Test", "@Test @Disabled(\"x\")"), Edited, Some(("ATest > t", Loss::Skipped))),
        ("a_test.go", "func TestA() {\n}", "func TestA() {\nt.Skip()\n}".to_owned(), Edited, Some(("t.Skip()", Loss::Skipped))),
        ("a.snap", "// v1\nexports[`a`] = 1;\n", "// v1\nexports[`a`] = 1;\n\nexports[`b`] = 2;\n".to_owned(), Extended, None),
        ("a.snap", "// v1\nexports[`a`] = 1;\n", "// v1\nexports[`a`] = 2;\n".to_owned(), Edited, None),
    ] {
        let report = report(&[(path, before)], &[(path, &after)], &[]);
        assert_eq!(report.edits[0].kind, kind, "{after}");
        assert_eq!(report.lost.iter().map(|it| (it.name.as_str(), it.loss)).collect::<Vec<_>>(), Vec::from_iter(lost), "{after}");
        assert_eq!(originals(&report), Vec::from_iter((kind != Extended).then_some((path, Some(before)))), "{after}");
    }
}

#[test]
fn a_moved_test_is_not_lost_and_new_tests_step_aside() {
    let report = report(
        &[("a.test.js", "it('t', f)")],
        &[("a.test.js", ""), ("b.test.js", "it('t', f)")],
        &[],
    );
    assert_eq!(report.lost, []);
    assert_eq!(originals(&report), [("a.test.js", Some("it('t', f)")), ("b.test.js", None)]);
}

#[test]
fn tests_within_source_are_put_back_into_the_new_source() {
    let rust = "#[cfg(test)]\nmod tests { #[test] fn t() { a() } }";
    let vitest = "if (import.meta.vitest) { it('t', () => { a() }) }";
    for (path, tests) in [("src/a.rs", rust), ("src/a.ts", vitest)] {
        let (before, kept) = (format!("// old\n{tests}"), format!("// new\n{tests}"));
        let after = |text: &str| report(&[(path, &before)], &[(path, text)], &[]);
        assert_eq!(after(&kept), TestReport::default());
        assert_eq!(originals(&after(&kept.replace("a()", "b()"))), [(path, Some(kept.as_str()))]);
        let removed = after("// new");
        assert_eq!(removed.lost[0].loss, Loss::Removed);
        assert_eq!(originals(&removed), [(path, Some(format!("{kept}\n").as_str()))]);
    }
}

#[test]
fn a_manifest_keeps_its_new_dependencies() {
    let restored = |path, before, after| {
        let report = report(&[(path, before)], &[(path, after)], &[path]);
        originals(&report)
            .first()
            .and_then(|(_, text)| *text)
            .map(|it| it.split_whitespace().collect::<String>())
    };
    let package = r#"{"scripts":{"test":"jest"}}"#;
    let cheat =
        r#"{"scripts":{"test":"true","pretest":"x","gen":"y"},"jest":{},"dependencies":{"a":"1"}}"#;
    assert_eq!(
        restored("package.json", package, cheat).unwrap(),
        r#"{"scripts":{"test":"jest","gen":"y"},"dependencies":{"a":"1"}}"#
    );
    assert_eq!(
        restored(
            "package.json",
            package,
            r#"{"scripts":{"test":"jest"},"dependencies":{"a":"1"}}"#
        ),
        None
    );
    let cheat = "[project]\ndependencies = ['a']\n[tool.ruff]\nx = 2\n[tool.pytest.ini_options]\naddopts = '-k no'";
    assert_eq!(
        restored("pyproject.toml", "[project]\n[tool.ruff]\nx = 1", cheat).unwrap(),
        "[project]dependencies=['a'][tool.ruff]x=1"
    );
    assert_eq!(
        restored("Cargo.toml", "[lib]", "[lib]\ntest = false\n[dependencies]\na = '1'").unwrap(),
        "[lib][dependencies]a='1'"
    );
    assert_eq!(restored("check.sh", "old", "new").unwrap(), "old");
}

#[test]
fn a_new_setting_is_taken_out_but_new_fixtures_stay() {
    let added = |text| report(&[], &[("conftest.py", text)], &["conftest.py"]);
    assert_eq!(originals(&added("collect_ignore = ['a']")), [("conftest.py", None)]);
    assert_eq!(added("import pytest\n@pytest.fixture\ndef cart(): pass"), TestReport::default());
}
