//! Pushing the result.

use baton_agents::Cancel;
use baton_core::{CheckResult, CheckStatus, Revision};
use baton_workspace::{Branch, Oid, Outgoing, Repo};

use super::Run;
use crate::checks::{CheckedTree, Checking};
use crate::context::revision;
use crate::leaks::{Leak, LeakGate};
use crate::{Activity, Error, Record, Result};

/// Where a run's branch is to go.
#[derive(Debug, Clone, Copy)]
pub struct PushRequest<'a> {
    pub remote: &'a str,
    /// The branch to merge into; by default, the one that the run started on.
    pub base: Option<&'a str>,
    /// The files and commits whose leaks the user lets through.
    pub allowed: &'a [String],
}

/// What became of a push.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Delivery {
    Pushed {
        branch: String,
        /// The branch to merge into, if one is known.
        base: Option<String>,
        /// The pull request's, redacted.
        title: String,
        body: String,
        /// How many of the user's own commits went with it.
        ancestors: usize,
    },
    Leaks(Vec<Leak>),
    /// The changes to these paths rest on uncommitted work.
    Conflicts(Vec<String>),
    ChecksFail(Vec<CheckResult>),
}

impl Run {
    /// Pushes the run's branch, once its exact tree has passed the gate and the checks.
    pub fn push(
        &mut self,
        request: PushRequest,
        interrupt: &Cancel,
        notify: impl Fn(Activity) + Send + Sync,
    ) -> Result<Delivery> {
        self.project().refuse_inside_a_run("pushing a run")?;
        let (context, state, result) = (&self.context, self.state(), self.result()?);
        self.refuse_unchecked_edits()?;
        self.record.refuse_dropped_base(context.repo())?;
        let gate = LeakGate::new(self.project(), &self.record)?;
        let redacted = gate.redact_record(&self.record)?;
        let (branch, at) = match self.publish(&self.with_documents_of(&redacted, result)?)? {
            Branch::Made { name, commit, tree } => (name, revision(&commit, &tree)),
            Branch::Conflicts(paths) => return Ok(Delivery::Conflicts(paths)),
            Branch::Empty => {
                return Err(Error::Usage("the run changed nothing that can be pushed".into()));
            }
            Branch::InUse(_) => {
                let message = format!(
                    "the branch baton/{} is checked out, or has commits of yours",
                    state.name()
                );
                return Err(Error::Usage(format!(
                    "{message}; push it yourself, or delete it and try again"
                )));
            }
        };
        let repo = context.repo();
        let base = request.base.map(String::from).or(self.record.base_branch(repo)?);
        let outgoing = repo.outgoing(state.name(), &Oid::from(&*at.commit), request.remote)?;
        self.refuse_stray_ancestors(&outgoing, base.as_deref(), request.remote)?;
        let base = match request.base {
            Some(_) => base,
            None => self.record.base_branch_on(repo, request.remote)?,
        };
        refuse_missing_base(repo, &outgoing, base.as_deref(), request.remote)?;
        let gate = gate.beyond(outgoing.published.clone());
        let leaks = self.leaks(&gate, &branch, &outgoing, request.allowed)?;
        if !leaks.is_empty() {
            return Ok(Delivery::Leaks(leaks));
        }
        let title = gate.redact(&self.title());
        let body = gate.redact(&redacted.report(self.project())?);
        if at.tree != result.tree {
            let (context, state) = (context.clone(), self.record.state.clone());
            let checks: Vec<_> = self.record.setup.toolchain.checks.iter().collect();
            let checking =
                Checking { context, state, cancel: interrupt.clone(), notify: Box::new(notify) };
            self.context.tree_at_stop.clear();
            let mut results = checking.check_other_tree(&at, &checks, CheckedTree::Branch)?;
            results.retain(|result| result.status == CheckStatus::Fail);
            self.update_workdir(result)?;
            if !results.is_empty() {
                return Ok(Delivery::ChecksFail(results));
            }
        }
        self.context.repo().push(&outgoing)?;
        let ancestors = outgoing.commits.len().saturating_sub(1);
        Ok(Delivery::Pushed { branch, base, title, body, ancestors })
    }

    /// `result`, with baton's documents as `redacted` renders them. No role could take a private line
    /// out of those.
    fn with_documents_of(&self, redacted: &Record, result: &Revision) -> Result<Revision> {
        let (plain, mut documents) = (self.record.rendered(), redacted.rendered());
        documents.retain(|document| !plain.contains(document));
        let tree = self.context.repo().overlay(&Oid::from(&*result.tree), &documents)?;
        self.context.revisions.commit(&tree, result, "The run's documents, redacted")
    }

    /// The commits under the run's own go with it. They may only if they are on their way to `base`
    /// anyway.
    fn refuse_stray_ancestors(
        &self,
        outgoing: &Outgoing,
        base: Option<&str>,
        remote: &str,
    ) -> Result<()> {
        let (repo, [_, (parent, _), older @ ..]) = (self.context.repo(), &outgoing.commits[..])
        else {
            return Ok(());
        };
        let tip = base.map(|base| repo.find_ref(&format!("refs/heads/{base}"))).transpose()?;
        if tip.flatten().map(|tip| repo.is_ancestor(parent, &tip)).transpose()? == Some(true) {
            return Ok(());
        }
        let target =
            base.map_or("a branch to merge into".into(), |base| format!("your branch {base}"));
        Err(Error::Usage(format!(
            "nothing was pushed: the run rests on commits that are neither on {remote} nor in {target} \
             ({} of them, up to {})\nPush them yourself first, or name their branch with `--base`.",
            older.len() + 1,
            parent.short(),
        )))
    }

    fn leaks(
        &self,
        gate: &LeakGate,
        branch: &str,
        outgoing: &Outgoing,
        allowed: &[String],
    ) -> Result<Vec<Leak>> {
        let mut leaks = gate.check_name(branch);
        for (commit, message) in &outgoing.commits {
            leaks.extend(gate.check(commit.short(), message.as_bytes()));
        }
        leaks.extend(outgoing.paths.iter().flat_map(|path| gate.check_name(path)));
        let repo = self.context.repo();
        repo.each_outgoing_file(outgoing, |path, contents| {
            leaks.extend(gate.check(path, contents))
        })?;
        // A file is there once for each of its versions.
        leaks.sort_by_cached_key(Leak::to_string);
        leaks.dedup();
        leaks.retain(|leak| !allowed.iter().any(|place| gate.is_named(leak, place)));
        Ok(leaks)
    }
}

/// No pull request could be opened, and the branch's history would have been pushed for nothing.
fn refuse_missing_base(
    repo: &Repo,
    outgoing: &Outgoing,
    base: Option<&str>,
    remote: &str,
) -> Result<()> {
    let Some(base) = base.filter(|base| outgoing.remote_lacks(base)) else { return Ok(()) };
    // With a fork, the base may be only in the repository that it was forked from.
    let is_elsewhere = |(name, _): &(String, Oid)| {
        let tracked = name.strip_prefix("refs/remotes/").and_then(|name| name.split_once('/'));
        tracked.is_some_and(|(other, branch)| other != remote && branch == base)
    };
    if repo.refs_under("refs/remotes")?.iter().any(is_elsewhere) {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "nothing was pushed: {remote} has no branch {base} to merge into; push it first, or name another with `--base`"
    )))
}
