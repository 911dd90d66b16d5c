//! What each answer will do, in words. The core's `answer` module is what does it.

use baton_core::*;

use crate::Language;
use crate::markdown::codes;

pub(super) fn effect(state: &State, cause: &Cause, choice: Choice, language: Language) -> String {
    let (english, korean) = match choice {
        Choice::Approve => (
            "go on with this plan. If a document changes later, you are asked again.",
            "이 계획대로 진행합니다. 나중에 문서가 바뀌면 다시 승인을 요청합니다.",
        ),
        Choice::Reject => (
            "have the documents revised. Your feedback is passed on word for word.",
            "문서를 고치게 합니다. 남기신 의견은 그대로 전달됩니다.",
        ),
        Choice::Answer => {
            ("go on. Your answer is passed on word for word.", "답변을 그대로 전달하고 계속합니다.")
        }
        Choice::Generate => (
            "build a map of the repository for this run, and go on.",
            "이번 실행에 쓸 구조 설명을 저장소에서 만들고 계속합니다.",
        ),
        Choice::Abort => (
            "end the run. The work so far is kept.",
            "실행을 끝냅니다. 지금까지 한 작업은 남습니다.",
        ),
        Choice::Retry => retry(state, cause),
        Choice::Accept => accept(state, cause),
    };
    let (effect, widening) = (language.pick(english, korean), rules::widening(state, cause));
    match choice == Choice::Accept && !widening.is_empty() {
        true => format!("{effect} {}", codes(&widening)),
        false => effect.into(),
    }
}

fn retry(state: &State, cause: &Cause) -> (&'static str, &'static str) {
    let judging = state.stage().is_some_and(|stage| stage.kind.judges());
    match cause {
        Cause::ContractChange { .. } => (
            "send it back, to do the work without this change.",
            "이 변경 없이 작업하도록 되돌려 보냅니다.",
        ),
        Cause::FailingBefore { .. } => {
            ("have the old failures fixed in this run.", "기존 실패도 이번 실행에서 고치게 합니다.")
        }
        Cause::Unverified { .. } => {
            ("have QA try these cases again.", "QA가 이 케이스를 다시 확인합니다.")
        }
        Cause::Reported { blocked, .. } if judging && blocked.kind.is_contract() => (
            "send it back to development, to fix what was reported.",
            "보고된 문제를 고치도록 개발 단계로 되돌려 보냅니다.",
        ),
        _ if rules::stuck_step(state, cause).is_some() => (
            "run the step again, with any words that you add. To let it write other files, answer with `--allow PATH`.",
            "이 단계를 다시 실행합니다. 덧붙인 말은 함께 전달됩니다. 다른 파일을 허용하려면 `--allow 경로`로 답하세요.",
        ),
        Cause::Reported { .. } | Cause::RepairsSpent { .. } => (
            "run the step again, with any words that you add.",
            "이 단계를 다시 실행합니다. 덧붙인 말은 함께 전달됩니다.",
        ),
        Cause::Budget => {
            ("grant the same budget again, and go on.", "같은 예산을 한 번 더 주고 계속합니다.")
        }
        Cause::Unexplained { .. } => (
            "look again, once you have undone these changes.",
            "이 변경을 직접 되돌린 뒤에 고르세요. 다시 확인하고 계속합니다.",
        ),
        Cause::Unwitnessed => ("run the step again.", "이 단계를 다시 실행합니다."),
        _ => ("send it back for one more round.", "되돌려 보내 한 번 더 고치게 합니다."),
    }
}

fn accept(state: &State, cause: &Cause) -> (&'static str, &'static str) {
    match cause {
        _ if rules::can_skip(state, cause) => (
            "go on without this step's changes. The code is checked and judged as it is.",
            "이 단계의 변경 없이 계속합니다. 지금의 코드를 그대로 검사하고 판정합니다.",
        ),
        _ if rules::stuck_step(state, cause).is_some() => (
            "run the step again, and let it also write:",
            "다음 파일도 수정할 수 있게 하고 다시 실행합니다:",
        ),
        Cause::Unexplained { .. } => (
            "these changes are mine: keep them and go on.",
            "직접 고친 내용으로 보고 그대로 둔 채 계속합니다.",
        ),
        Cause::ContractChange { .. } => (
            "allow this change and go on. The report lists it as an exception.",
            "이 변경을 허용하고 계속합니다. 보고서에 예외로 기록됩니다.",
        ),
        _ => (
            "let it stand and go on. The report lists it as an exception.",
            "이대로 두고 계속합니다. 보고서에 예외로 기록됩니다.",
        ),
    }
}
