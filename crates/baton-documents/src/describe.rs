//! One-line descriptions of events, for progress and logs.

use baton_core::*;

use crate::markdown::plain;
use crate::{Language, headline, say, wording};

/// Longer text from an agent or the user is truncated; the hand-offs have it in full.
const EXCERPT_CHARS: usize = 160;

/// `state` is the state after the event.
pub fn describe(state: &State, event: &Event, language: Language) -> Option<String> {
    let name = |id: &StepId| state.steps.get(*id).map(|step| step_name(state, step));
    let line = match event {
        Event::Started(start) => {
            let (name, workflow) = (&start.name, &start.policy.workflow_name);
            say!(language, "{name} started ({workflow})", "{name} 시작 ({workflow})")
        }
        Event::Imported(_) => say!(
            language,
            "going on with an unfinished session; its claims are not verified",
            "끝나지 않은 세션을 이어받음. 그 기록은 검증하지 않음"
        ),
        Event::Archived { .. } => say!(
            language,
            "the finished session was moved to its archive",
            "끝난 세션을 보관 폴더로 옮김"
        ),
        Event::StructureGiven { .. } => {
            say!(language, "the project's structure is known", "프로젝트 구조 확인")
        }
        Event::StepStarted { step, attempt: 1, .. } => {
            say!(language, "{} started", "{} 시작", name(step)?)
        }
        Event::StepStarted { step, attempt, .. } => {
            say!(language, "{} started attempt {attempt}", "{} {attempt}번째 시도", name(step)?)
        }
        Event::StepAccepted { step, report, .. } => {
            let result = result(state, state.steps.get(*step)?, report, language);
            format!("{} {result}: {}", name(step)?, excerpt(&report.summary))
        }
        Event::StepRefused { step, reasons, .. } => {
            say!(language, "{} refused: {}", "{} 거부됨: {}", name(step)?, reasons.join("; "))
        }
        Event::StepBlocked { step, report, .. } => {
            say!(
                language,
                "{} is blocked: {}",
                "{} 진행 불가: {}",
                name(step)?,
                excerpt(&report.summary)
            )
        }
        Event::StepHeld { step, .. } => {
            say!(language, "{} is held until you decide", "{} 결정이 있을 때까지 보류", name(step)?)
        }
        Event::StepSuspended { step, .. } => say!(
            language,
            "{} was cut short; the attempt does not count",
            "{} 중단됨. 시도 횟수에는 넣지 않음",
            name(step)?
        ),
        Event::Checked(run) => checks(run, language),
        Event::Unexplained { .. } | Event::Migrated => return None,
        Event::Asked { question } => {
            say!(
                language,
                "waiting for you: {}",
                "결정 대기: {}",
                headline(state, question, language)
            )
        }
        Event::ApprovedAhead { .. } => {
            say!(language, "the plan was approved in advance", "사전 승인에 따라 계획 승인")
        }
        Event::Widened { paths } => {
            say!(language, "you allowed {}", "수정 허용: {}", excerpt(&paths.join(", ")))
        }
        Event::Answered { choice, words } => {
            with_words(say!(language, "you chose {choice}", "사용자 선택 {choice}"), words)
        }
        Event::UserEdited { accepted } => {
            let paths: Vec<_> = accepted.changes.iter().map(|change| &*change.path).collect();
            say!(language, "you edited {}", "사용자가 직접 수정: {}", excerpt(&paths.join(", ")))
        }
        Event::Told { words, timing: Timing::Replan } => {
            with_words(say!(language, "back to planning", "계획 단계로 돌아감"), words)
        }
        Event::Told { words, .. } => with_words(say!(language, "your note", "사용자 메모"), words),
        Event::Revised { words } => with_words(say!(language, "reopened", "다시 열림"), words),
        Event::Synced { conflicts, .. } if conflicts.is_empty() => {
            say!(language, "your newer changes came in", "작업 폴더의 새 변경을 가져옴")
        }
        Event::Synced { conflicts, .. } => say!(
            language,
            "your newer changes came in, with conflicts in {}",
            "작업 폴더의 새 변경을 가져옴. 충돌: {}",
            excerpt(&conflicts.join(", "))
        ),
        Event::Rebased { .. } => {
            say!(language, "rebased onto your HEAD", "현재 HEAD 위로 리베이스함")
        }
        Event::Reloaded { .. } => say!(language, "the rules were reloaded", "규칙을 다시 읽음"),
        Event::Paused => say!(language, "paused", "일시 정지"),
        Event::Halted { cause } => say!(language, "stopped: {cause}", "멈춤: {cause}"),
        Event::Resumed { .. } => say!(language, "resumed", "재개"),
        Event::Aborted => say!(language, "aborted", "실행 취소"),
        Event::Finished { outcome, .. } => wording::outcome(*outcome, language).into(),
        Event::Applied { .. } => say!(language, "applied to your checkout", "작업 폴더에 적용함"),
        Event::Remarked { text } => text.clone(),
        Event::BackedUp { run, place, paths, count } => {
            let what = match (paths.join(", "), count.saturating_sub(paths.len())) {
                _ if paths.is_empty() => say!(language, "unfinished work", "남은 작업"),
                (named, 0) => named,
                (named, more) => say!(language, "{named} and {more} more", "{named} 외 {more}개"),
            };
            match run == state.name() {
                true => say!(
                    language,
                    "kept a copy of {what} at {place}",
                    "{what} 사본을 보관함: {place}"
                ),
                false => say!(
                    language,
                    "kept a copy of {what} from the folder of {run} at {place}",
                    "{run} 폴더의 {what} 사본을 보관함: {place}"
                ),
            }
        }
    };
    Some(plain(&line))
}

