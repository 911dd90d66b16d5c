//! Random workflows, drawn from the whole language.

use baton_core::Workflow;
use fastrand::Rng;

use crate::ROLES;
use crate::random::{DOCUMENTS, ROUTES};

const KINDS: [&str; 16] = [
    "precondition",
    "intake",
    "document",
    "document",
    "approval",
    "approval",
    "cards",
    "build",
    "build",
    "work",
    "work",
    "checks",
    "checks",
    "review",
    "review",
    "qa",
];

/// The first workflow from this seed that loads, and its text.
pub fn random_workflow(seed: u64) -> (Workflow, String) {
    let mut rng = Rng::with_seed(seed);
    loop {
        let text = draft_workflow(rng.u64(..));
        if let Ok(workflow) = Workflow::load(&text, &ROLES) {
            return (workflow, text);
        }
    }
}

/// The text of a workflow whose keys all fit their stages. Its links may make no sense.
pub fn draft_workflow(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let routes = if rng.u8(..3) == 0 { &ROUTES[..] } else { &[] };
    let mut kinds = Vec::from_iter((!routes.is_empty()).then_some("intake"));
    for _ in 0..rng.usize(1..10) {
        kinds.push(match KINDS[rng.usize(..KINDS.len())] {
            "approval" if !kinds.contains(&"document") => "document",
            "build" if !kinds.contains(&"cards") => "cards",
            kind => kind,
        });
    }
    let mut draft = Draft { rng, routes, kinds, text: String::new(), escalates: false };
    draft.header();
    (0..draft.kinds.len()).for_each(|index| draft.stage(index));
    if draft.escalates {
        draft.text += "[[stage]]\nid = \"advise\"\nkind = \"escalation\"\nrole = \"pm\"\n";
    }
    draft.text
}

struct Draft {
    rng: Rng,
    routes: &'static [&'static str],
    kinds: Vec<&'static str>,
    text: String,
    escalates: bool,
}

impl Draft {
    fn one_in(&mut self, times: u8) -> bool {
        self.rng.u8(..times) == 0
    }

    /// Rust's debug form of these strings, numbers and lists is also TOML.
    fn set(&mut self, key: &str, value: impl std::fmt::Debug) {
        self.text += &format!("{key} = {value:?}\n");
    }

    fn sometimes(&mut self, one_in: u8, key: &str, value: impl std::fmt::Debug) -> bool {
        let drawn = self.one_in(one_in);
        if drawn {
            self.set(key, value);
        }
        drawn
    }

    fn id(&self, index: usize) -> String {
        format!("{}-{index}", self.kinds[index])
    }

    fn any_stage(&mut self, fits: impl Fn(usize, &str) -> bool) -> Option<String> {
        let fitting: Vec<_> = (0..self.kinds.len()).filter(|i| fits(*i, self.kinds[*i])).collect();
        self.rng.choice(fitting).map(|index| self.id(index))
    }

    fn header(&mut self) {
        self.set("version", 1);
        self.sometimes(5, "handoffs", "docs/generated");
        if let Some(id) = self.any_stage(|_, _| true) {
            self.sometimes(2, "replan", id);
        }
        if let Some(id) = self.any_stage(|_, kind| kind == "work") {
            self.sometimes(3, "revise", id);
        }
        self.routes.iter().for_each(|route| self.set(&format!("routes.{route}"), "some requests"));
    }

    fn stage(&mut self, index: usize) {
        let (id, kind) = (self.id(index), self.kinds[index]);
        self.open(&id, index);
        match kind {
            "precondition" => drop(self.sometimes(2, "structure", true)),
            "intake" => drop(self.sometimes(2, "ask_when_unclear", 2)),
            "cards" => self.set("card_roles", ["markup", "frontend", "integration"]),
            "work" => {
                self.sometimes(3, "to_owner", true);
                self.sometimes(6, "write", ["ui/**"]);
            }
            "review" | "qa" => {
                self.sometimes(4, "render", format!("docs/{{name}}-{id}.md"));
                if let Some(route) = self.rng.choice(self.routes) {
                    let files = self.rng.usize(..3);
                    self.sometimes(2, &format!("above_files.{route}"), files);
                }
            }
            _ => {}
        }
        if matches!(kind, "checks" | "review" | "qa") && !self.one_in(5) {
            self.back_edge(index);
        }
        if matches!(kind, "build" | "work" | "checks" | "review" | "qa") {
            self.escalates |= self.sometimes(4, "escalate", "advise");
        }
        let next = self.any_stage(|other, _| other != index).filter(|_| !self.one_in(4));
        self.sometimes(4, "next", next.unwrap_or("done".into()));
        if matches!(kind, "document" | "review") && self.one_in(4) {
            self.open(&format!("{id}-too"), index);
            self.set("beside", id);
        }
    }

    /// Writes the keys that a stage may have whether or not it runs beside another.
    fn open(&mut self, id: &str, index: usize) {
        let kind = self.kinds[index];
        self.text += "[[stage]]\n";
        self.set("id", id);
        self.set("kind", kind);
        match kind {
            "precondition" | "approval" | "checks" | "build" => {}
            "work" => self.set("role", "developer"),
            _ => self.set("role", ["pm", "planner", "code-reviewer"][index % 3]),
        }
        if let Some(route) = self.rng.choice(self.routes).filter(|_| index > 0) {
            self.sometimes(3, "routes", [route]);
        }
        if let Some(input) = self.any_stage(|other, kind| other < index && kind == "document") {
            match kind {
                "precondition" | "checks" => {}
                "approval" => self.set("reads", [input]),
                _ => drop(self.sometimes(4, "reads", [input])),
            }
        }
        if kind == "document" && !self.one_in(4) {
            let unused = DOCUMENTS.into_iter().find(|path| !self.text.contains(path));
            let path = unused.map_or(format!("docs/{id}.md"), String::from);
            self.set("documents", [&path]);
            self.sometimes(4, "cases", path);
        }
    }

    fn back_edge(&mut self, index: usize) {
        let builder = self.any_stage(|_, kind| matches!(kind, "work" | "build"));
        let to = builder.filter(|_| !self.one_in(4)).or_else(|| self.any_stage(|_, _| true));
        self.set("on_fail.to", to.unwrap_or_default());
        self.sometimes(4, "on_fail.in_a_row", true);
        let shares = self.sometimes(3, "on_fail.counter", "shared");
        let limit = if shares { 2 } else { self.rng.u32(..4) };
        self.set("on_fail.limit", limit);
        if self.kinds[index] == "review" && !shares && limit > 0 {
            self.sometimes(2, "converge", true);
        }
    }
}
