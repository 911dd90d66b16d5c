//! How baton left the run's worktree when it stopped. Only what differs from that is the user's.
//!
//! The note is taken away as soon as baton works there again. So after a crash there is none,
//! and what an agent or a check left behind can never pass for the user's own edits.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use baton_documents::say;
use baton_workspace::write_whole;

use super::{Place, Site};
use crate::store::{read_disposable, write_json};
use crate::{Result, digest};

impl Site {
    pub(crate) fn note_as_left(&self, tree: &str) -> Result<()> {
        write_json(&self.left_file(), &tree)
    }

    pub(crate) fn as_left(&self) -> Option<String> {
        read_disposable(&self.left_file())
    }

    pub(crate) fn forget_as_left(&self) {
        // There is none after a crash, or before the first stop.
        let _ = fs::remove_file(self.left_file());
    }

    fn left_file(&self) -> PathBuf {
        self.dir.path.join("left.json")
    }

    /// Writes baton's own documents into the folder. They are no part of any step's tree.
    /// One that somebody has edited since it was last written is kept beside the journal first.
    pub(crate) fn lay_out(&self, place: &Place, documents: &[(String, String)]) -> Result<()> {
        if documents.is_empty() {
            return Ok(());
        }
        let file = self.dir.path.join("laid-out.json");
        let mut written: BTreeMap<String, String> = read_disposable(&file).unwrap_or_default();
        for (path, text) in documents {
            let last = written.insert(path.clone(), digest([text]));
            if place.is_in_place()
                && let Some((last, found)) = last.zip(place.read(path, u64::MAX)?)
                && ![&last, &written[path]].contains(&&digest([&found]))
            {
                self.keep_document(path, &found)?;
            }
            place.write(path, text)?;
        }
        write_json(&file, &written)
    }

    /// Keeps the user's version of a document that baton is about to write anew, and says where.
    pub(crate) fn keep_document(&self, path: &str, contents: &[u8]) -> Result<String> {
        let copy = self.keep_file(path, contents)?;
        let copy = copy.display();
        let remark = say!(
            self.setup.language,
            "{path} was written anew; the edited copy is kept at {copy}.",
            "{path} 문서를 새로 썼습니다. 수정된 사본은 {copy}에 보관했습니다."
        );
        self.remark(remark.clone());
        Ok(remark)
    }

    /// Keeps a file beside the journal.
    pub(crate) fn keep_file(&self, path: &str, contents: &[u8]) -> Result<PathBuf> {
        let copy = self.dir.path.join("kept").join(&digest([contents])[..12]).join(path);
        write_whole(&copy, contents)?;
        Ok(copy)
    }
}
