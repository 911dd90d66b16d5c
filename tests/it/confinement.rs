//! What a step cannot reach, and what never leaves it.

use crate::rig::*;

#[cfg(target_os = "linux")]
#[test]
fn an_agent_writes_to_nothing_but_its_own_worktree() {
    let project = project();
    let gate = Gate::new();
    let (repo, home) = (project.repo(), project.home());
    project.write(home.join(".bashrc"), "");
    let other_card = std::sync::Arc::new(std::sync::OnceLock::<std::path::PathBuf>::new());
    let known = other_card.clone();
    let tries = plan(move |_| {
        let in_repo =
            ["src/app.txt", ".git/baton/runs/demo/journal.jsonl", ".git/config", ".git/new-file"];
        let targets = in_repo
            .map(|path| repo.join(path))
            .into_iter()
            .chain([home.join(".bashrc"), known.wait().join("x")]);
        let tries =
            targets.map(|path| shell(format!("echo x >> '{}' && echo written", path.display())));
        tries.chain([write("a", "a")]).collect()
    });
    let cards = [
        card("a", "markup", &["a"], &["first"]),
        card("first", "markup", &["f"], &[]),
        card("b", "markup", &["b"], &[]),
    ];
    let first_may_end = Gate::new();
    project.play(
        with_cards(&cards)
            .on_card("build", "a", [tries])
            .on_card("build", "b", [write("b", "b"), until(&gate)])
            .on_card("build", "first", [write("f", "f"), until(&first_may_end)]),
    );
    let run = project.spawn_run("team", &[]);
    let call_of = |card| project.calls().into_iter().find(|call| call.card() == Some(card));
    wait_until("the other card", || call_of("b").is_some());
    other_card.set(call_of("b").unwrap().workdir().into()).unwrap();
    first_may_end.open();
    wait_until("the tries", || call_of("a").is_some_and(|call| call.ended.is_some()));
    gate.open();
    finished(run).assert_code(0).assert_says("Landlock");
    let results = call_of("a").unwrap().results;
    assert!(results[..6].iter().all(|result| result.contains("Permission denied")), "{results:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_refused_write_names_the_setting_that_allows_it() {
    let project = project();
    project.write("check.sh", "mkdir -p ~/tool-cache && touch ~/tool-cache/x\n");
    project.start("quick", &[]).assert_code(3).assert_says("sandbox.write");
    project.configure(
        Host::Command,
        "checks.test = \"sh check.sh\"\nsandbox.write = [\"~/tool-cache\"]",
    );
    project.baton(&["resume", "--reload"]).assert_code(0);
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn with_no_landlock_the_shell_is_restricted_and_the_build_commands_are_offered() {
    let project = project_on(Host::Claude, "").with_env("BATON_NO_LANDLOCK", "1");
    project.play(
        Script::new()
            .on("develop", [shell("sh check.sh"), shell("touch by-shell"), write("a", "a")]),
    );
    project
        .start("quick", &[])
        .assert_code(0)
        .assert_says("a restricted shell")
        .assert_says("could also be allowed: sh check.sh");
    let results = &project.calls()[0].results;
    assert!(!results[0].contains("denied") && results[1].contains("denied"), "{results:?}");
}

#[test]
fn secrets_are_masked_in_the_record_and_untouched_in_the_repository() {
    let project = project().with_env("DEPLOY_TOKEN", "from-the-environment");
    project.write(".gitignore", ".env\n");
    project.write("api/.env", "DB_PASSWORD=from-a-nested-file\n");
    project.write("api/main.txt", "");
    project.write("check.sh", "cat api/.env; echo $DEPLOY_TOKEN; test -e second\n");
    project.write("second", "");
    project.play(
        Script::new()
            .on(
                "develop",
                [
                    shell("cat api/.env; echo $DEPLOY_TOKEN | tee token.txt; rm second"),
                    says("Saw from-a-nested-file"),
                ],
            )
            .on("develop", [write("second", "")]),
    );
    project
        .baton(&["run", "Use from-the-environment", "--name", "demo", "-w", "feature", "--yes"])
        .assert_code(0);
    let leaks =
        project.run("grep", &["-rlE", "from-the-environment|from-a-nested-file", ".git/baton"]);
    assert_eq!(leaks.stdout, "");
    assert!(project.diff().contains("+from-the-environment"));
}

#[test]
fn paths_in_reports_cannot_leave_the_workspace() {
    for path in ["../outside", "/etc/hostname", "link/hostname", ".git/config"] {
        let project = project();
        let cites = report(json!({"summary": "x", "evidence_paths": [path]}));
        project.play(
            Script::new()
                .on("develop", [shell("ln -s /etc link"), cites])
                .on("develop", [says("x")]),
        );
        project.start("quick", &[]).assert_code(0);
        assert!(project.calls()[1].brief.contains(&format!("the evidence `{path}`")));
    }
}

#[test]
fn hostile_and_wide_text_stays_text_in_the_terminal_and_in_documents() {
    let project = project();
    let hostile =
        "\u{1b}]0;title\u{7}<img src=x onerror=alert(1)> $(touch pwned) 한글👩‍👩‍👧\n# Heading";
    let name = "-rf \u{1b}[31m$(touch pwned).txt";
    project.play(
        Script::new()
            .on("develop", [write(name, "x"), says(hostile)])
            .on("review", [finding("follow_up", "minor", hostile)])
            .on("review", []),
    );
    let mut printed =
        vec![project.baton(&["run", "--name=demo", "-w", "feature", "--yes", "--", hostile])];
    printed.extend(
        ["status", "list", "log", "report", "apply"].map(|command| project.baton(&[command])),
    );
    for ran in &printed {
        assert!(
            !format!("{}{}", ran.assert_code(0).stdout, ran.stderr).contains(['\u{1b}', '\u{7}'])
        );
    }
    let review = project.read("docs/reviews/demo-review.md");
    assert!(
        review.contains("한글👩‍👩‍👧")
            && !review.contains("\n# Heading")
            && !review.replace("\\<", "").contains("<img"),
        "{review}"
    );
    assert!(project.exists(name) && !project.exists("pwned"));
}

#[test]
fn a_fresh_clone_runs_nothing_through_the_commands_that_only_read() {
    let project = project_on(Host::Command, "notify = \"touch ~/ran\"\nworkspace.setup = \"true\"");
    project.start("feature", &["--yes"]).assert_code(0);
    std::fs::remove_file(project.home().join("ran")).unwrap();
    project.configure(
        Host::Command,
        "checks.test = \"touch ~/ran\"\nworkspace.setup = \"touch ~/ran\"",
    );
    project.write(".gitattributes", "* diff=x filter=x\n");
    for key in
        ["core.fsmonitor", "core.pager", "diff.external", "diff.x.textconv", "filter.x.clean"]
    {
        project.git(&["config", key, "touch ~/ran"]);
    }
    for command in ["status", "list", "log", "diff", "report", "verify", "roles"] {
        project.baton(&[command]).assert_code(0);
    }
    assert!(!project.home().join("ran").exists());
}

#[test]
fn input_past_a_limit_is_refused_under_a_memory_cap() {
    let project = project();
    let capped = |line: &str| project.run("sh", &["-c", &format!("ulimit -v 600000; {line}")]);
    let sparse = |path: &str| {
        project.write(path, "");
        std::fs::File::create(project.path(path)).unwrap().set_len(4 << 30).unwrap();
    };
    project.write(".gitignore", ".claude/\nhuge\n");
    capped("yes | baton run -w quick --file -").assert_code(2).assert_says("1024 KiB");
    sparse(".claude/agents/developer.md");
    capped("baton run x -w quick").assert_code(2).assert_says("256 KiB");
    std::fs::remove_dir_all(project.path(".claude")).unwrap();

    let cards: Vec<Value> = (0..101).map(|n| card(&n.to_string(), "markup", &["a"], &[])).collect();
    let floods = plan(|call| {
        vec![
            shell(format!("yes | head -c 9000000 > '{}'", call.step["report"].as_str().unwrap())),
            exit(0),
        ]
    });
    project.play(with_cards(&cards).on("impact", [floods]).on("impact", []));
    capped("baton run x").assert_code(3).assert_says("1 to 100 cards");
    assert!(project.calls_to("impact")[1].brief.contains("larger than 1024 KiB"));
}
