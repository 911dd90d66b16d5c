//! How passes, failures and the user's retries count against a way back.

use baton_core::Workflow;
use baton_core::workflow::RoundsChange::{Granted, Reset, Used};
use baton_core::workflow::{Move, Rounds, RoundsChange};

fn three_judges() -> Workflow {
    crate::workflow(
        r#"stage = [
            { id = "develop", kind = "work", role = "developer" },
            { id = "checks", kind = "checks", on_fail = { to = "develop", limit = 1, in_a_row = true } },
            { id = "review", kind = "review", role = "pm", on_fail = { to = "develop", limit = 2, counter = "fix" } },
            { id = "qa", kind = "qa", role = "pm", on_fail = { to = "develop", limit = 2, counter = "fix" } },
            { id = "audit", kind = "review", role = "pm" },
        ]"#,
    )
}

fn after(changes: &[RoundsChange]) -> Rounds {
    let mut rounds = Rounds::default();
    changes.iter().for_each(|change| rounds.apply(change));
    rounds
}

fn parts(step: Move<'_>) -> (Option<&str>, Option<RoundsChange>) {
    (step.to.map(|stage| stage.id.as_str()), step.rounds)
}

#[test]
fn a_failure_uses_a_round_of_a_counter_that_stages_may_share() {
    let workflow = three_judges();
    let fail = |id, rounds| workflow.flow(None).on_failure(workflow.stage(id)?, &rounds).map(parts);
    let used = || Used("fix".into());
    assert_eq!(fail("qa", after(&[used()])), Some((Some("develop"), Some(used()))));
    assert_eq!(fail("review", after(&[used(), used()])), None);
    let own = Some((Some("develop"), Some(Used("checks".into()))));
    assert_eq!(fail("checks", after(&[used(), used()])), own);
    assert_eq!(fail("audit", after(&[])), None);
}

#[test]
fn a_pass_resets_only_a_count_of_failures_in_a_row() {
    let workflow = three_judges();
    let pass = |id, rounds| parts(workflow.flow(None).on_pass(workflow.stage(id).unwrap(), rounds));
    let (none, some) = (after(&[]), after(&[Used("checks".into()), Used("fix".into())]));
    assert_eq!(pass("checks", &some), (Some("review"), Some(Reset("checks".into()))));
    assert_eq!(pass("checks", &none), (Some("review"), None));
    assert_eq!(pass("review", &some), (Some("qa"), None));
    assert_eq!(pass("audit", &some), (None, None));
}

#[test]
fn a_retry_takes_the_way_back_or_else_reopens_the_work() {
    let workflow = three_judges();
    let retry = |stage| parts(workflow.flow(None).on_retry(stage));
    assert_eq!(retry(workflow.stage("qa")), (Some("develop"), Some(Granted("fix".into()))));
    assert_eq!(retry(workflow.stage("audit")), (Some("develop"), Some(Granted("audit".into()))));
    assert_eq!(retry(None), (Some("develop"), None));
}

#[test]
fn a_granted_round_is_used_at_once_and_costs_none_of_the_others() {
    let workflow = three_judges();
    let qa = workflow.stage("qa").unwrap();
    let count = |rounds: Rounds| (rounds.used(qa), rounds.allowed(qa));
    assert_eq!(count(after(&[Granted("fix".into())])), (1, 3));
    assert_eq!(count(after(&[Granted("fix".into()), RoundsChange::AllReset])), (0, 2));
}
