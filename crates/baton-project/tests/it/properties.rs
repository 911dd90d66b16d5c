//! Seeded properties of each parser, on text made of the pieces that it cares about.

use std::path::Path;

use baton_project::output::{failing_part, fingerprint, junit, mentioned_paths};
use baton_project::request::{Label, validate_name};
use baton_project::{Config, Request, Roles, Rules, Toolchain, cases};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{assert_freezes, project};

const COMMON: [&str; 26] = [
    "\n",
    "\n",
    "\n\n",
    " ",
    "  ",
    "\t",
    ": ",
    "：",
    "- ",
    "# ",
    "**",
    "`",
    "```",
    "\"",
    "'",
    "\\",
    "[",
    "] ",
    "(",
    ")",
    ". ",
    "|",
    "한글",
    "🎉",
    "\u{1112}\u{1161}",
    "İ",
];

fn soup(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    let piece = prop_oneof![select(pieces), select(COMMON.as_slice())];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

fn words() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec("[x-z가-깋]{1,6}( [x-z가-깋]{1,6}){0,2}", 1..5)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_configuration_is_located_or_still_freezes(at in 0..4000_usize, junk in soup(&["=", "0", "x"])) {
        let source = crate::config::documented();
        let (head, tail) = source.split_at(source.floor_char_boundary(at % source.len()));
        let junk: String = junk.chars().take(3).collect();
        match Config::parse(Path::new("c"), &format!("{head}{junk}{tail}")) {
            Ok(config) => assert_freezes(&config),
            Err(error) => prop_assert!(error.line.is_some() && !error.fix.is_empty(), "{error}"),
        }
    }

    #[test]
    fn no_description_widens_tools(description in soup(&["user", "tools: *", "tools: Bash", "&a ", "*a", ">", "{", "...", "model"])) {
        let file = format!("---\nname: x\ndescription: {description}\ntools: Read\n---\nBody");
        let root = project(&[(".claude/agents/x.md", &file)]);
        if let Ok(role) = Roles::discover(root.path(), None)?.resolve("x", &Config::default()) {
            prop_assert!(role.tools.as_ref().is_some_and(|tools| tools.iter().all(|tool| tool == "Read")), "{role:?}");
        }
    }

    #[test]
    fn rules_hold_each_file_once(
        claude in soup(&["@a.md", "@../a.md", "@CLAUDE.md", "@", "<!--", "-->", "Architecture", "---", "{", "}"]),
        other in soup(&["@a.md", "@./CLAUDE.md"]),
    ) {
        let root = project(&[("CLAUDE.md", &claude), ("a.md", &other)]);
        let rules = Rules::load(root.path())?;
        let paths: Vec<_> = rules.files.iter().map(|file| file.path.as_str()).collect();
        prop_assert!(paths == ["CLAUDE.md"] || paths == ["CLAUDE.md", "a.md"]);
        prop_assert!(rules.structure().is_none_or(|found| found.text.contains("Architecture")));
    }

    #[test]
    fn any_request_has_a_valid_name_and_ignores_line_endings(text in soup(&["Goal", "완료 기준", "Scope:", "__", "x", "."])) {
        let request = Request::from_text(&format!("{text}x"))?;
        let name = request.run_name(|_| false);
        prop_assert_eq!(validate_name(&name)?, name);
        prop_assert_eq!(Request::from_text(&format!("\u{feff}{text}x").replace('\n', "\r\n"))?, request);
    }

    #[test]
    fn criteria_survive_every_form(
        items in words(),
        label in select(["Done criteria:", "**완료 기준**", "- **Done criteria:**", "### 완료 기준"].as_slice()),
        bullet in select(["  - ", "  * ", "  1. ", "  - [ ] ", "\t- "].as_slice()),
    ) {
        let list: String = items.iter().map(|item| format!("{bullet}{item}\n")).collect();
        let request = Request::from_text(&format!("Goal: g\n\n{label}\n{list}\nReport: r"))?;
        prop_assert_eq!(request.items(Label::DoneCriteria), items);
    }

    #[test]
    fn cases_survive_every_form(
        summaries in words(),
        form in select(["## ID: S", "- **ID** S", "1. `ID` - S", "| ID | S |", "* [ ] [ID] S"].as_slice()),
    ) {
        let line = |(n, summary): (usize, &String)| form.replace("ID", &format!("TC-00{n}")).replace('S', summary) + "\n";
        let found = cases::parse("tc.md".as_ref(), &summaries.iter().enumerate().map(line).collect::<String>())?;
        prop_assert_eq!(found.into_iter().map(|case| case.summary).collect::<Vec<_>>(), summaries);
    }

    #[test]
    fn case_ids_are_distinct_and_plain(document in soup(&["TC", "tc-", "TC-01", "1", "‑", "_", "a", "."])) {
        let ids: Vec<_> = cases::parse("tc.md".as_ref(), &document).into_iter().flatten().map(|case| case.id).collect();
        prop_assert!(ids.iter().all(|id| id.starts_with("TC-") && id.is_ascii()));
        prop_assert_eq!(ids.iter().collect::<std::collections::BTreeSet<_>>().len(), ids.len());
    }

    #[test]
    fn no_script_gives_a_check_that_fixes(before in soup(&["&&", ";", "npm run a", "make", "$(F)", "x", "#", ">"])) {
        let scripts = serde_json::json!({"scripts": {"lint": "npm run b", "prea": before, "a": "x", "b": "npm run a && eslint --fix"}});
        let root = project(&[("package.json", &scripts.to_string()), ("Makefile", &format!("F = $(F)\ntest:{before}"))]);
        let toolchain = Toolchain::detect(root.path(), &Config::default())?;
        let lint = toolchain.checks.iter().find(|check| check.name == "lint");
        prop_assert!(lint.is_some_and(|lint| lint.run.ends_with("&& eslint")), "{lint:?}");
    }

    #[test]
    fn an_excerpt_is_plain_and_within_its_budget(log in soup(&["error", "ok ", "\u{1b}[31m", "\u{1b}", "\r", "\u{9b}"]), budget in 0..120_usize) {
        let part = failing_part(&log, budget);
        prop_assert!(part.len() <= budget && !part.contains(['\u{1b}', '\r', '\u{9b}']), "{part:?}");
    }

    #[test]
    fn timings_never_change_a_fingerprint(log in soup(&["0x", "12", "s", "/tmp/", "a.js"]), first: u32, second: u16) {
        let print = |time: String| fingerprint(&format!("{log}\nfailed in {time}"), &[]);
        prop_assert_eq!(print(format!("{first}ms")), print(format!("{second}.5 s")));
    }

    #[test]
    fn a_path_on_its_own_line_is_always_found(text in soup(&["src/", "a.js", "/"])) {
        prop_assert_eq!(mentioned_paths(&format!("{text}\nsrc/한.js:1"), &["src/한.js", "b.js"]), ["src/한.js"]);
    }

    #[test]
    fn a_junit_report_is_read_whole_or_refused(failed in prop::collection::vec(any::<bool>(), 0..5), cut in 1..400_usize) {
        let case = |failed: &bool| format!("<testcase name='a'>{}</testcase>", if *failed { "<failure/>" } else { "" });
        let xml = format!("<testsuites>{}</testsuites>", failed.iter().map(case).collect::<String>());
        let tests = junit::parse(Path::new("r"), &xml)?;
        prop_assert_eq!(tests.iter().map(|test| test.status == junit::Status::Failed).collect::<Vec<_>>(), failed);
        prop_assert!(junit::parse(Path::new("r"), &xml[..cut % xml.len()]).is_err());
    }
}
