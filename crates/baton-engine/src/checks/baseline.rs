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

const NEW_LINES_SHOWN: usize = 10;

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
            "base-{}.json",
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
            let Some(old) = before.get(&now.name) else { continue };
            now.failed_before = !self.has_extra_failures(now, old);
            if !now.failed_before && old.status == CheckStatus::Fail {
                self.point_out_new_lines(now, old);
            }
        }
        Ok(())
    }

    /// Whether something may fail in `one` that does not in `other`, by the tests that their
    /// reports name and by all that they printed.
    fn has_extra_failures(&self, one: &CheckResult, other: &CheckResult) -> bool {
        if one.status == CheckStatus::Pass || other.status == CheckStatus::Pass {
            return one.status == CheckStatus::Fail;
        }
        let symptoms = self.symptoms(one).zip(self.symptoms(other));
        one.failed_tests.is_empty() != other.failed_tests.is_empty()
            || one.failed_tests.iter().any(|test| !other.failed_tests.contains(test))
            || symptoms
                .map_or(one.fingerprint != other.fingerprint, |(one, other)| one.go_beyond(&other))
    }

    /// The excerpt of a long log may show nothing but the old failure.
    fn point_out_new_lines(&self, now: &mut CheckResult, old: &CheckResult) {
        let Some((has, had)) = self.symptoms(now).zip(self.symptoms(old)) else { return };
        let mut lines = has.lines_beyond(&had);
        lines.truncate(NEW_LINES_SHOWN);
        if !lines.is_empty() {
            now.output += &format!(
                "\n(it failed before the run too, but without these lines:)\n{}",
                lines.join("\n")
            );
            now.files = self.changed_files_in(&now.output);
        }
    }

    fn symptoms(&self, result: &CheckResult) -> Option<Symptoms> {
        read_disposable(&self.symptoms_file(result))
    }

    /// Symptoms are stored beside the journal, because a long log yields too many to put in it.
    pub(super) fn save_symptoms(&self, result: &CheckResult, symptoms: &Symptoms) -> Result<()> {
        write_json(&self.symptoms_file(result), symptoms)
    }

    fn symptoms_file(&self, result: &CheckResult) -> PathBuf {
        self.context.dir.path.join("checks").join(format!("symptoms-{}.json", result.fingerprint))
    }
}
