//! Gates and live lines, in a real terminal.

use super::screen::Screen;
use crate::rig::*;

const SPEC: &str = "docs/specs/demo-spec.md";
const RUN: &str = "baton run --name demo -w feature";

fn planning(specs: &[&str]) -> Scratch {
    let project = project().with_tools(&["tmux"]);
    project.play(
        specs.iter().fold(Script::new(), |script, spec| script.on("plan", [write(SPEC, *spec)])),
    );
    project
}

#[test]
#[ignore = "needs tmux: cargo xtask test"]
fn feedback_brings_a_revision_whose_changes_are_shown_in_korean() {
    let long = "전송 버튼을 누르면 🎉 쿨다운이 시작되고 남은 시간이 버튼에 표시됩니다. ".repeat(3);
    let project = planning(&[
        &format!("# 명세\n\n**3초** 대기\n\n{long}\n"),
        &format!("# 명세\n\n**5초** 대기\n\n{long}\n"),
    ]);
    let screen = Screen::open(&project, 80);
    screen.run(&format!("{RUN} '쿨다운 추가'"));
    assert!(screen.wait_for("나중에").contains("\n명세\n\n3초 대기\n"));
    screen.choose("의견 남기기");
    screen.wait_for("무엇을 고칠까요?");
    screen.enter("5초로 해 주세요");
    assert!(screen.wait_for("+**5초** 대기").contains("-**3초** 대기"));
    screen.choose("승인");

    let shown = screen.wait_for("exit=0");
    assert!(
        shown.contains("demo · feature · 완료") && shown.contains("baton apply demo"),
        "{shown}"
    );
    assert!(project.calls_to("plan")[1].brief.contains("5초로 해 주세요"));
    assert!(screen.coloured().contains('\x1b'));
}

#[test]
#[ignore = "needs tmux: cargo xtask test"]
fn an_edit_is_shown_again_before_it_can_be_approved() {
    let mut project = planning(&["# Spec\n"]);
    project.write(project.home().join("editor"), r#"echo "My own line." >> "$1""#);
    project.set_env("EDITOR", "sh ~/editor");
    let screen = Screen::open(&project, 80);
    screen.run(&format!("{RUN} 'Add a cooldown'"));
    screen.choose("edit");
    screen.wait_for("+My own line.");
    assert_eq!(project.stages(), ["refine", "plan"]);
    screen.choose("approve");
    screen.wait_for("exit=0");
    assert!(project.diff().contains("+My own line."));
}

#[test]
#[ignore = "needs tmux: cargo xtask test"]
fn ctrl_c_and_a_bare_enter_decide_nothing_and_leave_the_terminal_sane() {
    let project = planning(&["# Spec\n"]).with_tools(&["stty"]);
    let screen = Screen::open(&project, 80);
    screen.run(&format!("stty -g > ~/before; {RUN} 'Add a cooldown'"));
    screen.choose("reject");
    screen.wait_for("What should change?");
    screen.press(&["x", "C-c"]);
    screen.wait_for("❯ later");
    screen.press(&["C-c"]);
    screen.wait_for("baton approve demo");
    screen.enter("stty -g > ~/after; echo saved$((1 + 1))");
    screen.wait_for("saved2");
    assert!(screen.shows_cursor());
    assert_eq!(
        project.read(project.home().join("after")),
        project.read(project.home().join("before"))
    );

    screen.enter("baton resume; echo again=$?");
    screen.wait_for("❯ later");
    screen.press(&["Enter"]);
    screen.wait_for("again=3");
    assert_eq!((project.waiting(), project.stages().len()), ("approval".into(), 2));
}

#[test]
#[ignore = "needs tmux: cargo xtask test"]
fn parallel_cards_each_have_a_live_line_that_goes_when_they_end() {
    let (project, gate) = (project().with_tools(&["tmux"]).with_env("NO_COLOR", "1"), Gate::new());
    let mut cards =
        [card("c1", "markup", &["a/**"], &[]), card("c2", "integration", &["b/**"], &[])];
    cards[0]["title"] = json!("버튼 🎉 마크업\u{1b}[31m ".repeat(9));
    let build = |path| [until(&gate), write(path, "x"), says(&"한글 요약 🎉 ".repeat(12))];
    project.play(with_cards(&cards).on_card("build", "c1", build("a/x")).on_card(
        "build",
        "c2",
        build("b/x"),
    ));
    project.start("team", &["--yes", "--detach"]).assert_code(0);
    let screen = Screen::open(&project, 60);
    screen.run("baton watch");
    screen.wait_for("build c1 (markup)");
    let shown = screen.wait_for("build c2 (integration)");
    let live: Vec<&str> = shown.lines().filter(|line| line.contains(" build c")).collect();
    assert!(
        live.len() == 2 && live[0].contains("버튼 🎉 마크업") && live[0].contains('…'),
        "{shown}"
    );

    gate.open();
    let shown = screen.wait_for("exit=0");
    assert!(!shown.contains(|c| ('⠀'..='⣿').contains(&c)), "a spinner is left in\n{shown}");
    assert!(!screen.overflowed(), "{shown}");
    assert!(!screen.coloured().contains('\x1b'));
}

#[test]
#[ignore = "needs tmux: cargo xtask test"]
fn the_driver_and_a_watcher_both_show_which_check_is_running() {
    let project = project().with_tools(&["tmux"]);
    project.write("check.sh", "until test -e ~/go; do sleep 0.05; done\n");
    let screen = Screen::open(&project, 80);
    screen.run("baton run -w quick 'Add a cooldown'");
    screen.wait_for(" checks  test: sh check.sh");
    screen.press(&["C-c"]);
    assert!(!screen.wait_for("exit=130").contains(" checks  test"));

    screen.run("baton resume --detach; baton watch");
    screen.wait_for(" checks  test: sh check.sh");
    project.write(project.home().join("go"), "");
    assert!(screen.wait_for("exit=0").contains("✓ checks passed: test"));
}

#[test]
#[ignore = "needs tmux: cargo xtask test"]
fn a_prompt_notices_an_answer_from_elsewhere_and_follows_the_run() {
    let project = planning(&["# Spec\n"]);
    let screen = Screen::open(&project, 80);
    screen.run(&format!("{RUN} 'Add a cooldown'"));
    screen.wait_for("❯ later");
    project.baton(&["approve"]).assert_code(0);
    let shown = screen.wait_for("exit=0");
    assert!(shown.contains("you chose approve") && shown.contains("baton apply demo"), "{shown}");
    assert!(!shown.contains('❯') && screen.shows_cursor(), "{shown}");
}

#[test]
#[ignore = "needs tmux: cargo xtask test"]
fn keys_pressed_ahead_of_the_menu_and_ctrl_z_decide_nothing() {
    let (project, gate) = (project().with_tools(&["tmux"]), Gate::new());
    project.play(Script::new().on("plan", [until(&gate)]));
    let screen = Screen::open(&project, 80);
    screen.run(&format!("{RUN} 'Add a cooldown'"));
    project.wait_for_call("plan");
    screen.press(&["Down", "Enter"]);
    screen.wait_for("^[[B");
    gate.open();
    screen.wait_for("❯ later");
    screen.press(&["C-z"]);
    screen.wait_for("exit=3");
    assert!(screen.shows_cursor() && project.waiting() == "approval");
}
