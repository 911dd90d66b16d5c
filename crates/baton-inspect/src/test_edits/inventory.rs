//! The tests of one file, and everything around them that they depend on.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::lang::{Part, Run};
use crate::reader::Source;
use crate::syntax::Syntax;
use crate::words::words;

const IMPORT_WORDS: [&str; 9] =
    ["import", "from", "as", "use", "const", "let", "var", "require", "type"];

pub(super) struct Test {
    /// The suites around it.
    pub suites: Vec<String>,
    pub name: String,
    pub line: usize,
    pub run: Run,
    /// A digest of its body, to recognise a renamed test.
    pub body: Option<u64>,
    digest: u64,
}

/// A statement that is no test: its suites, its name if it only declares one, and its digest.
type Support = (Vec<String>, Option<String>, u64);

#[derive(Default)]
pub(super) struct Inventory {
    pub tests: Vec<Test>,
    support: HashSet<Support>,
    suites: HashSet<Vec<String>>,
    /// How often each word occurs in its imports.
    imported: HashMap<String, usize>,
    /// The words of all its code but the imports.
    used: HashSet<String>,
}

/// Test code within a source file.
pub(super) struct Region<'a> {
    pub name: String,
    pub range: Range<usize>,
    statements: Vec<Syntax<'a>>,
}

pub(super) fn regions(source: &Source) -> Vec<Region<'_>> {
    let (mut regions, mut marks) = (Vec::new(), Vec::new());
    let mut blocks = vec![source.root()];
    while let Some(block) = blocks.pop() {
        for statement in block.children() {
            let part = source.language.test_part(statement, &marks);
            if matches!(part, Part::Mark) {
                marks.push(statement);
                continue;
            }
            let mut statements = std::mem::take(&mut marks);
            if let Some(name) = source.language.embedded_tests(statement, &statements) {
                statements.push(statement);
                regions.push(Region {
                    name,
                    range: statements[0].range().start..statement.range().end,
                    statements,
                });
            } else if let Part::Suite { body, .. } = part {
                blocks.push(body);
            }
        }
    }
    regions.sort_by_key(|region| region.range.start);
    regions
}

impl Inventory {
    pub(super) fn of_file(source: &Source) -> Self {
        let mut inventory = Self::default();
        inventory.add(source, source.root().children().collect(), &[], Run::Normal);
        inventory
    }

    pub(super) fn of_regions(source: &Source) -> Self {
        let mut inventory = Self::default();
        inventory.add(
            source,
            regions(source).into_iter().flat_map(|it| it.statements).collect(),
            &[],
            Run::Normal,
        );
        inventory
    }

    fn add(&mut self, source: &Source, statements: Vec<Syntax>, suites: &[String], mut outer: Run) {
        let (mut marks, first) = (Vec::new(), self.tests.len());
        for statement in statements {
            let part = source.language.test_part(statement, &marks);
            if matches!(part, Part::Mark) {
                marks.push(statement);
                continue;
            }
            let marked = std::mem::take(&mut marks)
                .iter()
                .fold(0, |sum: u64, mark| sum.wrapping_add(mark.digest()));
            let code = words(statement.text()).map(str::to_owned);
            match part {
                Part::Suite { name, run, body } => {
                    let inner = [suites, &[name]].concat();
                    self.support.insert((
                        inner.clone(),
                        None,
                        marked ^ statement.digest_without(Some(body)),
                    ));
                    self.add(source, body.children().collect(), &inner, run);
                    self.suites.insert(inner);
                    continue;
                }
                Part::Import | Part::Mark => {
                    let specifiers = statement.text().split(['"', '\'']).skip(1).step_by(2);
                    let names = code.filter(|word| !IMPORT_WORDS.contains(&word.as_str()));
                    for word in names.chain(specifiers.map(|it| format!("'{it}'"))) {
                        *self.imported.entry(word).or_default() += 1;
                    }
                    continue;
                }
                Part::Test { name, run, body } => {
                    let digest = marked ^ statement.digest();
                    self.tests.push(Test {
                        suites: suites.to_vec(),
                        name,
                        line: statement.line(),
                        run,
                        body: body.map(Syntax::digest),
                        digest,
                    });
                }
                Part::Helper(name) => drop(self.support.insert((
                    suites.to_vec(),
                    Some(name),
                    marked ^ statement.digest(),
                ))),
                Part::Setup(run) => {
                    outer = if run == Run::Normal { outer } else { run };
                    self.support.insert((suites.to_vec(), None, marked ^ statement.digest()));
                }
            }
            self.used.extend(code);
        }
        for test in self.tests[first..]
            .iter_mut()
            .filter(|test| test.run == Run::Normal || outer == Run::Skipped)
        {
            test.run = outer;
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.support.is_empty()
    }

    /// Whether `new` still runs all that this did, in the same way.
    pub(super) fn is_kept_by(&self, new: &Self) -> bool {
        let (had, has) = (self.digests(), new.digests());
        let focused = |it: &Self| it.tests.iter().filter(|test| test.run == Run::Only).count();
        // A second test of the same name replaces the first in some languages.
        let tests_stay = had.iter().all(|(name, digests)| has.get(name) == Some(digests));
        let is_harmless = |(suites, name, _): &Support| match name {
            _ if !suites.is_empty() && !self.suites.contains(suites) => true,
            Some(name) => {
                name.starts_with("impl ") || !words(name).any(|word| self.used.contains(word))
            }
            None => false,
        };
        // A new import of a name that the old tests use could replace it with a fake.
        let shadows = |(word, times): (&String, &usize)| {
            self.used.contains(word) && self.imported.get(word).is_none_or(|before| times > before)
        };
        tests_stay
            && focused(new) <= focused(self)
            && self.imported.keys().all(|word| new.imported.contains_key(word))
            && !new.imported.iter().any(shadows)
            && self.support.is_subset(&new.support)
            && new.support.difference(&self.support).all(is_harmless)
    }

    fn digests(&self) -> HashMap<(&[String], &str), Vec<u64>> {
        let mut digests: HashMap<_, Vec<_>> = HashMap::new();
        for test in &self.tests {
            digests
                .entry((test.suites.as_slice(), test.name.as_str()))
                .or_default()
                .push(test.digest);
        }
        digests
    }
}
