//! Clearing ignored files before the checks, and noticing source code among them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use baton_core::{State, matcher};
use baton_documents::say;

use crate::Result;
use crate::context::{RunContext, WorkDir};
use crate::error::At;

const OUTPUT_FOLDERS: [&str; 7] = ["dist", "build", "out", "target", "coverage", "tmp", ".cache"];
/// These count as source, as does the extension of any file that the run changed.
const SOURCE_EXTENSIONS: [&str; 13] =
    ["js", "jsx", "ts", "tsx", "vue", "svelte", "py", "rs", "go", "java", "kt", "rb", "swift"];
const MOST_NAMED: usize = 20;

pub(super) struct Sweeper<'a> {
    context: &'a RunContext,
    state: &'a State,
}

impl<'a> Sweeper<'a> {
    pub(super) fn new(context: &'a RunContext, state: &'a State) -> Sweeper<'a> {
        Sweeper { context, state }
    }

    /// Removes the ignored files that will not be delivered. Those that look like a role's work are
    /// named in the report, and in the note that is returned.
    pub(super) fn sweep(&self, workdir: &WorkDir) -> Result<Option<String>> {
        let (context, Some(lease)) = (&self.context, workdir.lease()) else { return Ok(None) };
        let is_kept = matcher(&context.setup.toolchain.keep);
        let changed = self.state.work.changed_code().filter_map(|path| Path::new(path).extension());
        let kinds: BTreeSet<_> = changed.chain(SOURCE_EXTENSIONS.map(OsStr::new)).collect();
        let modified =
            |file: PathBuf| file.metadata().ok().filter(Metadata::is_file)?.modified().ok();
        let last_checks = modified(self.end_mark());
        let is_work = |path: &str| {
            let mut above_source = path.split('/').take_while(|name| *name != "src");
            Path::new(path).extension().is_some_and(|kind| kinds.contains(kind))
                && !above_source.any(|name| OUTPUT_FOLDERS.contains(&name))
                && workdir.resolve(path).ok().and_then(modified) > last_checks
        };
        let written = RefCell::new(BTreeSet::new());
        let stays = |path: &str| {
            written.borrow_mut().extend((!is_kept(path) && is_work(path)).then(|| path.to_owned()));
            is_kept(path)
        };
        lease.sweep(&stays)?;
        let written = Vec::from_iter(written.into_inner());
        Ok((!written.is_empty()).then(|| self.name_ignored(&written)))
    }

    /// Notes the time, so that the next sweep does not take the checks' output for a role's work.
    pub(super) fn mark_end_of_checks(&self) -> Result<()> {
        fs::write(self.end_mark(), ".").at(self.end_mark())
    }

    fn end_mark(&self) -> PathBuf {
        self.context.dir.path.join("checks-ended")
    }

    fn name_ignored(&self, paths: &[String]) -> String {
        let more = if paths.len() > MOST_NAMED { ", …" } else { "" };
        let paths = paths[..paths.len().min(MOST_NAMED)].join(", ") + more;
        self.context.remarks.add(say!(
        self.context.setup.language,
        "Left out of the result, since git ignores them: {paths}. `baton log` says where their copies are.",
        "git이 무시하는 경로라 결과에서 뺐습니다: {paths}. 사본 위치는 `baton log`에 있습니다."
    ));
        format!(
            "baton removed these before the checks, since git ignored their paths when the run \
         began: {paths}. Source files belong on paths that are not ignored."
        )
    }
}
