//! An invented folder in the manner of a Korean pipeline that runs on prompts alone: its sections
//! record neither verdicts nor dispatch targets, and its values carry extra words.

use crate::{Files, SESSION, project};

pub(crate) const CONDUCTOR: &str = "pipeline-orchestrator";
pub(crate) const REVIEW: &str = "docs/generated/review-handoff-manifest.md";
pub(crate) const DISPATCH: &str = "docs/generated/orchestrator-handoff.md";
pub(crate) const SOURCE: &str = "app/src/main/java/timer/RetryPolicy.kt";

/// The stages of a run with so many extra pairs, from the first dispatch to the last.
pub(crate) fn stages(extra_pairs: usize) -> Vec<&'static str> {
    let pairs = ["implementation", "review"].repeat(extra_pairs + 1);
    let played = ["document-review", "guide-generation"].into_iter().chain(pairs);
    played.flat_map(|stage| [CONDUCTOR, stage]).chain([CONDUCTOR]).collect()
}

/// `verdict` is that of the last review, and `target` that of the last dispatch.
/// A stage may be followed by the user's decision: `pipeline-orchestrator retry`.
pub(crate) fn folder(stages: &[&str], verdict: &str, target: &str) -> Files {
    let mut files = project(Files::from([(SOURCE.into(), "class RetryPolicy".into())]));
    let mut session = String::from("# 세션 컨텍스트\n\n> 아래에 덧붙이기만 한다.\n");
    let (mut parent, mut previous, mut cycle) = ("없음".to_string(), "없음".to_string(), 0);
    for (index, entry) in stages.iter().enumerate() {
        let (stage, decision) = entry.split_once(' ').unwrap_or((entry, ""));
        let (title, file, further) = handoff(stage, verdict, target);
        let (id, path) =
            (format!("{}-{:03}", &stage[..3], index + 1), format!("docs/generated/{file}"));
        cycle += usize::from(stage == "review");
        let open = match stage {
            "review" if verdict == "REJECTED" => format!(
                "\n  - [SCOPE_BLOCKER] 재시도 간격이 TRD와 다르다 ({SOURCE})\n  - docs/TRD.md에 오프라인 정책이 없다"
            ),
            _ => " 없음".into(),
        };
        let common = format!(
            "- **pipeline_id:** `timer-20250301`
- **run_mode:** `skill-pipeline-validation` (체인 검증)
- **review_cycle:** {cycle}회차
- **session_id:** `{id}`
- **parent_session_id:** {parent}
- **previous_handoff:** {previous}
- **in_scope:**
  - 타이머 시작과 정지
  - 실패한 알림 재시도
- **out_of_scope:** 위젯
- **decision_summary:** {title} 단계를 마쳤다.
- **unresolved_issues:**{open}
- **evidence_paths:**
  - `docs/PRD.md` (3장, `Timer` 요구사항)
  - {SOURCE}:42
  - 빌드 결과: `app/build/reports/tests/index.html`
- **비고:** 특이 사항 없음
"
        );
        session += &format!(
            "\n## Session Update - {title}
- **current_stage:** `{stage}`
{common}- **latest_handoff:** `{path}`
- **resolved_issues:** 없음
- **next_agent_focus:** 핸드오프부터 읽는다.
- **carry_forward_rules:** 범위를 넓히지 않는다.
"
        );
        if !decision.is_empty() {
            session += &format!("- **user_decision:** `{decision}` (사용자 확인함)\n");
        }
        let text = format!(
            "## {title} Handoff
- **completed_agent:** android-{stage}-agent
- **session_context_path:** `{SESSION}`
{common}{further}- **next_agent_required_actions:**
  1. 근거 파일을 확인한다.
"
        );
        files.insert(path.clone(), text);
        (parent, previous) = (id, format!("`{path}`"));
    }
    files.insert(SESSION.into(), session);
    files
}

fn handoff(stage: &str, verdict: &str, target: &str) -> (&'static str, &'static str, String) {
    let context = "- **next_agent_context:** `docs/PRD.md`, `docs/TRD.md`\n";
    match stage {
        "document-review" => (
            "문서 검토",
            "document-reviewer-handoff.md",
            format!(
                "- **updated_documents:** docs/TRD.md
- **corrected_inconsistency_count:** 2건
- **context_snapshot_path:** 없음
{context}"
            ),
        ),
        "guide-generation" => (
            "가이드 생성",
            "guide-generator-handoff.md",
            format!(
                "- **generated_artifacts:** design-intent.md, code-quality-guide.md\n{context}"
            ),
        ),
        "implementation" => (
            "구현",
            "handoff-manifest.md",
            format!(
                "- **implemented_scope:** 타이머, 재시도
- **declared_gaps:**
  - 다크 모드
- **changed_files:** `{SOURCE}`
- **test_results:** 12건 통과
- **test_coverage:** 측정 안 함
- **resolved_issue_counts:** 0건
{context}"
            ),
        ),
        "review" => (
            "리뷰",
            "review-handoff-manifest.md",
            format!(
                "- **review_result:** {verdict} (2차)
- **verified_files:** `{SOURCE}`
- **issue_counts:** Critical 0건, Major 1건
- **issue_classification_counts:**
  - `CONTEXT_BREAK`: 0건
  - `SCOPE_BLOCKER`: {}건
- **test_coverage_status:** 미측정
- **security_checklist_status:** 통과
",
                u8::from(verdict == "REJECTED")
            ),
        ),
        _ => (
            "오케스트레이터",
            "orchestrator-handoff.md",
            format!(
                "- **dispatch_target:** `{target}`\n- **dispatch_reason:** 최신 핸드오프에 따랐다.\n"
            ),
        ),
    }
}
