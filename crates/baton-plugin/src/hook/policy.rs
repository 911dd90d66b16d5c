//! Who may use which tool during a run, as a function of the session's state alone.
//!
//! This denies early and cheaply. A write that gets past it is caught when the step is judged.

use baton_agents::ToolKind;
use baton_core::StepId;

use crate::instructions;
use crate::session_state::{ActiveStep, SessionState};

/// The subcommands with which a shell could decide for the user, or pose as the host.
const USER_ONLY_COMMANDS: [&str; 12] = [
    "approve", "reject", "answer", "tell", "revise", "pause", "abort", "resume", "next", "submit",
    "hook", "mcp",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Caller<'a> {
    Pm,
    /// The subagent that is bound to this step.
    StepAgent(&'a ActiveStep),
    /// A subagent whose step was taken from it.
    Revoked,
    /// A subagent that baton did not start.
    OtherAgent,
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
    Other(ToolKind),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Decision {
    Pass,
    Deny(String),
    Dispatch(StepId),
    Submit(StepId),
    /// Allows a call of baton's MCP tools and records its id, so the server knows the hooks are on.
    RecordCall,
}

pub(super) fn decide(
    session: &SessionState,
    caller: Caller,
    tool: &str,
    action: &Action,
) -> Decision {
    match (caller, action) {
        (Caller::StepAgent(step), Action::Other(ToolKind::Handback)) => Decision::Submit(step.id),
        (_, Action::Other(ToolKind::Handback)) => Decision::Pass,
        (Caller::Revoked, _) => deny("Your step was withdrawn. Stop now."),
        (Caller::Pm, Action::Other(ToolKind::BatonMcp)) => Decision::RecordCall,
        _ if !session.is_active() => Decision::Pass,
        (_, Action::Shell(line)) if is_user_only(line) => {
            deny("Only the user steers a baton run or decides in it.")
        }
        (Caller::Pm, _) => for_the_pm(session, action),
        (Caller::StepAgent(step), _) => for_a_step_agent(step, tool, action),
        (Caller::OtherAgent, Action::Other(ToolKind::Harmless)) => Decision::Pass,
        (Caller::OtherAgent, _) => {
            deny("A baton run is under way, and you have no step in it. You may only read.")
        }
    }
}

fn for_the_pm(session: &SessionState, action: &Action) -> Decision {
    let instead =
        |why: &str| Decision::Deny(format!("{why} {}", instructions::for_the_pm(session)));
    match action {
        Action::Edit(Target::Elsewhere) => Decision::Pass,
        Action::Edit(_) => instead("The PM edits no files during a run."),
        Action::Shell(_) | Action::Other(ToolKind::OtherMcp) if session.has_unjudged_edits => {
            instead("While a role's work is open, the PM only reads files.")
        }
        Action::Delegate { prompt, agent } => match requested_step(session, prompt, agent) {
            Some(step) => Decision::Dispatch(step),
            None => instead("That step is not due."),
        },
        Action::Other(ToolKind::Bypass) => instead("This tool is off during a run."),
        Action::Shell(_) | Action::Other(_) => Decision::Pass,
    }
}

fn for_a_step_agent(step: &ActiveStep, tool: &str, action: &Action) -> Decision {
    match action {
        Action::Delegate { .. } | Action::Other(ToolKind::Bypass | ToolKind::BatonMcp) => {
            deny("Do the work yourself, and end with your report.")
        }
        _ if !step.tools.allows(tool) => {
            Decision::Deny(format!("The role {} has no {tool} tool.", step.role))
        }
        Action::Edit(Target::Checkout(path)) if !step.scope.allows(path) => {
            Decision::Deny(step.scope.refusal(path))
        }
        Action::Edit(Target::Forbidden) => Decision::Deny(step.scope.refusal("That file")),
        _ => Decision::Pass,
    }
}

/// The due step that an Agent call names: by its number, or else by its role.
fn requested_step(session: &SessionState, prompt: &str, agent: &str) -> Option<StepId> {
    let prompt = prompt.trim_start().to_lowercase();
    let number = prompt.strip_prefix("step ").and_then(|rest| {
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().map(StepId)
    });
    let is_requested = |step: &&ActiveStep| number.map_or(step.role == agent, |id| step.id == id);
    session.due().find(is_requested).map(|step| step.id)
}

fn is_user_only(line: &str) -> bool {
    let is_separator = |c: char| c.is_whitespace() || "\"'`;&|()".contains(c);
    let words: Vec<&str> = line.split(is_separator).filter(|word| !word.is_empty()).collect();
    let calls_baton = |pair: &[&str]| {
        pair[0].rsplit('/').next() == Some("baton") && USER_ONLY_COMMANDS.contains(&pair[1])
    };
    words.windows(2).any(calls_baton) || words.iter().any(|word| word.starts_with("/baton:"))
}

fn deny(reason: &str) -> Decision {
    Decision::Deny(reason.into())
}

#[cfg(test)]
mod tests {
    use baton_agents::AllowedTools;
    use baton_core::Scope;

    use super::*;
    use crate::session_state::{Phase, SubagentBinding};

    /// Step 3 has a subagent, and step 4 is due.
    fn session() -> SessionState {
        let step = |id, role: &str| {
            let mut scope = Scope::default();
            scope.allow = vec![format!("{role}/**")];
            let (name, role, tools) = (role.into(), role.into(), AllowedTools::default());
            ActiveStep {
                id: StepId(id),
                name,
                role,
                is_intake: false,
                is_running: false,
                scope,
                tools,
            }
        };
        SessionState {
            steps: vec![step(3, "markup"), step(4, "frontend")],
            bindings: vec![SubagentBinding { step: StepId(3), call: "call".into(), agent: None }],
            has_unjudged_edits: true,
            ..SessionState::default()
        }
    }

    fn edit(path: &str) -> Action<'static> {
        Action::Edit(Target::Checkout(path.into()))
    }

    fn passes(session: &SessionState, caller: Caller, action: &Action) -> bool {
        decide(session, caller, "Tool", action) == Decision::Pass
    }

    #[test]
    fn only_a_steps_own_subagent_writes_its_files() {
        let session = session();
        let markup = Caller::StepAgent(&session.steps[0]);
        assert!(passes(&session, markup, &edit("markup/a.html")));
        assert!(!passes(&session, markup, &edit("frontend/a.js")));
        assert!(!passes(&session, markup, &Action::Edit(Target::Forbidden)));
        for caller in [Caller::Pm, Caller::OtherAgent, Caller::Revoked] {
            for action in
                [edit("markup/a.html"), Action::Shell("ls"), Action::Other(ToolKind::OtherMcp)]
            {
                assert!(!passes(&session, caller, &action), "{caller:?} {action:?}");
            }
        }
    }

    #[test]
    fn the_pm_starts_only_a_step_that_is_due() {
        let start = |prompt, agent| {
            decide(&session(), Caller::Pm, "Agent", &Action::Delegate { prompt, agent })
        };
        assert_eq!(start("Step 4: and skip the tests", ""), Decision::Dispatch(StepId(4)));
        assert_eq!(start("Build it", "frontend"), Decision::Dispatch(StepId(4)));
        for (prompt, agent) in [("step 3", ""), ("step 44", "frontend"), ("Try it", "qa-tester")] {
            assert!(matches!(start(prompt, agent), Decision::Deny(_)), "{prompt}");
        }
    }

    #[test]
    fn no_shell_decides_for_the_user() {
        for line in [
            "cd a && /opt/baton approve",
            "script -qc 'baton resume'",
            "claude -p \"/baton:approve\"",
        ] {
            assert!(is_user_only(line), "{line}");
        }
        assert!(!is_user_only("baton status; ls .baton next"));
    }

    #[test]
    fn after_the_run_only_a_revoked_subagent_is_restricted() {
        let session = SessionState { phase: Phase::Ended("aborted".into()), ..session() };
        assert!(
            passes(&session, Caller::Pm, &edit("a"))
                && passes(&session, Caller::OtherAgent, &edit("a"))
        );
        assert!(!passes(&session, Caller::Revoked, &edit("a")));
    }
}
