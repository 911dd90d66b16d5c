//! A worktree has outside resources of its own, and `workspace.teardown` frees them.

use std::collections::BTreeSet;

use baton_testkit::Call;

use crate::rig::*;

/// A project whose set-up, check and teardown each log their name and Compose project.
/// The teardown goes on with `then`.
fn logging_project(host: Host, then: &str, more_config: &str) -> Scratch {
    let project = bare_project(host).with_env("COMPOSE_PROJECT_NAME", "mine");
    project.write(project.home().join("log/lines"), "");
    project.write("log.sh", "echo \"$1 $COMPOSE_PROJECT_NAME\" >> ~/log/lines\n");
    let config = format!(
        "checks.test = 'sh log.sh check'\nsandbox.write = ['~/log']\n{more_config}\n\
         workspace = {{ setup = 'sh log.sh setup', teardown = 'sh log.sh teardown; {then}' }}"
    );
    project.configure(host, &config);
    project.commit("Add the app");
    project
}

/// What ran since the last call, and in which Compose project.
fn take_log(project: &Scratch) -> Vec<(String, String)> {
    let file = project.home().join("log/lines");
    let lines = project.read(&file);
    project.write(&file, "");
    let split = lines.lines().map(|line| line.split_once(' ').unwrap());
    split.map(|(what, name)| (what.into(), name.into())).collect()
}

fn take_commands(project: &Scratch) -> String {
    take_log(project).into_iter().map(|(what, _)| what).collect::<Vec<_>>().join(" ")
}

fn has_one_compose_project_throughout(host: Host) {
    let project = logging_project(host, "", "");
    project.play(Script::new().on("develop", [shell("sh log.sh agent; echo x > a.txt")]));
    project.start("quick", &[]).assert_code(0);
    project.baton(&["try", "--", "sh", "log.sh", "try"]).assert_code(0);

    let (commands, names): (Vec<_>, BTreeSet<_>) = take_log(&project).into_iter().unzip();
    assert_eq!(commands.join(" "), "setup agent check teardown setup try teardown");
    let [name] = Vec::from_iter(names).try_into().unwrap();
    let suffix = name.strip_prefix("baton-").unwrap();
    assert!(suffix.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit()), "{name}");
    project.baton(&["clean"]).assert_code(0);
    assert_eq!(take_commands(&project), "");
}

#[test]
fn everything_in_a_worktree_has_one_compose_project_which_is_not_the_users() {
    has_one_compose_project_throughout(Host::Command);
}

#[test]
#[ignore = "needs the agent programs: cargo xtask test"]
fn the_shell_of_every_host_has_the_worktrees_compose_project() {
    Host::REAL.into_iter().for_each(has_one_compose_project_throughout);
}

#[test]
fn each_card_and_each_repository_has_its_own_project_and_teardown() {
    let (project, both_began) = (logging_project(Host::Command, "", ""), Gate::new());
    let cards = ["a", "b"].map(|id| card(id, "developer", &[&format!("{id}.txt")], &[]));
    let write_card = |call: &Call| vec![write(format!("{}.txt", call.card().unwrap()), "x")];
    project.play(with_cards(&cards).on("build", [until(&both_began), plan(write_card)]));
    let run = project.spawn_run("team", &["--yes"]);
    wait_until("both cards have begun", || project.calls_to("build").len() == 2);
    both_began.open();
    finished(run).assert_code(0);
    let other = logging_project(Host::Command, "", "");
    other.start("quick", &[]).assert_code(0);

    let log = [take_log(&project), take_log(&other)].concat();
    let last_in_each: std::collections::BTreeMap<_, _> =
        log.iter().map(|(what, name)| (name, what.as_str())).collect();
    assert_eq!(Vec::from_iter(last_in_each.into_values()), ["teardown"; 4], "{log:?}");
}

#[test]
fn in_place_the_users_project_stays_and_nothing_is_torn_down() {
    let project = logging_project(Host::Command, "", "");
    project.start("quick", &["--in-place"]).assert_code(0);
    assert_eq!(take_log(&project), [("check".into(), "mine".into())]);
}

#[test]
fn compose_files_of_the_checkout_are_taken_from_the_worktree() {
    let mut project = project();
    let checkout = project.repo().display().to_string();
    project.set_env("COMPOSE_FILE", format!("{checkout}/compose.yaml:/etc/shared.yaml:dev.yaml"));
    project.set_env("COMPOSE_ENV_FILES", format!(".env,{checkout}/.env.dev"));
    project.start("quick", &[]).assert_code(0);
    let seen =
        project.baton(&["try", "--", "sh", "-c", "echo \"$COMPOSE_FILE $COMPOSE_ENV_FILES\""]);
    let here = project.workdir().display().to_string();
    let expected = format!("{here}/compose.yaml:/etc/shared.yaml:dev.yaml .env,{here}/.env.dev\n");
    assert_eq!(seen.stdout, expected);
}

#[test]
fn a_stopped_run_is_torn_down_only_by_its_abort_even_with_a_damaged_journal() {
    for is_damaged in [false, true] {
        let project = logging_project(Host::Command, "", "");
        project.start("feature", &[]).assert_code(3);
        project.baton(&["clean"]).assert_code(0);
        assert_eq!(take_commands(&project), "setup");
        if is_damaged {
            project.write(project.status()["journal"].as_str().unwrap(), "");
        }
        project.baton(&["abort", "demo"]).assert_code(0);
        assert_eq!(take_commands(&project), "teardown");
    }
}

#[test]
fn a_teardown_that_a_kill_cut_short_runs_again_before_the_worktree_is_reused() {
    let project = logging_project(Host::Command, "mkdir ~/log/once && sleep 600; true", "");
    let mut run = project.spawn_run("quick", &[]);
    wait_until("the teardown", || project.exists(project.home().join("log/once")));
    run.kill().unwrap();
    run.wait().unwrap();
    let (_, cut_short) = take_log(&project).pop().unwrap();

    project.baton(&["run", "Another", "-w", "quick"]).assert_code(0);
    assert!(take_log(&project).iter().all(|(_, name)| *name != cut_short));
    project.baton(&["clean"]).assert_code(0);
    assert_eq!(take_log(&project), [("teardown".into(), cut_short)]);
}

#[test]
fn a_teardown_that_fails_or_hangs_is_told_and_changes_nothing() {
    for (then, told) in [("exit 7", "exited with 7"), ("sleep 600", "was stopped after 4 s")] {
        let then = format!("echo x | tee junk.txt >> README.md; {then}");
        let project = logging_project(Host::Command, &then, "limits.step_timeout = '4s'");
        project.start("quick", &[]).assert_code(0).assert_says(told);
        assert_eq!(project.status()["outcome"], "approved");
        assert_eq!(project.read(project.workdir().join("README.md")), "# A project\n");
        assert!(!project.exists(project.workdir().join("junk.txt")));
    }
}
