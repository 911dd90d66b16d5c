//! Every view in both languages: wide and narrow, light and dark. Nothing may overflow the screen.
//!
//! `BATON_SCREENSHOTS` names a folder to save a picture of each in.

use std::path::Path;

use super::browser::Browser;
use super::{Ui, html_report, qa_with_picture};
use crate::rig::*;

const LOGIN: &str = "<body style='font:20px sans-serif;padding:24px'><h2>Sign in</h2><p><input value=me@example.com></p>";
const CODE: &str = "export function cooldown(button, seconds = 5) {\n  button.disabled = true;\n  setTimeout(() => { button.disabled = false; button.textContent = labelFor(button, 'ready'); }, seconds * 1000);\n}\n";

fn look(browser: &mut Browser, name: &str) {
    let mut backgrounds = Vec::new();
    for (width, scheme) in [(390, "light"), (1280, "dark"), (1280, "light")] {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        browser.call("Emulation.setEmulatedMedia", features);
        browser.resize(width, 900);
        let overflows = "document.documentElement.scrollWidth > innerWidth";
        assert_eq!(browser.eval(overflows), false, "{name} at {width} pixels");
        backgrounds.push(browser.eval("getComputedStyle(document.body).background"));
        if let Some(folder) = std::env::var_os("BATON_SCREENSHOTS") {
            let height = browser.eval("Math.ceil(document.body.scrollHeight)").as_u64().unwrap();
            browser.resize(width, height);
            browser.screenshot(&Path::new(&folder).join(format!("{name}-{width}-{scheme}.png")));
        }
    }
    assert_ne!(backgrounds[1], backgrounds[2], "{name} has no dark look");
}

fn tour(language: &str, request: &str, spec: &str, [waiting, done]: [&str; 2]) {
    let (project, building) = (project_on(Host::Command, "checks.lint = \"true\""), Gate::new());
    let mut browser = Browser::start(&project);
    let failing = browser.picture(
        &format!("{LOGIN}<button>Resend</button>"),
        640,
        project.root().join("1.png"),
    );
    let passing = browser.picture(
        &format!("{LOGIN}<button disabled>Resend in 5 s</button>"),
        640,
        project.root().join("2.png"),
    );
    let cards = [
        card("form", "markup", &["src/form.html"], &[]),
        card("mail", "integration", &["src/mail.js"], &[]),
        card("timer", "frontend", &["src/timer.js", "src/app.txt"], &["form"]),
    ];
    project.play(
        Script::new()
            .on("intake", [spend(0.12), finish_with(json!({"route": "large", "summary": request}))])
            .on("design", [spend(0.31), write("docs/plans/demo-plan.md", spec)])
            .on("cards", [spend(0.08), finish_with(json!({ "cards": cards }))])
            .on_card("build", "mail", [until(&building), write("src/mail.js", "export {};\n")])
            .on_card(
                "build",
                "timer",
                [
                    until(&building),
                    write("src/timer.js", CODE),
                    write("src/app.txt", "BUG\n"),
                    spend(0.44),
                ],
            )
            .on("rework", [write("src/app.txt", "fixed\n")])
            .on("rework", [write("src/timer.js", CODE.replace("= 5", "= 6"))])
            .on(
                "qa",
                [qa_with_picture(&failing, "fail", "The button can be pressed again at once.")],
            )
            .on("qa", [qa_with_picture(&passing, "pass", "It counts down from five.")])
            .on("review", [finding("follow_up", "minor", "The delay could be a setting.")]),
    );
    let start = |name, workflow, more: &[&str]| {
        project.baton(&[&["run", request, "--name", name, "--workflow", workflow], more].concat())
    };
    start("demo", "team", &[]).assert_code(3);
    start("reviewed", "feature", &["--yes"]).assert_code(0);
    let ui = Ui::start(&project);
    browser.open(&ui.link);
    browser.wait_for("#runs > :first-child", waiting);
    look(&mut browser, &format!("{language}-runs"));
    browser.open(&format!("{}run?run=reviewed", ui.link));
    browser.wait_for("#findings", "The delay could be a setting.");
    look(&mut browser, &format!("{language}-findings"));

    browser.open(&ui.demo());
    assert_eq!(browser.eval("document.documentElement.lang"), language);
    look(&mut browser, &format!("{language}-gate"));
    browser.click("button[value=approve]");
    browser.wait_for("#now", "build timer");
    browser.wait_for("#now", "build mail");
    browser.wait(
        "(([a, b]) => a.left < b.right && b.left < a.right && a.top != b.top)(
            [...document.querySelectorAll('.lane .busy')].map(bar => bar.getBoundingClientRect()))",
    );
    look(&mut browser, &format!("{language}-live"));
    building.open();
    browser.wait_for("#state", done);
    browser.open(&html_report(&project));
    browser
        .eval("document.querySelectorAll('#step-8, #checks-1').forEach(fold => fold.open = true)");
    look(&mut browser, &format!("{language}-report"));
    assert_eq!(browser.complaints, [""; 0]);
}

#[test]
#[ignore = "needs Chromium: cargo xtask test"]
fn in_english() {
    let spec = "# A cooldown for Resend\n\nAfter a code is sent, **Resend** waits for five seconds.\n\n\
        | State | Label |\n|---|--:|\n| Ready | Resend |\n| Waiting | Resend in 5 s |\n\n- The timer survives a reload.\n";
    tour(
        "en",
        "Add a five-second cooldown to the Resend button",
        spec,
        ["waiting for you", "done"],
    );
}

#[test]
#[ignore = "needs Chromium: cargo xtask test"]
fn in_korean() {
    let spec = "# 재전송 대기 시간\n\n인증 번호를 보낸 뒤 **재전송** 버튼은 5초 동안 누를 수 없습니다.\n\n\
        | 상태 | 문구 |\n|---|--:|\n| 준비 | 재전송 |\n| 대기 | 5초 뒤 재전송 |\n\n- 새로 고쳐도 타이머는 유지됩니다.\n";
    tour(
        "ko",
        "로그인 화면의 재전송 버튼에 5초 대기 시간을 추가해 주세요",
        spec,
        ["결정 대기", "완료"],
    );
}
