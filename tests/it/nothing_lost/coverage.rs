//! What a sample of sessions must have come to, for its passing to mean something.

use std::collections::BTreeSet;

use super::agent::SIGNATURE;
use super::choices::Command;
use super::world::World;
use crate::rig::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Seen {
    WorkPushed,
    PullRequest,
    WorkInHtmlReport,
    RefusedPush,
    Apply,
    Revision,
    WriteInRunsFolder,
    Kill,
    ReusedWorktree,
}

use Seen::*;

impl Seen {
    pub(super) const ALL: [Seen; 9] = [
        WorkPushed,
        PullRequest,
        WorkInHtmlReport,
        RefusedPush,
        Apply,
        Revision,
        WriteInRunsFolder,
        Kill,
        ReusedWorktree,
    ];

    pub(super) fn in_command(command: Command, ran: &Ran) -> Option<Seen> {
        match (command, ran.code) {
            (_, None) => Some(Kill),
            (Command::Apply, Some(0)) if ran.stdout.contains("Applied") => Some(Apply),
            (Command::Revise, Some(0)) => Some(Revision),
            // The refusal names the agent's file.
            (Command::Pr, Some(1..)) if ran.stderr.contains(SIGNATURE) => Some(RefusedPush),
            _ => None,
        }
    }

    pub(super) fn in_world(world: &World) -> impl Iterator<Item = Seen> {
        let mut calls = world.project.calls();
        calls.retain(|call| call.workdir().starts_with(world.baton_home()));
        let uses: BTreeSet<_> =
            calls.iter().map(|call| (call.workdir(), call.step["run"].as_str())).collect();
        let worktrees: BTreeSet<_> = uses.iter().map(|(worktree, _)| worktree).collect();
        let seen = [
            world.pushed().contains(SIGNATURE).then_some(WorkPushed),
            world.given_to_gh().contains("pr create").then_some(PullRequest),
            world.html_reports().contains(SIGNATURE).then_some(WorkInHtmlReport),
            (worktrees.len() < uses.len()).then_some(ReusedWorktree),
        ];
        seen.into_iter().flatten()
    }
}
