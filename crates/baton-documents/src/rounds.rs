//! The documents of review and QA stages, which keep every round.

use std::collections::BTreeMap;

use baton_core::*;

use crate::history::{RunHistory, StageRound};
use crate::markdown::{Page, code, link, quote, text};
use crate::{Language, say, wording};

/// Every round of the stages that render to `path`; none before the first.
pub(crate) fn document(
    state: &State,
    history: &RunHistory,
    path: &str,
    language: Language,
) -> Option<String> {
    let renders_here = |step: &Step| {
        let render = state.workflow().stage(&step.stage).and_then(|stage| stage.render.as_ref());
        render.is_some_and(|render| state.expand(render) == path)
    };
    let rounds = history.rounds.iter().filter(|round| round.steps(state).any(renders_here));
    let first = rounds.clone().next()?;
    let mut page = Page::default();
    let (name, mut number) = (text(state.name()), 0);
    match state.imported().and_then(|import| Some((import, import.session.texts.get(path)?))) {
        Some((import, earlier)) => {
            page.add(earlier);
            number = import.history.iter().filter(|past| past.stage == first.stage).count();
        }
        None if first.review.is_some() => {
            page.add(say!(language, "# Review: {name}", "# 리뷰: {name}"))
        }
        None => page.add(say!(language, "# QA results: {name}", "# QA 결과: {name}")),
    }
    for round in rounds {
        number += 1;
        let result = round.result(state, language);
        page.add(say!(language, "## Round {number}: {result}", "## {number}차: {result}"));
        let (tree, time) = (wording::tree(&round.tree), wording::time(round.at));
        page.add(say!(language, "Saw tree {tree}, {time}.", "확인한 트리 {tree}, {time}."));
        for step in round.steps(state) {
            page.add(format!("{}:", code(&step.role)));
            page.add(quote(step.report.as_ref().map_or("", |report| &report.summary)));
        }
        match round.review.and_then(|index| state.reviews.rounds().get(index)) {
            Some(review) => page.list(findings(state, review, language)),
            None => page.list(round.cases.iter().map(|case| case_item(case, path, language))),
        }
    }
    Some(page.finish())
}

impl StageRound {
    pub(crate) fn steps<'a>(&'a self, state: &'a State) -> impl Iterator<Item = &'a Step> {
        self.steps.iter().filter_map(|id| state.steps.get(*id))
    }

    pub(crate) fn result(&self, state: &State, language: Language) -> String {
        if let Some(round) = self.review.and_then(|index| state.reviews.rounds().get(index)) {
            return wording::verdict_in_words(round, language).into();
        }
        let count = |status| {
            let count = self.cases.iter().filter(|case| case.status() == Some(status)).count();
            let status = wording::case_status(Some(status), language);
            (count > 0).then(|| say!(language, "{count} {status}", "{status} {count}건"))
        };
        let counts = [CaseStatus::Pass, CaseStatus::Fail, CaseStatus::Unchecked].map(count);
        counts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// Each finding, with the response that it got before the stage's next round.
fn findings(state: &State, round: &ReviewRound, language: Language) -> Vec<String> {
    let after = state.steps.after(round.steps.last().copied().unwrap_or(StepId(0))).iter();
    let between = after.take_while(|s| s.stage != round.stage || s.status != StepStatus::Accepted);
    let mut answers: BTreeMap<&str, &Response> = BTreeMap::new();
    for step in between.filter(|step| step.status == StepStatus::Accepted) {
        for response in step.report.iter().flat_map(|report| &report.responses) {
            if rules::overrules(step, answers.get(&*response.finding).copied()) {
                answers.insert(&response.finding, response);
            }
        }
    }
    let line = |finding: &Finding| {
        let line = wording::answered_finding(finding, answers.get(&*finding.id).copied(), language);
        let raised = |step: &&Step| {
            let mut reported = step.report.iter().flat_map(|r| r.findings.iter().flatten());
            round.steps.len() > 1 && reported.any(|own| own.summary == finding.summary)
        };
        let reviewers = round.steps.iter().filter_map(|id| state.steps.get(*id)).filter(raised);
        reviewers.map(|step| format!("{}: ", code(&step.role))).chain([line]).collect()
    };
    round.findings.iter().map(line).collect()
}

fn case_item(case: &Case, document: &str, language: Language) -> String {
    let status = wording::case_status(case.status(), language);
    let mut lines = vec![format!("**{status}** {}", wording::case_title(case))];
    if let Some(result) = &case.result {
        lines.extend((!result.note.trim().is_empty()).then(|| text(&result.note)));
        lines.extend(result.evidence_paths.iter().map(|path| link(document, path)));
    }
    lines.join("\n- ")
}
