//! Bringing into a worktree the ignored files that builds need.

use std::collections::BTreeSet;
use std::fs;

use crate::error::{At, Result};
use crate::folder::innermost;
use crate::path::{file_name, path_on_disk};
use crate::{Folder, caches, check_path, disk};

/// The checkout's ignored files that have a well-known name or match one of `globs`.
pub(super) fn find(worktree: &Folder, globs: &[String]) -> Result<Vec<String>> {
    let repo = worktree.repo();
    let ignored = || {
        let git = repo.git_in("ls-files", repo.root(), &repo.git_dir().join("index"));
        git.args(["-z", "--others", "--ignored", "--exclude-from"]).arg(worktree.exclude_file())
    };
    let mut found = innermost(ignored().arg("--directory").list()?);
    found.retain(|path| caches::is_local_file(path));
    let mut globs = globs.iter().map(|glob| check_path(glob)).collect::<Result<Vec<_>, _>>()?;
    globs.retain(|glob| {
        glob.contains(['*', '?', '[', '\\']) || disk::look(repo.root(), glob).is_some()
    });
    if !globs.is_empty() {
        let mut git = ignored().arg("--");
        for glob in globs {
            git = git.args([format!(":(glob){glob}"), format!(":(glob){glob}/**")]);
        }
        for path in innermost(git.list()?) {
            found.extend(disk::files_under(repo.root(), &path, &|p| file_name(p) == ".git")?);
        }
    }
    // A link is copied as the file it leads to, which is often outside the checkout.
    found.retain(|path| path_on_disk(repo.root(), path).is_file());
    Ok(found)
}

/// Copies `paths` from the checkout, except over a file that the worktree has by other means.
pub(super) fn copy_in(worktree: &Folder, paths: Vec<String>) -> Result<()> {
    let mut copied: BTreeSet<_> = worktree.copied().into_iter().collect();
    let mut own = worktree.own_files();
    for path in paths {
        let source = path_on_disk(worktree.repo().root(), &path);
        let target = path_on_disk(worktree.path(), &path);
        let is_taken = !copied.contains(&path) && target.symlink_metadata().is_ok();
        if is_taken || disk::is_beyond_link(worktree.path(), &path) || !source.is_file() {
            continue;
        }
        let permissions = source.metadata().at(&source)?.permissions();
        own.write(&path, &fs::read(&source).at(&source)?)?;
        fs::set_permissions(&target, permissions).at(&target)?;
        copied.insert(path);
    }
    own.save()?;
    worktree.note_copied(&copied.into_iter().collect::<Vec<_>>())
}
