//! A finding's life: raised by a review, answered by a developer, closed by the next review.

use serde::Serialize;

use super::agreement::same_text;
use super::{State, Step};
use crate::{Action, Class, ReportedFinding, Response, Severity};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub id: String,
    pub stage: String,
    pub class: Class,
    pub severity: Severity,
    pub summary: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub status: FindingStatus,
    /// The developer's latest answer.
    pub response: Option<Response>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingStatus {
    Open,
    /// A developer has answered, and no review has looked since.
    Answered,
    Closed,
    /// Said to be fixed after the last review, so QA tries it as a case.
    LeftToQa,
    /// The user let it stand.
    Accepted,
}

impl Finding {
    pub fn is_open(&self) -> bool {
        matches!(self.status, FindingStatus::Open | FindingStatus::Answered)
    }

    pub(super) fn is_critical(&self) -> bool {
        self.severity == Severity::Critical
    }

    pub(super) fn said_fixed(&self) -> bool {
        self.status == FindingStatus::Answered
            && self.response.as_ref().is_some_and(|response| response.action == Action::Fixed)
    }
}

impl Step {
    /// Whether its answer to a finding replaces the one given since the last review. Where
    /// several cards answer, one's fix stands against another's leaving it.
    pub fn overrules(&self, earlier: Option<&Response>) -> bool {
        self.card.is_none() || earlier.is_none_or(|earlier| earlier.action != Action::Fixed)
    }
}

impl State {
    pub fn finding(&self, id: &str) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.id == id)
    }

    /// Records what a review reported. Returns the finding's index, and whether it is new.
    pub(super) fn raise(&mut self, stage: &str, reported: &ReportedFinding) -> (usize, bool) {
        let excused = reported.gap.as_ref().is_some_and(|gap| self.agreement.excuses(gap));
        let class = match reported.class {
            Class::DeclaredGap if !excused => Class::ScopeBlocker,
            class => class,
        };
        let earlier = self.findings.iter().position(|finding| {
            let same_words =
                same_text(&finding.summary, &reported.summary) && finding.path == reported.path;
            finding.stage == stage
                && finding.is_open()
                && (reported.id.as_ref() == Some(&finding.id) || same_words)
        });
        let index = earlier.unwrap_or(self.findings.len());
        let finding = Finding {
            id: format!("F{}", index + 1),
            stage: stage.into(),
            class,
            severity: reported.severity,
            summary: reported.summary.clone(),
            path: reported.path.clone(),
            line: reported.line,
            status: FindingStatus::Open,
            response: None,
        };
        match earlier {
            // The same point made twice keeps its gravest form until it is answered.
            Some(_) if self.findings[index].status == FindingStatus::Open && !class.blocks() => {}
            Some(_) => self.findings[index] = finding,
            None => self.findings.push(finding),
        }
        (index, earlier.is_none())
    }

    pub(super) fn take_responses(&mut self, step: &Step, responses: &[Response]) {
        for response in responses {
            let Some(finding) = self.findings.iter_mut().find(|f| f.id == response.finding) else {
                continue;
            };
            let earlier =
                finding.response.as_ref().filter(|_| finding.status == FindingStatus::Answered);
            if step.overrules(earlier) {
                finding.status = FindingStatus::Answered;
                finding.response = Some(response.clone());
            }
        }
    }

    pub(super) fn accept_findings(&mut self, ids: &[String]) {
        let named = self.findings.iter_mut().filter(|finding| ids.contains(&finding.id));
        named.for_each(|finding| finding.status = FindingStatus::Accepted);
    }
}
