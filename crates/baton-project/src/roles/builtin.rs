//! The roles that ship with baton, embedded from `roles/`.

use std::path::Path;

use super::{Role, Source, file};

macro_rules! embedded {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../../roles/", $name, ".md")))),*]
    };
}

const FILES: [(&str, &str); 13] = embedded![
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

pub(super) fn roles() -> impl Iterator<Item = Role> {
    FILES.into_iter().map(|(name, contents)| {
        let parsed = file::parse(Path::new(name), Source::Builtin, contents);
        parsed.expect("the tests read every built-in role").role
    })
}
