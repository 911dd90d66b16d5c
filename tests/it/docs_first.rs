//! `docs-first`: contexts, hand-offs, and folders that come with no journal.

use crate::rig::*;

const SESSION: &str = "docs/generated/session-context.md";

fn documented(host: Host) -> Scratch {
    let project = project_on(host, "");
    project.write("docs/PRD.md", "# 메모 앱\n\n사용자는 메모를 쓰고 내보낼 수 있다.\n");
    project.write("docs/TRD.md", "# 기술 요구\n\n파일에 저장한다.\n");
    project
}

fn run(project: &Scratch, more: &[&str]) -> Ran {
    project.baton(&[&["run", "-w", "docs-first"], more].concat())
}

fn rejecting(times: usize) -> Script {
    let rejects = |script: Script, n| {
        script.on("review", [finding("scope_blocker", "major", &format!("결함 {n}"))])
    };
    (0..times).fold(Script::new(), rejects).on("review", [])
}

fn folder_verdict(project: &Scratch) -> Value {
    project.baton(&["verify", "--dir", ".", "--json"]).json()
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn claude_code_keeps_the_first_two_roles_apart_and_shares_the_build_conversation() {
    let project = documented(Host::Claude);
    let thinks = |secret: &str| read(format!("private-{secret}"));
    project.play(
        rejecting(1)
            .on("document-review", [thinks("reviewer")])
            .on("guide-generation", [thinks("guide")])
            .on("implementation", [thinks("developer"), shell("echo more >> src/app.txt")]),
    );
    run(&project, &["--name", "demo"]).assert_code(0);
    let expected = "document-review guide-generation implementation review implementation review";
    assert_eq!(project.stages().join(" "), expected);
    let continued: Vec<bool> = project.calls().iter().map(|call| call.continued).collect();
    assert_eq!(continued, [false, false, false, true, true, true]);
    for request in project.requests() {
        let held = ["reviewer", "guide", "developer"]
            .map(|role| request.count(&format!("private-{role}")) > 0);
        assert!(held.iter().filter(|held| **held).count() <= 1, "{held:?}");
    }
    let last = project.requests().pop().unwrap();
    assert!(last.count("private-developer") > 0 && last.count("You are the code reviewer") > 0);
    project.baton(&["report"]).assert_says("독립");
    project.baton(&["verify"]).assert_code(0);
    project.baton(&["apply"]).assert_code(0);
    project.baton(&["verify", "--dir", "docs/generated"]).assert_code(0);
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_lost_conversation_starts_afresh_from_the_documents() {
    let project = documented(Host::Claude);
    let blocked = json!({"summary": "Which store?", "blocked": {"kind": "other"}});
    project.play(Script::new().on("review", [report(blocked)]).on("review", []));
    run(&project, &["--name", "demo"]).assert_code(3);
    std::fs::remove_dir_all(project.home().join(".claude/projects")).unwrap();
    project.baton(&["answer", "retry", "-m", "SQLite"]).assert_code(0);
    let fresh = project.calls().pop().unwrap();
    assert!(
        !fresh.continued
            && ["design-intent.md", "메모 앱", "SQLite"]
                .iter()
                .all(|text| fresh.brief.contains(text))
    );
}

#[test]
fn up_to_three_extra_pairs_verify_and_a_fourth_only_if_the_user_granted_it() {
    for extra in 0..=4 {
        let project = documented(Host::Command);
        project.play(rejecting(extra));
        run(&project, &["--name", "demo"]).assert_code(if extra == 4 { 3 } else { 0 });
        if extra == 4 {
            project.baton(&["answer", "retry"]).assert_code(0);
        }
        project.baton(&["verify"]).assert_code(0);
        project.baton(&["apply"]).assert_code(0);
        assert_eq!(folder_verdict(&project)["findings"], json!([]));
        if extra == 4 {
            let session = project.read(SESSION);
            project.write(
                SESSION,
                session
                    .lines()
                    .filter(|line| !line.contains("user_decision"))
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
            assert_eq!(folder_verdict(&project)["findings"][0]["file"], SESSION);
        }
    }
}

#[test]
fn every_fault_of_a_folder_is_named_at_once_with_no_repository() {
    let project = documented(Host::Command);
    run(&project, &["--in-place"]).assert_code(0);
    project.run(
        "sh",
        &[
            "-c",
            "rm -rf .git README.md; sed -i /changed_files/d docs/generated/handoff-manifest.md",
        ],
    );
    let verdict = project.baton(&["verify", "--dir", ".", "--json"]).assert_code(1).json();
    let has = |file: &str, field: &str| {
        let mut findings = verdict["findings"].as_array().unwrap().iter();
        findings.any(|finding| {
            finding["file"] == format!("docs/generated/{file}") && finding["field"] == field
        })
    };
    assert!(
        has("handoff-manifest.md", "changed_files") && has("handoff-manifest.md", "evidence_paths"),
        "{verdict}"
    );
}

#[test]
fn a_requested_feature_left_out_is_a_concern_only_off_the_representative_path() {
    for (mode, in_scope, gap, outcome) in [
        ("chain", json!(["write"]), json!({"summary": "export"}), json!("done_with_concerns")),
        (
            "chain",
            json!(["write"]),
            json!({"summary": "no saving", "scope_item": "S1"}),
            Value::Null,
        ),
        (
            "delivery",
            json!(["write", "export"]),
            json!({"summary": "no export", "scope_item": "S2"}),
            Value::Null,
        ),
    ] {
        let project = documented(Host::Command);
        let calls_it_declared = plan(|call| {
            let gap = &call.step["gaps"].as_array().unwrap().last().unwrap()["id"];
            let declared = json!({"class": "declared_gap", "severity": "major", "summary": "left out", "gap": gap});
            vec![finish_with(json!({ "findings": [declared] }))]
        });
        project.play(
            Script::new()
                .on("document-review", [finish_with(json!({ "in_scope": in_scope }))])
                .on(
                    "implementation",
                    [
                        shell("echo more >> src/app.txt"),
                        finish_with(json!({ "declared_gaps": [gap] })),
                    ],
                )
                .on("review", [calls_it_declared]),
        );
        run(&project, &["--name", "demo", "--mode", mode]).assert_code(if outcome.is_null() {
            3
        } else {
            0
        });
        assert_eq!(project.status()["outcome"], outcome);
        assert_eq!(project.calls()[0].brief.contains("one representative path"), mode == "chain");
    }
}

#[test]
fn an_unfinished_folder_goes_on_with_its_open_issues_and_its_cycle_count() {
    let project = documented(Host::Command);
    let leaves_an_issue =
        finish_with(json!({"unresolved_issues": ["docs/TRD.md names no format"]}));
    project.play(
        rejecting(2)
            .on("guide-generation", [leaves_an_issue])
            .on("implementation", [write("a", "1")])
            .on("implementation", [write("a", "2")])
            .on("implementation", [exit(1)]),
    );
    run(&project, &["--in-place"]).assert_code(3);
    std::fs::remove_dir_all(project.path(".git/baton")).unwrap();
    let earlier = project.read(SESSION);
    assert_eq!(folder_verdict(&project)["unfinished"], "implementation");

    let before = project.calls().len();
    project.play(rejecting(9));
    run(&project, &["--name", "demo"]).assert_code(3);
    assert_eq!(project.stages()[before..].join(" "), "implementation review implementation review");
    let first = &project.calls()[before].brief;
    assert!(first.contains("결함 1") && first.contains("docs/TRD.md names no format"), "{first}");
    project.baton(&["answer", "accept"]).assert_code(0);
    project.baton(&["verify"]).assert_code(0).assert_says("took over");
    project.baton(&["apply"]).assert_code(0);
    assert!(project.read(SESSION).starts_with(&earlier) && folder_verdict(&project)["ok"] == true);
}

#[test]
fn a_finished_session_is_archived_whole_even_where_git_ignores_the_documents() {
    for place in [&[][..], &["--in-place"]] {
        let project = documented(Host::Command);
        project.write(".gitignore", "docs/\n");
        project.play(Script::new().on("document-review", [shell("echo 보완 >> docs/PRD.md")]));
        let mut sessions = Vec::new();
        for _ in 0..3 {
            run(&project, place).assert_code(0);
            project.baton(&["verify"]).assert_code(0);
            project.baton(&["apply"]).assert_code(0);
            sessions.push(project.read(SESSION));
        }
        let archives = std::fs::read_dir(project.path("docs/generated/archive")).unwrap();
        let archived: Vec<String> = archives
            .map(|dir| project.read(dir.unwrap().path().join("session-context.md")))
            .collect();
        assert!(
            archived.len() == 2 && sessions[..2].iter().all(|session| archived.contains(session))
        );
        assert_eq!(project.read("docs/PRD.md").matches("보완").count(), 3);
    }
}
