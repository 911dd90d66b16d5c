//! A run knows where it came from: its base commit, its base branch and its repository.

use std::fs;
use std::path::{Path, PathBuf};

use crate::delivery::{project_with_remote, remote_objects};
use crate::rig::*;

fn develops(path: &str, text: &str) -> Script {
    Script::new().on("develop", [write(path, text)])
}

fn baton_in(project: &Scratch, folder: &Path, arguments: &[&str]) -> Ran {
    project.baton_command(arguments).current_dir(folder).output().unwrap().into()
}

fn sh_in(project: &Scratch, folder: &Path, line: &str) -> String {
    let ran: Ran =
        project.command("sh").args(["-ec", line]).current_dir(folder).output().unwrap().into();
    ran.assert_code(0).stdout.trim().into()
}

fn workdir_in(project: &Scratch, checkout: &Path) -> PathBuf {
    baton_in(project, checkout, &["path", "demo"]).assert_code(0).stdout.trim().into()
}

fn commit_on_a_private_branch(project: &Scratch) {
    project.git(&["switch", "-qc", "spike"]);
    project.write("spike.txt", "PRIVATE\n");
    project.commit("Try something");
}

fn branch_base(project: &Scratch) -> String {
    project.git(&["rev-parse", "baton/demo^"])
}

fn on_the_branch(project: &Scratch) -> String {
    project.git(&["diff", "--name-only", "baton/demo^", "baton/demo"])
}

/// A `feature` run that waits for approval. Gives its worktree and the spec, which the user edited.
fn stopped_with_an_edit(project: &Scratch) -> (PathBuf, &'static str) {
    project.start("feature", &[]).assert_code(3);
    let (workdir, spec) = (project.workdir(), "docs/specs/demo-spec.md");
    project.write(workdir.join(spec), project.read(workdir.join(spec)) + "MY EDIT\n");
    (workdir, spec)
}

#[test]
fn a_switch_of_branch_during_the_run_reaches_neither_the_branch_nor_the_remote() {
    let (project, gate) = (project_with_remote(), Gate::new());
    let base = project.git(&["rev-parse", "HEAD"]);
    project.play(Script::new().on("develop", [until(&gate), write("new.txt", "the change\n")]));
    let driver = project.spawn_run("quick", &[]);
    project.wait_for_call("develop");
    commit_on_a_private_branch(&project);
    gate.open();
    finished(driver).assert_code(0);
    assert_eq!(branch_base(&project), base);

    project.git(&["branch", "-m", "main", "trunk"]);
    project.baton(&["sync"]).assert_code(2).assert_says("--new-base");
    project.baton(&["pr"]).assert_code(0);
    let objects = remote_objects(&project);
    assert!(objects.contains("the change") && !objects.contains("PRIVATE"));
    assert!(project.read(project.home().join("gh-arguments")).contains("--base=trunk\n"));

    project.baton(&["sync", "--new-base"]).assert_code(0);
    assert_eq!(branch_base(&project), project.git(&["rev-parse", "spike"]));
}

#[test]
fn sync_gives_a_branch_once_the_work_under_it_is_committed() {
    let project = project_with_remote();
    project.write("src/app.txt", "uncommitted\n");
    project.play(develops("src/app.txt", "built on it\n"));
    project.start("quick", &[]).assert_code(0).assert_says("baton sync demo");
    project.commit("Commit what the run needs");
    project.baton(&["pr"]).assert_code(1).assert_says("src/app.txt rest on uncommitted work");

    let calls = project.calls().len();
    project.baton(&["sync"]).assert_code(0);
    assert_eq!(project.calls().len(), calls);
    assert_eq!(project.status()["branch"], "baton/demo");
    assert_eq!(branch_base(&project), project.git(&["rev-parse", "HEAD"]));
    project.baton(&["pr"]).assert_code(0);
    project.baton(&["verify"]).assert_code(0);
}

