//! The git side of a baton run: snapshots, pooled worktrees and delivery.
//!
//! - [`Repo`] finds a repository, takes a [`Snapshot`] of what the user sees, works on trees and
//!   refs, and delivers a result ([`Repo::apply`], [`Repo::publish_branch`], [`Repo::push`]).
//! - [`Folder`] is a folder whose tree baton watches: the checkout, or a pooled worktree.
//! - [`Pool`] hands out worktrees as [`Lease`]s.
//! - [`Backups`] keeps whatever any of them would delete or overwrite and git could not write again.
//!
//! Paths are relative to the repository's root, with `/` between names. A byte of a name that is
//! not UTF-8 is carried as a private-use character, and turns back into that byte on the way out.
//! Wherever a tree is expected, a commit will do.

mod backup;
mod caches;
mod deliver;
mod disk;
mod error;
mod folder;
mod git;
mod ignore;
mod objects;
mod oid;
mod own_files;
mod path;
mod pool;
mod repo;
mod snapshot;
mod walk;

pub use backup::{Backup, Backups, Kept, run_of_owner};
pub use deliver::{Applied, ApplyRequest, Branch, BranchInUse, Outgoing};
pub use disk::{create_folder, lock, write_whole};
pub use error::{Error, Result};
pub use folder::{CaptureOptions, Folder};
pub use git::{GitError, both};
pub use ignore::{IgnoreRule, IgnoreRules};
pub use objects::{BlobReader, Change, ChangeKind, Diff, Entry, FileStat, Merge, Mode, RefUpdate};
pub use oid::Oid;
pub use own_files::OwnFiles;
pub use path::{PathError, check_path, path_on_disk};
pub use pool::{Cleaned, Lease, LeaseRequest, Pool, SavedWork, TeardownDue, default_home};
pub use repo::{DiscoverError, Repo};
pub use snapshot::Snapshot;
pub use walk::files_named;
