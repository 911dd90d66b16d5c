//! Plays runs through the core with no agents and no git. It panics on whatever the core refuses.

mod random;
mod workflows;

use baton_core::*;
pub use random::{Steering, play_on, random_run, random_run_from};
use serde_json::{Value, json};
pub use workflows::{draft_workflow, random_workflow};

pub const WORKFLOWS: [(&str, &str); 4] = [
    ("quick", include_str!("../../baton-engine/workflows/quick.toml")),
    ("feature", include_str!("../../baton-engine/workflows/feature.toml")),
    ("team", include_str!("../../baton-engine/workflows/team.toml")),
    ("docs-first", include_str!("../../baton-engine/workflows/docs-first.toml")),
];

pub const ROLES: [&str; 13] = [
    "pm",
    "planner",
    "developer",
    "code-reviewer",
    "qa-tester",
    "planning-lead",
    "architect",
    "dev-lead",
    "markup",
    "frontend",
    "integration",
    "document-reviewer",
    "guide-writer",
];

/// The start of a run of a built-in workflow, with one check called `test`.
pub fn start(workflow: &str) -> Start {
    let (_, text) = WORKFLOWS.iter().find(|(name, _)| *name == workflow).expect("a built-in");
    start_with(workflow, Workflow::load(text, &ROLES).expect("a valid workflow"))
}

/// The start of a run of any workflow, with one check called `test`.
pub fn start_with(workflow_name: &str, workflow: Workflow) -> Start {
    Start {
        name: "demo".into(),
        request: Request { text: "Add a cooldown.".into(), ..Request::default() },
        mode: Mode::Delivery,
        in_place: false,
        driver: Driver::Headless,
        base: Revision { commit: "commit-0".into(), tree: "tree-0".into() },
        origin: None,
        policy: Policy {
            workflow_name: workflow_name.into(),
            workflow,
            scopes: Default::default(),
            rule_files: Vec::new(),
            structure: Some("src/ holds the code.".into()),
            checks: vec!["test".into()],
            parallel: 4,
            budget: Budget::default(),
            approve_ahead: false,
            setup: String::new(),
        },
    }
}

pub struct Sim {
    pub state: State,
    pub journal: Vec<Transition>,
}

impl Sim {
    pub fn new(start: Start) -> Sim {
        let (state, started) = rules::start(start);
        let mut sim = Sim { state, journal: vec![started] };
        sim.settle();
        sim
    }

    pub fn of(workflow: &str) -> Sim {
        Sim::new(start(workflow))
    }

    /// Records an input, and then whatever needs nobody's help.
    #[track_caller]
    pub fn feed(&mut self, input: impl Into<Input>) -> Event {
        let transition =
            rules::decide(&mut self.state, input.into()).expect("the input is allowed");
        let event = transition.event.clone();
        self.journal.push(transition);
        self.settle();
        event
    }

    fn settle(&mut self) {
        let event = match rules::pending(&self.state).pop() {
            Some(Effect::Ask(question)) => Event::Asked { question },
            Some(Effect::ApproveAhead(documents)) => Event::ApprovedAhead { documents },
            Some(Effect::MapStructure) => Event::StructureGiven { text: "a map".into() },
            Some(Effect::Finish(outcome)) => {
                Event::Finished { outcome, result: self.state.work.head().clone(), branch: None }
            }
            Some(Effect::Step(_) | Effect::Check) | None => return,
        };
        self.feed(event);
    }

    /// The steps that may start now.
    pub fn ready(&self) -> Vec<&Step> {
        let step = |effect| match effect {
            Effect::Step(id) => self.state.steps.get(id),
            _ => None,
        };
        rules::pending(&self.state).into_iter().filter_map(step).collect()
    }

    /// Starts the next step, which must belong to this stage or card.
    #[track_caller]
    pub fn begin(&mut self, name: &str) -> StepId {
        let is_named = |s: &&Step| s.stage == name || s.card.as_ref().is_some_and(|c| c.id == name);
        let Some(id) = self.ready().into_iter().find(is_named).map(|step| step.id) else {
            panic!(
                "`{name}` is not due at {:?}: {:?}",
                self.state.progress.at(),
                self.state.questions.shown()
            );
        };
        self.feed(Input::Start(id));
        id
    }

    /// Ends a step with a sound report, overlaid with `fields`, having changed `files`.
    #[track_caller]
    pub fn end(&mut self, id: StepId, fields: Value, files: &[&str]) -> Event {
        let submission = self.submission(id, fields, files);
        self.feed(Input::Submit(Box::new(submission)))
    }

