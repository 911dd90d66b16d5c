//! `team`: routes, cards in parallel, rework and escalation.

use crate::rig::*;

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn claude_code_builds_a_chat_widget_in_parallel_and_the_fourth_failure_reaches_the_user() {
    let project = bare_project(Host::Claude);
    project.write("lint.sh", "! grep -rn 'var ' src\n");
    project.write("src/.keep", "");
    project.configure(Host::Claude, "checks.lint = \"sh lint.sh\"");
    project.commit("Add the lint");
    let cards = [
        card("page", "markup", &["src/index.html", "src/chat.css"], &[]),
        card("engine", "integration", &["src/engine.js"], &[]),
        card("wiring", "frontend", &["src/chat.js"], &["page"]),
    ];
    let (page_may_end, engine_may_end) = (Gate::new(), Gate::new());
    project.play(
        with_cards(&cards)
            .on_card(
                "build",
                "page",
                [write("src/index.html", "<form id=chat>"), until(&page_may_end)],
            )
            .on_card(
                "build",
                "engine",
                [write("src/engine.js", "export const send = 1\n"), until(&engine_may_end)],
            )
            .on_card(
                "build",
                "wiring",
                [shell("cat src/index.html; ls src"), write("src/chat.js", "var form\n")],
            )
            .on("rework", [shell("echo 'var again' >> src/chat.js")])
            .on(
                "escalate",
                [finish_with(
                    json!({"impact": "The widget is late", "options": ["Allow var", "Rewrite it"]}),
                )],
            ),
    );
    let run = project.spawn(&["run", "채팅 위젯을 만들어 주세요", "--name", "demo"]);
    wait_until("both cards to be under way", || project.calls_to("build").len() == 2);
    page_may_end.open();
    wait_until("the wiring, while the engine still works", || {
        project.calls_to("build").get(2).is_some_and(|call| call.ended.is_some())
    });
    engine_may_end.open();
    finished(run).assert_code(3).assert_says("The widget is late").assert_says("Allow var");

    let builds = project.calls_to("build");
    assert!(builds[0].overlaps(&builds[1]) && builds[0].workdir() != builds[1].workdir());
    assert!(
        builds[2].results[0].contains("<form id=chat>")
            && !builds[2].results[0].contains("engine.js")
    );
    let reworks = project.calls_to("rework");
    assert_eq!(reworks.len(), 3);
    for rework in &reworks {
        assert_eq!(
            (&rework.step["role"], &rework.step["write"]),
            (&json!("frontend"), &json!(["src/chat.js"]))
        );
        assert!(rework.continued && rework.brief.contains("src/chat.js:1:var form"));
    }
    assert_eq!(project.status()["waiting"]["options"], json!(["retry", "accept", "abort"]));
    assert!(
        project.calls_to("intake")[0].model.contains("opus") && builds[0].model.contains("sonnet")
    );
    assert!(!project.diff().contains("docs/plans"), "the small route writes no plan");
}

#[test]
fn the_direct_route_makes_two_calls_from_a_labelled_prompt_file() {
    let project = project();
    let prompt = "## 목표\n오타 수정\n\n**기존 동작**: 로그인 유지\n\n- Done criteria: no typo\n";
    project.write("PROMPT.md", prompt);
    project.play(Script::new().on("intake", [finish_with(json!({"route": "direct"}))]));
    project.baton(&["run"]).assert_code(0);
    assert_eq!(project.stages(), ["intake", "develop"]);
    assert!(project.calls().iter().all(|call| call.brief.contains(prompt.trim())));

    project.play(with_cards(&[card("a", "developer", &["a.txt"], &[])]));
    project.baton(&["run"]).assert_code(0);
    let cases = project.calls_to("qa")[0].step["cases"].to_string();
    assert!(
        ["로그인 유지", "no typo", "a works"].iter().all(|case| cases.contains(case)),
        "{cases}"
    );
}

