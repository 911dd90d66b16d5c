//! The tests that ran before a change and no longer do.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::TestFile;
use super::inventory::Test;
use crate::lang::{self, Run};
use crate::words::one_line;
use crate::{Change, paths};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LostTest {
    pub path: String,
    pub line: usize,
    /// With its suites, as in `cart > adds an item`.
    pub name: String,
    pub loss: Loss,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    Removed,
    Skipped,
    /// It is marked to run alone, which skips the others.
    Only,
}

#[derive(PartialEq, Eq, Hash)]
enum MatchKey<'a> {
    Position(&'a str, &'a [String], &'a str),
    Body(u64),
    Name(&'a str),
}

/// The keys by which a renamed or moved test is matched with its old self, the most reliable first.
fn match_keys<'a>(path: &'a str, test: &'a Test) -> [Option<MatchKey<'a>>; 3] {
    [
        Some(MatchKey::Position(path, &test.suites, &test.name)),
        test.body.map(MatchKey::Body),
        Some(MatchKey::Name(&test.name)),
    ]
}

pub(super) fn among(change: &Change, files: &[TestFile]) -> Vec<LostTest> {
    let mut old: Vec<_> = files
        .iter()
        .flat_map(|file| file.old.iter().flat_map(|it| &it.tests).map(|test| (file.path, test)))
        .collect();
    let new: Vec<_> = files
        .iter()
        .flat_map(|file| file.new.iter().flat_map(|it| &it.tests).map(|test| (file.path, test)))
        .collect();
    let mut earlier: Vec<Option<Run>> = vec![None; new.len()];
    for pass in 0..3 {
        let key = |path, test| match_keys(path, test).into_iter().nth(pass).flatten();
        let mut free: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, (path, test)) in
            new.iter().enumerate().rev().filter(|(index, _)| earlier[*index].is_none())
        {
            free.entry(key(path, test)).or_default().push(index);
        }
        free.remove(&None);
        old.retain(|(path, test)| {
            let successor = free.get_mut(&key(path, test)).and_then(Vec::pop);
            successor.inspect(|&index| earlier[index] = Some(test.run)).is_none()
        });
    }
    let mut lost: Vec<_> =
        old.iter().map(|(path, test)| LostTest::of(path, test, Loss::Removed)).collect();
    for ((path, test), was) in
        new.iter().zip(earlier).filter(|((_, test), was)| *was != Some(test.run))
    {
        match test.run {
            Run::Skipped if was.is_some() => lost.push(LostTest::of(path, test, Loss::Skipped)),
            Run::Only => lost.push(LostTest::of(path, test, Loss::Only)),
            _ => {}
        }
    }
    let is_unread =
        |path: &&str| lang::of(path).is_none() && lang::is_source_extension(paths::extension(path));
    lost.extend(
        files
            .iter()
            .map(|file| file.path)
            .filter(is_unread)
            .flat_map(|path| by_lines(change, path)),
    );
    lost
}

/// What lines alone show in a language that is not parsed.
fn by_lines(change: &Change, path: &str) -> Vec<LostTest> {
    let Some(old) = change.before.text(path) else { return Vec::new() };
    let new = change.after.text(path).unwrap_or_default();
    let only_in = |text: &str, other: &str, signs: &[&str], loss| {
        let others: HashSet<_> = other.lines().map(str::trim).collect();
        let lines = text.lines().map(str::trim).enumerate();
        let lines = lines.filter(|(_, line)| {
            signs.iter().any(|sign| line.starts_with(sign)) && !others.contains(line)
        });
        lines
            .map(|(at, line)| LostTest {
                path: path.to_owned(),
                line: at + 1,
                name: one_line(line),
                loss,
            })
            .collect::<Vec<_>>()
    };
    let tests = [
        "func Test",
        "func test",
        "def test",
        "void ",
        "public void ",
        "public function test",
        "it ",
        "test ",
    ];
    let skips = [
        "t.Skip",
        "@Disabled",
        "@Ignore",
        "[Ignore",
        "xit ",
        "skip ",
        "throw XCTSkip",
        "$this->markTestSkipped",
    ];
    [only_in(&old, &new, &tests, Loss::Removed), only_in(&new, &old, &skips, Loss::Skipped)]
        .concat()
}

impl LostTest {
    fn of(path: &str, test: &Test, loss: Loss) -> Self {
        let parts: Vec<_> = test
            .suites
            .iter()
            .chain([&test.name])
            .map(String::as_str)
            .filter(|it| !it.is_empty())
            .collect();
        Self { path: path.to_owned(), line: test.line, name: one_line(&parts.join(" > ")), loss }
    }
}
