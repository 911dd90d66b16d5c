//! The page and the report, as a user meets them in a browser.

use super::browser::{Browser, element};
use super::{Ui, html_report, qa_with_picture};
use crate::rig::*;

const HOSTILE: &str = "<img src=x onerror=\"window.owned=1\"><script>window.owned=1</script> \
    [go](javascript:window.owned=1) ![](http://127.0.0.1:9/x.png) \u{202e}\u{1b}[31m";

fn opens_the_screenshot(browser: &mut Browser, selector: &str, width: u32) {
    browser.click(selector);
    let open = element(":popover-open");
    browser.wait(&format!("{open}.naturalWidth == {width} && {open}.clientWidth == {width}"));
    browser.press("Escape");
    browser.wait(&format!("!{open}"));
}

#[test]
#[ignore = "needs Chromium: cargo xtask test"]
fn a_run_is_watched_rejected_and_approved_and_its_screenshots_open() {
    let (project, planned, developed) = (project(), Gate::new(), Gate::new());
    let mut browser = Browser::start(&project);
    let failing = browser.picture("<h1>Wrong</h1>", 500, project.root().join("failing.png"));
    let passing = browser.picture("<h1>Right</h1>", 600, project.root().join("passing.png"));
    project.play(
        Script::new()
            .on("plan", [until(&planned), write("docs/specs/demo-spec.md", "# Wait 3 seconds\n")])
            .on("plan", [write("docs/specs/demo-spec.md", "# Wait 5 seconds\n")])
            .on("develop", [until(&developed), write("src/app.txt", "cooldown\n"), spend(0.25)])
            .on("qa", [qa_with_picture(&failing, "fail", "It does not wait.")])
            .on("qa", [qa_with_picture(&passing, "pass", "It waits.")]),
    );
    let ui = Ui::start(&project);
    browser.open(&ui.link);
    browser.wait_for("main", "There is no run yet");

    let run = project.spawn_run("feature", &[]);
    browser.click("#run-demo");
    browser.wait_for("#now", "plan (planner)");
    browser.wait_for(".stage.lit", "plan");
    browser.click("#step-1 summary");
    browser.wait_for("#step-1 .part", "Add a cooldown");
    planned.open();
    browser.wait_for("#gate .sheet h3", "Wait 3 seconds");
    finished(run).assert_code(3);
    assert_eq!(browser.count("#step-1[open] pre"), 2, "an open step stays open");

    browser.click("button[value=reject]");
    browser.wait_for("#words:user-invalid:focus", "");
    browser.type_text("Make it 5초,\nnot 3 & no less.");
    browser.press("Tab");
    browser.press("Tab");
    browser.press("Enter");
    browser.wait_for("#revision ins", "Wait 5 seconds");
    assert!(project.calls_to("plan")[1].brief.contains("Make it 5초,\nnot 3 & no less."));

    browser.click("button[value=approve]");
    browser.wait_for("#now", "develop (developer)");
    drop(ui);
    browser.wait(&format!("!{}.hidden", element("#offline")));
    developed.open();
    wait_until("the run ends without the page", || project.status()["state"] == "done");

    let ui = Ui::start(&project);
    for (address, own) in [(ui.demo(), ui.link.clone()), (html_report(&project), "file:".into())] {
        browser.open("about:blank");
        browser.requests.clear();
        browser.open(&address);
        browser.wait_for("#state", "done, approved");
        browser.wait_for("#cost tbody", "developer2––$0.25");
        browser.wait_for("#reservations", "Not verified");
        opens_the_screenshot(&mut browser, ".rounds > :first-child .shot", 500);
        opens_the_screenshot(&mut browser, ".rounds > :last-child .shot", 600);
        browser.click("#changes > summary");
        browser.wait_for("#changes .part", "+cooldown");
        browser.click("#trust a");
        browser.wait_for("#checks-2[open]", "sh check.sh");
        browser.requests.retain(|url| !url.starts_with(&own) && !url.starts_with("data:"));
        assert_eq!((&browser.requests, &browser.complaints), (&vec![], &vec![]));
    }
    assert_eq!(browser.count("script, form"), 0, "the report is inert");
    project.baton(&["verify"]).assert_code(0);
}

