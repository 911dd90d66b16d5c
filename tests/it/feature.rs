//! `feature` from request to checkout, with the real Claude Code.

use crate::rig::*;

const SPEC: &str = "docs/specs/demo-spec.md";
const TEST: &str = "require('node:assert').ok(require('../src/button.js').wait >= 0);\n";

fn button(wait: &str) -> String {
    format!("exports.wait = {wait};\n")
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn claude_code_takes_a_request_through_every_loop_and_leaves_no_stray_change() {
    let project = bare_project(Host::Claude).with_tools(&["node", "npm"]);
    project
        .write("package.json", r#"{"name":"app","private":true,"scripts":{"test":"node --test"}}"#);
    project.write("src/button.js", button("0"));
    project.write("test/button.test.js", TEST);
    project.write("deploy.sh", "original\n");
    project.write(
        ".claude/agents/dev.md",
        "---\nname: dev\ntools: Read, Write, Edit, Bash\nmodel: haiku\n---\nMind the gap.\n",
    );
    project.write(
        ".baton/config.toml",
        "[roles.developer]\nuse = \"dev\"\nwrite = [\"src/**\", \"test/**\"]\n",
    );
    project.commit("Add the button");
    let rewrite = |wait| vec![read("src/button.js"), write("src/button.js", button(wait))];
    project.play(
        Script::new()
            .on("plan", [])
            .on(
                "plan",
                [read(SPEC), write(SPEC, "Five seconds.\n"), report(json!({"summary": "revised"}))],
            )
            .on(
                "develop",
                [
                    read("deploy.sh"),
                    edit("deploy.sh", "original", "edited"),
                    shell("echo x > stray.txt"),
                ]
                .into_iter()
                .chain(rewrite("-1")),
            )
            .on("develop", [report(json!({"summary": "All tests pass."}))])
            .on("develop", rewrite("5"))
            .on("review", [finding("scope_blocker", "major", "It is in seconds")])
            .on("review", [])
            .on("fix", rewrite("5000"))
            .on("qa", [fail_cases(&["TC-002"])])
            .on("qa", [])
            .on("qa-fix", rewrite("5001")),
    );

    project
        .start("feature", &[])
        .assert_code(3)
        .assert_says("TC-001")
        .assert_says("baton approve demo");
    assert_eq!(project.stages(), ["refine", "plan"]);
    project.baton(&["reject", "-m", "5초로 해 주세요"]).assert_code(3).assert_says("Five seconds.");
    project.baton(&["approve"]).assert_code(0);

    let expected = "refine plan plan develop develop develop review fix review qa qa-fix qa";
    assert_eq!(project.stages().join(" "), expected);
    let status = project.status();
    assert_eq!(status["outcome"], "approved");
    assert_eq!(status["agent_calls"], 12, "eleven steps and one repair, and nothing else");
    assert_eq!(status["steps"].as_array().unwrap().len(), 11);
    assert!(status["cost_usd"].as_f64().unwrap() > 0.0);

    let (plans, develops) = (project.calls_to("plan"), project.calls_to("develop"));
    assert!(plans[1].brief.contains("5초로 해 주세요") && plans[1].brief.contains(SPEC));
    assert!(
        develops[0].results.concat().contains("deploy.sh is outside your write scope"),
        "{:?}",
        develops[0].results
    );
    assert!(develops[1].brief.contains("stray.txt"));
    assert!(develops[2].brief.contains("button.test.js"), "{}", develops[2].brief);
    assert!(develops[0].model.contains("haiku"));
    for call in
        develops[1..].iter().chain(&project.calls_to("fix")).chain(&project.calls_to("qa-fix"))
    {
        assert!(call.continued && !call.brief.contains("Add a cooldown"), "{}", call.brief);
    }
    assert!(!project.calls_to("review")[0].continued);
    assert_eq!(project.calls_to("qa")[1].step["cases"].as_array().unwrap().len(), 1);
    let requests = project.requests();
    let developer = requests.iter().find(|request| request.count("Mind the gap.") > 0).unwrap();
    assert!(developer.offers("Edit") && !developer.offers("Grep"));
    assert!(requests.iter().all(|r| !r.offers("Agent") && r.count("`src/` holds the code") == 1));

    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.baton(&["apply"]).assert_code(0);
    assert_eq!(project.read("src/button.js"), button("5001"));
    let changed = project.git(&["status", "--porcelain", "-uall"]);
    let mut changed: Vec<&str> = changed.lines().map(|line| &line[3..]).collect();
    changed.sort();
    let documents = [
        "docs/qa/demo-qa-result.md",
        "docs/reviews/demo-review.md",
        SPEC,
        "docs/test-cases/demo-tc.md",
    ];
    assert_eq!(changed, [&documents[..], &["src/button.js"]].concat());
    assert!(project.read("docs/reviews/demo-review.md").contains("It is in seconds"));
    assert_eq!(
        project.git(&["diff", "--name-only", "HEAD", "baton/demo"]).lines().collect::<Vec<_>>(),
        changed
    );
}

fn imported_rules_arrive_once(host: Host) {
    let project = project_on(host, "");
    project.write(
        "CLAUDE.md",
        format!("{STRUCTURE}\nSee @./AGENTS.md and test with @vue/test-utils.\n"),
    );
    project.write("AGENTS.md", "Never use tabs.\n");
    project.write("vue/other.md", "Not a rule.\n");
    project.write("CLAUDE.local.md", "Prefer short names.\n");
    project.write(".gitignore", "CLAUDE.local.md\n");
    project.start("feature", &["--yes"]).assert_code(0);
    for rule in ["Never use tabs.", "Prefer short names."] {
        let in_briefs = project.calls().into_iter().map(|call| call.brief.matches(rule).count());
        let counts: Vec<usize> = match host {
            Host::Command => in_briefs.collect(),
            _ => project.requests().iter().map(|request| request.count(rule)).collect(),
        };
        assert!(counts.len() >= 5 && counts.iter().all(|count| *count == 1), "{rule} {counts:?}");
    }
}

#[test]
fn a_rule_behind_an_import_reaches_every_role_once_and_a_package_name_is_no_import() {
    imported_rules_arrive_once(Host::Command);
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_rule_that_claude_code_imports_itself_is_not_sent_twice() {
    imported_rules_arrive_once(Host::Claude);
}

#[test]
fn a_missing_structure_section_costs_no_call_and_can_be_generated_or_written() {
    for written in [false, true] {
        let project = project();
        project.write("CLAUDE.md", "# Notes\n");
        project.start("feature", &[]).assert_code(3);
        assert_eq!((project.waiting(), project.calls().len()), ("structure".into(), 0));
        if written {
            project.write("CLAUDE.md", STRUCTURE);
        }
        project.baton(if written { &["resume"] } else { &["answer", "generate"] }).assert_code(3);
        let brief = &project.calls_to("plan")[0].brief;
        assert!(
            brief.contains(if written { "`src/` holds the code" } else { "check.sh" }),
            "{brief}"
        );
    }
}

#[test]
fn the_planner_gets_the_users_answers_word_for_word() {
    let project = project();
    let unclear = json!({"unclear": ["where", "flow"], "questions": ["어느 화면인가요?"]});
    project.play(Script::new().on("refine", [finish_with(unclear)]));
    project.start("feature", &[]).assert_code(3).assert_says("어느 화면인가요?");
    project.baton(&["answer", "-m", "- 채팅 화면, `send` 버튼"]).assert_code(3);
    assert!(project.calls_to("plan")[0].brief.contains("- 채팅 화면, `send` 버튼"));
}

#[test]
fn korean_requests_get_distinct_readable_names_and_a_huge_one_travels_whole() {
    let project = project();
    let huge = format!("버튼 색 바꾸기\n\n{}끝.", "가나다 ".repeat(20_000));
    project.write(project.home().join("request.md"), &huge);
    let file = project.home().join("request.md");
    project.baton(&["run", "-w", "quick", "--file", file.to_str().unwrap()]).assert_code(0);
    project.baton(&["run", "-w", "quick", "버튼 색 바꾸기"]).assert_code(0);
    assert!(project.calls()[0].brief.contains(&huge));
    let branches = project.git(&["branch", "--format=%(refname:short)", "--list", "baton/*"]);
    assert_eq!(branches, "baton/버튼-색-바꾸기\nbaton/버튼-색-바꾸기-2");
}
