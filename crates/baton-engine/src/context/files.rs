//! The documents that baton writes into a work directory, and its copies of files that it replaces.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use baton_documents::{Language, say};
use baton_workspace::write_whole;

use super::{Remarks, WorkDir};
use crate::store::{read_disposable, write_json};
use crate::{Result, RunDir, digest};

const WRITTEN: &str = "laid-out.json";

/// The digest of each document as baton last wrote it into a work directory, by path.
pub(crate) fn written_documents(dir: &RunDir) -> BTreeMap<String, String> {
    read_disposable(&dir.path.join(WRITTEN)).unwrap_or_default()
}

pub(crate) struct RunFiles {
    dir: RunDir,
    language: Language,
    remarks: Arc<Remarks>,
}

impl RunFiles {
    pub(super) fn new(dir: &RunDir, language: Language, remarks: &Arc<Remarks>) -> RunFiles {
        RunFiles { dir: dir.clone(), language, remarks: remarks.clone() }
    }

    /// Writes baton's own documents into the folder. They are no part of any step's tree.
    /// One that somebody has edited since it was last written is kept beside the journal first.
    pub(crate) fn write_documents(
        &self,
        workdir: &WorkDir,
        documents: &[(String, String)],
    ) -> Result<()> {
        if documents.is_empty() {
            return Ok(());
        }
        let mut written = written_documents(&self.dir);
        for (path, text) in documents {
            let last = written.insert(path.clone(), digest([text]));
            if workdir.is_in_place()
                && let Some((last, found)) = last.zip(workdir.read(path, u64::MAX)?)
                && ![&last, &written[path]].contains(&&digest([&found]))
            {
                self.keep_document(path, &found)?;
            }
            workdir.write(path, text)?;
        }
        write_json(&self.dir.path.join(WRITTEN), &written)
    }

    /// Keeps the user's version of a document that baton is about to write anew, and says where.
    pub(crate) fn keep_document(&self, path: &str, contents: &[u8]) -> Result<String> {
        let copy = self.keep_file(path, contents)?;
        let copy = copy.display();
        let remark = say!(
            self.language,
            "{path} was written anew; the edited copy is kept at {copy}.",
            "{path} 문서를 새로 썼습니다. 수정된 사본은 {copy}에 보관했습니다."
        );
        self.remarks.add(remark.clone());
        Ok(remark)
    }

    /// Keeps a file beside the journal.
    pub(crate) fn keep_file(&self, path: &str, contents: &[u8]) -> Result<PathBuf> {
        let copy = self.dir.path.join("kept").join(&digest([contents])[..12]).join(path);
        write_whole(&copy, contents)?;
        Ok(copy)
    }
}