#[test]
fn the_large_route_plans_side_by_side_and_waits_for_approval() {
    let project = project();
    let gate = Gate::new();
    project.play(
        Script::new()
            .on("intake", [finish_with(json!({"route": "large"}))])
            .on("design", [until(&gate)])
            .on("cards", [finish_with(json!({"cards": [card("a", "markup", &["a.html"], &[])]}))]),
    );
    let run = project.spawn_run("team", &[]);
    wait_until("the architect to finish first", || {
        project.calls_to("architecture").first().is_some_and(|call| call.ended.is_some())
    });
    gate.open();
    finished(run).assert_code(3).assert_says("demo-design.md").assert_says("demo-architecture.md");
    assert!(project.workdir().join("docs/plans/demo-architecture.md").exists());
    project.baton(&["approve"]).assert_code(0);
    assert_eq!(project.status()["outcome"], "approved");
}

#[test]
fn when_one_card_fails_the_other_is_kept_and_the_run_resumes() {
    let project = project();
    let script = with_cards(&[
        card("good", "markup", &["good.txt"], &[]),
        card("bad", "frontend", &["bad.txt"], &[]),
    ]);
    project.play(script.clone().on_card("build", "bad", [exit(1)]));
    project.start("team", &[]).assert_code(3);
    assert!(project.waiting() == "blocked" && project.diff().contains("good.txt"));
    project.play(script);
    project.baton(&["answer", "retry"]).assert_code(0);
    assert_eq!(
        project.calls_to("build").iter().filter(|call| call.card() == Some("good")).count(),
        1
    );
    assert!(project.diff().contains("bad.txt"));
}

#[test]
fn a_widened_card_keeps_its_draft_and_builds_on_the_other_cards_work() {
    let project = project();
    let needs =
        json!({"summary": "I need it", "blocked": {"kind": "scope", "paths": ["shared.txt"]}});
    project.play(
        with_cards(&[
            card("a", "markup", &["a.txt"], &[]),
            card("b", "frontend", &["shared.txt"], &[]),
        ])
        .on_card("build", "a", [write("a.txt", "draft\n"), report(needs)])
        .on_card("build", "a", [shell("echo from a >> shared.txt"), says("Done.")])
        .on_card("build", "b", [write("shared.txt", "from b\n")]),
    );
    project.start("team", &[]).assert_code(3).assert_says("shared.txt");
    project.baton(&["answer", "accept"]).assert_code(0);
    project.baton(&["apply"]).assert_code(0);
    assert_eq!(
        (project.read("a.txt"), project.read("shared.txt")),
        ("draft\n".into(), "from b\nfrom a\n".into())
    );
}

#[test]
fn bad_cards_go_back_to_the_lead_and_in_place_cards_take_turns() {
    let project = project_on(Host::Command, "roles.markup.write = [\"ui/**\"]");
    let good = [card("a", "markup", &["ui/a.html"], &[]), card("b", "frontend", &["b.js"], &[])];
    project.play(
        with_cards(&[card("a", "markup", &["api.js"], &["a"])])
            .on("cards", [finish_with(json!({ "cards": good }))]),
    );
    project.start("team", &["--in-place"]).assert_code(0);
    let repair = &project.calls_to("cards")[1].brief;
    assert!(
        repair.contains("`api.js` is outside the scope of markup") && repair.contains("cycle"),
        "{repair}"
    );
    let builds = project.calls_to("build");
    assert!(
        !builds[0].overlaps(&builds[1]) && project.exists("ui/a.html") && project.exists("b.js")
    );
}

#[test]
fn merged_cards_leave_nothing_in_the_pool_that_looks_like_unmerged_work() {
    let project = project();
    let (ids, gate) = (["a", "b", "c"], Gate::new());
    let mut script = with_cards(&ids.map(|id| card(id, "developer", &[id], &[])));
    for id in ids {
        script = script.on_card("build", id, [write(id, id), until(&gate)]);
    }
    project.play(script);
    let run = project.spawn_run("team", &[]);
    wait_until("all the cards to be under way", || project.calls_to("build").len() == ids.len());
    gate.open();
    finished(run).assert_code(0);

    let cleaned = project.baton(&["clean", "--json"]).assert_code(0).json();
    assert_eq!((cleaned["removed"].as_array().unwrap().len(), &cleaned["saved"]), (4, &json!([])));
    assert_eq!(project.git(&["diff", "--name-only", "HEAD", "baton/demo"]), "a\nb\nc");
    project.baton(&["verify"]).assert_code(0);
}

