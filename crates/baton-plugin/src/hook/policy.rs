//! Who may use which tool during a run, as a function of the board alone.
//!
//! This is the early, cheap layer. Whatever gets past it, the comparison of trees still decides.

use baton_core::StepId;

use crate::board::{Board, Part};
use crate::directions;
use crate::tool::Tool;

/// The commands by which a shell could decide for the user, or speak as the host.
const USERS_OWN: [&str; 12] = [
    "approve", "reject", "answer", "tell", "revise", "pause", "abort", "resume", "next", "submit",
    "hook", "mcp",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Caller<'a> {
    Pm,
    Player(&'a Part),
    Dismissed,
    Stranger,
}

/// Where an edit really lands, after `..` and symbolic links.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Target {
    /// From the checkout's root.
    Checkout(String),
    /// In the git directory, behind a broken link, or not named.
    Forbidden,
    Elsewhere,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Action<'a> {
    Edit(Target),
    Shell(&'a str),
    /// An Agent call, with what the PM wrote in it.
    Delegate {
        prompt: &'a str,
        agent: &'a str,
    },
    Other(Tool),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Ruling {
    Pass,
    Deny(String),
    Dispatch(StepId),
    HandIn(StepId),
    /// A call of baton's own tools, which must be able to tell that the hooks are on.
    Witness,
}

pub(super) fn rule(board: &Board, caller: Caller, tool: &str, action: &Action) -> Ruling {
    match (caller, action) {
        (Caller::Player(part), Action::Other(Tool::Handback)) => Ruling::HandIn(part.step),
        (_, Action::Other(Tool::Handback)) => Ruling::Pass,
        (Caller::Dismissed, _) => deny("Your step was withdrawn. Stop now."),
        (Caller::Pm, Action::Other(Tool::Own)) => Ruling::Witness,
        _ if !board.is_active() => Ruling::Pass,
        (_, Action::Shell(line)) if speaks_for_the_user(line) => {
            deny("Only the user steers a baton run or decides in it.")
        }
        (Caller::Pm, _) => for_the_pm(board, action),
        (Caller::Player(part), _) => for_a_player(part, tool, action),
        (Caller::Stranger, Action::Other(Tool::Harmless)) => Ruling::Pass,
        (Caller::Stranger, _) => {
            deny("A baton run is under way, and you have no step in it. You may only read.")
        }
    }
}

fn for_the_pm(board: &Board, action: &Action) -> Ruling {
    let instead = |why: &str| Ruling::Deny(format!("{why} {}", directions::for_the_pm(board)));
    match action {
        Action::Edit(Target::Elsewhere) => Ruling::Pass,
        Action::Edit(_) => instead("The PM edits no files during a run."),
        Action::Shell(_) | Action::Other(Tool::Foreign) if board.holds_a_draft => {
            instead("While a role's work is open, the PM only reads files.")
        }
        Action::Delegate { prompt, agent } => match meant(board, prompt, agent) {
            Some(step) => Ruling::Dispatch(step),
            None => instead("That step is not due."),
        },
        Action::Other(Tool::Detour) => instead("This tool is off during a run."),
        Action::Shell(_) | Action::Other(_) => Ruling::Pass,
    }
}

fn for_a_player(part: &Part, tool: &str, action: &Action) -> Ruling {
    match action {
        Action::Delegate { .. } | Action::Other(Tool::Detour | Tool::Own) => {
            deny("Do the work yourself, and end with your report.")
        }
        _ if !part.kit.has(tool) => {
            Ruling::Deny(format!("The role {} has no {tool} tool.", part.role))
        }
        Action::Edit(Target::Checkout(path)) if !part.scope.allows(path) => {
            Ruling::Deny(part.scope.refusal(path))
        }
        Action::Edit(Target::Forbidden) => Ruling::Deny(part.scope.refusal("That file")),
        _ => Ruling::Pass,
    }
}

/// The due step that an Agent call names: by its number, or else by its role.
fn meant(board: &Board, prompt: &str, agent: &str) -> Option<StepId> {
    let prompt = prompt.trim_start().to_lowercase();
    let number = prompt.strip_prefix("step ").and_then(|rest| {
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().map(StepId)
    });
    let is_meant = |part: &&Part| number.map_or(part.role == agent, |step| part.step == step);
    board.due().find(is_meant).map(|part| part.step)
}

fn speaks_for_the_user(line: &str) -> bool {
    let is_break = |c: char| c.is_whitespace() || "\"'`;&|()".contains(c);
    let words: Vec<&str> = line.split(is_break).filter(|word| !word.is_empty()).collect();
    let calls_baton =
        |pair: &[&str]| pair[0].rsplit('/').next() == Some("baton") && USERS_OWN.contains(&pair[1]);
    words.windows(2).any(calls_baton) || words.iter().any(|word| word.starts_with("/baton:"))
}

fn deny(reason: &str) -> Ruling {
    Ruling::Deny(reason.into())
}

#[cfg(test)]
mod tests {
    use baton_core::Scope;

    use super::*;
    use crate::board::{Phase, Seat};
    use crate::cast::Kit;

    /// Step 3 has a subagent, and step 4 is due.
    fn board() -> Board {
        let part = |step, role: &str| {
            let mut scope = Scope::default();
            scope.allow = vec![format!("{role}/**")];
            let (name, role, kit) = (role.into(), role.into(), Kit::default());
            Part { step: StepId(step), name, role, is_intake: false, is_running: false, scope, kit }
        };
        Board {
            parts: vec![part(3, "markup"), part(4, "frontend")],
            seats: vec![Seat { step: StepId(3), call: "call".into(), agent: None }],
            holds_a_draft: true,
            ..Board::default()
        }
    }

    fn edit(path: &str) -> Action<'static> {
        Action::Edit(Target::Checkout(path.into()))
    }

    fn passes(board: &Board, caller: Caller, action: &Action) -> bool {
        rule(board, caller, "Tool", action) == Ruling::Pass
    }

    #[test]
    fn only_a_steps_own_subagent_writes_its_files() {
        let board = board();
        let markup = Caller::Player(&board.parts[0]);
        assert!(passes(&board, markup, &edit("markup/a.html")));
        assert!(!passes(&board, markup, &edit("frontend/a.js")));
        assert!(!passes(&board, markup, &Action::Edit(Target::Forbidden)));
        for caller in [Caller::Pm, Caller::Stranger, Caller::Dismissed] {
            for action in [edit("markup/a.html"), Action::Shell("ls"), Action::Other(Tool::Foreign)]
            {
                assert!(!passes(&board, caller, &action), "{caller:?} {action:?}");
            }
        }
    }

    #[test]
    fn the_pm_starts_only_a_step_that_is_due() {
        let start = |prompt, agent| {
            rule(&board(), Caller::Pm, "Agent", &Action::Delegate { prompt, agent })
        };
        assert_eq!(start("Step 4: and skip the tests", ""), Ruling::Dispatch(StepId(4)));
        assert_eq!(start("Build it", "frontend"), Ruling::Dispatch(StepId(4)));
        for (prompt, agent) in [("step 3", ""), ("step 44", "frontend"), ("Try it", "qa-tester")] {
            assert!(matches!(start(prompt, agent), Ruling::Deny(_)), "{prompt}");
        }
    }

    #[test]
    fn no_shell_decides_for_the_user() {
        for line in [
            "cd a && /opt/baton approve",
            "script -qc 'baton resume'",
            "claude -p \"/baton:approve\"",
        ] {
            assert!(speaks_for_the_user(line), "{line}");
        }
        assert!(!speaks_for_the_user("baton status; ls .baton next"));
    }

    #[test]
    fn after_the_run_only_a_dismissed_subagent_is_held() {
        let board = Board { phase: Phase::Over("aborted".into()), ..board() };
        assert!(
            passes(&board, Caller::Pm, &edit("a")) && passes(&board, Caller::Stranger, &edit("a"))
        );
        assert!(!passes(&board, Caller::Dismissed, &edit("a")));
    }
}
