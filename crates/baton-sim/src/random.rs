//! A run in which agents, checks and the user all act at random.

use baton_core::*;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::{Sim, results, start, words};

/// How much the user does besides approving plans and answering questions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Steering {
    /// Aborts at the first question that would grant more.
    None,
    /// Also rejects, retries and accepts.
    Answers,
    /// Also tells, edits, pauses, revises and syncs at any moment.
    Everything,
}

const MOST_MOVES: usize = 3_000;
const MOST_INTERVENTIONS: usize = 12;
const FILES: [&str; 6] = ["ui/a.js", "ui/b.js", "ui/**", "api/a.js", "api/**", "index.html"];
/// The routes that an intake picks from, and the documents that the user may edit.
pub(crate) const ROUTES: [&str; 3] = ["direct", "small", "large"];
pub(crate) const DOCUMENTS: [&str; 2] = ["docs/specs/demo-spec.md", "docs/plans/demo-plan.md"];

/// Plays a run of a built-in workflow to its end, calling `watch` after every move.
pub fn random_run(workflow: &str, seed: u64, steering: Steering, watch: impl FnMut(&Sim)) -> Sim {
    random_run_from(start(workflow), seed, steering, watch)
}

/// Like [`random_run`], for any workflow.
pub fn random_run_from(
    mut start: Start,
    seed: u64,
    steering: Steering,
    watch: impl FnMut(&Sim),
) -> Sim {
    let mut rng = Rng::with_seed(seed);
    start.policy.parallel = rng.usize(1..5);
    start.policy.approve_ahead = rng.u8(..4) == 0;
    start.policy.structure.take_if(|_| rng.bool());
    start.policy.budget.usd = (rng.u8(..4) == 0).then_some(5.0);
    start.in_place = rng.u8(..4) == 0;
    start.mode = if rng.bool() { Mode::Delivery } else { Mode::Chain };
    play_on(Sim::new(start), rng.get_seed(), steering, watch)
}

/// Plays the rest of a run at random, calling `watch` after every move.
pub fn play_on(sim: Sim, seed: u64, steering: Steering, mut watch: impl FnMut(&Sim)) -> Sim {
    let mut player = Player { sim, rng: Rng::with_seed(seed), steering, interventions: 0 };
    for _ in 0..MOST_MOVES {
        watch(&player.sim);
        if !player.steer() {
            if player.sim.state.progress.has_ended() {
                return player.sim;
            }
            player.act();
        }
    }
    panic!("the run with seed {seed} does not end");
}

struct Player {
    sim: Sim,
    rng: Rng,
    steering: Steering,
    interventions: usize,
}