#[test]
fn a_base_that_was_amended_away_is_never_pushed() {
    let project = project_with_remote();
    project.write("oops.txt", "PRIVATE\n");
    project.commit("Commit too much");
    project.play(develops("new.txt", "the change\n"));
    project.start("quick", &[]).assert_code(0);
    project.git(&["rm", "-q", "oops.txt"]);
    project.git(&["commit", "-q", "--amend", "--allow-empty", "-m", "Commit less"]);

    project.baton(&["pr"]).assert_code(2).assert_says("baton sync demo");
    project.baton(&["sync"]).assert_code(0);
    project.baton(&["pr"]).assert_code(0);
    let objects = remote_objects(&project);
    assert!(objects.contains("the change") && !objects.contains("PRIVATE"));
}

#[test]
fn a_revision_after_the_result_was_committed_still_has_a_branch() {
    let project = project();
    project.play(develops("src/app.txt", "one\n").on("develop", [write("src/app.txt", "two\n")]));
    project.start("quick", &[]).assert_code(0);
    project.baton(&["apply"]).assert_code(0);
    project.commit("Take the result");
    project.baton(&["revise", "-m", "Two"]).assert_code(0);
    assert_eq!(project.git(&["show", "baton/demo:src/app.txt"]), "two");
    project.baton(&["sync"]).assert_code(0);
    assert_eq!(branch_base(&project), project.git(&["rev-parse", "HEAD"]));
    assert_eq!(project.git(&["show", "baton/demo:src/app.txt"]), "two");
}

#[test]
fn ignored_documents_are_applied_but_stay_off_the_branch() {
    let project = project();
    project.write(".gitignore", "docs/specs/\ndocs/reviews/\ndocs/qa/\n");
    project.commit("Ignore most documents");
    project.play(develops("new.txt", "the change\n"));
    project.start("feature", &["--yes"]).assert_code(0);
    let paths = on_the_branch(&project);
    let others: Vec<_> = paths.lines().filter(|p| !p.starts_with("docs/test-cases/")).collect();
    assert_eq!(others, ["new.txt"]);
    assert!(paths.contains("docs/test-cases/"));
    project.baton(&["verify"]).assert_code(0);
    project.baton(&["apply"]).assert_code(0);
    assert!(project.exists("docs/specs/demo-spec.md") && project.exists("docs/reviews"));
}

#[test]
fn a_moved_checkout_keeps_its_worktree_with_its_edits_and_its_stash() {
    // A move to another file system is a copy, after which the original is deleted.
    for how in ["mv 'my project' far/renamed", "cp -a 'my project' far/renamed; rm -r 'my project'"]
    {
        let project = project();
        let (workdir, spec) = stopped_with_an_edit(&project);
        sh_in(&project, &workdir, "echo STASHED > README.md; git stash -q -- README.md");
        sh_in(&project, project.root(), &format!("mkdir far; {how}"));
        let moved = project.root().join("far/renamed");
        baton_in(&project, &workdir, &["status"]).assert_says("run baton in the checkout");

        let status = baton_in(&project, &moved, &["status", "demo", "--json"]).json();
        assert_eq!(status["workdir"], workdir.to_str().unwrap());
        assert!(Path::new(status["journal"].as_str().unwrap()).starts_with(&moved));
        assert_eq!(sh_in(&project, &workdir, "git show stash:README.md"), "STASHED");
        assert_eq!(workdir_in(&project, &workdir), workdir);

        // The edited spec is shown again before it counts as approved.
        while baton_in(&project, &moved, &["approve", "demo"]).code == Some(3) {}
        assert!(
            sh_in(&project, &moved, &format!("git show baton/demo:{spec}")).contains("MY EDIT")
        );
        assert!(!project.repo().exists());
    }
}

