//! What was not verified. Every report ends with this.

use baton_core::*;

use super::Writer;
use crate::markdown::{code, codes};
use crate::{say, wording};

/// Further changed signatures are only named.
const SIGNATURES_SHOWN: usize = 10;

impl Writer<'_> {
    pub(super) fn not_verified(&mut self) {
        let Writer { state, language, .. } = *self;
        let mut lines = self.unverified_by_checks();
        lines.extend(self.unproven_signatures());
        lines.extend(self.unverified_by_review());
        lines.extend(self.unverified_by_qa());
        if state.mode() == Mode::Chain {
            lines.push(say!(
                language,
                "Chain mode tests the hand-offs on one path. The product's quality was not judged.",
                "chain 모드는 대표 경로 하나로 인수인계만 시험합니다. 제품의 품질은 판단하지 않았습니다."
            ));
        }
        if let Some(import) = state.imported().filter(|import| !import.history.is_empty()) {
            let stages = codes(import.history.iter().map(|past| &past.stage));
            lines.push(say!(
                language,
                "What an earlier session says of these stages was imported, not verified: {stages}.",
                "이전 세션의 기록은 가져오기만 했고 검증하지 않았습니다: {stages}."
            ));
        }
        lines.push(say!(
            language,
            "Any behaviour that the checks and cases above do not cover.",
            "위의 검사와 케이스가 다루지 않는 동작은 확인하지 않았습니다."
        ));
        self.section("Not verified", "검증하지 않은 것", lines);
    }

    fn unverified_by_checks(&self) -> Vec<String> {
        let Writer { state, language, .. } = *self;
        let mut lines = Vec::new();
        if state.policy().checks.is_empty() {
            lines.push(say!(
                language,
                "No checks are configured, so baton built and tested nothing.",
                "설정된 검사가 없어서 baton은 빌드도 테스트도 하지 않았습니다."
            ));
        } else if state.checks.runs().is_empty() {
            lines.push(say!(language, "The checks have not run.", "검사를 실행하지 않았습니다."));
        } else if let Some(since) = state.checks.version().and_then(|seen| self.changed_since(seen))
        {
            lines.push(say!(
                language,
                "The last check run is outdated; {since}.",
                "마지막 검사는 지금 코드와 다릅니다. {since}."
            ));
        }
        let failures = state.checks.last().into_iter().flat_map(CheckRun::failures);
        lines.extend(failures.filter(|r| r.failed_before && r.failed_tests.is_empty()).map(|r| {
            say!(
                language,
                "{} failed before the run too, and only its output was compared. A new failure may hide behind the old one.",
                "{} 검사는 작업 전에도 실패했고 출력만 비교했습니다. 기존 실패에 가려진 새 실패가 있을 수 있습니다.",
                code(&r.name)
            )
        }));
        let unread = state.checks.last().map(|run| &run.inspection.unverified);
        lines.extend(unread.filter(|files| !files.is_empty()).map(|files| {
            let files = wording::path_list(files, language);
            say!(
                language,
                "The public API of {files} could not be compared.",
                "공개 API를 비교하지 못한 파일: {files}."
            )
        }));
        lines
    }

    fn unproven_signatures(&self) -> Vec<String> {
        let Writer { state, language, .. } = *self;
        let changes = state.checks.last().map_or(&[][..], |run| &run.inspection.unproven);
        let (shown, rest) = changes.split_at(changes.len().min(SIGNATURES_SHOWN));
        let line = |change: &SignatureChange| {
            let (name, path) = (code(&change.name), code(&change.path));
            let head = say!(
                language,
                "baton cannot tell whether {name} in {path} is still compatible",
                "{path}의 {name}: 호환 여부를 판단하지 못했습니다"
            );
            let detail = match &change.after {
                None => language
                    .pick("it is no longer declared there", "선언이 사라졌습니다")
                    .to_owned(),
                Some(after) if *after == change.before => language
                    .pick("what it is made of changed", "구성 요소가 바뀌었습니다")
                    .to_owned(),
                Some(after) => format!("{} → {}", code(&change.before), code(after)),
            };
            format!("{head}: {detail}.")
        };
        let mut lines: Vec<_> = shown.iter().map(line).collect();
        if !rest.is_empty() {
            let names = codes(rest.iter().map(|change| &change.name));
            lines.push(say!(
                language,
                "Nor can it tell for {names}.",
                "다음 이름도 호환 여부를 판단하지 못했습니다: {names}."
            ));
        }
        lines
    }

    fn unverified_by_review(&self) -> Vec<String> {
        let Writer { state, history, language, .. } = *self;
        let Some(last) = history.rounds.iter().rfind(|round| round.review.is_some()) else {
            return vec![say!(
                language,
                "No review saw the code in this run.",
                "이번 실행에서는 코드 리뷰를 하지 않았습니다."
            )];
        };
        let outdated = self.changed_since(last.version).map(|since| {
            say!(
                language,
                "The last review did not see the final code; {since}.",
                "마지막 리뷰는 최종 코드를 보지 못했습니다. {since}."
            )
        });
        let dependent = last.steps(state).filter(|step| shares_authors_conversation(state, step));
        let dependent = dependent.map(|step| {
            say!(
                language,
                "The review by {} was not independent: it shared a conversation with development.",
                "{} 역할의 리뷰는 개발과 같은 대화에서 이루어져 독립적이지 않습니다.",
                code(&step.role)
            )
        });
        outdated.into_iter().chain(dependent).collect()
    }

    fn unverified_by_qa(&self) -> Vec<String> {
        let Writer { state, history, language, .. } = *self;
        if history.rounds.iter().all(|round| round.review.is_some()) {
            return vec![say!(
                language,
                "No QA tried the result as a user would.",
                "사용자 입장에서 결과를 써 보는 QA는 하지 않았습니다."
            )];
        }
        let untried = |case: &&Case| matches!(case.status(), None | Some(CaseStatus::Unchecked));
        // Only failed cases are tried again, so a pass may be older than the code.
        let outdated = |case: &&Case| {
            case.status() == Some(CaseStatus::Pass) && state.work.is_stale(case.version)
        };
        let ids =
            |keep: &dyn Fn(&&Case) -> bool| codes(state.cases.iter().filter(keep).map(|c| &c.id));
        let kinds = [
            (
                language.pick("Cases that QA did not check", "QA가 확인하지 않은 케이스"),
                ids(&untried),
            ),
            (
                language.pick(
                    "Cases that passed, and were not tried again after the code changed",
                    "통과한 뒤 코드가 바뀌었지만 다시 확인하지 않은 케이스",
                ),
                ids(&outdated),
            ),
        ];
        let kinds = kinds.into_iter().filter(|(_, ids)| !ids.is_empty());
        kinds.map(|(label, ids)| format!("{label}: {ids}.")).collect()
    }
}

fn shares_authors_conversation(state: &State, review: &Step) -> bool {
    let shared = |step: &Step| state.workflow().stage(&step.stage)?.conversation.as_ref();
    let Some(conversation) = &review.conversation else { return false };
    let mut work = state.steps.accepted().filter(|step| step.kind == ReportKind::Work);
    work.any(|work| {
        work.conversation.as_ref().is_some_and(|theirs| theirs.agent == conversation.agent)
            && shared(work) == shared(review)
            && (shared(review).is_some() || work.role == review.role)
    })
}
