//! `init`, `doctor` and `completions`.

use super::screen::Screen;
use crate::rig::*;

const CONFIG: &str = ".baton/config.toml";
const ROLE: &str = "---\nname: frontend-developer\ndescription: Builds screens\n---\nBuild it.\n";

#[test]
fn init_writes_only_when_told_and_never_overwrites() {
    let project = Scratch::new();
    let own = [
        ("CLAUDE.md", "# 규칙\r\n\r\nBe kind.\r\n"),
        (".claude/settings.json", "{ \"model\": \"opus\" }"),
        (".claude/agents/frontend-developer.md", ROLE),
        ("Makefile", "test:\n\ttrue\n"),
    ];
    own.iter().for_each(|(path, text)| project.write(path, text));
    project.commit("Add rules");

    project
        .baton(&["init"])
        .assert_code(3)
        .assert_says("make test")
        .assert_says("baton init --yes");
    assert_eq!(project.baton(&["init", "--json"]).assert_code(3).json()["written"], false);
    assert_eq!(project.git(&["status", "--porcelain"]), "");

    project.baton(&["init", "--yes"]).assert_code(0);
    assert!(project.read(CONFIG).contains("frontend-developer"));
    assert!(own.iter().all(|(path, text)| project.read(path).starts_with(text)));
    project.commit("Set up");
    project.baton(&["init", "--yes"]).assert_code(0).assert_says("nothing to add");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs tmux: cargo xtask test"]
fn init_asks_once_in_a_terminal() {
    let project = Scratch::new().with_tools(&["tmux"]);
    project.link("baton", BATON.as_ref());
    let screen = Screen::open(&project, 80);
    screen.run("baton init");
    screen.choose("cancel");
    screen.wait_for("exit=1");
    assert!(!project.exists(CONFIG));
    screen.run("baton init");
    screen.choose("write this");
    screen.wait_for("exit=0");
    assert!(project.exists(CONFIG));
}

/// The level of each of the doctor's findings on a topic, with its message and fix.
fn diagnosis(project: &Scratch, code: i32, topic: &str) -> String {
    let report = project.baton(&["doctor", "--json"]).assert_code(code).json();
    assert_eq!(report["ok"], code == 0);
    let findings = report["findings"].as_array().unwrap().iter().filter(|f| f["topic"] == topic);
    findings
        .map(|f| format!("{} {} {}\n", f["level"], f["message"], f["fix"]).replace('"', ""))
        .collect()
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn doctor_says_who_is_billed_and_what_confines_without_running_anything() {
    let mut project = project_on(Host::Claude, "checks.lint = 'no-such-linter; touch ran'");
    let agent = diagnosis(&project, 0, "agent");
    assert!(
        agent.contains("the key in ANTHROPIC_API_KEY") && agent.contains("confinement: "),
        "{agent}"
    );
    assert!(diagnosis(&project, 0, "checks").contains("ok test: sh check.sh"));
    assert!(!project.exists("ran") && project.requests().is_empty());

    project.configure(Host::Claude, "checks.lint = 'no-such-linter .'");
    assert!(diagnosis(&project, 0, "checks").contains("install `no-such-linter`"));
    project.set_env("BATON_NO_LANDLOCK", "1");
    assert!(diagnosis(&project, 0, "confinement").starts_with("warning none"));
}

#[test]
fn doctor_gives_each_problem_its_fix() {
    assert!(diagnosis(&Scratch::empty(), 1, "repository").contains("git init"));
    let project = Scratch::new();
    assert!(diagnosis(&project, 1, "agent").contains("npm install"));
    project.write(CONFIG, "\nworkflw = 'quick'\n");
    project.baton(&["doctor"]).assert_code(1).assert_says("config.toml:2").assert_says("fix: ");

    let old_git = project.home().join("git");
    project.write(&old_git, "#!/bin/sh\necho 'git version 2.9.5 (Apple Git-1)'\n");
    project.run("chmod", &["+x", old_git.to_str().unwrap()]);
    project.link("git", &old_git);
    assert_eq!(
        diagnosis(&project, 1, "git"),
        "problem 2.9.5 is too old install git 2.38 or later\n"
    );
}

#[test]
fn the_plugin_comes_and_goes_and_doctor_knows() {
    let project = project();
    project.baton(&["init", "--claude"]).assert_code(0);
    assert!(diagnosis(&project, 0, "plugin").starts_with("ok installed"));
    std::fs::remove_file(project.root().join("bin/baton")).unwrap();
    assert!(diagnosis(&project, 0, "plugin").contains("put `baton` on PATH"));
    project.baton(&["init", "--claude", "--remove"]).assert_code(0);
    assert!(diagnosis(&project, 0, "plugin").contains("baton init --claude"));
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs bash: cargo xtask test"]
fn bash_completes_commands_and_options() {
    let script = r#"eval "$(baton completions bash)"
        COMP_WORDS=(baton wat); COMP_CWORD=1; _baton baton wat baton; echo "${COMPREPLY[*]}"
        COMP_WORDS=(baton log --fo); COMP_CWORD=2; _baton baton --fo log; echo "${COMPREPLY[*]}""#;
    assert_eq!(
        project().with_tools(&["bash"]).run("bash", &["-c", script]).stdout,
        "watch\n--follow\n"
    );
}
