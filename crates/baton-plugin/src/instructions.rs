//! What the PM is told to do, and what the user is told of it. The PM pays for every word again
//! on each later request.

use baton_core::Choice;

use crate::session_state::{ActiveStep, Phase, SessionState};

/// Said once, and again when the conversation may have lost it.
pub(crate) const PM_RULES: &str = "You are the PM of a run that baton conducts. You edit no files and start only the steps that baton names; baton briefs each role, judges its work and runs the checks. Only the user approves or answers, through baton. If a subagent ends and no direction from baton comes with it, call baton's `next` tool.";

pub(crate) const HOOKS_ARE_OFF: &str = "baton's hooks are not running in this conversation, so no step can run here. Stop, and tell the user to turn `disableAllHooks` off, or to run `baton resume` in a terminal. Show them this too:";

pub(crate) fn for_the_pm(session: &SessionState) -> String {
    let instruction = match &session.phase {
        Phase::Steps if session.intake().is_some() => {
            "do the intake yourself, and call baton's `submit` tool. `next` gives its brief.".into()
        }
        Phase::Steps if session.needs_the_pm() => {
            let calls: Vec<String> = session.due().map(call).collect();
            let together = if calls.len() > 1 { " for each, in one message," } else { "" };
            format!("call Agent{together} with {}. baton adds the brief.", calls.join("; "))
        }
        Phase::Steps | Phase::ChecksRunning => {
            "work is under way and nothing is due from you. End your turn.".into()
        }
        Phase::ChecksDue => "call baton's `next` tool.".into(),
        Phase::Waiting { .. } => {
            "the user must decide. Call baton's `next` tool, which asks them.".into()
        }
        Phase::Stopped(why) => format!("{why}. Only the user can go on, with /baton:resume."),
        Phase::Ended(how) => format!("{how}. Tell the user. The run's rules no longer bind you."),
        Phase::DrivenElsewhere => "it is now driven from elsewhere.".into(),
    };
    format!("baton run {}: {instruction}", session.run)
}

/// For when the user could not be asked, or put the question off.
pub(crate) fn when_unanswered(session: &SessionState) -> String {
    format!(
        "The user has not answered. Show them this, and end your turn:\n{}",
        for_the_user(session)
    )
}

/// The PM sees this only after the subagent has ended, so it must still be true then.
pub(crate) fn on_starting(session: &SessionState, call: &str) -> String {
    let binding = session.bindings.iter().find(|binding| binding.call == call);
    let step = binding.and_then(|binding| session.step(binding.step));
    format!("baton started {}", step.map_or("the step", |step| &step.name))
}

pub(crate) fn for_the_user(session: &SessionState) -> String {
    let names = || session.steps.iter().map(|step| &*step.name).collect::<Vec<_>>().join(", ");
    let status = match &session.phase {
        Phase::Steps if session.needs_the_pm() => {
            format!("not finished; next is {}. /baton:resume goes on.", names())
        }
        Phase::Steps => format!("{} at work", names()),
        Phase::ChecksDue => "not finished. /baton:resume goes on.".into(),
        Phase::ChecksRunning => "the checks are running".into(),
        Phase::Waiting { question, options } => {
            let commands: Vec<String> = options.iter().map(command).collect();
            format!("waiting for you\n\n{}\n\n{}", question.trim_end(), commands.join("  ·  "))
        }
        Phase::Stopped(why) => format!("{why}. /baton:resume goes on."),
        Phase::Ended(how) => how.clone(),
        Phase::DrivenElsewhere => "driven from elsewhere. /baton:resume takes it back.".into(),
    };
    format!("baton run {}: {status}", session.run)
}

fn call(step: &ActiveStep) -> String {
    format!("description \"{}\", prompt \"step {}\"", step.name, step.id)
}

fn command(choice: &Choice) -> String {
    match choice {
        Choice::Approve | Choice::Abort => format!("/baton:{choice}"),
        Choice::Reject | Choice::Answer => format!("/baton:{choice} …"),
        Choice::Generate | Choice::Retry | Choice::Accept => format!("/baton:answer {choice}"),
    }
}
