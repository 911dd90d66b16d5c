//! Reading what a tree contains.

use std::io::{self, BufRead, ErrorKind, Read};

use serde::{Deserialize, Serialize};

use crate::path::{to_bytes, to_text};
use crate::{GitError, Mode, Oid, Repo, Result, check_path};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub path: String,
    pub blob: Oid,
    pub mode: Mode,
}

impl Repo {
    /// The tree of a commit, or the given id if it is a tree.
    pub fn tree_of(&self, commit: &Oid) -> Result<Oid> {
        if let Some(tree) = self.known_trees().get(commit) {
            return Ok(tree.clone());
        }
        let name = format!("{}^{{tree}}", commit.checked()?);
        let tree = self.git("rev-parse").args(["--verify", &name]).oid()?;
        self.learn_tree(commit, &tree);
        Ok(tree)
    }

    pub(crate) fn learn_tree(&self, commit: &Oid, tree: &Oid) {
        self.known_trees().extend([(commit.clone(), tree.clone()), (tree.clone(), tree.clone())]);
    }

    /// Every file, link and submodule in a tree.
    pub fn list(&self, tree: &Oid) -> Result<Vec<Entry>> {
        let records = self.git("ls-tree").args(["-r", "-z", tree.checked()?]).list()?;
        let entries: Option<_> = records.iter().map(|record| parse_entry(record)).collect();
        Ok(entries.ok_or(GitError::Unreadable("ls-tree"))?)
    }

    /// The stored contents of each path, in order; `None` where the tree contains no file.
    pub fn read_blobs(
        &self,
        tree: &Oid,
        paths: &[impl AsRef<str>],
    ) -> Result<Vec<Option<Vec<u8>>>> {
        self.read_blobs_up_to(tree, paths, u64::MAX)
    }

    /// As [`Repo::read_blobs`], but a file of more than `max_bytes` is `None` too.
    pub fn read_blobs_up_to(
        &self,
        tree: &Oid,
        paths: &[impl AsRef<str>],
        max_bytes: u64,
    ) -> Result<Vec<Option<Vec<u8>>>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        // The tree itself comes first, so that a lost tree is not taken for one without these files.
        let mut names = vec![tree.checked()?.to_owned()];
        for path in paths {
            names.push(format!("{tree}:{}", check_path(path.as_ref())?));
        }
        let git = self.git("cat-file").args(["--batch", "--buffer", "-z"]).records(&names);
        let blobs = git.stream(&[0], |output| {
            let read = |name: &String| read_object(output, name, max_bytes);
            names.iter().map(read).collect::<io::Result<Vec<_>>>()
        })?;
        if matches!(blobs.first(), Some(Object::Missing)) {
            let message = format!("the repository has no object {tree}");
            return Err(GitError::Failed { command: "cat-file", message }.into());
        }
        let contents = |object| if let Object::Blob(bytes) = object { Some(bytes) } else { None };
        Ok(blobs.into_iter().skip(1).map(contents).collect())
    }

    /// Calls `visit` with the index and the contents of each of `ids` that is a blob here. Only
    /// one is in memory at a time.
    pub fn each_blob(&self, ids: &[&Oid], mut visit: impl FnMut(usize, &[u8])) -> Result<()> {
        let names = ids.iter().map(|id| id.checked()).collect::<Result<Vec<_>, _>>()?;
        let git = self.git("cat-file").args(["--batch", "--buffer", "-z"]).records(&names);
        Ok(git.stream(&[0], |output| {
            for (index, name) in names.iter().enumerate() {
                if let Object::Blob(contents) = read_object(output, name, u64::MAX)? {
                    visit(index, &contents);
                }
            }
            Ok(())
        })?)
    }

    /// The text files below `folder` that contain any of `words`.
    pub fn files_holding(&self, tree: &Oid, folder: &str, words: &[&str]) -> Result<Vec<String>> {
        let git = self.git("grep").args(["-z", "-l", "-I", "-F", "--no-color", "--no-textconv"]);
        let git = git.args(["-f", "-", tree.checked()?, "--"]).input(words.join("\n"));
        let git = git.args((!folder.is_empty()).then(|| format!(":(literal){folder}")));
        let prefix = format!("{tree}:");
        let records = crate::git::split_records(&git.output(&[0, 1])?.stdout);
        Ok(records
            .iter()
            .filter_map(|record| record.strip_prefix(&prefix))
            .map(String::from)
            .collect())
    }
}

fn parse_entry(record: &str) -> Option<Entry> {
    let (header, path) = record.split_once('\t')?;
    let (mode, blob) = (header.split(' ').next()?, header.rsplit(' ').next()?);
    Some(Entry { path: path.to_owned(), blob: blob.into(), mode: Mode::parse(mode)? })
}

pub(super) enum Object {
    Missing,
    Blob(Vec<u8>),
    Skipped,
}

pub(super) fn read_object(
    output: &mut dyn BufRead,
    name: &str,
    max_bytes: u64,
) -> io::Result<Object> {
    let mut header = Vec::new();
    output.read_until(b'\n', &mut header)?;
    // The answer for a missing object repeats its name, line breaks and all.
    if to_bytes(&format!("{name} missing\n")).starts_with(&header) {
        for _ in name.matches('\n') {
            output.skip_until(b'\n')?;
        }
        return Ok(Object::Missing);
    }
    let header = to_text(&header);
    let fields: Vec<_> = header.split_whitespace().collect();
    let [_, kind, size] = fields[..] else { return Ok(Object::Skipped) };
    let size: u64 = size.parse().map_err(|_| ErrorKind::InvalidData)?;
    let object = if kind == "blob" && size <= max_bytes {
        let mut contents = Vec::new();
        output.take(size).read_to_end(&mut contents)?;
        Object::Blob(contents)
    } else {
        io::copy(&mut output.take(size), &mut io::sink())?;
        Object::Skipped
    };
    output.read_exact(&mut [0])?;
    Ok(object)
}
