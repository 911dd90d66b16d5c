//! A long run and a long diff. These assert what keeps them quick, and print the times.

use std::time::Instant;

use super::browser::{Browser, element};
use super::{Ui, html_report};
use crate::rig::*;

/// Scrolls through the page, a screen for each frame, and gives the median frame in milliseconds.
const SCROLL: &str = "(async () => {
    const frames = [];
    for (let screen = 0; screen < 40; screen++) {
        const start = performance.now();
        scrollTo(0, document.body.scrollHeight * screen / 40);
        await new Promise(requestAnimationFrame);
        frames.push(performance.now() - start);
    }
    return Math.round(frames.sort((a, b) => a - b)[20]);
})()";

fn timed(what: &str, browser: &mut Browser, open: impl FnOnce(&mut Browser)) {
    let started = Instant::now();
    open(browser);
    browser.eval("new Promise(requestAnimationFrame)");
    println!(
        "{what}: opens in {:.0?}, scrolls at {} ms a frame",
        started.elapsed(),
        browser.eval(SCROLL)
    );
}

#[test]
#[ignore = "needs Chromium: cargo xtask test"]
fn a_run_of_a_thousand_steps_sends_only_their_lines() {
    let project = project();
    let note = |n| format!("[[stage]]\nid = 'note-{n}'\nkind = 'document'\nrole = 'planner'\n");
    let notes: String = (0..49).map(note).collect();
    project.write(
        ".baton/workflows/long.toml",
        format!(
            "version = 1\n{notes}[[stage]]\nid = 'review'\nkind = 'review'\nrole = 'code-reviewer'\n\
             on_fail = {{ to = 'note-0', limit = 19 }}"
        ),
    );
    project.play(Script::new().on("review", [finding("scope_blocker", "major", "Not yet.")]));
    project.start("long", &[]).assert_code(3);

    let (ui, mut browser) = (Ui::start(&project), Browser::start(&project));
    assert!(ui.get("run?run=demo").len() < 1000 * 700);
    timed("1,000 steps", &mut browser, |browser| browser.open(&ui.demo()));
    assert_eq!(
        (browser.count("#step-list .fold"), browser.count("#step-list .part > *")),
        (1000, 0)
    );
    browser.click("#step-1000 summary");
    browser.wait_for("#step-1000 .part", "Not yet.");
    let report = html_report(&project);
    timed("1,000 steps, report", &mut browser, |browser| browser.open(&report));
    browser.wait_for("#step-1000 .part", "Not yet.");
}

#[test]
#[ignore = "needs Chromium: cargo xtask test"]
fn a_diff_of_ten_thousand_lines_is_laid_out_only_where_it_is_seen() {
    let project = project();
    let lines: String =
        (1..=10_000).map(|n| format!("export const value{n} = compute({n});\n")).collect();
    project.play(Script::new().on("develop", [write("src/long.txt", lines)]));
    project.start("quick", &[]).assert_code(0);

    let (ui, mut browser) = (Ui::start(&project), Browser::start(&project));
    let last = element("#changes [data-line='10000']");
    for (name, address) in [("page", ui.demo()), ("report", html_report(&project))] {
        browser.open(&address);
        timed(&format!("10,000 lines, {name}"), &mut browser, |browser| {
            browser.click("#changes > summary");
            browser.wait(&last);
        });
        browser.click("#changes [data-line='10000']");
        assert_eq!(
            browser.eval(&format!("{last}.textContent")),
            "+export const value10000 = compute(10000);"
        );
        browser.wait(
            "[...document.querySelectorAll('ins')]
                .filter(line => line.checkVisibility({ contentVisibilityAuto: true })).length < 1000",
        );
    }
}
