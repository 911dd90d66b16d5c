//! Pools that the first release made, which it named after the repository's path.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use baton_workspace::{Pool, Repo};
use sha2::{Digest, Sha256};

use crate::support::*;

/// A project with a stopped run's worktree, laid out as the first release left it.
fn with_a_first_release_pool() -> (Project, PathBuf) {
    let (project, mark) = (Project::with(&[("a", "1")]), "42 long ago\n");
    project.write(&[(".git/baton/pool-id", mark)]);
    let digest = Sha256::digest(format!("{}{mark}", project.root.join(".git").display()));
    let pool = project.outside("baton home/worktrees").join(&hex::encode(digest)[..12]);
    fs::create_dir_all(&pool).unwrap();
    let worktree = project.start("run").1.path().to_owned();
    assert!(worktree.starts_with(&pool));
    fs::remove_file(project.root.join(".git/baton/pool")).unwrap();
    for newer in ["repository.json", "repository.link", "folder-name"] {
        fs::remove_file(pool.join(newer)).unwrap();
    }
    (project, worktree)
}

fn worktree_of(project: &Project, checkout: &Path) -> Option<PathBuf> {
    let pool = Pool::new(&Repo::discover(checkout).unwrap(), project.outside("baton home"));
    pool.path_of("run").unwrap()
}

#[test]
fn an_old_pool_is_found_where_the_repository_stayed() {
    let (project, worktree) = with_a_first_release_pool();
    assert_eq!(Repo::discover(&worktree).unwrap().root(), project.root);
    assert_eq!(worktree_of(&project, &project.root), Some(worktree));
}

#[test]
fn an_old_pool_follows_the_renamed_repository_and_not_its_copy() {
    let (project, worktree) = with_a_first_release_pool();
    let (renamed, copy) = (project.outside("renamed"), project.outside("copy"));
    assert!(Command::new("cp").arg("-a").args([&project.root, &copy]).status().unwrap().success());
    assert_eq!(worktree_of(&project, &copy), None);
    fs::rename(&project.root, &renamed).unwrap();
    assert_eq!(worktree_of(&project, &copy), None);
    assert_eq!(worktree_of(&project, &renamed).as_ref(), Some(&worktree));
    assert_eq!(git(&worktree, &["show", "HEAD:a"]), "1");
}
