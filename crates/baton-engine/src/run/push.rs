//! Pushing the result.

use baton_agents::Cancel;
use baton_core::{CheckResult, CheckStatus};
use baton_workspace::Branch;

use super::Run;
use crate::checks::{CheckedTree, Checking};
use crate::context::revision;
use crate::{Activity, Error, Result};

/// What became of a push.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Delivery {
    Pushed {
        branch: String,
    },
    /// The changes to these paths rest on uncommitted work.
    Conflicts(Vec<String>),
    ChecksFail(Vec<CheckResult>),
}

impl Run {
    /// Pushes the run's branch, once its exact tree has passed the checks.
    pub fn push(
        &mut self,
        remote: &str,
        interrupt: &Cancel,
        notify: impl Fn(Activity) + Send + Sync,
    ) -> Result<Delivery> {
        self.project().refuse_inside_a_run("pushing a run")?;
        let (context, state, result) = (&self.context, self.state(), self.result()?);
        self.refuse_unchecked_edits()?;
        self.record.refuse_dropped_base(context.repo())?;
        let (branch, at) = match self.publish(result)? {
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
        self.context.repo().push(&self.context.dir.name, remote)?;
        Ok(Delivery::Pushed { branch })
    }
}