#[test]
fn a_copy_never_touches_the_original_or_its_worktrees() {
    // The original stays, is renamed, or trades places with its copy.
    for (then, original, copy) in [
        ("true", "my project", "copy"),
        ("mkdir far; mv 'my project' far/away", "far/away", "copy"),
        ("mv 'my project' old; mv copy 'my project'", "old", "my project"),
    ] {
        let project = project();
        project.play(develops("new.txt", "the change\n"));
        let (workdir, spec) = stopped_with_an_edit(&project);
        sh_in(&project, project.root(), &format!("cp -a 'my project' copy; {then}"));
        let [original, copy] = [original, copy].map(|name| project.root().join(name));

        assert_ne!(workdir_in(&project, &copy), workdir);
        for command in ["approve", "apply", "clean"] {
            baton_in(&project, &copy, &[command]).assert_code(0);
        }
        assert!(copy.join("new.txt").exists() && !original.join("new.txt").exists());
        assert_eq!(workdir_in(&project, &original), workdir);
        assert!(project.read(workdir.join(spec)).contains("MY EDIT"));
    }
}

#[test]
fn apply_goes_to_the_linked_worktree_that_it_is_typed_in() {
    let project = project();
    project.play(develops("new.txt", "the change\n"));
    project.start("quick", &[]).assert_code(0);
    project.git(&["worktree", "add", "-q", "../linked"]);
    let linked = project.root().join("linked");
    baton_in(&project, &linked, &["apply"]).assert_code(0);
    assert!(linked.join("new.txt").exists() && !project.exists("new.txt"));
    project.baton(&["apply"]).assert_code(0);
    assert!(project.exists("new.txt"));
}

#[test]
fn an_in_place_run_goes_on_only_in_its_own_checkout() {
    let project = project();
    project.play(develops("new.txt", "the change\n"));
    project.git(&["worktree", "add", "-q", "../linked"]);
    let start = ["run", "Add", "--name", "demo", "--workflow", "feature", "--in-place"];
    baton_in(&project, &project.root().join("linked"), &start).assert_code(3);
    project.git(&["worktree", "move", "../linked", "../moved"]);
    let moved = project.root().join("moved");

    project.baton(&["approve"]).assert_code(2).assert_says(moved.to_str().unwrap());
    assert_eq!(project.workdir(), moved);
    baton_in(&project, &moved, &["approve"]).assert_code(0);
    assert!(moved.join("new.txt").exists() && !project.exists("new.txt"));
}

#[test]
fn an_in_place_run_takes_nothing_from_another_branch() {
    let project = project();
    commit_on_a_private_branch(&project);
    project.git(&["switch", "-q", "main"]);
    project.play(develops("new.txt", "the change\n"));
    project.start("feature", &["--in-place"]).assert_code(3);
    project.git(&["switch", "-q", "spike"]);
    project.baton(&["approve"]).assert_code(2).assert_says("switch back");
    project.git(&["switch", "-q", "main"]);
    project.baton(&["approve"]).assert_code(0);
    assert!(!on_the_branch(&project).contains("spike.txt"));
}

#[test]
fn status_notices_that_the_journal_lost_its_last_lines() {
    let project = project();
    project.start("feature", &[]).assert_code(3);
    let journal = project.path(".git/baton/runs/demo/journal.jsonl");
    let lines = project.read(&journal);
    fs::write(&journal, lines.split_inclusive('\n').take(2).collect::<String>()).unwrap();
    project.baton(&["status", "demo"]).assert_says("it ends early");
}

/// Puts a `git` on the PATH that runs `line` once, after baton's first such `command` in a step.
fn after_git(project: &Scratch, command: &str, line: &str) {
    let (real, script) =
        (project.root().join("bin/git").read_link().unwrap(), project.home().join("git"));
    let (real, repo) = (real.display(), project.repo());
    project.write(
        &script,
        format!(
            "#!/bin/sh\n'{real}' \"$@\"; code=$?\n\
             case \" $* \" in *' {command} '*) if rm ~/armed 2>/dev/null; then\n\
             (cd '{}'; unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE; {line}) >/dev/null 2>&1; fi;; esac\n\
             exit $code\n",
            repo.display()
        ),
    );
    project.run("chmod", &["+x", script.to_str().unwrap()]);
    project.link("git", &script);
}

