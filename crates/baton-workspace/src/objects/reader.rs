//! Reading files one at a time, when each read decides the next.

use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout};

use super::read::{Object, read_object};
use crate::path::to_bytes;
use crate::{GitError, Oid, Repo, Result, check_path};

/// One git process, started at the first read, that answers all of them.
pub struct BlobReader {
    repo: Repo,
    git: Option<(Child, BufReader<ChildStdout>)>,
}

impl Repo {
    pub fn blob_reader(&self) -> BlobReader {
        BlobReader { repo: self.clone(), git: None }
    }
}

impl BlobReader {
    /// The stored contents of a path; `None` where the tree contains no file.
    pub fn read(&mut self, tree: &Oid, path: &str) -> Result<Option<Vec<u8>>> {
        let Ok(path) = check_path(path) else { return Ok(None) };
        let name = format!("{}:{path}", tree.checked()?);
        let broken = || GitError::Unreadable("cat-file");
        let (child, output) = match &mut self.git {
            Some(git) => git,
            none => {
                let mut child = self.repo.git("cat-file").args(["--batch", "-z"]).start()?;
                let output = BufReader::new(child.stdout.take().ok_or_else(broken)?);
                none.insert((child, output))
            }
        };
        let input = child.stdin.as_mut().ok_or_else(broken)?;
        input.write_all(&to_bytes(&format!("{name}\0"))).map_err(|_| broken())?;
        match read_object(output, &name, u64::MAX).map_err(|_| broken())? {
            Object::Blob(contents) => Ok(Some(contents)),
            Object::Missing | Object::Skipped => Ok(None),
        }
    }
}

impl Drop for BlobReader {
    fn drop(&mut self) {
        if let Some((mut child, _)) = self.git.take() {
            // Waiting closes its input first, which ends it.
            let _ = child.wait();
        }
    }
}
