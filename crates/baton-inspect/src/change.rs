//! Two trees, the paths that differ, and the questions that can be asked of them.

use std::collections::BTreeSet;

use crate::reader::Reader;
use crate::{ApiReport, ReadError, StructureRule, TestReport, TouchedName, Tree, Uses, Violation};

pub struct Change<'a> {
    pub(crate) before: Reader<'a>,
    pub(crate) after: Reader<'a>,
    pub(crate) paths: BTreeSet<String>,
}

impl<'a> Change<'a> {
    /// `paths` are the files that were added, edited or deleted. A rename gives both of its paths.
    pub fn new(
        before: &'a dyn Tree,
        after: &'a dyn Tree,
        paths: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let paths = paths.into_iter().map(Into::into).collect();
        Self { before: Reader::new(before), after: Reader::new(after), paths }
    }

    /// The public names that were removed or changed.
    ///
    /// `entries` are the files or globs whose exports are public. With none, each package's own
    /// entry points count.
    pub fn api(&self, entries: &[String]) -> Result<ApiReport, ReadError> {
        self.checked(crate::api::compare(self, entries))
    }

    /// The imports that break a rule and did not before.
    pub fn violations(&self, rules: &[StructureRule]) -> Result<Vec<Violation>, ReadError> {
        self.checked(crate::structure::violations(self, rules))
    }

    /// The existing definitions, public or not, that were edited or removed outside of tests.
    pub fn touched_names(&self) -> Result<Vec<TouchedName>, ReadError> {
        self.checked(crate::touched::names(self))
    }

    /// Up to `limit` uses of each name after the change, those that it did not touch first.
    pub fn uses(&self, names: &[String], limit: usize) -> Result<Vec<Uses>, ReadError> {
        self.checked(crate::uses::search(self, names, limit))
    }

    /// What happened to existing tests, and to `definitions`: the changed files that define a check.
    pub fn tests(&self, definitions: &[String]) -> Result<TestReport, ReadError> {
        self.checked(crate::test_edits::report(self, definitions))
    }

    fn checked<T>(&self, answer: T) -> Result<T, ReadError> {
        self.before.check()?;
        self.after.check()?;
        Ok(answer)
    }
}