    pub fn submission(&self, id: StepId, fields: Value, files: &[&str]) -> Submission {
        let step = self.state.steps.get(id).expect("a known step");
        let mut report = json!({
            "summary": format!("{} is done", step.stage),
            "evidence_paths": ["docs/PRD.md"],
            "next_actions": ["go on"],
            "responses": step.findings.iter().map(|id| json!({"finding": id, "action": "fixed"})).collect::<Value>(),
        });
        match step.kind {
            ReportKind::Review => report["findings"] = json!([]),
            ReportKind::Qa => report["results"] = results(&step.cases, |_| "pass"),
            ReportKind::Escalation => {
                (report["impact"], report["options"]) = (json!("late"), json!(["wait", "ship"]));
            }
            _ => {}
        }
        for (name, value) in fields.as_object().into_iter().flatten() {
            report[name] = value.clone();
        }
        let sorted = rules::sort_changes(&self.state, step, self.changes(files));
        Submission {
            step: id,
            report: Report::parse(report),
            accepted: self.accepted(sorted.allowed),
            forbidden: sorted.forbidden,
            absent: Vec::new(),
            conflicted: Vec::new(),
            witnessed: true,
            attempt: Attempt {
                usage: Usage { calls: 1, ..Usage::default() },
                ..Attempt::default()
            },
        }
    }

    /// Plays a whole attempt. A path that starts with `+` is a new file.
    #[track_caller]
    pub fn play(&mut self, name: &str, fields: Value, files: &[&str]) -> Event {
        let id = self.begin(name);
        self.end(id, fields, files)
    }

    /// Plays a step well: it writes its documents, or changes a file of its own.
    #[track_caller]
    pub fn pass(&mut self, name: &str) {
        let id = self.begin(name);
        let files = self.own_files(id);
        let event = self.end(id, json!({}), &files.iter().map(String::as_str).collect::<Vec<_>>());
        assert!(matches!(event, Event::StepAccepted { .. }), "{event:?}");
    }

    fn own_files(&self, id: StepId) -> Vec<String> {
        let step = self.state.steps.get(id).expect("a known step");
        match step.kind {
            ReportKind::Work => {
                vec![rules::scope(&self.state, step).allow[0].replace("**", "src/app.js")]
            }
            _ => rules::documents_due(&self.state, step),
        }
    }

    #[track_caller]
    pub fn check(&mut self, passes: bool) {
        self.check_with(|run| {
            run.results[0].status = if passes { CheckStatus::Pass } else { CheckStatus::Fail };
        });
    }

    /// Records a check run that passes, unless `change` says otherwise.
    #[track_caller]
    pub fn check_with(&mut self, change: impl FnOnce(&mut CheckRun)) {
        let pass = |name: &String| CheckResult {
            name: name.clone(),
            status: CheckStatus::Pass,
            ..CheckResult::default()
        };
        let results = self.state.policy().checks.iter().map(pass).collect();
        let mut run =
            CheckRun { tree: self.state.work.head().tree.clone(), results, ..Default::default() };
        change(&mut run);
        self.feed(Event::Checked(Box::new(run)));
    }

    #[track_caller]
    pub fn answer(&mut self, choice: Choice) {
        self.feed(Event::Answered { choice, words: words("as I say") });
    }

    pub fn user_edits(&mut self, files: &[&str]) {
        self.feed(Event::UserEdited { accepted: self.accepted(self.changes(files)) });
    }

    pub fn waiting(&self) -> Option<QuestionKind> {
        self.state.questions.shown().map(|question| question.cause.kind())
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.state.progress.result().map(|_| rules::outcome(&self.state))
    }

    fn changes(&self, files: &[&str]) -> Vec<Change> {
        let change = |file: &&str| Change {
            path: file.trim_start_matches('+').into(),
            kind: if file.starts_with('+') { ChangeKind::Added } else { ChangeKind::Modified },
            blob: Some(format!("blob-{}", self.journal.len()).into()),
        };
        files.iter().map(change).collect()
    }

    fn accepted(&self, changes: Vec<Change>) -> AcceptedChanges {
        let has_cases = self.state.case_documents().any(|d| changes.iter().any(|c| c.path == d));
        let case = |id: &str| Item { id: id.into(), summary: format!("case {id}") };
        AcceptedChanges {
            head: if changes.is_empty() { self.state.work.head().clone() } else { self.revision() },
            cases: has_cases.then(|| vec![case("TC-001"), case("TC-002")]),
            changes,
        }
    }

    fn revision(&self) -> Revision {
        let number = self.journal.len();
        Revision {
            commit: format!("commit-{number}").into(),
            tree: format!("tree-{number}").into(),
        }
    }
}

pub fn words(text: &str) -> Words {
    Words { text: text.into(), attachments: Vec::new() }
}

/// A QA report's `results`.
pub fn results(cases: &[CaseId], mut status: impl FnMut(&str) -> &'static str) -> Value {
    cases.iter().map(|case| json!({ "case": case, "status": status(case) })).collect()
}
