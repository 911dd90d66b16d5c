//! What was done: the roles' claims, kept apart from what baton and QA found.

use baton_core::*;

use super::Writer;
use crate::history::StageRound;
use crate::markdown::{code, quote, text};
use crate::{say, wording};

const FILES_SHOWN: usize = 100;

impl Writer<'_> {
    /// The summary of each development step. A fix after the checks is shown only if it came last.
    pub(super) fn claims(&mut self) {
        let Writer { state, language, .. } = *self;
        if let Some(asked) = &self.facts.report_asked {
            self.page.add(language.pick("## What you asked to be told", "## 요청하신 보고 항목"));
            self.page.add(quote(asked));
        }
        let work = || state.steps.accepted().filter(|step| step.kind == ReportKind::Work);
        let is_last = |step: &&Step| {
            let fixes = matches!(step.reason, Reason::ChecksFailed | Reason::ContractChangeRefused);
            !fixes || work().next_back().is_some_and(|last| last.id == step.id)
        };
        let claims = work().filter(is_last).filter_map(|step| {
            let card = step.card.iter().map(|card| format!(" {}", card.id)).collect::<String>();
            let name = text(&format!("{}{card} ({})", step.stage, step.role));
            Some(wording::with_detail(name, &step.report.as_ref()?.summary))
        });
        self.section("What development says", "개발 쪽 보고", claims);
    }

    pub(super) fn criteria(&mut self) {
        let Writer { state, language, .. } = *self;
        let line = |case: &Case| {
            let (title, result) = (wording::case_title(case), wording::case_result(case, language));
            let is_for_it = |step: &&Step| {
                let card = step.card.as_ref().map(|card| &card.id);
                let is_own = case.card.is_none() || card == case.card.as_ref();
                step.kind == ReportKind::Work && (is_own || step.cases.contains(&case.id))
            };
            let work = || state.steps.iter().filter(is_for_it);
            let Some(last) = work().next_back() else { return format!("{title}\n- {result}") };
            let claim = match last.status == StepStatus::Accepted && !work().any(Step::is_open) {
                true => language.pick("Development says done", "개발: 완료했다고 보고"),
                false => language.pick("Development is not done", "개발: 미완료"),
            };
            let card =
                case.card.iter().map(|id| say!(language, " (card {})", " (카드 {})", code(id)));
            format!("{title}\n- {claim}{} · {result}", card.collect::<String>())
        };
        let all = state.cases.iter().len();
        let passed = state.cases.iter().filter(|c| c.status() == Some(CaseStatus::Pass)).count();
        let title = say!(
            language,
            "## Done criteria: {passed} of {all} verified",
            "## 완료 기준: {all}건 중 {passed}건 검증"
        );
        self.page.titled(&title, state.cases.iter().map(line));
    }

    pub(super) fn files(&mut self) {
        let Writer { state, language, .. } = *self;
        let lines = state.work.changed().iter().take(FILES_SHOWN).map(|(path, kind)| {
            let how = match kind {
                ChangeKind::Added => language.pick(" (new)", " (추가)"),
                ChangeKind::Modified => "",
                ChangeKind::Deleted => language.pick(" (deleted)", " (삭제)"),
            };
            code(path) + how
        });
        let more = state.work.changed().len().checked_sub(FILES_SHOWN).filter(|more| *more > 0);
        let more = more.map(|more| {
            say!(language, "and {more} more: see `baton diff`", "외 {more}개: `baton diff`로 확인")
        });
        self.section("Changed files", "변경된 파일", lines.chain(more));
    }

    pub(super) fn checks(&mut self) {
        let Writer { state, language, .. } = *self;
        let Some(run) = state.checks.last() else { return };
        let tree = wording::tree(&run.tree);
        let title = say!(language, "## Checks, on tree {tree}", "## 검사 (트리 {tree})");
        self.page.titled(&title, run.results.iter().map(|result| wording::check(result, language)));

        let Inspection { dropped_tests, test_edit, violations, .. } = &run.inspection;
        let dropped = dropped_tests.iter().map(|test| {
            say!(
                language,
                "Removed or newly skipped: {}",
                "삭제되었거나 건너뛰게 됨: {}",
                code(test)
            )
        });
        let edited = test_edit.iter().map(|edit| {
            let files = wording::path_list(&edit.files, language);
            match edit.originals_fail.is_empty() {
                true => say!(language, "Edited: {files}", "수정됨: {files}"),
                false => say!(
                    language,
                    "Edited, and the originals fail: {files}",
                    "수정됨(원래 테스트는 실패): {files}"
                ),
            }
        });
        self.section("Changes to tests", "테스트 변경", dropped.chain(edited));
        let accepted = rules::exceptions(state);
        let violations = violations
            .iter()
            .filter(|violation| !accepted.contains(&Exception::Violation(violation)));
        let violations = violations.map(|violation| wording::violation(violation, language));
        self.section("Changes to the public API and rules", "공개 API와 규칙 변경", violations);
    }

    pub(super) fn reviews_and_qa(&mut self) {
        let Writer { state, history, language, .. } = *self;
        let line = |round: &StageRound| {
            let beside = round.steps(state).map(|step| &*step.stage).filter(|s| *s != round.stage);
            let stages: Vec<&str> = std::iter::once(&*round.stage).chain(beside).collect();
            let (stage, tree) = (text(&stages.join(" + ")), wording::tree(&round.tree));
            let result = round.result(state, language);
            let since = self.changed_since(round.version).unwrap_or_else(|| {
                say!(language, "no code changed after it", "그 뒤로 바뀐 코드 없음")
            });
            say!(
                language,
                "{stage} saw tree {tree}: {result}; {since}",
                "{stage}, 트리 {tree}: {result}. {since}"
            )
        };
        let lines: Vec<String> = history.rounds.iter().map(line).collect();
        self.section("Reviews and QA", "리뷰와 QA", lines);
    }

    /// Describes what has changed since version `seen` of the code, if anything has.
    pub(super) fn changed_since(&self, seen: CodeVersion) -> Option<String> {
        let Writer { state, language, .. } = *self;
        let ChangedSince { paths, synced } = state.work.changed_since(seen)?;
        let mut what = vec![wording::path_list(&paths, language)];
        if synced {
            what.push(say!(language, "what `baton sync` brought in", "`baton sync`로 가져온 변경"));
        }
        what.retain(|part| !part.is_empty());
        let what = what.join(", ");
        Some(say!(language, "changed after it: {what}", "그 뒤에 바뀐 것: {what}"))
    }

    pub(super) fn remarks(&mut self) {
        let Writer { state, facts, language, .. } = *self;
        let taken_out = state.steps.iter().flat_map(|step| {
            step.taken_out.iter().map(move |commit| {
                let (role, show) = (code(&step.role), code(&format!("git show {commit}")));
                say!(
                    language,
                    "Changes by {role} outside its scope were taken out: {show}",
                    "{role} 역할이 범위 밖에서 바꾼 내용은 제외함: {show}"
                )
            })
        });
        let ignored = facts.new_ignore_rules.iter();
        let ignored = ignored
            .map(|rule| say!(language, "New ignore rule: {}", "새 ignore 규칙: {}", code(rule)));
        let remarks = state.notes.remarks().iter().map(|remark| text(remark));
        self.section("Remarks", "참고", taken_out.chain(ignored).chain(remarks));
    }
}