/// A step as progress names it: `review 1/2 (code-reviewer)`, `build C2 (markup)`.
/// The round is the one that the run is in, so this is for a step that is under way or just ended.
pub fn step_name(state: &State, step: &Step) -> String {
    let detail = match (&step.card, round(state, step)) {
        (Some(card), _) => format!(" {}", card.id),
        (None, Some((number, most))) => format!(" {number}/{}", most.max(number)),
        (None, None) => String::new(),
    };
    plain(&format!("{}{detail} ({})", step.stage, step.role))
}

fn round(state: &State, step: &Step) -> Option<(u32, u32)> {
    let stage = state.flow().target(&step.stage).filter(|stage| stage.on_fail.is_some())?;
    // A counter shared with other stages includes their rounds, so its number would mislead.
    if stage.counter() != stage.id {
        return None;
    }
    let (used, allowed) = (state.rounds.used(stage), state.rounds.allowed(stage));
    if stage.converge {
        let is_made = state.reviews.last_of(stage).is_some_and(|r| r.steps.contains(&step.id));
        return Some((state.reviews.made_by(stage) + u32::from(!is_made), allowed));
    }
    // A step that has just sent the work back has already used up its round.
    let sent_back = step.status == StepStatus::Accepted
        && (state.steps.current().first().filter(|next| next.id > step.id))
            .is_some_and(|next| next.reason != Reason::InTurn);
    Some((used + u32::from(!sent_back), allowed + 1))
}

fn result(state: &State, step: &Step, report: &Report, language: Language) -> String {
    match step.kind {
        ReportKind::Review => review(state, step, report, language),
        ReportKind::Qa => {
            let all = report.results.len();
            let passed = report.results.iter().filter(|r| r.status == CaseStatus::Pass).count();
            say!(language, "passed {passed} of {all}", "{all}건 중 {passed}건 통과")
        }
        _ => match &report.route {
            Some(route) => say!(language, "chose the route {route}", "경로 {route} 선택"),
            None => say!(language, "done", "완료"),
        },
    }
}

/// Parallel reviewers share one verdict, which is shown with the last one to report.
fn review(state: &State, step: &Step, report: &Report, language: Language) -> String {
    let found = report.findings.iter().flatten().count();
    let own = say!(language, "found {found}", "{found}건 지적");
    let Some(round) = state.reviews.rounds().last().filter(|round| round.steps.contains(&step.id))
    else {
        return own;
    };
    let verdict = wording::verdict_in_words(round, language);
    let verdict = match round.findings.len() {
        0 => verdict.into(),
        open => say!(language, "{verdict}, {open} open", "{verdict}, 지적 {open}건"),
    };
    match round.steps.len() {
        1 => verdict,
        _ => say!(language, "{own} (all reviewers: {verdict})", "{own} (리뷰 전체: {verdict})"),
    }
}

fn checks(run: &CheckRun, language: Language) -> String {
    let failed: Vec<_> = run.failures().map(|result| &*result.name).collect();
    let all: Vec<_> = run.results.iter().map(|result| &*result.name).collect();
    if all.is_empty() {
        say!(language, "no checks are configured", "설정된 검사 없음")
    } else if failed.is_empty() {
        say!(language, "checks passed: {}", "검사 통과: {}", all.join(", "))
    } else {
        say!(language, "checks failed: {}", "검사 실패: {}", failed.join(", "))
    }
}

fn with_words(head: String, words: &Words) -> String {
    if words.text.trim().is_empty() { head } else { format!("{head}: {}", excerpt(&words.text)) }
}

fn excerpt(words: &str) -> String {
    let line = plain(words);
    match line.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
