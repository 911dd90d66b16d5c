//! What the PM is told to do, and what the user is told of it. The PM pays for every word again
//! on each later request.

use baton_core::Choice;

use crate::board::{Board, Part, Phase};

/// Said once, and again when the conversation may have lost it.
pub(crate) const STANDING: &str = "You are the PM of a run that baton conducts. You edit no files and start only the steps that baton names; baton briefs each role, judges its work and runs the checks. Only the user approves or answers, through baton. If a subagent ends and no direction from baton comes with it, call baton's `next` tool.";

pub(crate) const HOOKS_ARE_OFF: &str = "baton's hooks are not running in this conversation, so no step can be played here. Stop, and tell the user to turn `disableAllHooks` off, or to run `baton resume` in a terminal. Show them this too:";

pub(crate) fn for_the_pm(board: &Board) -> String {
    let direction = match &board.phase {
        Phase::Steps if board.intake().is_some() => {
            "do the intake yourself, and call baton's `submit` tool. `next` gives its brief.".into()
        }
        Phase::Steps if board.needs_the_pm() => {
            let calls: Vec<String> = board.due().map(call).collect();
            let together = if calls.len() > 1 { " for each, in one message," } else { "" };
            format!("call Agent{together} with {}. baton adds the brief.", calls.join("; "))
        }
        Phase::Steps | Phase::Settling => {
            "work is under way and nothing is due from you. End your turn.".into()
        }
        Phase::Unsettled => "call baton's `next` tool.".into(),
        Phase::Waiting { .. } => {
            "the user must decide. Call baton's `next` tool, which asks them.".into()
        }
        Phase::Stopped(why) => format!("{why}. Only the user can go on, with /baton:resume."),
        Phase::Over(how) => format!("{how}. Tell the user. The run's rules no longer bind you."),
        Phase::Released => "it is now driven from elsewhere.".into(),
    };
    format!("baton run {}: {direction}", board.run)
}

/// For when the user could not be asked, or put the question off.
pub(crate) fn to_leave_the_question(board: &Board) -> String {
    format!(
        "The user has not answered. Show them this, and end your turn:\n{}",
        for_the_user(board)
    )
}

/// The PM sees this only after the subagent has ended, so it must still be true then.
pub(crate) fn on_starting(board: &Board, call: &str) -> String {
    let seat = board.seats.iter().find(|seat| seat.call == call);
    let part = seat.and_then(|seat| board.part(seat.step));
    format!("baton started {}", part.map_or("the step", |part| &part.name))
}

pub(crate) fn for_the_user(board: &Board) -> String {
    let names = || board.parts.iter().map(|part| &*part.name).collect::<Vec<_>>().join(", ");
    let news = match &board.phase {
        Phase::Steps if board.needs_the_pm() => {
            format!("not finished; next is {}. /baton:resume goes on.", names())
        }
        Phase::Steps => format!("{} at work", names()),
        Phase::Unsettled => "not finished. /baton:resume goes on.".into(),
        Phase::Settling => "the checks are running".into(),
        Phase::Waiting { question, options } => {
            let commands: Vec<String> = options.iter().map(command).collect();
            format!("waiting for you\n\n{}\n\n{}", question.trim_end(), commands.join("  ·  "))
        }
        Phase::Stopped(why) => format!("{why}. /baton:resume goes on."),
        Phase::Over(how) => how.clone(),
        Phase::Released => "driven from elsewhere. /baton:resume takes it back.".into(),
    };
    format!("baton run {}: {news}", board.run)
}

fn call(part: &Part) -> String {
    format!("description \"{}\", prompt \"step {}\"", part.name, part.step)
}

fn command(choice: &Choice) -> String {
    match choice {
        Choice::Approve | Choice::Abort => format!("/baton:{choice}"),
        Choice::Reject | Choice::Answer => format!("/baton:{choice} …"),
        Choice::Generate | Choice::Retry | Choice::Accept => format!("/baton:answer {choice}"),
    }
}
