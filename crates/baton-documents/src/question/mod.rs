//! A question to the user: what happened, the facts that decide it, and what each answer will do.

mod options;

use baton_core::rules::ATTEMPTS;
use baton_core::*;

use crate::markdown::{Page, block, code, codes, plain, quote, text};
use crate::{Language, say, wording};

const OUTPUT_LINES: usize = 40;
const DIFF_LINES: usize = 300;

/// The question in one plain line.
pub fn headline(state: &State, question: &Question, language: Language) -> String {
    let role = |id: &StepId| state.steps.get(*id).map_or("", |step| &step.role);
    plain(&match &question.cause {
        Cause::NoStructure => say!(
            language,
            "The project's rules do not describe its structure",
            "프로젝트 규칙에 구조 설명이 없습니다"
        ),
        Cause::Unclear { .. } => {
            say!(language, "The request needs your answers", "요청에 대해 확인할 것이 있습니다")
        }
        Cause::Approval { .. } => {
            say!(language, "The plan waits for your approval", "계획이 승인을 기다립니다")
        }
        Cause::Limit { failure: Reason::Findings(_), .. } => say!(
            language,
            "Review findings are still open, and no round is left",
            "리뷰 지적이 남았는데 반복 한도에 이르렀습니다"
        ),
        Cause::Limit { failure: Reason::CasesFailed(_), .. } => say!(
            language,
            "QA cases still fail, and no round is left",
            "QA 케이스가 계속 실패하고 반복 한도에 이르렀습니다"
        ),
        Cause::Limit { .. } => say!(
            language,
            "The checks fail, and no round is left",
            "검사가 실패했고 반복 한도에 이르렀습니다"
        ),
        Cause::NoProgress => say!(
            language,
            "The checks fail as before, and no code changed",
            "코드가 바뀌지 않았고 검사도 똑같이 실패합니다"
        ),
        Cause::Unverified { .. } => say!(
            language,
            "QA could not confirm the fix of a critical finding",
            "치명적인 지적이 고쳐졌는지 QA가 확인하지 못했습니다"
        ),
        Cause::Reported { step, .. } => {
            say!(language, "{} needs your decision", "{} 역할이 결정을 요청했습니다", role(step))
        }
        Cause::RepairsSpent { step, .. } => say!(
            language,
            "The work of {} was refused {ATTEMPTS} times",
            "{} 역할의 결과가 {ATTEMPTS}번 거부되었습니다",
            role(step)
        ),
        Cause::Unexplained { .. } => say!(
            language,
            "Files changed that no step was allowed to change",
            "어느 단계에도 허용되지 않은 파일이 바뀌었습니다"
        ),
        Cause::Unwitnessed => say!(
            language,
            "A step ran without baton's hooks watching",
            "baton 훅의 감시 없이 실행된 단계가 있습니다"
        ),
        Cause::ContractChange { violations, .. } if violations.is_empty() => say!(
            language,
            "Tests were changed, and the originals fail",
            "테스트가 수정되었고 원래 테스트는 실패합니다"
        ),
        Cause::ContractChange { .. } => say!(
            language,
            "The change breaks the public API, a contract or a structure rule",
            "이번 변경이 공개 API, 계약 또는 구조 규칙을 깹니다"
        ),
        Cause::FailingBefore { checks } => say!(
            language,
            "Already failing before this run: {}",
            "작업 전부터 실패하던 검사입니다: {}",
            checks.join(", ")
        ),
        Cause::Budget => say!(language, "The budget is spent", "예산을 모두 썼습니다"),
    })
}

/// The whole question, as Markdown.
pub fn question(state: &State, question: &Question, language: Language) -> String {
    let mut page = Page::default();
    page.add(format!("## {}", text(&headline(state, question, language))));
    facts(&mut page, state, &question.cause, language);
    if let Some(advice) = &question.advice {
        page.add(language.pick("### Impact and advice", "### 영향과 조언"));
        page.add(quote(&advice.impact));
        page.list(texts(&advice.options));
    }
    let option = |choice: &Choice| {
        format!("`{choice}`: {}", options::effect(state, &question.cause, *choice, language))
    };
    page.titled(language.pick("### Options", "### 선택지"), question.options.iter().map(option));
    page.finish()
}