#[test]
#[ignore = "needs Chromium: cargo xtask test"]
fn hostile_text_stays_text_and_secrets_are_masked() {
    const SECRET: &str = "not-a-real-secret-1234";
    let project = project().with_env("SERVICE_TOKEN", SECRET);
    project.write("check.sh", "cat src/app.txt\n");
    let says_it = || finish_with(json!({ "summary": HOSTILE }));
    project.play(
        Script::new()
            .on(
                "plan",
                [
                    write("docs/specs/demo-spec.md", format!("{HOSTILE}\n\n<div>{SECRET}</div>")),
                    says_it(),
                ],
            )
            .on(
                "develop",
                [
                    write("src/app.txt", format!("{HOSTILE}{SECRET}")),
                    write("src/<b>\"x.txt", "x"),
                    says_it(),
                ],
            )
            .on("review", [finding("scope_blocker", "critical", HOSTILE)]),
    );
    let (ui, mut browser) = (Ui::start(&project), Browser::start(&project));
    let mut is_inert = |address: &str, shown_in: &[&str]| {
        browser.open(address);
        browser.eval("document.querySelectorAll('details').forEach(fold => fold.open = true)");
        browser.wait("!document.querySelector('.part:empty')");
        for place in shown_in {
            browser.wait_for(place, "<script>window.owned=1</script>");
        }
        assert_eq!(browser.count("main :is(script, img, a[href*=owned])"), 0);
        let text = browser.text("main");
        assert!(!text.contains(['\u{202e}', '\u{1b}']) && !text.contains(SECRET));
        assert!(text.contains("[secret]") && browser.eval("typeof owned") == "undefined");
        assert_eq!(browser.complaints, [""; 0]);
    };
    project.baton(&["run", HOSTILE, "--name", "demo", "--workflow", "feature"]).assert_code(3);
    is_inert(&ui.demo(), &["#heading", "#gate .sheet .prose", "#step-2 .part"]);
    project.baton(&["approve"]).assert_code(3);
    for address in [ui.demo(), html_report(&project)] {
        is_inert(&address, &["#gate", "#findings", "#changes", "#checks-1", "#report"]);
    }
}

#[test]
#[ignore = "needs Chromium: cargo xtask test"]
fn an_approval_does_not_cover_a_document_that_changed_after_it_was_shown() {
    let project = project();
    project.start("feature", &[]).assert_code(3);
    let (ui, mut browser) = (Ui::start(&project), Browser::start(&project));
    browser.open(&ui.demo());
    browser.click("#words");
    browser.type_text("Looks right.");
    project.write(project.workdir().join("docs/specs/demo-spec.md"), "# Something else\n");
    browser.click("button[value=approve]");
    browser.wait_for("#revision", "Something else");
    browser.wait_for("#refusal", "changed since it was shown");
    assert_eq!(browser.eval("words.value"), "Looks right.");
    assert_eq!((project.waiting(), project.calls_to("develop").len()), ("approval".into(), 0));
}

#[test]
#[ignore = "needs Chromium: cargo xtask test"]
fn questions_are_answered_and_a_limit_is_raised() {
    let project = project();
    let unclear = json!({"unclear": ["where", "flow"], "questions": ["Which screen?"]});
    let buggy = (0..4).map(|round| [write("src/app.txt", format!("BUG {round}\n"))]);
    let script = buggy.fold(Script::new(), |script, moves| script.on("develop", moves));
    project.play(
        script.on("develop", [write("src/app.txt", "fine\n")]).on("refine", [finish_with(unclear)]),
    );
    project.start("feature", &["--yes"]).assert_code(3);
    let (ui, mut browser) = (Ui::start(&project), Browser::start(&project));
    browser.open(&ui.demo());
    browser.wait_for("#gate", "Which screen?");
    browser.click("#words");
    browser.type_text("The login screen.");
    browser.click("button[value=answer]");
    browser.wait_for("#gate", "src/app.txt:1:BUG 3");
    browser.wait_for("#trust .bad", "1 of 1 failed");
    assert!(project.calls_to("plan")[0].brief.contains("The login screen."));
    assert_eq!(browser.eval("words.value"), "");
    browser.click("button[value=retry]");
    browser.wait_for("#state", "done, approved");
}

#[test]
#[ignore = "needs Chromium: cargo xtask test"]
fn a_killed_run_shows_as_interrupted_and_then_goes_on() {
    let project = project();
    project.play(Script::new().on("develop", [hang()]).on("develop", [write("src/app.txt", "x")]));
    let (ui, mut browser) = (Ui::start(&project), Browser::start(&project));
    let mut run = project.spawn_run("quick", &[]);
    project.wait_for_call("develop");
    browser.open(&ui.demo());
    browser.wait_for("#state", "running");
    run.kill().and_then(|()| run.wait()).unwrap();
    browser.wait_for("#next", "baton resume demo");
    assert_eq!(
        (browser.text("#state"), browser.count("#now, #rest .busy")),
        ("interrupted".into(), 0)
    );
    project.baton(&["resume"]).assert_code(0);
    browser.wait_for("#next", "baton apply demo");
    assert_eq!((browser.count("#step-list .fold"), browser.count(".lane rect")), (2, 3));
}
