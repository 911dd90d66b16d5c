//! Each route of `examples/cv-site`.

use super::source;
use crate::rig::*;

const LETTER: &str = "content/cover-letter.md";

fn cv_site(route: &str, script: Script) -> Scratch {
    let project = bare_project(Host::Command);
    let example = source("examples/cv-site/.");
    project.run("cp", &["-R", example.to_str().unwrap(), "."]).assert_code(0);
    project.configure(Host::Command, &project.read(".baton/config.toml"));
    project.commit("Start the site");
    project.play(script.on("intake", [finish_with(json!({ "route": route }))]));
    project
}

fn start(project: &Scratch, request: &str) -> Ran {
    project.baton(&["run", request, "--name", "demo"])
}

#[test]
fn a_cover_letter_is_edited_read_by_two_at_once_and_checked_for_facts() {
    let both_reading = Gate::new();
    let opener = both_reading.clone();
    let open = plan(move |_| {
        opener.open();
        Vec::new()
    });
    let script = Script::new()
        .on("edit", [write(LETTER, "I led a team of ten (2021-09 to 2025-12).\n")])
        .on("edit", [write(LETTER, "I led a team of ten (2022-09 to 2025-12).\n")])
        .on("edit", [write(LETTER, "I led a team of four (2022-09 to 2025-12).\n")])
        .on("screening", [until(&both_reading)])
        .on("interview", [open])
        .on("facts", [finding("scope_blocker", "major", "The team had four, not ten.")])
        .on("facts", []);
    let project = cv_site("content", script);
    start(&project, "Shorten the cover letter").assert_code(0);

    let stages = project.stages().join(" ").replace("interview screening", "screening interview");
    assert_eq!(stages, "intake edit edit screening interview facts edit screening interview facts");
    let edits = project.calls_to("edit");
    assert_eq!(edits[0].step["write"], json!(["content/**"]));
    assert!(edits[1].brief.contains("cover-letter.md:1:2021-09 to 2025-12"));
    assert!(edits[2].brief.contains("The team had four, not ten."));
    assert!(project.calls_to("screening")[0].brief.contains("You screen applications"));
    assert!(project.diff().contains("+I led a team of four (2022"));
    assert_eq!(project.status()["outcome"], "approved");
}

#[test]
fn research_ends_with_an_approved_plan_and_changes_no_page() {
    let project = cv_site("research", Script::new());
    start(&project, "Study this posting\n\nDone criteria: a plan").assert_code(3);
    project.baton(&["approve"]).assert_code(0);
    let report = project.baton(&["report"]).stdout;
    assert!(report.contains("a plan") && !report.contains("Development"), "{report}");
    assert_eq!(project.stages(), ["intake", "research", "strategy"]);
    let changed = project.baton(&["report", "--json"]).json()["changed_files"].clone();
    let notes =
        json!({"docs/research/demo-notes.md": "added", "docs/research/demo-plan.md": "added"});
    assert_eq!(changed, notes);
}

#[test]
fn of_two_reviewers_each_is_shown_with_its_own_findings() {
    let script = Script::new()
        .on("edit", [write(LETTER, "I led a team.\n")])
        .on("edit", [write(LETTER, "I led a team of four.\n")])
        .on("screening", [finding("scope_blocker", "major", "Give a number.")])
        .on("screening", []);
    let project = cv_site("content", script);
    start(&project, "Shorten the cover letter")
        .assert_code(0)
        .assert_says("(recruiter) found 1")
        .assert_says("(team-lead) found 0")
        .assert_says("(all reviewers: rejected, 1 open)");
    assert!(project.diff().contains("- `recruiter`: **F1**"), "{}", project.diff());
    project.baton(&["report"]).assert_says("screening + interview saw tree");
}

#[test]
fn init_keeps_the_scope_of_a_role_that_it_casts() {
    let project = cv_site("screen", Script::new());
    project.baton(&["init", "--yes"]).assert_code(0);
    project.baton(&["run", "Fix the page", "-w", "quick"]).assert_code(0);
    assert_eq!(project.calls_to("develop")[0].step["write"], json!(["site/**"]));
}

#[test]
fn a_screen_goes_through_ux_design_development_and_verification() {
    let script = Script::new().on("verify", [fail_cases(&["TC-002"])]).on("verify", []);
    let project = cv_site("screen", script);
    start(&project, "Add a projects page").assert_code(3);
    assert_eq!(project.stages(), ["intake", "ux", "design"]);
    project.baton(&["approve"]).assert_code(0);
    assert_eq!(project.stages()[3..], ["develop", "verify", "develop", "verify"]);
    assert!(project.diff().contains("+++ b/site/develop.txt"));
    assert_eq!(project.status()["outcome"], "approved");
}
