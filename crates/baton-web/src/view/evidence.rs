//! Findings and done criteria, with the screenshots of every round of QA.

use base64::prelude::{BASE64_STANDARD, Engine};
use baton_core::{Action, Case, CaseResult, CaseStatus, Finding, FindingStatus, Step, StepId};
use baton_documents::{say, wording};
use baton_engine::Result;
use baton_workspace::{Oid, check_path};
use maud::{Html, html};

use super::{Medium, Tone, View, list_section, prose, section};

const PICTURE_BYTES: u64 = 10 << 20;

/// SVG is left out, since it can hold a script.
fn picture_type(path: &str) -> Option<&'static str> {
    match path.rsplit('.').next()?.to_ascii_lowercase().as_str() {
        "png" => Some("image/png"),
        "jpg" | "jpeg" => Some("image/jpeg"),
        "gif" => Some("image/gif"),
        "webp" => Some("image/webp"),
        _ => None,
    }
}

/// The tree right after the step, since a later round may have overwritten its screenshots.
fn tree_after(step: &Step) -> Option<Oid> {
    let revision = step.merged.as_ref().map(|(_, after)| after).or(step.base.as_ref())?;
    Some(Oid::from(&*revision.tree))
}

impl View<'_> {
    /// The type and the bytes of a picture that a step gave as evidence.
    pub(crate) fn picture_of(
        &self,
        id: StepId,
        path: &str,
    ) -> Result<Option<(&'static str, Vec<u8>)>> {
        let step = self.record.state.steps.get(id);
        let step = step.filter(|step| step.report.iter().any(|r| r.evidence().any(|p| p == path)));
        let path = path.trim_start_matches("./");
        let (Some(kind), Some(tree), Ok(_)) =
            (picture_type(path), step.and_then(tree_after), check_path(path))
        else {
            return Ok(None);
        };
        let blob = self.project.repo.read_blobs_up_to(&tree, &[path], PICTURE_BYTES)?.pop();
        let may_leave =
            |bytes: &Vec<u8>| self.leak_gate.is_none_or(|g| g.check(path, bytes).is_empty());
        Ok(blob.flatten().filter(may_leave).map(|bytes| (kind, bytes)))
    }

    pub(super) fn cases(&self) -> Result<Html> {
        let cases = &self.record.state.cases;
        if cases.is_empty() {
            return Ok(html! {});
        }
        let list = html! {
            ul #case-list .list data-patch {
                @for (index, case) in cases.iter().enumerate() { (self.case(index, case)?) }
            }
        };
        Ok(list_section("cases", self.pick("Done criteria", "완료 기준"), list))
    }

    fn case(&self, index: usize, case: &Case) -> Result<Html> {
        let results = |step: &'_ Step| {
            step.report
                .as_ref()
                .and_then(|report| report.results.iter().find(|r| r.case == case.id).cloned())
        };
        let rounds: Vec<(&Step, CaseResult)> = self
            .record
            .state
            .steps
            .accepted()
            .filter_map(|step| Some((step, results(step)?)))
            .collect();
        let has_details = rounds.len() > 1
            || rounds.iter().any(|(_, r)| !r.note.is_empty() || !r.evidence_paths.is_empty());
        Ok(html! {
            li.item id={ "case-" (index) } {
                p.line { span.words { b { (case.id) } " " (case.summary) } (self.case_badge(case.status())) }
                @if has_details {
                    div.rounds {
                        @for (round, (step, result)) in (1..).zip(&rounds) {
                            div {
                                p.words {
                                    span.(case_tone(Some(result.status)).class()) {
                                        (say!(self.language, "Round {round}: ", "{round}차: "))
                                        (wording::case_status(Some(result.status), self.language))
                                    }
                                    " " span.quiet { (result.note) }
                                }
                                @for (number, path) in result.evidence_paths.iter().enumerate() {
                                    (self.evidence(step, path, &format!("shot-{index}-{round}-{number}"))?)
                                }
                            }
                        }
                    }
                }
            }
        })
    }

    pub(super) fn case_badge(&self, status: Option<CaseStatus>) -> Html {
        case_tone(status).badge(wording::case_status(status, self.language))
    }

    /// A thumbnail that is its own popover, so it opens with no script. Any other file is named.
    fn evidence(&self, step: &Step, path: &str, id: &str) -> Result<Html> {
        let source = self.picture_of(step.id, path)?.map(|(kind, bytes)| match self.medium {
            Medium::Page => {
                self.address("picture", &[("step", &step.id.to_string()), ("path", path)])
            }
            Medium::File => format!("data:{kind};base64,{}", BASE64_STANDARD.encode(bytes)),
        });
        Ok(html! {
            @match source {
                Some(source) => button.shot popovertarget=(id) title=(path) { img popover id=(id) src=(source) alt=(path); },
                None => { code { (path) } " " },
            }
        })
    }

    pub(super) fn findings(&self) -> Html {
        let mut findings: Vec<&Finding> = self.record.state.reviews.findings().iter().collect();
        if findings.is_empty() {
            return html! {};
        }
        findings.sort_by_key(|finding| !finding.is_open());
        let list = html! { ul.list { @for finding in findings { (self.finding(finding)) } } };
        section("findings", self.pick("Findings", "리뷰 지적"), list)
    }

    fn finding(&self, finding: &Finding) -> Html {
        let open = if finding.class.blocks() { Tone::Bad } else { Tone::Warn };
        let (tone, english, korean) = match finding.status {
            FindingStatus::Open => (open, "open", "미해결"),
            FindingStatus::Answered => (open, "answered", "답변함"),
            FindingStatus::Closed => (Tone::Good, "closed", "해결됨"),
            FindingStatus::LeftToQa => (Tone::Warn, "left to QA", "QA에서 확인"),
            FindingStatus::Accepted => (Tone::Warn, "accepted by you", "사용자가 수용"),
        };
        html! {
            li.item {
                p.line {
                    span { (prose::line(&wording::finding(finding, self.language))) }
                    (tone.badge(self.pick(english, korean)))
                }
                @if let Some(response) = &finding.response {
                    p.quiet.words { (self.action(response.action)) ": " (response.reason) }
                }
            }
        }
    }

    pub(super) fn action(&self, action: Action) -> &'static str {
        match action {
            Action::Fixed => self.pick("Development says it is fixed", "개발 답변(수정함)"),
            Action::Kept => self.pick("Development kept it", "개발 답변(그대로 둠)"),
        }
    }
}

fn case_tone(status: Option<CaseStatus>) -> Tone {
    match status {
        Some(CaseStatus::Pass) => Tone::Good,
        Some(CaseStatus::Fail) => Tone::Bad,
        Some(CaseStatus::Unchecked) => Tone::Warn,
        None => Tone::Plain,
    }
}
