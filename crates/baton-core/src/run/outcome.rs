//! How well a run ended, worked out from the record.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::*;
use crate::{Blocked, Card, CaseStatus, ReportKind, Revision};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Approved,
    DoneWithConcerns,
    AcceptedByUser,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// Something that would have stopped the run, had the user not let it stand.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Exception<'a> {
    FailingCheck(&'a CheckResult),
    Break(&'a Break),
    TestEdit(&'a TestEdit),
    Finding(&'a Finding),
    Case(&'a Case),
    Blocked(&'a Blocked),
    SkippedCard(&'a Card),
    Unwitnessed,
}

/// Something that does not block, and keeps the run from being `approved`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Concern<'a> {
    NoChecks,
    Finding(&'a Finding),
    UncheckedCase(&'a Case),
    UnreviewedGap(&'a Gap),
    /// The user said it too late for any role to read.
    UnreadNote(&'a str),
}

impl State {
    pub fn outcome(&self) -> Outcome {
        if !self.exceptions().is_empty() {
            Outcome::AcceptedByUser
        } else if !self.concerns().is_empty() {
            Outcome::DoneWithConcerns
        } else {
            Outcome::Approved
        }
    }

    /// What a finished run delivers.
    pub fn result(&self) -> Option<&Revision> {
        match &self.end {
            Some(End::Done { result, .. }) => Some(result),
            Some(End::Aborted) | None => None,
        }
    }

    pub fn exceptions(&self) -> Vec<Exception<'_>> {
        let mut all = Vec::new();
        if let Some(run) = self.checks.last().filter(|_| self.verified) {
            let Inspection { breaks, test_edit, .. } = &run.inspection;
            let breaks =
                breaks.iter().filter(|broken| self.excused.contains(&broken.fingerprint()));
            let edit = test_edit.iter().filter(|edit| self.excused.contains(&edit.fingerprint));
            all.extend(run.failures().map(Exception::FailingCheck));
            all.extend(breaks.map(Exception::Break).chain(edit.map(Exception::TestEdit)));
        }
        let findings = self.findings.iter().filter(|f| f.status == FindingStatus::Accepted);
        all.extend(findings.map(Exception::Finding));
        all.extend(self.cases.iter().filter(|case| case.accepted).map(Exception::Case));
        let judged = self.accepted().filter(|step| step.kind != ReportKind::Escalation);
        let blocked = judged.filter_map(|step| step.report.as_ref()?.blocked.as_ref());
        all.extend(blocked.map(Exception::Blocked));
        let accepted = self.decisions.iter().filter(|decision| decision.choice == Choice::Accept);
        let passed_over: Vec<StepId> =
            accepted.filter_map(|d| Some(self.stuck_step(&d.question.cause)?.id)).collect();
        let skipped = self
            .steps_since_cards()
            .iter()
            .filter(|step| step.status == StepStatus::Cancelled && passed_over.contains(&step.id));
        all.extend(skipped.filter_map(|step| step.card.as_ref()).map(Exception::SkippedCard));
        let unwatched =
            |d: &Decision| d.question.cause == Cause::Unwitnessed && d.choice == Choice::Accept;
        all.extend(self.decisions.iter().any(unwatched).then_some(Exception::Unwitnessed));
        all
    }

    pub fn concerns(&self) -> Vec<Concern<'_>> {
        let findings =
            self.findings.iter().filter(|f| f.is_open() || f.status == FindingStatus::LeftToQa);
        let unchecked =
            |case: &&Case| !case.accepted && case.status() == Some(CaseStatus::Unchecked);
        let gaps = self.agreement.gaps.iter().filter(|gap| !gap.agreed && !gap.reviewed);
        (self.rules.checks.is_empty().then_some(Concern::NoChecks).into_iter())
            .chain(findings.map(Concern::Finding))
            .chain(self.cases.iter().filter(unchecked).map(Concern::UncheckedCase))
            .chain(gaps.map(Concern::UnreviewedGap))
            .chain(self.unread.iter().map(|note| Concern::UnreadNote(note)))
            .collect()
    }
}
