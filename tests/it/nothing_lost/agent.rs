//! An agent that only adds lines, so that whatever is lost was lost by baton.

use std::path::{Path, PathBuf};

use baton_testkit::Call;

use super::choices::{File, Slip};
use super::moment::Moment;
use super::world::{NOTEBOOK, SOURCE, path_of, text_at};
use crate::rig::*;

/// In every change that the agent makes.
pub(super) const SIGNATURE: &str = "agentwashere";

pub(super) fn script(checkout: PathBuf, turn: usize, slip: Option<Slip>) -> Script {
    let work = plan(move |call| {
        let signed = format!("{SIGNATURE} {turn} {}", call.step["id"].as_str().unwrap());
        let own_file = format!("src/{}.txt", signed.replace(' ', "-"));
        let (text, summary) = match slip {
            Some(Slip::IntoItsWork(file)) => (last_line(call, &checkout, file), String::new()),
            Some(Slip::IntoItsReport(file)) => (String::new(), last_line(call, &checkout, file)),
            None => Default::default(),
        };
        let prepend = |file| format!("{{ echo {signed}; cat {file}; }} > new; mv new {file}");
        vec![
            write(own_file, format!("{signed}\n{text}\n")),
            shell([prepend(SOURCE), prepend(NOTEBOOK), Moment::Work.call()].join("; ")),
            finish_with(json!({ "summary": format!("Done.\n{summary}") })),
        ]
    });
    let script = with_cards(&[card("a", "developer", &["src/**"], &[])]);
    let script = script.on("review", [shell(Moment::Review.call())]);
    let work_stages = ["develop", "fix", "qa-fix", "build", "rework"];
    work_stages.into_iter().fold(script, |script, stage| script.on(stage, [work.clone()]))
}

/// An ignored file is not in the worktree, but nothing keeps an agent from reading the checkout.
fn last_line(call: &Call, checkout: &Path, file: File) -> String {
    let folder = if file == File::Ignored { checkout } else { call.workdir() };
    text_at(&path_of(folder, file)).lines().last().unwrap_or_default().into()
}
