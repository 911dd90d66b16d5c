//! The report's sections on the outcome, the user's decisions and the open issues.

use baton_core::*;

use super::Writer;
use crate::markdown::{code, codes, text};
use crate::wording::{self, with_detail};
use crate::{Language, headline, say};

impl Writer<'_> {
    pub(super) fn outcome(&mut self) {
        let Writer { state, language, .. } = *self;
        let status = match (state.progress.end(), state.questions.shown()) {
            (Some(End::Done { outcome, .. }), _) => wording::outcome(*outcome, language),
            (Some(End::Aborted), _) => language.pick("aborted", "취소됨"),
            (None, Some(_)) => language.pick("not finished, waiting for you", "미완료(결정 대기)"),
            (None, None) => language.pick("not finished", "미완료"),
        };
        self.page.add(format!("# {}: {status}", text(state.name())));

        let workflow = code(&state.policy().workflow_name);
        let mut facts = vec![say!(language, "Workflow {workflow}", "워크플로 {workflow}")];
        facts.extend(
            state.progress.route().iter().map(|r| say!(language, "route {}", "경로 {}", code(r))),
        );
        facts.extend(
            state.progress.at().iter().map(|at| say!(language, "at {}", "현재 단계 {}", code(at))),
        );
        if !self.facts.protection.is_empty() {
            facts.push(say!(language, "protection: {}", "보호: {}", text(&self.facts.protection)));
        }
        self.page.add(facts.join(" · "));
        if let Some(question) = state.questions.shown() {
            self.page.add(text(&headline(state, question, language)) + ".");
        }
        if let Some(cause) = state.progress.halted() {
            self.page.add(with_detail(say!(language, "Stopped", "멈춘 이유"), cause));
        }
        self.exceptions_and_concerns();
    }

    pub(super) fn exceptions_and_concerns(&mut self) {
        let Writer { state, language, .. } = *self;
        let exceptions = rules::exceptions(state);
        let exceptions = exceptions.iter().map(|e| exception(e, language));
        self.section("Exceptions that you accepted", "수용한 예외", exceptions);
        self.section("Concerns", "확인할 점", concerns(state, language));
    }

    pub(super) fn checklist(&mut self) {
        let unchecked =
            self.state.cases.iter().filter(|case| case.status() == Some(CaseStatus::Unchecked));
        let line = |case: &Case| format!("[ ] {}", wording::case_title(case));
        self.section("For you to check", "직접 확인할 항목", unchecked.map(line));
    }

    pub(super) fn decisions(&mut self) {
        let Writer { state, language, .. } = *self;
        let answers = state.questions.decisions().iter().map(|decision| {
            let asked = text(&headline(state, &decision.question, language));
            with_detail(format!("{asked} → `{}`", decision.choice), &decision.words.text)
        });
        let ahead = state.approvals.iter().filter(|approval| approval.ahead).map(|approval| {
            let paths = codes(approval.documents.iter().map(|document| &document.path));
            say!(
                language,
                "Approved in advance, unseen: {paths}",
                "내용을 보지 않고 사전 승인: {paths}"
            )
        });
        let is_answer =
            |note: &&Note| state.questions.decisions().iter().any(|d| d.words == note.words);
        let notes = state.notes.iter().filter(|note| !is_answer(note));
        let notes =
            notes.map(|n| with_detail(say!(language, "You said", "추가 지시"), &n.words.text));
        self.section("Your decisions", "사용자 결정", answers.chain(ahead).chain(notes));
    }

    pub(super) fn open_issues(&mut self) {
        let Writer { state, language, .. } = *self;
        let findings = state.reviews.findings().iter().filter(|finding| finding.is_open());
        let findings =
            findings.map(|f| wording::answered_finding(f, f.response.as_ref(), language));
        let issues = state.agreement.unresolved().iter();
        let issues = issues.map(|issue| format!("**{}**: {}", issue.id, text(&issue.summary)));
        let gaps = state.agreement.gaps().iter().map(|gap| {
            let kind = match gap.agreed {
                true => language.pick("Out of scope", "범위 밖"),
                false => language.pick("Left out by development", "개발에서 제외"),
            };
            with_detail(kind.into(), &gap.summary)
        });
        let all = findings.chain(issues).chain(gaps);
        self.section("Follow-ups and open issues", "후속 과제와 미해결 사항", all);
    }
}

fn exception(exception: &Exception, language: Language) -> String {
    match exception {
        Exception::FailingCheck(result) => wording::check(result, language),
        Exception::Violation(violation) => wording::violation(violation, language),
        Exception::TestEdit(edit) => say!(
            language,
            "Tests were changed, and the originals fail: {}",
            "테스트가 수정되었고 원래 테스트는 실패함: {}",
            codes(&edit.files)
        ),
        Exception::Finding(finding) => wording::finding(finding, language),
        Exception::Case(case) => wording::case(case, language),
        Exception::Blocked(blocked) => with_detail(
            say!(language, "A role reported that it was blocked", "역할이 진행 불가로 보고함"),
            &blocked.impact,
        ),
        Exception::SkippedCard(card) => with_detail(
            say!(language, "Card {} was passed over", "카드 {} 작업을 건너뜀", code(&card.id)),
            &card.title,
        ),
        Exception::Unwitnessed => {
            say!(language, "A step ran that no hook watched", "훅의 감시 없이 실행된 단계가 있음")
        }
    }
}

/// One line for each kind. The sections below give the particulars.
fn concerns(state: &State, language: Language) -> Vec<String> {
    let (mut lines, mut open, mut unreviewed) = (vec![], vec![], vec![]);
    let (mut unchecked, mut gaps) = (vec![], vec![]);
    for concern in rules::concerns(state) {
        match concern {
            Concern::NoChecks => {
                lines.push(say!(language, "No checks are configured", "설정된 검사가 없음"))
            }
            Concern::Finding(finding) if finding.is_open() => open.push(code(&finding.id)),
            Concern::Finding(finding) => unreviewed.push(code(&finding.id)),
            Concern::UncheckedCase(case) => unchecked.push(code(&case.id)),
            Concern::UnreadNote(note) => lines.push(say!(
                language,
                "No role read your note, so use `baton revise` for it: {}",
                "어느 역할도 읽지 못한 메모입니다. `baton revise`로 다시 전해 주세요: {}",
                text(note)
            )),
            Concern::UnreviewedGap(gap) => gaps.push(text(&gap.summary)),
        }
    }
    let kinds = [
        (language.pick("Findings still open", "남은 리뷰 지적"), open),
        (
            language.pick(
                "Grave findings fixed after the last review",
                "마지막 리뷰 뒤에 고친 중대한 지적",
            ),
            unreviewed,
        ),
        (language.pick("Cases that QA could not check", "QA가 확인하지 못한 케이스"), unchecked),
        (language.pick("Left out, and seen by no review", "리뷰를 거치지 않은 제외 항목"), gaps),
    ];
    let kinds = kinds.into_iter().filter(|(_, items)| !items.is_empty());
    lines.extend(kinds.map(|(label, items)| format!("{label}: {}", items.join(", "))));
    lines
}
