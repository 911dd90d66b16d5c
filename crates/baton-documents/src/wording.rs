//! How findings, cases, checks and the like are named, the same in every document.

use baton_core::*;

use crate::markdown::{code, codes, text};
use crate::{Language, say};

const SHOWN: usize = 10;
pub(crate) const SEVERITIES: [Severity; 3] = [Severity::Critical, Severity::Major, Severity::Minor];
pub(crate) const CLASSES: [Class; 4] =
    [Class::ContextBreak, Class::ScopeBlocker, Class::DeclaredGap, Class::FollowUp];

/// The start of an object id, enough to find it.
pub(crate) fn tree(id: &str) -> String {
    code(id.get(..12).unwrap_or(id))
}

pub(crate) fn time(at: jiff::Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// The first few paths, and how many more there are.
pub(crate) fn path_list(paths: &[impl AsRef<str>], language: Language) -> String {
    let shown = codes(paths.iter().take(SHOWN));
    match paths.len().saturating_sub(SHOWN) {
        0 => shown,
        more => say!(language, "{shown} and {more} more", "{shown} 외 {more}개"),
    }
}

/// `head: words`, or `head` alone if `words` is blank.
pub(crate) fn with_detail(head: String, words: &str) -> String {
    if words.trim().is_empty() { head } else { format!("{head}: {}", text(words)) }
}

pub(crate) fn class_name(class: Class) -> &'static str {
    match class {
        Class::ContextBreak => "CONTEXT_BREAK",
        Class::ScopeBlocker => "SCOPE_BLOCKER",
        Class::DeclaredGap => "DECLARED_GAP",
        Class::FollowUp => "FOLLOW_UP",
    }
}

pub(crate) fn severity(severity: Severity, language: Language) -> &'static str {
    match severity {
        Severity::Critical => language.pick("critical", "치명적"),
        Severity::Major => language.pick("major", "중요"),
        Severity::Minor => language.pick("minor", "경미"),
    }
}

pub fn finding(finding: &Finding, language: Language) -> String {
    let class = match finding.class {
        Class::ContextBreak => language.pick("context lost", "맥락 누락"),
        Class::ScopeBlocker => language.pick("defect in scope", "범위 내 결함"),
        Class::DeclaredGap => language.pick("left out on purpose", "의도적 제외"),
        Class::FollowUp => language.pick("follow-up", "후속 과제"),
    };
    let (id, severity) = (&finding.id, severity(finding.severity, language));
    format!("**{id}** ({severity}, {class}){}: {}", location(finding), text(&finding.summary))
}

/// Where a finding is, after a space; or nothing.
pub(crate) fn location(finding: &Finding) -> String {
    match (&finding.path, finding.line) {
        (Some(path), Some(line)) => format!(" {}", code(&format!("{path}:{line}"))),
        (Some(path), None) => format!(" {}", code(path)),
        (None, _) => String::new(),
    }
}

pub(crate) fn answered_finding(
    raised: &Finding,
    response: Option<&Response>,
    language: Language,
) -> String {
    let line = finding(raised, language);
    let Some(response) = response else { return line };
    let action = match response.action {
        Action::Fixed => language.pick("Development says it is fixed", "개발 답변(수정함)"),
        Action::Kept => language.pick("Development kept it", "개발 답변(그대로 둠)"),
    };
    format!("{line}\n- {}", with_detail(action.into(), &response.reason))
}

pub fn case_status(status: Option<CaseStatus>, language: Language) -> &'static str {
    match status {
        Some(CaseStatus::Pass) => language.pick("passed", "통과"),
        Some(CaseStatus::Fail) => language.pick("failed", "실패"),
        Some(CaseStatus::Unchecked) => language.pick("could not be checked", "확인 못 함"),
        None => language.pick("not tried", "시도 안 함"),
    }
}

pub(crate) fn case_title(case: &Case) -> String {
    format!("{} {}", code(&case.id), text(&case.summary))
}

/// A case's QA result, with its evidence.
pub(crate) fn case_result(case: &Case, language: Language) -> String {
    let status = format!("QA: **{}**", case_status(case.status(), language));
    let Some(result) = &case.result else { return status };
    let line = with_detail(status, &result.note);
    match path_list(&result.evidence_paths, language) {
        evidence if evidence.is_empty() => line,
        evidence => format!("{line} ({evidence})"),
    }
}

pub(crate) fn case(case: &Case, language: Language) -> String {
    format!("{}\n- {}", case_title(case), case_result(case, language))
}

pub fn check(result: &CheckResult, language: Language) -> String {
    let status = match result.status {
        CheckStatus::Pass => language.pick("passed", "통과"),
        CheckStatus::Fail => language.pick("**failed**", "**실패**"),
    };
    let seconds = result.millis as f64 / 1000.0;
    let mut parts = vec![if result.cached {
        say!(
            language,
            "{status} earlier on the same code, so not run again",
            "같은 코드로 이미 {status}해서 다시 실행하지 않음"
        )
    } else {
        say!(language, "{status} in {seconds:.1} s", "{status}, {seconds:.1}초")
    }];
    if result.flaky {
        parts.push(say!(language, "flaky: it failed once", "불안정: 한 번 실패했음"));
    }
    if result.failed_before {
        parts.push(say!(language, "it also failed before this run", "작업 전에도 실패했음"));
    }
    let command = match result.command.as_str() {
        "" => String::new(),
        command => format!(" ({})", code(command)),
    };
    format!("{}{command}: {}", text(&result.name), parts.join("; "))
}

pub(crate) fn violation(violation: &Violation, language: Language) -> String {
    let (name, path) = (code(&violation.name), code(&violation.path));
    match (violation.kind, &violation.after) {
        (ViolationKind::Api, None) => {
            say!(
                language,
                "Public name removed from {path}: {name}",
                "{path}에서 공개 API 삭제: {name}"
            )
        }
        (ViolationKind::Api, Some(_)) => {
            say!(
                language,
                "Public name changed in {path}: {name}",
                "{path}에서 공개 API 변경: {name}"
            )
        }
        (ViolationKind::ContractFile, _) => {
            say!(language, "Contract file changed: {path}", "계약 파일 변경: {path}")
        }
        (ViolationKind::Structure, _) => {
            say!(language, "Forbidden import in {path}: {name}", "{path}에 금지된 import: {name}")
        }
    }
}

pub fn outcome(outcome: Outcome, language: Language) -> &'static str {
    match outcome {
        Outcome::Approved => language.pick("done, approved", "완료(승인)"),
        Outcome::DoneWithConcerns => language.pick("done, with concerns", "완료(확인할 점 있음)"),
        Outcome::AcceptedByUser => {
            language.pick("done, with exceptions that you accepted", "완료(사용자가 예외를 수용함)")
        }
    }
}

/// The name of a review's verdict, as hand-offs give it.
pub(crate) fn verdict(round: &ReviewRound) -> &'static str {
    match (round.rejected, round.findings.is_empty()) {
        (true, _) => "REJECTED",
        (false, true) => "APPROVED",
        (false, false) => "DONE_WITH_CONCERNS",
    }
}

pub fn verdict_in_words(round: &ReviewRound, language: Language) -> &'static str {
    match (round.rejected, round.findings.is_empty()) {
        (true, _) => language.pick("rejected", "반려"),
        (false, true) => language.pick("approved", "승인"),
        (false, false) => language.pick("passed with concerns", "통과(확인할 점 있음)"),
    }
}
