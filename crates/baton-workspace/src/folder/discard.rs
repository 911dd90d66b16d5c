//! Taking files out of a folder. Only what baton or a build wrote goes without a backup.

use std::collections::HashSet;
use std::fs;

use super::Folder;
use crate::path::{file_name, parents, path_on_disk};
use crate::{Error, Result, caches, disk};

/// What lies under some untracked paths.
#[derive(Default)]
struct Untracked {
    files: Vec<String>,
    /// Files that a build makes again.
    output: Vec<String>,
    /// Outermost first.
    folders: Vec<String>,
    /// Folders that this user cannot empty, such as a container's bind mount.
    foreign: Vec<String>,
}

impl Folder {
    /// Removes these files and folders, and the folders that this leaves empty.
    pub(crate) fn discard(&self, paths: &[impl AsRef<str>]) -> Result<()> {
        let own = self.own_files();
        let mut paths: Vec<&str> = paths.iter().map(AsRef::as_ref).collect();
        paths.retain(|path| disk::look(&self.path, path).is_some());
        let (ours, theirs): (Vec<&str>, Vec<&str>) =
            paths.iter().partition(|path| own.needs_no_backup(path));
        self.backups.remove(&self.path, &theirs)?;
        ours.iter().try_for_each(|path| disk::remove(&path_on_disk(&self.path, path)))?;
        paths.iter().for_each(|path| disk::remove_empty_parents(&self.path, path));
        Ok(())
    }

    /// Discards untracked `paths`, but for caches and what `stays` names in them. Gives the folders
    /// that are left because they are another user's.
    pub(crate) fn discard_except(
        &self,
        paths: Vec<String>,
        stays: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<String>> {
        self.refuse_in_place()?;
        let Untracked { files, output, folders, foreign } = self.sort_untracked(paths, stays)?;
        output.iter().try_for_each(|path| disk::remove(&path_on_disk(&self.path, path)))?;
        self.discard(&files)?;
        for folder in folders.iter().rev() {
            // This fails, as it should, for a folder in which something stays.
            let _ = fs::remove_dir(path_on_disk(&self.path, folder));
        }
        Ok(foreign)
    }

    /// The ignored files that would need a backup.
    pub(crate) fn ignored_work(&self) -> Result<Vec<String>> {
        let mut files = self.sort_untracked(self.ignored()?, &|_| false)?.files;
        files.retain(|path| file_name(path) != ".git");
        Ok(files)
    }

    fn sort_untracked(
        &self,
        mut paths: Vec<String>,
        stays: &dyn Fn(&str) -> bool,
    ) -> Result<Untracked> {
        paths.retain(|path| {
            !parents(path).any(|folder| {
                stays(folder) || self.ignore.build_folder_of(&self.path, path) == Some(folder)
            })
        });
        let is_output = |folder: &str| caches::is_output_folder(&self.path, folder);
        let mut sorted = Untracked::default();
        while let Some(path) = paths.pop() {
            let goes = !stays(&path) && !caches::is_cache(&self.path, &path);
            match disk::look(&self.path, &path).filter(|_| goes) {
                Some(found)
                    if found.is_dir() && !disk::make_writable(&path_on_disk(&self.path, &path)) =>
                {
                    sorted.foreign.push(path);
                }
                // A repository is backed up whole, since it needs its empty folders too.
                Some(found) if found.is_dir() && file_name(&path) != ".git" => {
                    paths.extend(disk::children(&self.path, &path)?);
                    sorted.folders.push(path);
                }
                Some(_) if caches::is_stray_file(&path) || parents(&path).any(is_output) => {
                    sorted.output.push(path)
                }
                Some(_) => sorted.files.push(path),
                None => {}
            }
        }
        Ok(sorted)
    }

    /// Fails if anything was left because it is another user's.
    pub(crate) fn refuse_foreign(&self, foreign: &[String]) -> Result<()> {
        foreign
            .first()
            .map_or(Ok(()), |path| Err(Error::ForeignFolder(path_on_disk(&self.path, path))))
    }

    /// Discards what a filter strips, and all changes in submodules.
    pub(crate) fn discard_hidden_edits(&self) -> Result<()> {
        let _lock = self.lock()?;
        let stripped = self.all_stripped()?;
        self.discard(&stripped)?;
        self.write_out(&stripped)?;
        self.reset_submodules()?;
        self.submodules()?.iter().try_for_each(|(_, folder)| {
            folder.discard_hidden_edits()?;
            folder.refuse_foreign(&folder.discard_except(folder.untracked()?, &|_| false)?)
        })
    }

    /// Discards a repository that somebody has put in the place of the worktree's `.git` file.
    pub(super) fn discard_repository(&self) -> Result<()> {
        let is_repository = disk::look(&self.path, ".git").is_some_and(|found| found.is_dir());
        if is_repository { self.discard(&[".git"]) } else { Ok(()) }
    }

    /// Discards what no git listing shows, such as a repository in a tracked folder, or files in a
    /// submodule that was never filled. It looks at every file, so it is for a folder's deletion.
    pub(crate) fn discard_all_untracked(&self) -> Result<()> {
        self.discard_repository()?;
        let mut tracked = HashSet::from([".git".to_owned()]);
        self.list_tracked_files("", &mut tracked)?;
        let all = disk::children(&self.path, "")?;
        self.refuse_foreign(&self.discard_except(all, &|path| tracked.contains(path))?)
    }

    fn list_tracked_files(&self, prefix: &str, files: &mut HashSet<String>) -> Result<()> {
        let entries = self.entries()?.into_iter().filter(|entry| entry.0 != crate::Mode::Submodule);
        files.extend(entries.map(|(_, _, path)| format!("{prefix}{path}")));
        self.submodules()?.iter().try_for_each(|(path, folder)| {
            folder.list_tracked_files(&format!("{prefix}{path}/"), files)
        })
    }

    /// The ignored files, with a wholly ignored folder as one path.
    pub(crate) fn ignored(&self) -> Result<Vec<String>> {
        Ok(innermost(self.ls_files().args(["--others", "--ignored", "--directory"]).list()?))
    }

    /// Everything that is not in the index, ignored or not, with a whole folder as one path.
    pub(crate) fn untracked(&self) -> Result<Vec<String>> {
        Ok(innermost(self.git("ls-files").args(["-z", "--others", "--directory"]).list()?))
    }
}

/// git lists a folder that merely contains ignored files both by itself and through those files.
pub(crate) fn innermost(listing: Vec<String>) -> Vec<String> {
    let paths = listing.iter().map(|path| path.trim_end_matches('/'));
    let outer: HashSet<_> = paths.clone().flat_map(parents).collect();
    paths.filter(|path| !outer.contains(path)).map(str::to_owned).collect()
}
