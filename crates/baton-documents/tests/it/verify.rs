//! What verifying a folder lets through, and what it names.

use baton_documents::{Verdict, verify_folder};
use fastrand::Rng;

use crate::sample::{CONDUCTOR, DISPATCH, REVIEW, SOURCE, folder, stages};
use crate::{Files, SESSION, docs_first, unfinished};

fn verify(files: &Files) -> Verdict {
    verify_folder(&docs_first(), files)
}

fn approved() -> Files {
    folder(&stages(1), "APPROVED", "stop")
}

fn edited(mut files: Files, path: &str, from: &str, to: &str) -> Files {
    assert!(files[path].contains(from), "{from}");
    files.insert(path.into(), files[path].replacen(from, to, 1));
    files
}

#[track_caller]
fn assert_sound(files: &Files) {
    let verdict = verify(files);
    assert_eq!((verdict.findings, verdict.unfinished), (vec![], None));
}

#[track_caller]
fn assert_names(files: &Files, file: &str, field: &str, words: &str) {
    let findings = verify(files).findings;
    let mut named = findings.iter().filter(|f| f.file == file && f.field == field);
    assert!(named.any(|finding| finding.message.contains(words)), "{findings:#?}");
}

#[test]
fn up_to_three_extra_pairs_verify() {
    for pairs in 0..=3 {
        assert_sound(&folder(&stages(pairs), "DONE_WITH_CONCERNS", "stop"));
    }
}

#[test]
fn each_further_pair_needs_the_users_retry() {
    let mut stages = stages(5);
    assert_names(&folder(&stages, "APPROVED", "stop"), SESSION, "current_stage", "section 22 ");
    stages[20] = "pipeline-orchestrator retry";
    assert_names(&folder(&stages, "APPROVED", "stop"), SESSION, "current_stage", "section 26 ");
    stages[24] = "pipeline-orchestrator retry";
    assert_sound(&folder(&stages, "APPROVED", "stop"));
}

#[test]
fn only_the_users_accept_allows_stop_after_a_rejection() {
    assert_names(
        &folder(&stages(0), "REJECTED", "stop"),
        DISPATCH,
        "dispatch_target",
        "`implementation`",
    );
    let mut stages = stages(3);
    assert_names(&folder(&stages, "REJECTED", "stop"), DISPATCH, "dispatch_target", "must decide");
    stages[20] = "pipeline-orchestrator accept";
    assert_sound(&folder(&stages, "REJECTED", "stop"));
}

#[test]
fn a_finishing_verdict_has_no_blocker_and_is_followed_by_stop() {
    let blocked = edited(approved(), REVIEW, "`SCOPE_BLOCKER`: 0건", "`SCOPE_BLOCKER`: 2건");
    assert_names(&blocked, REVIEW, "issue_classification_counts", "counts 2");
    assert_names(
        &folder(&stages(0), "APPROVED", "implementation"),
        DISPATCH,
        "dispatch_target",
        "`stop`",
    );
}

#[test]
fn a_skipped_swapped_or_repeated_stage_is_named() {
    let [d, g, i, r] = ["document-review", "guide-generation", "implementation", "review"];
    for (played, words) in [
        (vec![d, i, r], "section 3 (구현): `implementation` is out of order"),
        (vec![g, d, i, r], "section 2 (가이드 생성)"),
        (vec![d, g, r, i], "section 4 (리뷰)"),
        (vec![d, g, i, i, r], "section 5 (구현)"),
        (vec![d, g, i, r, d, g, i, r], "section 6 (문서 검토)"),
    ] {
        let stages = [&[CONDUCTOR], &played[..], &[CONDUCTOR]].concat();
        assert_names(&folder(&stages, "APPROVED", "stop"), SESSION, "current_stage", words);
    }
}

#[test]
fn no_decision_of_the_users_skips_a_stage() {
    for decision in ["retry", "accept", "approve", "replan", "revise", "sync", "edit"] {
        let decided = format!("{CONDUCTOR} {decision}");
        let stages =
            [CONDUCTOR, "document-review", &decided, "implementation", "review", CONDUCTOR];
        assert_names(&folder(&stages, "APPROVED", "stop"), SESSION, "current_stage", "section 4 ");
        let stages = [CONDUCTOR, "document-review", "guide-generation", "implementation", &decided];
        assert_names(&folder(&stages, "", "stop"), DISPATCH, "dispatch_target", "`review`");
    }
}

