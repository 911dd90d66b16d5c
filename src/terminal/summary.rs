//! Where a run stands, and the command that comes next.

use anyhow::Result;
use baton_core::{Choice, Driver};
use baton_engine::{Project, Record, RunState, Status};

use super::{gate, print, print_json, table};

/// What a driving command says last. `asked` is whether the question has just been shown.
pub(crate) fn closing(
    project: &Project,
    record: &Record,
    status: &Status,
    json: bool,
    asked: bool,
) -> Result<()> {
    if json {
        return print_json(status);
    }
    match (&record.state.waiting, status.state) {
        (Some(question), _) if !asked => print(&gate::text(project, record, question)?),
        (_, RunState::Done) => print(&record.report(project)?),
        _ => {}
    }
    print(&format!("\n{}", brief(status)));
    Ok(())
}

pub(crate) fn brief(status: &Status) -> String {
    format!("{}\n{}", headline(status), next_commands(status))
}

pub(crate) fn status(status: &Status) -> String {
    let steps = status.steps.iter().map(|step| {
        let card = step.card.as_ref().map(|card| format!(" {card}")).unwrap_or_default();
        vec![
            format!("  {}", step.id),
            format!("{}{card}", step.stage),
            step.role.clone(),
            step.result.clone(),
        ]
    });
    let checks = status.checks.iter().map(|check| {
        vec![
            String::new(),
            "check".into(),
            check.name.clone(),
            format!("{:?}", check.status).to_lowercase(),
        ]
    });
    let parts = [
        headline(status),
        table(&steps.chain(checks).collect::<Vec<_>>()),
        status
            .waiting
            .as_ref()
            .map(|waiting| waiting.message.trim_end().to_owned())
            .unwrap_or_default(),
        next_commands(status),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

pub(crate) fn state(status: &Status) -> String {
    match (&status.waiting, status.outcome) {
        (Some(waiting), _) => format!("waiting: {}", waiting.kind),
        (_, Some(outcome)) => format!("done: {outcome}"),
        _ => status.state.to_string(),
    }
}

pub(crate) fn cost(status: &Status) -> String {
    match status.cost_usd {
        Some(usd) if status.cost_is_estimate => {
            format!("{} tokens, about ${usd:.2} (an estimate)", status.tokens)
        }
        Some(usd) => format!("${usd:.2}"),
        None if status.tokens > 0 => format!("{} tokens", status.tokens),
        None => String::new(),
    }
}

fn headline(status: &Status) -> String {
    let parts = [status.run.clone(), status.workflow.clone(), state(status), cost(status)];
    let line = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ");
    status.error.iter().fold(line, |line, error| format!("{line}\n{error}"))
}

fn next_commands(status: &Status) -> String {
    let run = &status.run;
    let answer = |choice: &Choice| match choice {
        Choice::Approve => format!("baton approve {run}"),
        Choice::Reject => format!("baton reject {run} -m \"…\""),
        Choice::Answer => format!("baton answer {run} -m \"…\""),
        choice => format!("baton answer {run} {choice}"),
    };
    let verbs = |verbs: &[&str]| verbs.iter().map(|verb| format!("baton {verb} {run}")).collect();
    let commands: Vec<String> = match status.state {
        RunState::Waiting => status.waiting.iter().flat_map(|w| &w.options).map(answer).collect(),
        RunState::Running if status.driver == Driver::Headless => verbs(&["watch"]),
        RunState::Running => verbs(&["next"]),
        RunState::Interrupted | RunState::Failed => verbs(&["resume"]),
        RunState::Done if !status.applied => verbs(&["diff", "try", "apply"]),
        RunState::Done | RunState::Aborted => verbs(&["diff"]),
    };
    commands.iter().map(|command| format!("  {command}")).collect::<Vec<_>>().join("\n")
}
