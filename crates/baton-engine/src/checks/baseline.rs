//! Which failures are the run's own: against the starting tree, and against the original tests.

use std::collections::BTreeMap;
use std::path::PathBuf;

use baton_core::{CheckResult, CheckStatus};
use baton_project::Check;
use baton_project::output::Symptoms;
use baton_workspace::Oid;

use super::{CheckedTree, Checking};
use crate::store::{read_disposable, write_json};
use crate::{Result, digest};

impl Checking<'_> {
    /// The checks in which the original tests show a failure that `results` do not.
    pub(super) fn failures_hidden_from(
        &self,
        results: &[CheckResult],
        originals: &Oid,
    ) -> Result<Vec<String>> {
        let at = self.context.revisions.commit(
            originals,
            self.state.work.head(),
            "The head, with the original tests",
        )?;
        let checks: Vec<&Check> = self.context.setup.toolchain.checks.iter().collect();
        let tried = self
            .check_other_tree(&at, &checks, CheckedTree::OriginalTests)?
            .into_iter()
            .zip(results);
        let hidden = tried.filter(|(original, now)| self.has_extra_failures(original, now));
        Ok(hidden.map(|(original, _)| original.name).collect())
    }

    /// The starting tree is checked only once something fails, and then only once.
    pub(super) fn mark_old_failures(&self, results: &mut [CheckResult]) -> Result<()> {
        let (state, failing) = (&self.state, self.checks_where(results, CheckStatus::Fail));
        if failing.is_empty() {
            return Ok(());
        }
        let name = format!(
            "before-{}.json",
            &digest([state.work.base().tree.as_str(), &state.policy().setup])[..12]
        );
        let file = self.context.dir.path.join("checks").join(name);
        let mut before: BTreeMap<String, CheckResult> = read_disposable(&file).unwrap_or_default();
        if let Some(last) = failing.iter().rfind(|check| !before.contains_key(&check.name)) {
            // The checks ahead of it run too, since it may need what they build.
            let all = &self.context.setup.toolchain.checks;
            let ahead = all
                .iter()
                .take_while(|check| check.name != last.name)
                .filter(|c| !c.independent || failing.contains(c));
            let needed: Vec<&Check> = ahead.chain([*last]).collect();
            let found = self.check_other_tree(state.work.base(), &needed, CheckedTree::Base)?;
            before.extend(found.into_iter().map(|result| (result.name.clone(), result)));
            write_json(&file, &before)?;
        }
        for now in results.iter_mut().filter(|result| result.status == CheckStatus::Fail) {
            now.failed_before =
                before.get(&now.name).is_some_and(|old| !self.has_extra_failures(now, old));
        }
        Ok(())
    }

    /// Whether something fails in `one` that does not in `other`: test by test where both name
    /// their tests, and otherwise by the lines that report failures.
    fn has_extra_failures(&self, one: &CheckResult, other: &CheckResult) -> bool {
        if one.status == CheckStatus::Pass || other.status == CheckStatus::Pass {
            return one.status == CheckStatus::Fail;
        }
        let symptoms = |result| read_disposable::<Symptoms>(&self.symptoms_file(result));
        match (one.failed_tests.is_empty(), other.failed_tests.is_empty()) {
            (false, false) => one.failed_tests.iter().any(|t| !other.failed_tests.contains(t)),
            (true, true) => {
                let both = symptoms(one).zip(symptoms(other));
                both.map_or(one.fingerprint != other.fingerprint, |(one, other)| {
                    one.go_beyond(&other)
                })
            }
            _ => true,
        }
    }

    /// Symptoms are stored beside the journal, because a long log yields too many to put in it.
    pub(super) fn save_symptoms(&self, result: &CheckResult, symptoms: &Symptoms) -> Result<()> {
        write_json(&self.symptoms_file(result), symptoms)
    }

    fn symptoms_file(&self, result: &CheckResult) -> PathBuf {
        self.context.dir.path.join("checks").join(format!("symptoms-{}.json", result.fingerprint))
    }
}
