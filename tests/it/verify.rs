//! `baton verify RUN` finds each kind of damage, and names its place.

use sha2::{Digest, Sha256};

use crate::rig::*;

const JOURNAL: &str = ".git/baton/runs/demo/journal.jsonl";

fn finished_run() -> Scratch {
    let project = project();
    project.start("feature", &["--yes"]).assert_code(0);
    project.baton(&["verify"]).assert_code(0).assert_says("Not checked:");
    project
}

#[track_caller]
fn assert_finds(project: &Scratch, file: &str, field: &str, message: &str) {
    let verdict = project.baton(&["verify", "--json"]).assert_code(1).json();
    let text = |key: &str| verdict["findings"][0][key].as_str().unwrap();
    assert_eq!(verdict["ok"], false);
    assert!(
        text("file").ends_with(file) && text("field") == field && text("message").contains(message),
        "{verdict}"
    );
}

/// Rewrites the journal with a sound chain and no anchor, as only a forger would.
fn forge(project: &Scratch, edit: impl FnOnce(&mut Vec<Value>)) {
    let journal = project.read(JOURNAL);
    let mut lines: Vec<Value> =
        journal.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    edit(&mut lines);
    let (mut hash, mut text) = (String::new(), String::new());
    for mut line in lines {
        line.as_object_mut().unwrap().shift_remove("hash");
        let rest = line.to_string().split_off(1) + "\n";
        hash = hex::encode(Sha256::digest(hash + &rest));
        text += &format!("{{\"hash\":\"{hash}\",{rest}");
    }
    project.write(JOURNAL, text);
    project.git(&["update-ref", "-d", "refs/baton/runs/demo/journal"]);
}

#[test]
fn an_edited_line_or_a_missing_end_is_found_and_stops_the_run() {
    let project = finished_run();
    let whole = project.read(JOURNAL);
    project.write(JOURNAL, whole.replace("Scripted plan.", "A better plan."));
    assert_finds(&project, "journal.jsonl", "line 5", "edited");

    let lines: Vec<&str> = whole.split_inclusive('\n').collect();
    project.write(JOURNAL, lines[..lines.len() - 2].concat());
    assert_finds(&project, "journal.jsonl", &format!("line {}", lines.len()), "ends early");
    project.baton(&["resume", "demo"]).assert_code(1).assert_says("ends early");
}

#[test]
fn a_sound_chain_does_not_hide_a_skipped_approval_or_an_unrecorded_change() {
    let project = finished_run();
    forge(&project, |lines| lines.retain(|line| line["event"]["type"] != "approved_ahead"));
    assert_finds(&project, "journal.jsonl", "line 6", "step 3 is not due");

    let project = crate::rig::project();
    project.play(Script::new().on("develop", [write("a", "a"), write("b", "b")]));
    project.start("quick", &[]).assert_code(0);
    forge(&project, |lines| {
        drop(lines[2]["event"]["landing"]["changes"].as_array_mut().unwrap().pop())
    });
    assert_finds(&project, "journal.jsonl", "line 3", "also changes `b`");
}

#[test]
fn a_result_that_is_not_the_checked_and_approved_tree_is_found() {
    for (path, message) in
        [("src/app.txt", "after the last checks"), ("docs/specs/demo-spec.md", "was approved")]
    {
        let project = finished_run();
        project.git(&["checkout", "-q", "baton/demo"]);
        project.write(path, "slipped in\n");
        project.commit("Slip something in");
        let result = json!({"commit": project.git(&["rev-parse", "HEAD"]), "tree": project.git(&["rev-parse", "HEAD^{tree}"])});
        forge(&project, |lines| lines.last_mut().unwrap()["event"]["result"] = result);
        assert_finds(&project, path, "", message);
    }
}

#[test]
fn an_edited_document_or_frozen_setting_is_found() {
    let project = finished_run();
    let review = project.workdir().join("docs/reviews/demo-review.md");
    project.write(&review, format!("Approved by everyone\n{}", project.read(&review)));
    assert_finds(&project, "demo-review.md", "line 1", "differs");
    std::fs::remove_file(project.path(".git/baton/runs/demo/documents/plan-handoff.md")).unwrap();
    assert_finds(&project, "plan-handoff.md", "", "missing");
    project
        .run("sh", &["-c", "sed -i 's/sh check.sh/true/' .git/baton/runs/demo/setup-*.json"])
        .assert_code(0);
    assert_finds(&project, ".json", "", "changed after the run froze it");
}

/// Gives every question one more option.
fn offer_abort(lines: &mut [Value]) {
    for line in lines {
        let text =
            line.to_string().replace(r#""approve","reject""#, r#""approve","reject","abort""#);
        *line = serde_json::from_str(&text).unwrap();
    }
}

#[test]
fn a_line_that_other_rules_wrote_is_read_and_named_but_not_judged() {
    let project = project();
    project.start("feature", &[]).assert_code(3);
    forge(&project, |lines| offer_abort(lines));
    assert_finds(&project, "journal.jsonl", "line 5", "other consequences");

    forge(&project, |lines| lines.iter_mut().for_each(|line| line["rules"] = "earlier".into()));
    for command in ["log", "diff", "report", "path"] {
        project.baton(&[command]).assert_code(0);
    }
    assert_eq!(project.status()["waiting"]["options"], json!(["approve", "reject", "abort"]));
    project.baton(&["verify"]).assert_code(0).assert_says("line 5 of the journal, which other");
    project.baton(&["approve"]).assert_code(0);
    project.baton(&["verify"]).assert_code(0).assert_says("line 5 of the journal, which other");
}

#[test]
fn a_document_in_other_words_verifies_by_its_digest_and_is_not_rewritten() {
    const HANDOFF: &str = ".git/baton/runs/demo/documents/plan-handoff.md";
    let (project, earlier) = (finished_run(), "# As an earlier version worded it\n");
    project.write(HANDOFF, earlier);
    forge(&project, |lines| {
        let digest = hex::encode(Sha256::digest(earlier));
        lines.last_mut().unwrap()["documents"]["beside"]["plan-handoff.md"] = digest.into();
    });
    project.baton(&["apply"]).assert_code(0);
    assert_eq!(project.read(HANDOFF), earlier);
    project.baton(&["verify"]).assert_code(0);

    project.write(HANDOFF, "# Edited\n");
    assert_finds(&project, "plan-handoff.md", "", "differs");
}

#[test]
fn settings_that_a_newer_baton_froze_ask_for_an_upgrade() {
    let project = finished_run();
    let settings = r#"{"version":2}"#;
    let digest = hex::encode(Sha256::digest(settings));
    project.write(format!(".git/baton/runs/demo/setup-{}.json", &digest[..12]), settings);
    forge(&project, |lines| lines[0]["event"]["rules"]["setup"] = digest.into());
    project.baton(&["status"]).assert_code(1).assert_says("upgrade baton");
}