#[test]
fn a_prune_at_any_point_of_a_step_costs_at_most_a_resume() {
    // A gc that has read the refs earlier deletes objects whatever leads to them now.
    let delete = |text: &str| {
        format!("rm -f .git/objects/$(echo {text} | git hash-object --stdin | sed 's,..,&/,')")
    };
    let prune = || "git prune --expire=now".to_owned();
    for (command, line) in [
        ("update-index", prune()),
        ("write-tree", prune()),
        ("write-tree", delete("work")),
        ("commit-tree", prune()),
        ("update-ref", delete("work")),
        ("update-ref", delete("uncommitted")),
    ] {
        let project = project();
        project.write("notes.txt", "uncommitted\n");
        after_git(&project, command, &line);
        let armed = project.home().join("armed");
        let arm = plan({
            let armed = armed.clone();
            move |_| fs::write(&armed, "").map(|()| Vec::new()).unwrap()
        });
        let work = || write("src/deep/new.txt", "work\n");
        project.play(Script::new().on("develop", [work(), arm]).on("develop", [work()]));
        if project.start("quick", &[]).code != Some(0) {
            project.baton(&["resume"]).assert_code(0);
        }
        assert!(!armed.exists(), "nothing was pruned after {command}");
        project.git(&["fsck", "--connectivity-only"]);
        assert_eq!(project.git(&["show", "baton/demo:src/deep/new.txt"]), "work");
        assert_eq!(project.git(&["show", "refs/baton/runs/demo/head:notes.txt"]), "uncommitted");
        project.baton(&["verify"]).assert_code(0);
        assert!(!project.exists(".git/baton/runs/demo/pins"));
    }
}

#[test]
fn a_prune_between_commands_leaves_drafts_and_earlier_results() {
    let project = project();
    let prune = || project.git(&["gc", "-q", "--prune=now"]);
    project.write("notes.txt", "uncommitted\n");
    project.play(develops("one.txt", "one\n"));
    project.start("feature", &["--yes"]).assert_code(0);
    project.baton(&["apply"]).assert_code(0);

    project.play(Script::new().on("develop", [write("draft.txt", "draft\n"), hang()]));
    let (draft, driver) =
        (project.workdir().join("draft.txt"), project.spawn(&["revise", "-m", "More"]));
    wait_until("the draft", || draft.exists());
    signal(&project, &driver, "INT");
    finished(driver);
    prune();
    project.write(&draft, "draft, edited\n");
    project.play(develops("two.txt", "two\n"));
    project.baton(&["resume"]).assert_code(0);
    prune();
    project.baton(&["verify"]).assert_code(0);
    project.baton(&["apply"]).assert_code(0);
    assert_eq!(project.read("draft.txt"), "draft, edited\n");
}

#[test]
fn a_move_while_a_step_runs_leaves_nothing_at_the_old_path() {
    for more in [&[][..], &["--in-place"]] {
        let (project, gate) = (project(), Gate::new());
        let work = || write("new.txt", "the change\n");
        project.play(Script::new().on("develop", [work(), until(&gate)]).on("develop", [work()]));
        let driver = project.spawn_run("quick", more);
        let step = project.wait_for_call("develop").step;
        let written = Path::new(step["workdir"].as_str().unwrap()).join("new.txt");
        wait_until("the file", || written.exists());
        let moved = project.root().join("moved");
        fs::rename(project.repo(), &moved).unwrap();
        gate.open();
        finished(driver);
        assert!(!project.repo().exists());
        baton_in(&project, &moved, &["resume"]).assert_code(0);
        assert_eq!(sh_in(&project, &moved, "git show baton/demo:new.txt"), "the change");
    }
}

#[test]
fn sync_moves_an_in_place_run_onto_the_work_that_it_rests_on() {
    let project = project();
    project.write("src/app.txt", "uncommitted\n");
    project.git(&["add", "src/app.txt"]);
    project.play(develops("src/app.txt", "built on it\n"));
    project.start("quick", &["--in-place"]).assert_code(0).assert_says("baton sync demo");
    project.git(&["commit", "-q", "-m", "Commit what was staged"]);
    project.baton(&["sync"]).assert_code(0);
    assert_eq!(branch_base(&project), project.git(&["rev-parse", "HEAD"]));
    assert_eq!(project.git(&["show", "baton/demo:src/app.txt"]), "built on it");
    project.baton(&["verify"]).assert_code(0);
}