fn facts(page: &mut Page, state: &State, cause: &Cause, language: Language) {
    let cases = |ids: &[CaseId]| -> Vec<String> {
        ids.iter()
            .filter_map(|id| state.cases.get(id))
            .map(|c| wording::case(c, language))
            .collect()
    };
    match cause {
        Cause::NoStructure => page.add(language.pick(
            "Roles need to know where things are, and neither `CLAUDE.md` nor `AGENTS.md` has a \
             filled section such as \"Project structure\". No agent has been called yet. \
             `baton init` can add the section for good.",
            "각 역할은 무엇이 어디에 있는지 알아야 하는데, `CLAUDE.md`와 `AGENTS.md`에 \"프로젝트 구조\" \
             같은 항목이 채워져 있지 않습니다. 아직 에이전트는 호출하지 않았습니다. `baton init`으로 \
             이 항목을 파일에 추가할 수 있습니다.",
        )),
        Cause::Unclear { questions } => {
            let numbered = texts(questions).zip(1..).map(|(line, n)| format!("{n}. {line}\n"));
            page.add(numbered.collect::<String>());
        }
        Cause::Approval { documents, changes_api, changes_tests } => {
            approval(page, state, documents, language);
            page.titled(
                language.pick("It will change the public API:", "바뀌는 공개 API:"),
                texts(changes_api),
            );
            page.titled(
                language.pick("It will change existing tests:", "바뀌는 기존 테스트:"),
                texts(changes_tests),
            );
        }
        Cause::Limit { rounds, failure } => {
            if *rounds > 0 {
                page.add(say!(language, "Times sent back: {rounds}.", "지금까지 {rounds}번 되돌려 보냈습니다."));
            }
            match failure {
                Reason::Findings(ids) => page.list(
                    (ids.iter().filter_map(|id| state.reviews.finding(id)))
                        .map(|f| wording::answered_finding(f, f.response.as_ref(), language)),
                ),
                Reason::CasesFailed(ids) => page.list(cases(ids)),
                _ => failures(page, state, language),
            }
        }
        Cause::NoProgress | Cause::FailingBefore { .. } => failures(page, state, language),
        Cause::Unverified { cases: ids } => page.list(cases(ids)),
        Cause::Reported { step, blocked } => {
            let report = state.steps.get(*step).and_then(|step| step.report.as_ref());
            page.add(quote(report.map_or("", |report| &report.summary)));
            if !blocked.impact.trim().is_empty() {
                page.add(language.pick("The impact:", "영향:"));
                page.add(quote(&blocked.impact));
            }
            page.titled(
                language.pick("It asks to write:", "수정 권한을 요청한 파일:"),
                blocked.paths.iter().map(|path| code(path)),
            );
            page.titled(language.pick("It suggests:", "제안:"), texts(&blocked.options));
        }
        Cause::RepairsSpent { reasons, .. } => {
            page.titled(language.pick("The last time, because:", "마지막 거부 사유:"), texts(reasons));
        }
        Cause::Unexplained { paths } => {
            page.add(language.pick(
                "This run works in your checkout, so they may be yours. baton has not touched them.",
                "작업 폴더에서 바로 실행 중이므로 직접 고치신 파일일 수 있습니다. baton은 건드리지 않았습니다.",
            ));
            page.list(paths.iter().map(|path| code(path)));
        }
        Cause::Unwitnessed => page.add(language.pick(
            "The hooks left no record of it, so baton cannot tell which role did the work. \
             `baton doctor` shows whether they are installed.",
            "훅 기록이 없어서 어느 역할이 작업했는지 알 수 없습니다. `baton doctor`로 훅이 설치되어 \
             있는지 확인하세요.",
        )),
        Cause::ContractChange { violations, tests } => {
            page.list(violations.iter().map(|violation| violation_in_full(violation, language)));
            if let Some(edit) = tests {
                let (files, checks) = (codes(&edit.files), codes(&edit.originals_fail));
                page.add(say!(
                    language,
                    "Edited: {files}. With the originals put back, these checks fail: {checks}.",
                    "수정된 파일: {files}. 원래대로 되돌리면 실패하는 검사: {checks}."
                ));
                page.add(block("diff", &edit.diff, DIFF_LINES));
            }
        }
        Cause::Budget => budget(page, state, language),
    }
}

fn approval(page: &mut Page, state: &State, documents: &[Document], language: Language) {
    let read = state.stage().into_iter().flat_map(|stage| &stage.reads);
    for report in read.filter_map(|id| state.steps.latest(id)?.report.as_ref()) {
        page.add(quote(&report.summary));
    }
    page.titled(
        language.pick(
            "You approve these documents, exactly as they are now:",
            "지금 내용 그대로 승인할 문서:",
        ),
        documents.iter().map(|document| code(&document.path)),
    );
}

fn failures(page: &mut Page, state: &State, language: Language) {
    for result in state.checks.last().into_iter().flat_map(CheckRun::failures) {
        page.add(wording::check(result, language));
        if !result.failed_tests.is_empty() {
            let tests = wording::path_list(&result.failed_tests, language);
            page.add(say!(language, "Failed tests: {tests}", "실패한 테스트: {tests}"));
        }
        if !result.output.trim().is_empty() {
            page.add(block("text", &result.output, OUTPUT_LINES));
        }
    }
}

fn violation_in_full(violation: &Violation, language: Language) -> String {
    let signature = |side: &Option<String>| side.as_deref().map(|side| code(&plain(side)));
    let uses = (!violation.uses.is_empty()).then(|| wording::path_list(&violation.uses, language));
    let details = [
        (language.pick("Before", "변경 전"), signature(&violation.before)),
        (language.pick("After", "변경 후"), signature(&violation.after)),
        (language.pick("Used in", "사용하는 곳"), uses),
    ];
    let details = details.into_iter().filter_map(|(label, v)| Some(format!("\n- {label}: {}", v?)));
    wording::violation(violation, language) + &details.collect::<String>()
}

fn budget(page: &mut Page, state: &State, language: Language) {
    let Budget { usd, tokens } = state.policy().budget;
    let dollars = usd.zip(state.spending.total().cost_usd).map(|(limit, spent)| {
        say!(
            language,
            "${spent:.2} spent; the budget is ${limit:.2}",
            "${spent:.2} 사용, 예산 ${limit:.2}"
        )
    });
    let tokens = tokens.map(|limit| {
        let spent = state.spending.total().tokens();
        say!(
            language,
            "{spent} tokens used; the budget is {limit}",
            "토큰 {spent}개 사용, 예산 {limit}개"
        )
    });
    page.list(dollars.into_iter().chain(tokens));
    page.add(language.pick("The work so far is kept.", "지금까지 한 작업은 그대로 남아 있습니다."));
}

fn texts(lines: &[String]) -> impl Iterator<Item = String> {
    lines.iter().map(|line| text(line))
}
