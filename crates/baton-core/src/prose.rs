//! Which parts of what agents hand in are prose. The rest is acted on: paths, ids, names and choices.
//!
//! Each type is taken apart whole, so that a new field has to be put on one side or the other.

use crate::{Blocked, Card, CaseResult, DeclaredGap, Import, Report, ReportedFinding, Response};

impl Report {
    /// The texts that only people and models read, and that may therefore be masked.
    pub fn prose_mut(&mut self) -> Vec<&mut String> {
        let Report {
            summary,
            questions,
            done_criteria,
            cards,
            responses,
            declared_gaps,
            findings,
            results,
            impact,
            options,
            in_scope,
            out_of_scope,
            unresolved_issues,
            next_actions,
            blocked,
            route: _,
            unclear: _,
            changes_tests: _,
            changes_api: _,
            evidence_paths: _,
            resolved_issues: _,
        } = self;
        let mut prose = vec![summary, impact];
        let lists = [questions, done_criteria, options, in_scope, out_of_scope, next_actions];
        prose.extend(lists.into_iter().flatten().chain(unresolved_issues));
        for Card { title, done_when, id: _, role: _, files: _, after: _ } in cards {
            prose.extend(done_when.iter_mut().chain([title]));
        }
        for Response { reason, finding: _, action: _ } in responses {
            prose.push(reason);
        }
        for CaseResult { note, case: _, status: _, evidence_paths: _ } in results {
            prose.push(note);
        }
        if let Some(Blocked { impact, options, kind: _, paths: _ }) = blocked {
            prose.extend(options.iter_mut().chain([impact]));
        }
        prose.extend(declared_gaps.iter_mut().map(of_gap));
        prose.extend(findings.iter_mut().flatten().map(of_finding));
        prose
    }
}

impl Import {
    /// As [`Report::prose_mut`].
    pub fn prose_mut(&mut self) -> Vec<&mut String> {
        let Import {
            history,
            in_scope,
            out_of_scope,
            unresolved_issues,
            declared_gaps,
            findings,
            session,
            sent_to: _,
        } = self;
        let mut prose: Vec<_> =
            [in_scope, out_of_scope, unresolved_issues].into_iter().flatten().collect();
        prose.extend(history.iter_mut().map(|stage| &mut stage.summary));
        prose.extend(declared_gaps.iter_mut().map(of_gap));
        prose.extend(findings.iter_mut().map(of_finding));
        prose.extend(session.texts.values_mut());
        prose
    }
}

fn of_gap(DeclaredGap { summary, scope_item: _ }: &mut DeclaredGap) -> &mut String {
    summary
}

fn of_finding(finding: &mut ReportedFinding) -> &mut String {
    let ReportedFinding { summary, id: _, class: _, severity: _, path: _, line: _, gap: _ } =
        finding;
    summary
}