impl Player {
    fn one_in(&mut self, times: u8) -> bool {
        self.rng.u8(..times) == 0
    }

    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.rng.usize(..among.len())].clone()
    }

    fn act(&mut self) {
        let state = &self.sim.state;
        let running: Vec<StepId> = state.steps.running().map(|step| step.id).collect();
        let pending = rules::pending(state);
        if let Some(Effect::Step(id)) = pending.first()
            && (running.is_empty() || !self.one_in(4))
        {
            self.sim.feed(Input::Start(*id));
        } else if !running.is_empty() {
            let id = self.pick(&running);
            self.end_step(id);
        } else if pending == [Effect::Check] {
            self.check();
        } else if let Some(question) = self.sim.state.questions.shown().cloned() {
            self.answer(&question);
        } else {
            let state = &self.sim.state;
            assert!(
                state.progress.is_paused() || state.progress.halted().is_some(),
                "stuck at {:?}",
                state.progress.at()
            );
            self.sim.feed(Event::Resumed { driver: Driver::Headless });
        }
    }

    fn answer(&mut self, question: &Question) {
        let gate = [Choice::Approve, Choice::Answer, Choice::Generate];
        let gate = gate.into_iter().find(|choice| question.options.contains(choice));
        let choice = if self.steering == Steering::None || self.interventions > MOST_INTERVENTIONS {
            gate.unwrap_or(Choice::Abort)
        } else {
            self.interventions += 1;
            let going_on = question.options.iter().copied().filter(|c| *c != Choice::Abort);
            self.pick(&going_on.collect::<Vec<_>>())
        };
        self.sim.answer(choice);
        if let (Cause::Unexplained { paths }, Choice::Accept) = (&question.cause, choice)
            && !self.sim.state.progress.has_ended()
        {
            self.sim.user_edits(&paths.iter().map(String::as_str).collect::<Vec<_>>());
        }
    }

    /// Perhaps does something unasked. Returns whether it did.
    fn steer(&mut self) -> bool {
        let odds = if self.sim.state.progress.has_ended() { 2 } else { 15 };
        if self.steering != Steering::Everything
            || self.interventions > MOST_INTERVENTIONS
            || !self.one_in(odds)
        {
            return false;
        }
        let timing = self.pick(&[Timing::Later, Timing::Now, Timing::Replan]);
        let conflicts = self.pick(&[vec![], vec!["ui/a.js".to_string()]]);
        let edited = self.pick(&["ui/a.js", DOCUMENTS[0], DOCUMENTS[1]]);
        let (base, head) = (self.sim.state.work.base().clone(), self.sim.revision());
        let events = [
            Event::Told { words: words("mind the colours"), timing },
            Event::Revised { words: words("make it blue") },
            Event::Synced { base, origin: None, head, applied: None, conflicts },
            Event::UserEdited { accepted: self.sim.accepted(self.sim.changes(&[edited])) },
            Event::Paused,
            Event::Halted { cause: "no credit".into() },
            Event::Resumed { driver: Driver::Plugin { session: "s".into() } },
            Event::Applied { checkout: String::new(), skipped: Vec::new() },
        ];
        let allowed = |event: &Event| rules::judge(&self.sim.state, event.clone().into()).is_ok();
        let events: Vec<Event> = events.into_iter().filter(allowed).collect();
        if events.is_empty() {
            return false;
        }
        self.interventions += 1;
        let event = self.pick(&events);
        self.sim.feed(event);
        true
    }

    fn check(&mut self) {
        let (fails, before, violates) = (self.one_in(3), self.one_in(6), self.one_in(12));
        let file = self.pick(&FILES);
        self.sim.check_with(|run| {
            if fails {
                let result = &mut run.results[0];
                (result.status, result.failed_before) = (CheckStatus::Fail, before);
                result.files.push(file.into());
            }
            run.inspection.violations.extend(violates.then(|| Violation {
                kind: ViolationKind::Api,
                name: "send".into(),
                path: file.into(),
                before: Some("send(a)".into()),
                after: None,
                uses: Vec::new(),
            }));
        });
    }

    fn end_step(&mut self, id: StepId) {
        let step = self.sim.state.steps.get(id).expect("a running step").clone();
        let mut fields = self.fields(&step);
        let mut files = self.sim.own_files(id);
        match self.rng.u8(..40) {
            0 => fields["summary"] = json!(""),
            1 => files.push("CLAUDE.md".into()),
            2 | 3 => files.clear(),
            4 => {
                fields["blocked"] = json!({ "kind": self.pick(&["side_effect", "scope", "other"]) })
            }
            5 => fields["unresolved_issues"] = json!(["ui/a.js has no test"]),
            6 => fields["resolved_issues"] = json!(["U1"]),
            7 => {
                return drop(
                    self.sim.feed(Event::StepSuspended { step: id, attempt: Attempt::default() }),
                );
            }
            _ => {}
        }
        let files: Vec<&str> = files.iter().map(String::as_str).collect();
        let mut submission = self.sim.submission(id, fields, &files);
        submission.attempt.usage.cost_usd = Some(1.0);
        submission.witnessed = !self.one_in(60);
        self.sim.feed(Input::Submit(Box::new(submission)));
    }

    fn fields(&mut self, step: &Step) -> Value {
        match step.kind {
            ReportKind::Intake => json!({
                "route": self.pick(&ROUTES),
                "unclear": self.pick(&[json!([]), json!(["where", "flow"])]),
                "questions": ["Which screen?"],
                "done_criteria": ["it waits"],
            }),
            ReportKind::Document => json!({ "in_scope": ["login"], "out_of_scope": ["logout"] }),
            ReportKind::Cards => json!({ "cards": self.cards() }),
            ReportKind::Work => {
                let gaps = self.one_in(8).then(|| self.pick(&["login", "dark mode"]));
                let responses = step.findings.iter().map(|id| {
                    json!({ "finding": id, "action": self.pick(&["fixed", "fixed", "kept"]), "reason": "so" })
                });
                json!({
                    "responses": responses.collect::<Value>(),
                    "declared_gaps": gaps.map(|gap| json!([{ "summary": gap }])),
                })
            }
            ReportKind::Review => {
                let findings = (0..self.rng.usize(..3)).map(|_| {
                    let mut finding = json!({
                        "class": self.pick(&["context_break", "scope_blocker", "declared_gap", "follow_up"]),
                        "severity": self.pick(&["critical", "major", "minor"]),
                        "summary": self.pick(&["it leaks", "재시도 간격이 다르다", "a\n## b\n- **c:** d"]),
                        "gap": self.pick(&["G1", "G2", "G9"]),
                    });
                    finding["path"] = json!((finding["summary"] == "it leaks").then_some("ui/a.js"));
                    finding
                });
                json!({ "findings": findings.collect::<Value>() })
            }
            ReportKind::Qa => {
                let statuses = ["pass", "pass", "pass", "pass", "fail", "unchecked"];
                json!({ "results": results(&step.cases, |_| self.pick(&statuses)) })
            }
            ReportKind::Escalation => json!({}),
        }
    }

    fn cards(&mut self) -> Value {
        let card = |number: usize| {
            let after: Vec<String> =
                (0..number).filter(|_| self.one_in(3)).map(|n| format!("C{n}")).collect();
            json!({
                "id": format!("C{number}"),
                "role": self.pick(&["markup", "frontend", "integration"]),
                "files": [self.pick(&FILES), self.pick(&FILES)],
                "done_when": [format!("part {number} works")],
                "after": after,
            })
        };
        (0..5).map(card).collect()
    }
}
