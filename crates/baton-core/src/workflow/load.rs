//! Reads a workflow file, and says on which line each problem is.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::lint::{self, Fault};
use super::{VERSION, Workflow};
use crate::nearest;

/// Something wrong with a workflow file, and how to fix it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub line: usize,
    pub message: String,
    pub fix: String,
}

type Keys = BTreeMap<Spanned<String>, IgnoredAny>;

#[derive(Default, Deserialize)]
struct Outline {
    version: Option<Spanned<u32>>,
    #[serde(default)]
    stage: Vec<Keys>,
}

impl Workflow {
    /// Parses a workflow, and proves that every stage is reachable, every input is produced first,
    /// every role is one of `roles` and every cycle is bounded.
    pub fn load(text: &str, roles: &[&str]) -> Result<Workflow, Vec<Problem>> {
        let outline = || toml::from_str::<Outline>(text).unwrap_or_default();
        let parsed = toml::from_str::<Workflow>(text);
        if !parsed.as_ref().is_ok_and(|workflow| workflow.version == VERSION)
            && let Some(version) = outline().version.filter(|v| *v.get_ref() != VERSION)
        {
            return Err(vec![Problem {
                line: line_at(text, version.span().start),
                message: format!("this baton reads version {VERSION}, not {}", version.get_ref()),
                fix: format!("upgrade baton, or write `version = {VERSION}`"),
            }]);
        }
        let workflow = parsed.map_err(|error| vec![syntax_problem(text, &error)])?;
        let faults = lint::all(&workflow, roles);
        if faults.is_empty() {
            return Ok(workflow);
        }
        let (top, stages) = (toml::from_str::<Keys>(text).unwrap_or_default(), outline().stage);
        let locate = |fault: Fault| {
            let keys = fault.stage.and_then(|index| stages.get(index)).unwrap_or(&top);
            let key = [fault.key, "id"].iter().find_map(|key| keys.get_key_value(*key));
            let line = line_at(text, key.map_or(0, |(key, _)| key.span().start));
            Problem { line, message: fault.message, fix: fault.fix }
        };
        Err(faults.into_iter().map(locate).collect())
    }
}

fn syntax_problem(text: &str, error: &toml::de::Error) -> Problem {
    // serde words these as "unknown field `x`, expected one of `a`, `b`".
    let (message, fix) = match error.message().split_once(", expected ") {
        Some((message, expected)) => {
            let written = message.split('`').nth(1).unwrap_or_default();
            let fix = match nearest(written, expected.split('`').skip(1).step_by(2)) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("use {expected}"),
            };
            (message, fix)
        }
        None => (error.message(), "`baton workflow show feature` prints a valid example".into()),
    };
    let line = line_at(text, error.span().map_or(0, |span| span.start));
    Problem { line, message: message.into(), fix }
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}
