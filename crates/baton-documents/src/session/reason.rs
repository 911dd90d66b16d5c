//! Why the conductor dispatched a stage, in one sentence of Markdown.

use baton_core::Reason;

use super::Dispatch;
use super::format::{STOP, UserDecision};
use crate::markdown::{code, codes};
use crate::{Language, say};

pub(super) fn dispatch_reason(dispatch: &Dispatch, language: Language) -> String {
    let target = code(&dispatch.target);
    if let Some(outcome) = dispatch.outcome {
        let outcome = code(&outcome.to_string());
        return say!(
            language,
            "Nothing is left to do. The outcome is {outcome}.",
            "남은 단계가 없다. 결과: {outcome}."
        );
    }
    match (&dispatch.reason, dispatch.decision) {
        _ if dispatch.target == STOP => {
            say!(language, "The user ended the run.", "사용자가 실행을 끝냈다.")
        }
        (Reason::Findings(ids), _) => {
            say!(
                language,
                "The review's findings need answers: {}.",
                "리뷰 지적에 답해야 한다: {}.",
                codes(ids)
            )
        }
        (Reason::CasesFailed(ids), _) => {
            say!(language, "These cases failed: {}.", "실패한 케이스가 있다: {}.", codes(ids))
        }
        (Reason::Conflicts(paths), _) => {
            say!(
                language,
                "The user's newer changes conflict in {}.",
                "사용자의 새 변경과 충돌한다: {}.",
                codes(paths)
            )
        }
        (Reason::ChecksFailed, _) => say!(language, "The checks failed.", "검사가 실패했다."),
        (Reason::ContractChangeRefused, _) => say!(
            language,
            "The user refused a change to the public API, a structure rule or the tests.",
            "사용자가 공개 API, 구조 규칙 또는 테스트의 변경을 거부했다."
        ),
        (_, None | Some(UserDecision::Approve | UserDecision::Accept)) => {
            say!(language, "{target} is next in the workflow.", "워크플로의 다음 단계: {target}.")
        }
        (_, Some(_)) => say!(
            language,
            "The user sent the run to {target}.",
            "사용자가 되돌려 보낸 단계: {target}."
        ),
    }
}