#[test]
fn all_faults_come_at_once_each_with_its_place() {
    let mut files = edited(approved(), REVIEW, "- **verified_files:**", "- **files:**");
    files = edited(files, SESSION, "parent_session_id:** doc-002", "parent_session_id:** doc-009");
    files = edited(
        files,
        SESSION,
        "latest_handoff:** `docs/generated/handoff-manifest.md`",
        "latest_handoff:** a.md",
    );
    files = edited(files, DISPATCH, "timer-20250301", "timer-2");
    files = edited(files, DISPATCH, "skill-pipeline-validation", "project-delivery");
    files = edited(files, REVIEW, "APPROVED", "LGTM");
    files.remove(SOURCE);
    files.remove("docs/generated/guide-generator-handoff.md");
    assert_names(&files, REVIEW, "verified_files", "missing");
    assert_names(&files, SESSION, "parent_session_id", "section 3 ");
    assert_names(&files, SESSION, "latest_handoff", "section 6 ");
    assert_names(&files, DISPATCH, "pipeline_id", "timer-2");
    assert_names(&files, DISPATCH, "run_mode", "project-delivery");
    assert_names(&files, REVIEW, "review_result", "LGTM");
    assert_names(&files, REVIEW, "evidence_paths", SOURCE);
    assert_names(&files, "docs/generated/guide-generator-handoff.md", "", "missing");
    assert_names(&Files::new(), SESSION, "", "missing");
}

#[test]
fn missing_build_output_and_paths_outside_the_project_are_notes() {
    let files = edited(approved(), REVIEW, "`docs/PRD.md` (3장", "`../other/PRD.md` (3장");
    assert_sound(&files);
    let notes = format!("{:?}", verify(&files).notes);
    crate::assert_has(&notes, &["index.html` is build output", "PRD.md` is outside the project"]);
}

#[test]
fn a_run_that_stopped_part_way_is_unfinished_and_no_fault() {
    for (sections, verdict, target, next) in [
        (1, "", "document-review", "document-review"),
        (4, "", "guide-generation", "implementation"),
        (7, "", "review", "review"),
        (8, "APPROVED", "review", "stop"),
        (9, "REJECTED", "implementation", "implementation"),
        (20, "REJECTED", "review", "user-decision"),
    ] {
        let verdict = verify(&folder(&stages(3)[..sections], verdict, target));
        assert_eq!((verdict.findings, verdict.unfinished), (vec![], Some(next.into())));
    }
}

#[test]
fn fields_and_sections_in_a_fenced_example_do_not_count() {
    let example =
        "```markdown\n## Session Update - 예시\n- **current_stage:** `review`\n```\n> 아래에";
    assert_sound(&edited(approved(), SESSION, "> 아래에", example));
}

/// The same document, as another hand or editor might have left it.
fn restyled(text: &str, rng: &mut Rng) -> String {
    let ending = if rng.bool() { "\r\n" } else { "\n" };
    let mut styled = String::from(if rng.bool() { "\u{feff}" } else { "" });
    for line in text.lines() {
        let mut line = line.to_string();
        if let Some((name, value)) = line.strip_prefix("- **").and_then(|l| l.split_once(":**")) {
            let is_word =
                ["run_mode", "current_stage", "review_result", "dispatch_target"].contains(&name);
            let value = match rng.u8(..4) {
                0 if is_word => value.to_uppercase(),
                1 if is_word => value.to_lowercase() + " — 확인함",
                2 if is_word || name.ends_with("_id") || name.ends_with("handoff") => {
                    value.replace('`', "")
                }
                _ => value.into(),
            };
            let name = if rng.bool() { name.to_uppercase() } else { name.into() };
            line = match rng.u8(..5) {
                0 => format!("* **{name}**:{value}"),
                1 => format!("-   **{name} :**  {value}"),
                2 if name.is_ascii() => format!("- {name}:{value}"),
                3 => format!("- **작성자:** 리뷰 에이전트{ending}{ending}- **{name}:**{value}"),
                _ => format!("- **{name}:**{value}"),
            };
        } else if rng.bool() {
            line =
                line.replace("## Session Update -", "##  session update –").replace("  - ", "\t* ");
        }
        styled += &format!("{line}{}{ending}", " ".repeat(rng.usize(..3)));
    }
    styled
}

#[test]
fn how_a_folder_is_typed_changes_nothing() {
    let rejected = folder(&stages(2), "REJECTED", "implementation");
    let without_texts = |files: &Files| {
        let mut import = unfinished(files);
        import.session.texts.clear();
        import
    };
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let mut restyle = |files: &Files| -> Files {
            files.iter().map(|(path, text)| (path.clone(), restyled(text, &mut rng))).collect()
        };
        assert_eq!(verify(&restyle(&approved())), verify(&approved()), "seed {seed}");
        assert_eq!(without_texts(&restyle(&rejected)), without_texts(&rejected), "seed {seed}");
    }
}
