//! What the user wrote outlasts every command, and they are told where it is.

use crate::rig::*;

/// The contents of the copy of `path` that `output` tells of.
#[track_caller]
fn copy_told_in(project: &Scratch, output: &str, path: &str) -> String {
    let line = output.lines().find(|line| line.contains(path) && line.contains("/kept/"));
    let place = line.and_then(|line| Some(&line[line.rfind(".git/baton")?..]));
    let place = place.unwrap_or_else(|| panic!("{output}"));
    project.read(format!("{}/{path}", place.trim_end_matches('.')))
}

fn log(project: &Scratch) -> String {
    project.baton(&["log", "demo"]).stdout
}

#[test]
fn ignored_files_in_the_runs_folder_are_kept_and_stay_out_of_the_report() {
    let project = project();
    project.write(".gitignore", ".env\n*.local.md\n");
    project.write(".env", "A=1\n");
    project.start("feature", &[]).assert_code(3);
    project.write(project.workdir().join("notes.local.md"), "my notes\n");
    project.write(project.workdir().join(".env"), "A=2\n");

    let said = project.baton(&["approve"]).assert_code(0).stderr.clone();
    assert_eq!(copy_told_in(&project, &said, "notes.local.md"), "my notes\n");
    assert_eq!(copy_told_in(&project, &log(&project), ".env"), "A=2\n");
    assert!(!project.baton(&["report"]).stdout.contains("notes.local.md"));
    project.baton(&["verify"]).assert_code(0);
}

#[test]
fn an_ordinary_run_needs_no_backup() {
    let project = project();
    project.write(".gitignore", ".env\n");
    project.write(".env", "A=1\n");
    project.start("feature", &["--yes"]).assert_code(0);
    for command in [
        &["apply"][..],
        &["revise", "-m", "More"],
        &["apply"],
        &["run", "Next", "-w", "team"],
        &["clean"],
    ] {
        project.baton(command).assert_code(0);
    }
    project.run("sh", &["-c", "ls .git/baton/runs/*/kept/*/*"]).assert_code(2);
}

#[test]
fn a_file_saved_during_a_review_is_kept() {
    let (project, gate) = (project(), Gate::new());
    project.play(Script::new().on("review", [until(&gate)]));
    let run = project.spawn_run("feature", &["--yes"]);
    project.write(project.wait_for_call("review").workdir().join("src/mine.txt"), "mine\n");
    gate.open();
    let said = finished(run).assert_code(0).stderr.clone();
    assert_eq!(copy_told_in(&project, &said, "src/mine.txt"), "mine\n");
}

#[test]
fn whoever_takes_or_removes_a_worktree_says_where_its_files_went() {
    for command in [&["run", "Next", "-w", "quick"][..], &["clean"]] {
        let project = project();
        project.write(".gitignore", "*.log\n");
        project.start("quick", &[]).assert_code(0);
        project.write(project.workdir().join("mine.log"), "mine\n");
        project.write(project.workdir().join("src/app.txt"), "edited\n");
        let ran = project.baton(command);
        ran.assert_code(0).assert_says("refs/baton/saved/demo-");
        let said = format!("{}{}", ran.stdout, ran.stderr);
        assert_eq!(copy_told_in(&project, &said, "mine.log"), "mine\n");
    }
}

#[test]
fn an_edited_report_is_kept_when_it_is_written_anew() {
    let project = project();
    project.start("quick", &[]).assert_code(0);
    project.write(".git/baton/runs/demo/documents/report.md", "my summary\n");
    let said = project.baton(&["apply"]).assert_code(0).stderr.clone();
    assert_eq!(copy_told_in(&project, &said, "report.md"), "my summary\n");
}

#[test]
fn an_edited_file_of_the_plugin_is_kept_by_an_update() {
    let (project, path) = (project(), ".claude/skills/baton/agents/builder.md");
    project.baton(&["init", "--claude"]).assert_code(0);
    project.write(path, "mine\n");
    let said = project.baton(&["init", "--claude"]).assert_code(0).stderr.clone();
    assert_eq!(copy_told_in(&project, &said, path), "mine\n");
    assert_ne!(project.read(path), "mine\n");
}

