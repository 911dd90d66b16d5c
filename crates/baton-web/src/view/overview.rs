//! The overview tiles for checks, review, QA and cost, and a finished run's caveats.

use baton_core::{CaseStatus, CodeVersion, StageKind};
use baton_documents::{caveats, say, wording};
use maud::{Html, html};

use super::{Tone, View, cost, prose};

struct Tile {
    tone: Tone,
    verdict: String,
    detail: String,
    /// The id of the element with the details, if there is one.
    evidence: Option<String>,
}

impl View<'_> {
    pub(super) fn overview(&self) -> Html {
        let (state, language) = (&self.record.state, self.language);
        let tiles = [
            (self.pick("Checks", "검사"), self.checks_tile()),
            (self.pick("Review", "리뷰"), self.review_tile()),
            ("QA", self.qa_tile()),
            (self.pick("Cost", "비용"), self.cost_tile()),
        ];
        html! {
            div #trust .tiles {
                @for (title, tile) in tiles {
                    a.card.(tile.tone.class()) href=[tile.evidence.map(|id| format!("#{id}"))] {
                        span.quiet { (title) } b { (tile.verdict) } span.quiet { (tile.detail) }
                    }
                }
            }
            @if state.progress.has_ended() {
                div #reservations .card {
                    (prose::markdown(&caveats(state, &self.record.history, language)))
                }
            }
        }
    }

    fn checks_tile(&self) -> Tile {
        let (state, language) = (&self.record.state, self.language);
        if state.policy().checks.is_empty() {
            let detail =
                self.pick("nothing is built or tested", "빌드도 테스트도 하지 않음").into();
            let verdict = self.pick("none set up", "설정 없음").into();
            return Tile { tone: Tone::Warn, verdict, detail, evidence: None };
        }
        let Some(run) = state.checks.last() else { return self.absent(StageKind::Checks) };
        let (all, failed) = (run.results.len(), run.failures().count());
        let (tone, verdict) = match failed {
            0 => (Tone::Good, say!(language, "{all} of {all} passed", "{all}개 모두 통과")),
            _ => (
                Tone::Bad,
                say!(language, "{failed} of {all} failed", "{all}개 중 {failed}개 실패"),
            ),
        };
        let detail = self.pick("run by baton itself", "baton이 직접 실행").into();
        let evidence = Some(format!("checks-{}-body", state.checks.runs().len()));
        self.warn_if_stale(Tile { tone, verdict, detail, evidence }, state.checks.version())
    }

    fn review_tile(&self) -> Tile {
        let (state, language) = (&self.record.state, self.language);
        let Some(round) = state.reviews.rounds().last() else {
            return self.absent(StageKind::Review);
        };
        let (all, open) = (
            state.reviews.findings().len(),
            state.reviews.findings().iter().filter(|f| f.is_open()).count(),
        );
        let tile = Tile {
            tone: match (round.rejected, round.findings.len() + open) {
                (true, _) => Tone::Bad,
                (false, 0) => Tone::Good,
                (false, _) => Tone::Warn,
            },
            verdict: wording::verdict_in_words(round, language).into(),
            detail: match all {
                0 => say!(language, "no findings", "지적 없음"),
                _ => say!(
                    language,
                    "findings: {open} of {all} open",
                    "지적 {all}건 중 {open}건 남음"
                ),
            },
            evidence: (all > 0).then(|| "findings".into()),
        };
        self.warn_if_stale(tile, Some(round.version))
    }

    fn qa_tile(&self) -> Tile {
        let (cases, language) = (&self.record.state.cases, self.language);
        if cases.iter().all(|case| case.result.is_none()) {
            return self.absent(StageKind::Qa);
        }
        let count = |status| cases.iter().filter(|case| case.status() == Some(status)).count();
        let (all, passed, failed) =
            (cases.iter().len(), count(CaseStatus::Pass), count(CaseStatus::Fail));
        let older =
            cases.iter().filter(|case| self.record.state.work.is_stale(case.version)).count();
        let (tone, detail) = match (failed, all - passed) {
            (0, 0) if older > 0 => {
                (Tone::Good, say!(language, "{older} on earlier code", "{older}건은 이전 코드에서"))
            }
            (0, 0) => (Tone::Good, say!(language, "every case was tried", "모든 케이스를 확인함")),
            (0, left) => (Tone::Warn, say!(language, "{left} not checked", "{left}건 확인 못 함")),
            _ => (Tone::Bad, say!(language, "{failed} failed", "{failed}건 실패")),
        };
        let verdict = say!(language, "{passed} of {all} passed", "{all}건 중 {passed}건 통과");
        Tile { tone, verdict, detail, evidence: Some("cases".into()) }
    }

    fn cost_tile(&self) -> Tile {
        let usage = self.record.state.spending.total();
        let is_partial =
            self.record.state.steps.usage_by_role().iter().any(|(_, used)| used.cost_usd.is_none());
        Tile {
            tone: Tone::Plain,
            verdict: match usage.cost_usd {
                Some(_) if is_partial => say!(
                    self.language,
                    "{} or more",
                    "{} 이상",
                    cost::dollars(usage.cost_usd, usage.estimated)
                ),
                Some(_) => cost::dollars(usage.cost_usd, usage.estimated),
                None => self.pick("not reported", "보고 없음").into(),
            },
            detail: say!(self.language, "agent calls: {}", "에이전트 호출 {}회", usage.calls),
            evidence: (usage.calls > 0).then(|| "cost".into()),
        }
    }

    fn absent(&self, kind: StageKind) -> Tile {
        let state = &self.record.state;
        let undecided = state.progress.route().is_none() && state.workflow().has(kind);
        let ahead =
            undecided || state.flow().reachable(None).iter().any(|stage| stage.kind == kind);
        let verdict = match ahead && !state.progress.has_ended() {
            true => self.pick("not yet", "아직 안 함"),
            false => self.pick("none", "하지 않음"),
        };
        Tile { tone: Tone::Plain, verdict: verdict.into(), detail: String::new(), evidence: None }
    }

    /// Turns the tile into a warning if the code has changed since version `seen`.
    fn warn_if_stale(&self, tile: Tile, seen: Option<CodeVersion>) -> Tile {
        if !seen.is_some_and(|seen| self.record.state.work.is_stale(seen)) {
            return tile;
        }
        let detail = self.pick("the code has changed since", "그 뒤로 코드가 바뀜").into();
        Tile { tone: Tone::Warn, detail, ..tile }
    }
}
