//! Makefiles: their targets, and the checks that they offer.

use std::collections::{BTreeSet, HashMap};

use super::Toolchain;
use super::folder::Folder;
use super::hazard::Hazard;
use super::reach::Reach;
use crate::Check;

pub(super) struct Makefile {
    pub name: &'static str,
    rules: Vec<Rule>,
    variables: HashMap<String, String>,
}

struct Rule {
    targets: Vec<String>,
    prerequisites: String,
    recipe: Vec<String>,
}

impl Makefile {
    pub(super) fn read(folder: &Folder<'_>) -> Option<Self> {
        let name =
            ["GNUmakefile", "makefile", "Makefile"].into_iter().find(|name| folder.has(name))?;
        let mut makefile = Self {
            name,
            rules: Vec::new(),
            variables: HashMap::from([("MAKE".into(), "make".into())]),
        };
        folder.peek(name).replace("\\\n", " ").lines().for_each(|line| makefile.add(line));
        Some(makefile)
    }

    fn add(&mut self, line: &str) {
        if let (Some(command), Some(rule)) = (line.strip_prefix('\t'), self.rules.last_mut()) {
            rule.recipe.push(command.trim_start_matches(['@', '-', '+', ' ', '\t']).to_owned());
            return;
        }
        let line = line.split('#').next().unwrap_or(line);
        let Some((left, right)) = line.find([':', '=']).map(|at| line.split_at(at)) else { return };
        if let Some(value) = right.trim_start_matches(':').strip_prefix('=') {
            let name =
                left.trim_end_matches(['?', '+']).split_whitespace().last().unwrap_or_default();
            self.variables.entry(name.to_owned()).or_default().extend([" ", value.trim()]);
        } else {
            let right = right.trim_start_matches(':');
            let (prerequisites, inline) = right.split_once(';').unwrap_or((right, ""));
            self.rules.push(Rule {
                targets: left.split_whitespace().map(String::from).collect(),
                prerequisites: prerequisites.to_owned(),
                recipe: vec![inline.trim_start_matches(['@', ' ']).to_owned()],
            });
        }
    }

    fn has_target(&self, name: &str) -> bool {
        self.rules.iter().any(|rule| rule.targets.iter().any(|target| target == name))
    }

    /// The commands that `make ARGUMENTS` may run, prerequisites included.
    pub(super) fn recipes(&self, arguments: &[String]) -> Vec<String> {
        let mut wanted: Vec<_> =
            arguments.iter().filter(|word| self.has_target(word)).cloned().collect();
        if wanted.is_empty() {
            let targets = self.rules.iter().flat_map(|rule| &rule.targets);
            wanted.extend(targets.filter(|target| !target.starts_with('.')).take(1).cloned());
        }
        let mut seen = BTreeSet::new();
        let mut recipes = Vec::new();
        while let Some(target) = wanted.pop() {
            if !seen.insert(target.clone()) {
                continue;
            }
            for rule in self.rules.iter().filter(|rule| rule.targets.contains(&target)) {
                wanted
                    .extend(self.expand(&rule.prerequisites).split_whitespace().map(String::from));
                recipes.extend(rule.recipe.iter().map(|line| self.expand(line)));
            }
        }
        recipes
    }

    fn expand(&self, line: &str) -> String {
        const MAX_VARIABLES: usize = 32;
        let mut line = line.to_owned();
        for _ in 0..MAX_VARIABLES {
            let Some(start) = line.rfind("$(").max(line.rfind("${")) else { break };
            let Some(length) = line[start..].find([')', '}']) else { break };
            let value = self
                .variables
                .get(&line[start + 2..start + length])
                .map_or("", |value| value.trim());
            line.replace_range(start..=start + length, value);
        }
        line
    }
}

/// Adds `make lint` and `make test` (or `make check`) where no other tool gave such a check.
pub(super) fn add_checks(top: &Folder<'_>, toolchain: &mut Toolchain) {
    let Some(makefile) = Makefile::read(top) else { return };
    for (name, targets) in [("lint", ["lint"].as_slice()), ("test", &["test", "tests", "check"])] {
        let target = targets.iter().find(|target| makefile.has_target(target));
        let Some(target) =
            target.filter(|_| toolchain.checks.iter().all(|check| check.name != name))
        else {
            continue;
        };
        let run = format!("make {target}");
        let reach = Reach::of(top, &run);
        if let Some(hazard) = Hazard::within(&reach) {
            toolchain.notes.push(format!("`{run}` is not used as a check: {hazard}"));
        } else if reach.any(|command| !command.runs("make")) {
            toolchain
                .checks
                .push(Check::new(name, format!("{}{run}", super::node::ci_prefix(&reach))));
        }
    }
}
