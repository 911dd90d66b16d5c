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
/// More than this is a tool's output rather than somebody's work.
const MOST_WRITTEN: usize = 20;

pub(super) struct Sweeper<'a> {
    context: &'a RunContext,
    state: &'a State,
}

impl<'a> Sweeper<'a> {
    pub(super) fn new(context: &'a RunContext, state: &'a State) -> Sweeper<'a> {
        Sweeper { context, state }
    }

    /// Deletes the ignored files that will not be delivered. Those that look like a role's work
    /// are kept beside the journal first, and named in the note that is returned.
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
        let spare_if_work = |path: &str| {
            let spared = is_work(path);
            written.borrow_mut().extend(spared.then(|| path.to_owned()));
            spared
        };
        lease.sweep(&|path| is_kept(path) || spare_if_work(path))?;
        let written = Vec::from_iter(written.into_inner());
        if written.is_empty() {
            return Ok(None);
        }
        let note = match written.len() {
            ..=MOST_WRITTEN => Some(self.keep_ignored(workdir, &written)?),
            count => {
                let first = &written[0];
                context.remarks.add(say!(
                    context.setup.language,
                    "{count} source files that git ignores, such as {first}, were deleted before the checks.",
                    "git이 무시하는 소스 파일 {count}개({first} 등)를 검사 전에 지웠습니다."
                ));
                None
            }
        };
        lease.sweep(&is_kept)?;
        Ok(note)
    }

    /// Notes the time, so that the next sweep does not take the checks' output for a role's work.
    pub(super) fn mark_end_of_checks(&self) -> Result<()> {
        fs::write(self.end_mark(), ".").at(self.end_mark())
    }

    fn end_mark(&self) -> PathBuf {
        self.context.dir.path.join("checks-ended")
    }

    fn keep_ignored(&self, workdir: &WorkDir, paths: &[String]) -> Result<String> {
        let mut copies = Vec::new();
        for path in paths {
            let copy = self
                .context
                .files
                .keep_file(path, &workdir.read(path, u64::MAX)?.unwrap_or_default())?;
            copies.push(copy.display().to_string());
        }
        let (paths, copies) = (paths.join(", "), copies.join(", "));
        self.context.remarks.add(say!(
            self.context.setup.language,
            "Left out of the result, since git ignores them: {paths}. Copies are kept at {copies}.",
            "git이 무시하는 경로라 결과에서 뺐습니다: {paths}. 사본은 {copies}에 보관했습니다."
        ));
        Ok(format!(
            "baton removed these before the checks, since git ignored their paths when the run \
             began: {paths}. Source files belong on paths that are not ignored."
        ))
    }
}