#[test]
fn a_move_with_a_forbidden_half_is_undone_whole() {
    for (from, to) in [("src/app.txt", "lib/app.txt"), ("lib/old.txt", "src/old.txt")] {
        let project = project_on(Host::Command, "roles.developer.write = [\"src/**\"]");
        project.write("lib/old.txt", "old\n");
        project.play(
            Script::new()
                .on("develop", [shell(format!("mv {from} {to}; echo new > src/new.txt"))])
                .on("develop", [says("Left it where it was.")]),
        );
        project.start("quick", &[]).assert_code(0);
        assert_eq!(
            project.git(&["diff", "--name-only", "main", "baton/demo"]).trim(),
            "src/new.txt"
        );
    }
}

#[test]
fn what_a_killed_set_up_left_is_not_delivered() {
    let setup =
        "echo junk > junk.txt; echo junk >> check.sh; [ -e .venv ] || { mkdir .venv; sleep 60; }";
    let project = project_on(Host::Command, &format!("workspace.setup = '{setup}'"));
    project.play(Script::new().on("develop", [write("src/new.txt", "new\n")]));
    let mut run = project.spawn_run("quick", &[]);
    let has_begun = || {
        project.run("sh", &["-c", r#"ls -d "$(baton path demo)"/.venv"#]).stdout.contains(".venv\n")
    };
    wait_until("the set-up", has_begun);
    run.kill().unwrap();
    run.wait().unwrap();

    project.baton(&["resume"]).assert_code(0);
    assert_eq!(project.git(&["diff", "--name-only", "main", "baton/demo"]).trim(), "src/new.txt");
}

#[test]
fn no_command_takes_the_folder_that_try_is_using() {
    let project = project();
    let script = Script::new().on("develop", [write("src/new.txt", "new\n")]);
    project.play(script.on("develop", [write("src/next.txt", "next\n")]));
    project.start("quick", &[]).assert_code(0);
    let others = "baton apply demo && baton clean && baton run Next -w quick && cat src/new.txt";
    let line = format!("here=$PWD; ({others}) && [ \"$(baton path demo)\" = \"$here\" ]");
    project
        .baton(&["try", "demo", "--", "sh", "-c", &line])
        .assert_code(0)
        .assert_says("still in use");
    project.baton(&["clean"]).assert_says("Removed 2 worktrees");
}

#[test]
fn applying_again_brings_what_is_missing_and_names_what_it_leaves_out() {
    let project = project();
    project.write("src/app.txt", "1\n2\n3\n4\n5\n");
    project.commit("Five lines");
    project.play(
        Script::new()
            .on("develop", [shell("echo run >> src/app.txt; echo new > src/new.txt")])
            .on("develop", [write("src/more.txt", "more\n")]),
    );
    project.start("quick", &[]).assert_code(0);
    project.baton(&["apply"]).assert_code(0);
    project.git(&["stash", "-uq"]);
    project.write("src/app.txt", "mine\n2\n3\n4\n5\n");
    project.baton(&["apply"]).assert_code(0);
    assert_eq!(project.read("src/app.txt"), "mine\n2\n3\n4\n5\nrun\n");

    std::fs::remove_file(project.path("src/new.txt")).unwrap();
    project.baton(&["revise", "-m", "More"]).assert_code(0);
    project.write(project.workdir().join("scratch.txt"), "tried\n");
    let applied = project.baton(&["apply", "--json"]).assert_code(0).json();
    assert_eq!(
        [&applied["files"], &applied["undone"], &applied["unchecked"]],
        [&json!(["src/more.txt"]), &json!(["src/new.txt"]), &json!(["scratch.txt"])]
    );
    assert_eq!(project.baton(&["apply", "--json"]).json()["files"], json!(["src/new.txt"]));
}

#[test]
fn a_stash_that_was_saved_is_not_taken_for_edits_to_the_run() {
    let project = project();
    project.start("quick", &[]).assert_code(0);
    let folder = project.workdir();
    project.write(folder.join("src/app.txt"), "put aside\n");
    project.git(&["-C", folder.to_str().unwrap(), "stash"]);
    project.baton(&["clean"]).assert_code(0);

    project.baton(&["apply"]).assert_code(0);
    assert_eq!(project.read("src/app.txt"), "hello\n");
    let saved = project.git(&["for-each-ref", "--format=%(refname)", "refs/baton/saved"]);
    assert_eq!(project.git(&["show", &format!("{saved}:src/app.txt")]), "put aside");
}

#[test]
fn a_stash_of_edits_that_baton_has_seen_outlasts_a_prune() {
    let project = project();
    project.start("quick", &[]).assert_code(0);
    let folder = project.workdir();
    project.write(folder.join("src/app.txt"), "put aside\n");
    project.baton(&["apply"]).assert_code(2);
    project.git(&["-C", folder.to_str().unwrap(), "stash"]);

    project.git(&["gc", "--prune=now"]);
    let stashed = project.git(&["-C", folder.to_str().unwrap(), "show", "stash:src/app.txt"]);
    assert_eq!(stashed, "put aside");
}

#[test]
fn what_set_up_overwrites_is_kept_and_what_it_leaves_alone_stays() {
    let lines =
        "workspace.setup = 'echo seed > app.db; echo seed > made.db'\nworkspace.teardown = 'true'";
    let project = project_on(Host::Command, lines);
    project.write(".gitignore", "*.db\n");
    project.start("quick", &[]).assert_code(0);
    for path in ["app.db", "notes.db"] {
        project.write(project.workdir().join(path), "mine\n");
    }
    let tried = project.baton(&["try", "--", "cat", "app.db", "notes.db"]);
    assert_eq!(tried.assert_code(0).stdout, "seed\nmine\n");
    assert_eq!(copy_told_in(&project, &tried.stderr, "app.db"), "mine\n");
    assert_eq!(project.run("sh", &["-c", "ls .git/baton/runs/demo/kept/*"]).stdout, "app.db\n");
}

#[test]
fn each_linked_worktree_gets_what_is_new_to_it() {
    let project = project();
    project.git(&["worktree", "add", "-q", "../linked"]);
    let script = Script::new().on("develop", [write("src/new.txt", "1\n")]);
    project.play(script.on("develop", [write("src/new.txt", "2\n")]));
    let apply_in_both =
        || project.run("sh", &["-c", "baton apply demo && cd ../linked && baton apply demo"]);
    project.start("quick", &[]).assert_code(0);
    apply_in_both().assert_code(0);
    project.baton(&["revise", "-m", "More"]).assert_code(0);
    apply_in_both().assert_code(0);
    assert_eq!(project.read("../linked/src/new.txt"), "2\n");
}

#[test]
fn a_worktree_that_cannot_be_cleared_stops_neither_runs_nor_clean() {
    let project = project();
    project.write(".gitignore", "*.log\n");
    project.start("quick", &[]).assert_code(0);
    let mine = project.workdir().join("mine.log");
    project.write(&mine, "mine\n");
    project.write(".git/baton/runs/demo/kept", "a file where the backups should go");

    project
        .baton(&["run", "Next", "-w", "quick"])
        .assert_code(0)
        .assert_says("taking another worktree");
    project
        .baton(&["clean"])
        .assert_code(1)
        .assert_says("Removed 1 worktree")
        .assert_says("was not removed");
    assert_eq!(project.read(&mine), "mine\n");
}

#[test]
fn a_failed_teardown_is_tried_again_by_clean() {
    let project =
        project_on(Host::Command, "workspace.teardown = '[ -e ~/up ] || exit 7; echo down'");
    project.start("quick", &[]).assert_code(0).assert_says("Compose project baton-");
    project.write(project.home().join("up"), "");
    project.baton(&["clean"]).assert_code(0).assert_says("Removed 1 worktree");
    assert!(project.read(".git/baton/runs/demo/teardown.log").contains("down"));
}

#[test]
fn a_stash_of_edits_that_baton_has_restored_outlasts_a_prune() {
    let project = project();
    project.start("quick", &[]).assert_code(0);
    project.write(project.workdir().join("src/app.txt"), "put aside\n");
    project.baton(&["clean"]).assert_code(0);
    let folder = project.baton(&["path"]).assert_code(0).stdout.clone();
    project.git(&["-C", folder.trim_end(), "stash"]);

    project.git(&["gc", "--prune=now"]);
    assert_eq!(project.git(&["-C", folder.trim_end(), "show", "stash:src/app.txt"]), "put aside");
}

#[test]
fn what_an_agent_or_the_teardown_destroys_of_the_users_unseen_work_is_kept() {
    let project = project_on(Host::Command, "workspace.teardown = 'rm -f *.local'");
    project.write(".gitignore", "*.local\n");
    project.write(".gitattributes", "*.nb filter=strip\n");
    project.write("a.nb", "in\n");
    project
        .write("strip.sh", "while read -r line; do [ \"$line\" = out ] || echo \"$line\"; done\n");
    project.git(&["config", "filter.strip.clean", "sh strip.sh"]);
    project.play(Script::new().on("develop", [shell("rm notes.local; echo new > a.nb")]));
    project.start("feature", &[]).assert_code(3);
    project.write(project.workdir().join("notes.local"), "notes\n");
    project.write(project.workdir().join("a.nb"), "in\nout\n");
    let said = project.baton(&["approve"]).assert_code(0).stderr.clone();
    assert_eq!(copy_told_in(&project, &said, "notes.local"), "notes\n");
    assert_eq!(copy_told_in(&project, &said, "a.nb"), "in\nout\n");

    project.write(project.workdir().join("later.local"), "later\n");
    let said = project.baton(&["try", "--", "true"]).assert_code(0).stderr.clone();
    assert_eq!(copy_told_in(&project, &said, "later.local"), "later\n");
}

#[test]
fn a_folder_that_set_up_made_hides_nothing_from_the_checks_or_the_next_run() {
    let project =
        project_on(Host::Command, "workspace.setup = 'mkdir -p data/empty; echo seed > data/db'");
    project.write(".gitignore", "data/\n");
    project.write("check.sh", "[ -d data/empty ] && [ ! -e data/helper ] && grep seed data/db\n");
    let script = Script::new().on("develop", [shell("echo 1 > data/helper; echo 1 > src/a.txt")]);
    project.play(script.on("develop", [write("src/b.txt", "1\n")]));
    project.start("quick", &[]).assert_code(0);
    project.write(project.workdir().join("data/db"), "mine\n");
    let next = project.baton(&["run", "Next", "-w", "quick"]);
    assert_eq!(copy_told_in(&project, &next.assert_code(0).stderr, "data/db"), "mine\n");
}

#[test]
fn the_runs_spec_wins_a_conflict_and_the_users_is_kept() {
    let (project, spec) = (project(), "docs/specs/demo-spec.md");
    project.start("feature", &["--yes"]).assert_code(0);
    project.write(spec, "my own\n");
    project.write("other.txt", "newer\n");
    project.baton(&["sync"]).assert_code(0);
    let said = project.baton(&["apply"]).assert_code(0).stderr.clone();
    assert_eq!(copy_told_in(&project, &said, spec), "my own\n");
    assert_eq!(project.read(spec), project.read(project.workdir().join(spec)));
}

#[test]
fn what_is_left_uncommitted_of_an_applied_result_stays_the_runs() {
    let project = project();
    project
        .play(Script::new().on("develop", [shell("echo 1 >> src/app.txt; echo 1 > src/new.txt")]));
    project.start("quick", &[]).assert_code(0);
    project.baton(&["apply"]).assert_code(0);
    project.git(&["commit", "-qam", "The tracked half"]);
    project.baton(&["sync"]).assert_code(0);
    assert_eq!(project.git(&["diff", "--name-only", "main", "baton/demo"]).trim(), "src/new.txt");
}

#[test]
fn set_up_runs_again_once_a_role_has_changed_its_files() {
    let project = project_on(
        Host::Command,
        "workspace.setup = 'mkdir -p lib; [ -e lib/app.txt ] || cp src/*.txt lib'",
    );
    project.write(".gitignore", "lib/\n");
    project.write("check.sh", "[ -e lib/new.txt ] && ! grep edited lib/app.txt\n");
    let work = shell("echo new > src/new.txt; cp src/new.txt lib; echo edited > lib/app.txt");
    project.play(Script::new().on("develop", [work]));
    let said = project.start("quick", &[]).assert_code(0).stderr.clone();
    assert_eq!(copy_told_in(&project, &said, "lib/app.txt"), "edited\n");
}

fn sh(project: &Scratch, line: &str) -> Ran {
    project.run("sh", &["-c", line])
}

#[test]
fn a_file_that_was_moved_back_from_its_backup_is_kept_again() {
    let project = project();
    project.write(".gitignore", "*.local\n");
    project.start("quick", &[]).assert_code(0);
    project.write(project.workdir().join("notes.local"), "mine\n");
    project.baton(&["revise", "-m", "More"]).assert_code(0);
    sh(&project, r#"mv .git/baton/runs/demo/kept/*/notes.local "$(baton path)""#).assert_code(0);
    let said = project.baton(&["revise", "-m", "More"]).assert_code(0).stderr.clone();
    assert_eq!(copy_told_in(&project, &said, "notes.local"), "mine\n");
}

#[test]
fn a_repository_in_the_place_of_the_worktrees_own_is_kept() {
    for command in ["apply", "clean"] {
        let project = project();
        project.start("quick", &[]).assert_code(0);
        sh(&project, r#"cd "$(baton path)" && rm .git && git init -q"#).assert_code(0);
        project.baton(&[command]).assert_code(0);
        sh(&project, "ls .git/baton/runs/demo/kept/*/.git/HEAD").assert_code(0);
    }
}

#[test]
fn apply_writes_into_no_other_repository_and_through_no_link() {
    let project = project();
    project.write(".gitignore", "/docs\n");
    project.play(Script::new().on("develop", [shell("mkdir lib; echo 1 | tee lib/new > src/new")]));
    project.start("feature", &["--yes"]).assert_code(0);
    sh(&project, "git init -q lib; mkdir ../wiki; ln -s ../wiki docs").assert_code(0);
    let applied = project.baton(&["apply", "--json"]).assert_code(0).json();
    assert_eq!(applied["files"], json!(["src/new"]));
    let skipped = applied["skipped"].to_string();
    assert!(skipped.contains("lib/new") && skipped.contains("docs/specs/demo-spec.md"));

    project.write("newer.txt", "mine\n");
    project.baton(&["sync"]).assert_code(0);
    sh(&project, "rm -rf lib docs").assert_code(0);
    project.baton(&["apply"]).assert_code(0);
    assert!(project.exists("lib/new") && project.exists("docs/specs/demo-spec.md"));
}

#[test]
fn a_run_goes_on_in_a_copy_of_the_checkout_and_in_one_that_was_restored() {
    let project = project();
    project.start("feature", &[]).assert_code(3);
    sh(&project, "cp -a . ../backup; cp -al . ../links; cd ../links; baton approve").assert_code(0);
    project.baton(&["approve"]).assert_code(0);
    sh(&project, "rm -rf .git; cp -a ../backup/.git .git").assert_code(0);
    project.baton(&["approve"]).assert_code(0);
}

#[test]
fn an_in_place_run_takes_no_other_worktree_for_its_own() {
    let project = project();
    let start = "git worktree add -q ../a/app; cd ../a/app; baton run Add -w feature --in-place";
    sh(&project, start).assert_code(3);
    sh(&project, "cp -a ../a/app ../a/copy; cd ../a/copy; baton approve").assert_code(2);
    let again = "git worktree remove -f ../a/app; git worktree add -q ../b/app app; cd ../b/app";
    sh(&project, &format!("{again}; baton approve")).assert_code(2).assert_says("works in place");
}

#[test]
fn what_was_saved_during_one_set_up_outlasts_the_next() {
    let setup = "echo seed > app.db; mkdir .venv && echo mine >> app.db; true";
    let project = project_on(
        Host::Command,
        &format!("workspace.setup = '{setup}'\nworkspace.teardown = 'true'"),
    );
    project.write(".gitignore", "*.db\n");
    project.start("quick", &[]).assert_code(0);
    let said = project.baton(&["try", "--", "true"]).assert_code(0).stderr.clone();
    assert_eq!(copy_told_in(&project, &said, "app.db"), "seed\nmine\n");
}

#[test]
fn what_is_saved_among_set_ups_files_during_the_checks_is_kept() {
    let lines =
        "workspace.setup = 'mkdir -p data; echo seed > data/db'\nworkspace.teardown = 'rm -r data'";
    let project = project_on(Host::Command, lines);
    project.write(".gitignore", "data/\n");
    project.write("check.sh", "echo mine >> data/db\n");
    let said = project.start("quick", &[]).assert_code(0).stderr.clone();
    assert_eq!(copy_told_in(&project, &said, "data/db"), "seed\nmine\n");
}

#[test]
fn a_set_up_that_skips_what_is_done_starts_afresh_after_an_edit() {
    let setup = "[ -d data ] || { mkdir -p data/empty; echo seed | tee data/db > data/other; }";
    let project = project_on(Host::Command, &format!("workspace.setup = '{setup}'"));
    project.write(".gitignore", "data/\n");
    project.write("check.sh", "grep seed data/db && echo row > data/db\n");
    project.start("quick", &[]).assert_code(0);
    project.baton(&["revise", "-m", "More"]).assert_code(0);
    project.baton(&["run", "Next", "-w", "quick"]).assert_code(0);
}
