//! Clearing ignored files before the checks, and noticing source code among them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;

use baton_core::any_matches;
use baton_documents::say;

use super::Checking;
use crate::Result;
use crate::site::Place;

const OUTPUT_FOLDERS: [&str; 7] = ["dist", "build", "out", "target", "coverage", "tmp", ".cache"];
/// More than this is a tool's output rather than somebody's work.
const MOST_WRITTEN: usize = 20;

impl Checking<'_> {
    /// Deletes the ignored files that will not be delivered. Those that look like a role's work
    /// are kept beside the journal first, and named in the note that is returned.
    pub(super) fn sweep(&self, place: &Place) -> Result<Option<String>> {
        let (site, Some(lease)) = (&self.site, place.lease()) else { return Ok(None) };
        let is_kept = |path: &str| any_matches(&site.setup.toolchain.keep, path);
        let kinds: BTreeSet<_> =
            self.state.changed_code().filter_map(|path| Path::new(path).extension()).collect();
        let is_like_the_change = |path: &str| {
            Path::new(path).extension().is_some_and(|kind| kinds.contains(kind))
                && !path.split('/').any(|name| OUTPUT_FOLDERS.contains(&name))
                && place.resolve(path).is_ok_and(|file| file.is_file())
        };
        let written = RefCell::new(BTreeSet::new());
        lease.sweep(&|path| {
            let spared = !is_kept(path) && is_like_the_change(path);
            written.borrow_mut().extend(spared.then(|| path.to_owned()));
            spared || is_kept(path)
        })?;
        let written = Vec::from_iter(written.into_inner());
        if written.is_empty() {
            return Ok(None);
        }
        let note = (written.len() <= MOST_WRITTEN).then(|| self.keep_ignored(place, &written));
        let note = note.transpose()?;
        lease.sweep(&is_kept)?;
        Ok(note)
    }

    fn keep_ignored(&self, place: &Place, paths: &[String]) -> Result<String> {
        let mut copies = Vec::new();
        for path in paths {
            let copy =
                self.site.keep_file(path, &place.read(path, u64::MAX)?.unwrap_or_default())?;
            copies.push(copy.display().to_string());
        }
        let (paths, copies) = (paths.join(", "), copies.join(", "));
        self.site.remark(say!(
            self.site.setup.language,
            "Left out of the result, since git ignores them: {paths}. Copies are kept at {copies}.",
            "git이 무시하는 경로라 결과에서 뺐습니다: {paths}. 사본은 {copies}에 보관했습니다."
        ));
        Ok(format!(
            "baton removed these before the checks, since git ignored their paths when the run \
             began: {paths}. Source files belong on paths that are not ignored."
        ))
    }
}