#[test]
fn allow_grants_exactly_the_files_that_the_user_names() {
    let project = project();
    project.play(
        with_cards(&[card("a", "frontend", &["app/[id]/**"], &[])])
            .on_card(
                "build",
                "a",
                [report(json!({"summary": "More", "blocked": {"kind": "scope"}}))],
            )
            .on_card("build", "a", [write("app/[id]/page.tsx", "a"), write("Makefile", "all:")]),
    );
    project.start("team", &[]).assert_code(3).assert_says("--allow PATH").assert_says("**");
    let answer = |more: &[&str]| project.baton(&[&["answer"], more].concat());
    answer(&["--allow", ".baton/config.toml"]).assert_code(2).assert_says("baton's own");
    answer(&["abort", "--allow", "Makefile"]).assert_code(2).assert_says("cannot go with");
    answer(&["accept", "--allow", "Makefile", "-m", "secret.js는 그대로 두세요"])
        .assert_code(0)
        .assert_says("you allowed Makefile");
    assert_eq!(project.calls_to("build")[1].step["write"], json!(["app/[id]/**", "Makefile"]));
    let delivered = project.git(&["diff", "--name-only", "HEAD", "baton/demo"]);
    assert_eq!(delivered, "Makefile\napp/[id]/page.tsx");
    project.baton(&["verify"]).assert_code(0);
}

fn gives_up() -> Move {
    report(json!({"summary": "I cannot", "blocked": {"kind": "other"}}))
}

#[test]
fn what_is_passed_over_is_not_claimed_and_its_draft_is_kept() {
    let project = project();
    project.play(
        with_cards(&[card("a", "markup", &["a"], &[]), card("b", "frontend", &["src/**"], &["a"])])
            .on_card("build", "a", [gives_up()])
            .on_card("build", "b", [write("src/app.txt", "BUG\n")])
            .on("rework", [write("src/app.txt", "HALF\n"), gives_up()]),
    );
    project.start("team", &[]).assert_code(3);
    project.baton(&["answer", "accept"]).assert_code(3);
    let brief = &project.calls_to("build")[1].brief;
    assert!(brief.contains("go on without a") && !brief.contains("already in your"), "{brief}");

    project.baton(&["answer", "accept"]).assert_code(3).assert_says("kept at refs/baton/");
    assert_ne!(project.git(&["log", "--all", "--oneline", "-S", "HALF"]), "");
}

#[test]
fn the_builds_hand_off_lists_every_card_and_a_new_plan_is_told_what_is_built() {
    let project = project();
    let slow = Gate::new();
    let opener = slow.clone();
    let last = plan(move |_| {
        opener.open();
        vec![gives_up()]
    });
    let cards = [("a", &[][..]), ("b", &[]), ("c", &["a"]), ("d", &["c"])];
    project.play(
        with_cards(&cards.map(|(id, after)| card(id, "markup", &[id], after)))
            .on_card("build", "b", [write("b", "b"), until(&slow)])
            .on_card("build", "d", [last]),
    );
    project.start("team", &[]).assert_code(3);
    let handoff = project.read(".git/baton/runs/demo/documents/build-handoff.md");
    let listed = handoff.split("**changed_files:**").nth(1).expect(&handoff);
    assert!(listed.starts_with("\n  - `a`\n  - `b`\n  - `c`\n"), "{handoff}");

    project.baton(&["tell", "--replan", "-m", "Leave d out"]).assert_code(0);
    project.baton(&["resume"]).assert_code(3);
    assert!(project.calls_to("cards")[1].brief.contains("- c: c (c)"));
}

#[test]
fn a_file_against_another_cards_folder_is_named_as_that() {
    let project = project();
    let gate = Gate::new();
    project.play(
        with_cards(&[
            card("a", "markup", &["**/*.js"], &[]),
            card("b", "markup", &["**/*.ts"], &[]),
        ])
        .on_card("build", "a", [write("chart.js", "a")])
        .on_card("build", "b", [write("chart.js/i.ts", "b"), until(&gate)])
        .on_card(
            "build",
            "b",
            [shell("mv chart.js chart; mv chart.js~* chart.js"), says("Moved.")],
        ),
    );
    let run = project.spawn_run("team", &[]);
    wait_until("the first card", || {
        project.calls().len() == 5 && project.diff().contains("chart.js")
    });
    gate.open();
    finished(run).assert_code(0).assert_says("`chart.js` is a file on one side");
    assert_eq!(project.git(&["diff", "--name-only", "HEAD", "baton/demo"]), "chart.js\nchart/i.ts");
}
