//! How two trees differ.

use std::io::Read;

use serde::{Deserialize, Serialize};

use crate::git::Git;
use crate::path::{PathSet, to_os};
use crate::{GitError, Mode, Oid, Repo, Result, check_path};

/// Few enough paths for any command line.
const PATHS_PER_CALL: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    /// In content, in mode, or from a file to a link.
    Modified,
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: String,
    pub kind: ChangeKind,
    /// The new content; `None` when deleted.
    pub blob: Option<Oid>,
    /// The new mode, or the last one when deleted.
    pub mode: Mode,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diff {
    pub text: String,
    /// Whether the text was cut, at the end of a line, to stay within the limit.
    pub truncated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStat {
    pub path: String,
    pub added: u64,
    pub removed: u64,
    /// A binary file has no lines to count.
    pub binary: bool,
}

impl Repo {
    /// Every path that differs, in git's order. A rename is a deletion and an addition.
    pub fn changes(&self, old: &Oid, new: &Oid) -> Result<Vec<Change>> {
        if old == new {
            return Ok(Vec::new());
        }
        let records = self.diff_tree(old, new, &["-z", "--raw", "--no-renames"])?.list()?;
        let changes: Option<_> = records.chunks(2).map(parse_change).collect();
        Ok(changes.ok_or(GitError::Unreadable("diff-tree"))?)
    }

    /// The old and the new name of each file that was moved, even if little of it is left as it was.
    pub fn moves(&self, old: &Oid, new: &Oid) -> Result<Vec<(String, String)>> {
        let options = ["-z", "-M10%", "--diff-filter=R", "--name-status"];
        let records = self.diff_tree(old, new, &options)?.list()?;
        Ok(records.as_chunks().0.iter().map(|[_, old, new]| (old.clone(), new.clone())).collect())
    }

    /// What these commits change, each against every one of its parents.
    pub(crate) fn changes_in<'a>(
        &self,
        commits: impl Iterator<Item = &'a Oid>,
    ) -> Result<Vec<Change>> {
        let git = self.git("diff-tree").args(["--stdin", "--no-commit-id", "--root", "-m", "-r"]);
        let git = git.args(["-z", "--raw", "--no-renames", "--ignore-submodules=none"]);
        let records = git.input(commits.map(|id| format!("{id}\n")).collect::<String>()).list()?;
        let changes: Option<_> = records.chunks(2).map(parse_change).collect();
        Ok(changes.ok_or(GitError::Unreadable("diff-tree"))?)
    }

    /// A unified diff of at most `max_bytes`, of everything or of the given files and folders.
    pub fn diff(
        &self,
        old: &Oid,
        new: &Oid,
        paths: Option<&[String]>,
        max_bytes: usize,
    ) -> Result<Diff> {
        let batches = paths.map_or(vec![&[][..]], |paths| paths.chunks(PATHS_PER_CALL).collect());
        let mut patch = Vec::new();
        for batch in batches {
            let mut git = self.diff_tree(old, new, &["--patch", "-M", "--no-color"])?.arg("--");
            for path in batch {
                git = git.arg(to_os(&format!(":(literal){}", check_path(path)?)));
            }
            let room = ((max_bytes - patch.len()) as u64).saturating_add(1);
            git.stream(&[0], |output| output.take(room).read_to_end(&mut patch))?;
            if patch.len() > max_bytes {
                let last_line_end = patch[..max_bytes].iter().rposition(|byte| *byte == b'\n');
                patch.truncate(last_line_end.map_or(0, |end| end + 1));
                return Ok(Diff { text: String::from_utf8_lossy(&patch).into(), truncated: true });
            }
        }
        Ok(Diff { text: String::from_utf8_lossy(&patch).into(), truncated: false })
    }

    /// Lines added and removed per file, of everything or of the given files and folders.
    pub fn stat(&self, old: &Oid, new: &Oid, paths: Option<&[String]>) -> Result<Vec<FileStat>> {
        let wanted = paths.map(PathSet::new).transpose()?;
        let records = self.diff_tree(old, new, &["-z", "--numstat", "--no-renames"])?.list()?;
        let stats: Option<Vec<_>> = records.iter().map(|record| parse_stat(record)).collect();
        let mut stats = stats.ok_or(GitError::Unreadable("diff-tree"))?;
        stats.retain(|stat| wanted.as_ref().is_none_or(|wanted| wanted.covers(&stat.path)));
        Ok(stats)
    }

    pub(crate) fn diff_tree(&self, old: &Oid, new: &Oid, format: &[&str]) -> Result<Git> {
        let git = self.git("diff-tree").args(format);
        let git = git.args(["-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"]);
        Ok(git.args([old.checked()?, new.checked()?]))
    }
}

fn parse_change(record: &[String]) -> Option<Change> {
    let [header, path] = record else { return None };
    let fields: Vec<_> = header.strip_prefix(':')?.split(' ').collect();
    let [old_mode, new_mode, _, blob, status] = fields[..] else { return None };
    let (kind, mode, blob) = match status {
        "A" => (ChangeKind::Added, new_mode, Some(blob.into())),
        "D" => (ChangeKind::Deleted, old_mode, None),
        _ => (ChangeKind::Modified, new_mode, Some(blob.into())),
    };
    Some(Change { path: path.clone(), kind, blob, mode: Mode::parse(mode)? })
}

fn parse_stat(record: &str) -> Option<FileStat> {
    let (added, rest) = record.split_once('\t')?;
    let (removed, path) = rest.split_once('\t')?;
    let binary = added == "-";
    let count = |lines: &str| if binary { Some(0) } else { lines.parse().ok() };
    Some(FileStat { path: path.to_owned(), added: count(added)?, removed: count(removed)?, binary })
}
