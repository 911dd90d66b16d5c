use baton_project::request::{Label, validate_name};
use baton_project::{Request, cases};

use crate::{assert_freezes, project};

fn request(text: &str) -> Request {
    Request::from_text(text).expect("a request")
}

#[test]
fn labels_read_the_same_in_every_form() {
    for text in [
        "Goal: G\nExisting behavior: E\nDone criteria:\n- A\n- B\n\nThanks!",
        "**Goal:** G\n**Existing behaviour**: E\n\n**Done Criteria**\n\n1. A\n2) B\n**Notes:** none",
        "- 목표: G\n- 기존 동작 : E\n- **완료 기준**:\n  - A\n  - B\n- 참고: x",
        "# Title\n## 🎯 목표\nG\n## 2. 기존동작\nE\n## 완료 기준 (Done criteria)\n- [ ] A\n- [x] B\n## Notes\n- x",
        "\u{feff}GOAL： G\r\n기존 동작: E  \r\n완료\u{a0}기준:\r\nA\r\nB\r\nOut of scope: x",
        "목표: G / 기존 동작: E / 완료 기준: A; Done criteria: B",
        "\u{1b}[1mGoal:\u{1b}[0m G\n기존 동작: E\n완료 기준: A\n- B",
        "[목표] G\n[기존 동작] E\n[완료 기준]\n• A\n• B",
        "    Goal: G\n    Existing behaviour: E\n    Done criteria:\n    - A\n    - B",
    ] {
        let request = request(text);
        let items = [Label::Goal, Label::ExistingBehaviour, Label::DoneCriteria]
            .map(|label| request.items(label));
        assert_eq!(items, [vec!["G"], vec!["E"], vec!["A", "B"]], "{text}");
        assert_freezes(&request);
    }
}

#[test]
fn points_keep_what_belongs_to_them() {
    let text = "## Done criteria\nAll of these:\n- a long\n  line\n- login:\n  - by mail\n  - by key\n- Report: shows totals";
    assert_eq!(
        request(text).items(Label::DoneCriteria),
        ["a long line", "login: by mail; by key", "Report: shows totals"]
    );
    assert!(request("기존 동작: 없음").items(Label::ExistingBehaviour).is_empty());
}

#[test]
fn prose_and_code_hold_no_labels() {
    for text in [
        "Fix the bug report: it crashes",
        "Scope the query",
        "report.md: fix it",
        "x\n```\nscope: a\n```",
    ] {
        assert_eq!(request(text).sections, [], "{text}");
    }
}

#[test]
fn a_prompt_file_is_optional_but_never_empty() {
    assert_eq!(Request::from_prompt_file(project(&[]).path()), Ok(None));
    let found = Request::from_prompt_file(project(&[("prompt.md", "Do it\r\n")]).path());
    assert_eq!(found.unwrap().unwrap().text, "Do it");
    assert!(Request::from_prompt_file(project(&[("PROMPT.md", " \n")]).path()).is_err());
    assert!(Request::from_text(&"a".repeat(2 << 20)).unwrap_err().message.contains("limit"));
}

#[test]
fn the_language_is_that_of_the_prose() {
    assert!(request("ChatWidget의 sendMessage API에 retry 추가\n```\nconst a = new Error of some long kind\n```").is_korean());
    assert!(request("ChatInput send button debounce 추가해 줘").is_korean());
    assert!(!request("Change the label of the button to 확인 on every page").is_korean());
    assert!(!request("Rename \"로그인 하기 버튼\" please").is_korean());
    assert!(!request("Make the 로그인 button blue on every page").is_korean());
}

#[test]
fn run_names_are_readable_and_distinct() {
    for (text, name) in [
        ("Please add a cooldown to the send button, so that…", "add-cooldown-send-button"),
        ("## 목표\n로그인 버튼에 쿨다운 추가해줘 🙏", "로그인-버튼에-쿨다운-추가해줘"),
        ("\u{1112}\u{1161}\u{11ab}\u{1100}\u{1173}\u{11af} 수정", "한글-수정"),
        ("--force ../$(rm).lock", "force-rm-lock"),
        ("🎉", "run"),
    ] {
        assert_eq!(request(text).run_name(|_| false), name);
    }
    assert_eq!(
        request("버그 수정").run_name(|name| ["버그-수정", "버그-수정-2"].contains(&name)),
        "버그-수정-3"
    );
}

#[test]
fn a_chosen_name_must_suit_git_and_the_file_system() {
    assert_eq!(validate_name("\u{1112}\u{1161}\u{11ab}_v1.2").unwrap(), "한_v1.2");
    for name in ["", "-x", ".x", "a/b", "a..b", "a.lock", "a.", "HEAD", "a\u{1b}", &"a".repeat(51)]
    {
        assert!(validate_name(name).is_err(), "{name}");
    }
    assert_eq!(validate_name("My Fix").unwrap_err().suggestion, "my-fix");
}

#[test]
fn cases_are_read_as_people_type_them() {
    let document = "# Cases\nTC-900 is prose, as is see TC-901.\n\n## TC-001: 로그인\n### 2. [tc-002] Two\n\
        - [ ] **TC-003** — Three\n1. `TC_004` Four\n* TC005. Five\n\n| ID | Do | See |\n|---|---|---|\n\
        | TC‑006 | Click | Opens |\n| 7 | **TC-LOGIN-07a** | Seven |\n| TC-001 | again | x |\n\n\
        **TC 008** Eight\n\n## TC-009\n\nNine\n\n- ~~TC-902~~ dropped\n- TCP-1 no\n\n```\n- TC-903 code\n```\n\
        <!--\n- TC-904 hidden\n-->\n\n    - TC-905 code\n";
    let found: Vec<_> = cases::parse("tc.md".as_ref(), document)
        .unwrap()
        .iter()
        .map(|case| format!("{} {}", case.id, case.summary))
        .collect();
    let expected = [
        "TC-001 로그인",
        "TC-002 Two",
        "TC-003 Three",
        "TC-004 Four",
        "TC-005 Five",
        "TC-006 Click | Opens",
        "TC-LOGIN-07A Seven",
        "TC-008 Eight",
        "TC-009 Nine",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_repeated_id_or_a_block_that_hides_cases_is_refused_with_its_line() {
    let parse = |document| cases::parse("tc.md".as_ref(), document);
    for (document, line, says) in [
        ("## TC-001 Sum\n\n## TC-002 Empty\n\n## tc-001 Refund\n", 5, "case on line 1"),
        ("- TC-1 Sum\n- TC-1 Refund\n", 2, "TC-1 is already"),
        ("| TC-1 | Sum |\n\nMore\n\n| TC-1 | Refund |\n", 5, "case on line 1"),
        ("## TC-1 Sum\n\n```sh\nsum\n\n## TC-2 Refund\n", 3, "never ends"),
        ("## TC-1 Sum\n\n<!-- later\n\n## TC-2 Refund\n", 3, "never ends"),
    ] {
        let fault = parse(document).unwrap_err();
        assert!(fault.line == Some(line) && fault.message.contains(says), "{fault}");
    }
    let steps = "## TC-1 Sum\n\n| TC-1 | type |\n| TC-1 | click |\n\n```\n- TC-2 code\n```";
    assert_eq!(parse(steps).unwrap().len(), 1);
}
