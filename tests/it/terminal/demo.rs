//! `baton demo`.

use super::screen::Screen;
use super::{assert_generated, picture};
use crate::rig::*;

fn files(scratch: &Scratch) -> String {
    scratch.run("find", &[scratch.root().to_str().unwrap(), "!", "-name", "tmux"]).stdout
}

#[test]
fn it_catches_both_faults_with_only_git_and_sh_and_leaves_nothing() {
    let scratch = Scratch::empty();
    let (bin, tools) = (scratch.root().join("bin"), scratch.root().join("tools"));
    std::fs::create_dir(&tools).unwrap();
    for tool in ["git", "sh"] {
        std::os::unix::fs::symlink(bin.join(tool), tools.join(tool)).unwrap();
    }
    scratch.write(scratch.home().join(".gitconfig"), "[commit]\ngpgsign = true\n");
    let before = files(&scratch);

    let mut demo = scratch.baton_command(&["demo"]);
    demo.env("PATH", tools).env("GIT_DIR", "elsewhere").env_remove("BATON_HOME");
    let ran = Ran::from(demo.output().unwrap());
    ran.assert_code(0);
    let mut rest = ran.stderr.as_str();
    let story = [
        "scripted",
        "refused",
        "deploy.sh",
        "All tests pass",
        "checks failed",
        "FAIL",
        "checks passed",
        "approved",
    ];
    for part in story {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part} in turn: {ran:#?}")).1;
    }
    assert!(ran.stdout.contains("-ge 50") && !ran.stdout.contains("deploy.sh"), "{}", ran.stdout);
    assert!(!(ran.stdout + &ran.stderr).contains('\x1b'));
    assert_eq!(files(&scratch), before);
}

#[test]
#[ignore = "needs tmux: cargo xtask test"]
fn ctrl_c_ends_it_and_leaves_nothing() {
    let project = project().with_tools(&["tmux"]);
    let (screen, before) = (Screen::open(&project, 80), files(&project));
    screen.run("baton demo");
    screen.wait_for("plan (planner)");
    screen.press(&["C-c"]);
    screen.wait_for("exit=130");
    assert_eq!(files(&project), before);
}

#[test]
#[ignore = "needs tmux: cargo xtask test"]
fn the_capture_in_the_docs_is_what_it_shows() {
    let project = project().with_tools(&["tmux"]);
    let screen = Screen::open(&project, 80);
    screen.run("baton demo --fast");
    screen.wait_for("exit=0");
    let output = |screen: String| -> String {
        let lines = screen.lines().skip(1).take_while(|line| !line.contains("exit=0"));
        lines.map(|line| format!("{line}\n")).collect()
    };
    assert_generated("docs/demo.txt", &output(screen.text()));
    assert_generated("docs/demo.svg", &picture::svg(&output(screen.coloured()), 80));
}
