//! Reads the change for contract changes: the public API, structure rules, and edited tests.

use baton_core::{
    Inspection, SignatureChange, State, TestEdit, Violation, ViolationKind, any_matches, rules,
};
use baton_inspect::{Change, EditKind, Loss, StructureRule, TestReport};
use baton_project::toolchain::changes_definition;
use baton_workspace::Oid;

use super::GitTree;
use crate::context::RunContext;
use crate::diff_excerpt::DiffExcerpt;
use crate::{Result, digest};

const DIFF_BYTES: usize = 20_000;
const USES_PER_NAME: usize = 10;
/// A change to more names than this is a rewrite, and listing all their uses would not help.
const NAMES_TRACED: usize = 30;

pub(super) struct Inspector<'a> {
    context: &'a RunContext,
    state: &'a State,
}

impl<'a> Inspector<'a> {
    pub(super) fn new(context: &'a RunContext, state: &'a State) -> Inspector<'a> {
        Inspector { context, state }
    }

    /// What the change shows, and the head's tree with the original tests put back if any changed.
    pub(super) fn inspect(&self) -> Result<(Inspection, Option<Oid>)> {
        let (state, repo) = (&self.state, self.context.repo());
        let (before, after) = (
            GitTree::new(repo, &state.work.base().tree),
            GitTree::new(repo, &state.work.head().tree),
        );
        let change = Change::new(&before, &after, state.work.changed_code());
        let mut inspection = Inspection::default();
        self.compare_api(&change, &mut inspection)?;
        inspection.violations.extend(self.contract_files()?);
        inspection.violations.extend(self.structure_violations(&change)?);

        let tests = change.tests(&self.changed_definitions(&before, &after)?)?;
        let lost = tests.lost.iter().map(|test| {
            let how = match test.loss {
                Loss::Removed => "removed",
                Loss::Skipped => "skipped",
                Loss::Only => "only",
            };
            format!("{}: {} ({how})", test.path, test.name)
        });
        inspection.dropped_tests = lost.collect();
        let (test_edit, originals) = self.test_edit(tests)?;
        Ok((Inspection { test_edit, ..inspection }, originals))
    }

    fn compare_api(&self, change: &Change, inspection: &mut Inspection) -> Result<()> {
        let api =
            change.api(self.context.setup.config.contract.api.as_deref().unwrap_or_default())?;
        let symbols: Vec<String> =
            api.changes.iter().take(NAMES_TRACED).map(|c| c.symbol.clone()).collect();
        let uses = change.uses(&symbols, USES_PER_NAME)?;
        let mask = |text: &String| self.context.secrets.mask(text);
        inspection.unverified = api.unverified.into_iter().map(|file| file.path).collect();
        inspection.unproven.extend(api.unproven.into_iter().map(|changed| SignatureChange {
            before: mask(&changed.before),
            after: changed.after.as_ref().map(mask),
            name: changed.name,
            path: changed.path,
        }));
        inspection.violations.extend(api.changes.into_iter().map(|changed| {
            let places = uses
                .iter()
                .filter(|uses| uses.name == changed.symbol)
                .take(1)
                .flat_map(|uses| &uses.places);
            Violation {
                kind: ViolationKind::Api,
                uses: places.map(|place| format!("{}:{}", place.path, place.line)).collect(),
                before: Some(mask(&changed.before)),
                after: changed.after.as_ref().map(mask),
                name: changed.name,
                path: changed.path,
            }
        }));
        Ok(())
    }

    /// Any change to these is the user's decision. The diff is recorded as its new value.
    fn contract_files(&self) -> Result<Vec<Violation>> {
        let patterns = &self.context.setup.config.contract.paths;
        let mut violations = Vec::new();
        for path in self.state.work.changed_code().filter(|path| any_matches(patterns, path)) {
            let diff = Some(self.diff(std::slice::from_ref(path))?).filter(|diff| !diff.is_empty());
            violations.extend(diff.map(|diff| Violation {
                kind: ViolationKind::ContractFile,
                name: path.clone(),
                path: path.clone(),
                before: None,
                after: Some(diff),
                uses: Vec::new(),
            }));
        }
        Ok(violations)
    }

    fn structure_violations(&self, change: &Change) -> Result<Vec<Violation>> {
        let rules = self.context.setup.config.structure.iter().map(|rule| StructureRule {
            files: rule.files.clone(),
            must_not_import: rule.must_not_import.clone(),
        });
        let violations = change.violations(&rules.collect::<Vec<_>>())?.into_iter();
        let violations = violations.map(|violation| Violation {
            kind: ViolationKind::Structure,
            uses: vec![format!("{}:{}", violation.path, violation.line)],
            name: violation.import,
            path: violation.path,
            before: Some(violation.rule),
            after: None,
        });
        Ok(violations.collect())
    }

    /// The changed files that define a check, less those where only dependencies and the like changed.
    fn changed_definitions(&self, before: &GitTree, after: &GitTree) -> Result<Vec<String>> {
        let globs: Vec<String> =
            self.context.setup.toolchain.definitions.values().flatten().cloned().collect();
        let mut changed = Vec::new();
        for path in self.state.work.changed_code().filter(|path| any_matches(&globs, path)) {
            if changes_definition(path, &before.text(path)?, &after.text(path)?) {
                changed.push(path.clone());
            }
        }
        Ok(changed)
    }

    /// Only edits that the approved plan did not declare are reverted and asked about.
    fn test_edit(&self, tests: TestReport) -> Result<(Option<TestEdit>, Option<Oid>)> {
        let (state, repo) = (&self.state, self.context.repo());
        let edits = tests.edits.into_iter().filter(|edit| edit.kind != EditKind::Extended);
        let (declared, undeclared): (Vec<String>, Vec<String>) =
            edits.map(|edit| edit.path).partition(|path| rules::plan_changes_test(state, path));
        let is_covered = undeclared.is_empty();
        let files = if is_covered { declared.clone() } else { undeclared };
        if files.is_empty() {
            return Ok((None, None));
        }
        let (base, head) =
            (Oid::from(&*state.work.base().tree), Oid::from(&*state.work.head().tree));
        let changes = repo.changes(&base, &head)?;
        let blobs = changes.iter().filter(|change| files.contains(&change.path));
        let fingerprint = digest(blobs.map(|change| format!("{change:?}")));
        let excerpt = DiffExcerpt::of(repo, &base, &head, &files, DIFF_BYTES)?;
        let diff = self.context.secrets.mask(&excerpt.text);
        let edit = TestEdit { diff, files, fingerprint, originals_fail: Vec::new() };
        if is_covered {
            return Ok((Some(edit), None));
        }
        let mut originals = tests.originals;
        originals.retain(|original| !declared.contains(&original.path));
        // Taking the paths from the base first gives them their modes, and removes the new ones.
        let paths: Vec<&String> = originals.iter().map(|original| &original.path).collect();
        let tree = repo.take_paths(&head, &base, &paths)?;
        let contents =
            originals.into_iter().filter_map(|original| Some((original.path, original.content?)));
        Ok((Some(edit), Some(repo.overlay(&tree, &contents.collect::<Vec<_>>())?)))
    }

    fn diff(&self, paths: &[String]) -> Result<String> {
        let (base, head) =
            (Oid::from(&*self.state.work.base().tree), Oid::from(&*self.state.work.head().tree));
        Ok(self
            .context
            .secrets
            .mask(&self.context.repo().diff(&base, &head, Some(paths), DIFF_BYTES)?.text))
    }
}
