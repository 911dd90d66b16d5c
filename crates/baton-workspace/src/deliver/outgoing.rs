//! What a push would send.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;

use crate::disk::if_present;
use crate::error::At;
use crate::git::Git;
use crate::path::{to_os, to_text};
use crate::{Change, ChangeKind, Mode, Oid, Repo, Result};

/// A push of one commit to one branch, planned against what the remote has now.
#[derive(Debug)]
pub struct Outgoing {
    pub(super) remote: String,
    pub(super) run: String,
    pub(super) commit: Oid,
    /// Where the branch is on the remote.
    pub(super) remote_tip: Option<Oid>,
    remote_refs: Vec<String>,
    /// The commits that the remote lacks, newest first, with their messages.
    pub commits: Vec<(Oid, String)>,
    /// The remote's commits that those rest on, and the one that baton last pushed there.
    pub published: Vec<Oid>,
    /// The paths that those commits add.
    pub paths: BTreeSet<String>,
    /// The contents that the remote lacks, each under every path that it has.
    files: Vec<(String, Oid)>,
}

impl Outgoing {
    /// Whether the remote has branches, and this is not among them.
    pub fn remote_lacks(&self, branch: &str) -> bool {
        let mut branches =
            self.remote_refs.iter().filter_map(|name| name.strip_prefix("refs/heads/"));
        branches.clone().any(|name| !name.starts_with("baton/"))
            && !branches.any(|name| name == branch)
    }
}

/// The ref that records what baton last pushed for a run.
pub(super) fn pushed_ref(run: &str) -> String {
    format!("refs/baton/pushed/{run}")
}

impl Repo {
    /// Asks `remote` what it has, and lists what a push of `commit` as the run's branch would add.
    pub fn outgoing(&self, run: &str, commit: &Oid, remote: &str) -> Result<Outgoing> {
        let refs = self.remote_refs(remote)?;
        let branch = super::branch::branch_ref(run);
        let remote_tip = refs.iter().find(|(name, _)| *name == branch).map(|(_, id)| id.clone());
        let theirs = self.known_among(remote, &refs)?.into_iter().map(|id| format!("^{id}\n"));
        let range = format!("{}\n{}", commit.checked()?, theirs.collect::<String>());
        let walk =
            |options: &[&str]| self.git("rev-list").args(options).arg("--stdin").input(&*range);

        let (mut commits, mut published) = (Vec::new(), Vec::new());
        let format = ["--boundary", "--no-commit-header", "--format=%x00%m%H %B"];
        for record in walk(&format).list()? {
            let Some((id, message)) = record.split_once(' ') else { continue };
            match id.split_at_checked(1) {
                Some(("-", id)) => published.push(id.into()),
                Some((_, id)) => commits.push((Oid::from(id), message.to_owned())),
                None => {}
            }
        }
        published.extend(
            self.find_ref(&pushed_ref(run))?.filter(|last| remote_tip.as_ref() == Some(last)),
        );
        let objects = to_text(&walk(&["--objects", "--no-object-names"]).run()?);
        let new: HashSet<&str> = objects.lines().collect();
        let (mut paths, mut files) = (BTreeSet::new(), BTreeSet::new());
        for Change { path, kind, blob, mode } in
            self.changes_in(commits.iter().map(|(id, _)| id))?
        {
            paths.extend((kind == ChangeKind::Added).then(|| path.clone()));
            let blob = blob.filter(|blob| mode != Mode::Submodule && new.contains(blob.as_str()));
            files.extend(blob.map(|blob| (path, blob)));
        }
        Ok(Outgoing {
            remote: remote.to_owned(),
            run: run.to_owned(),
            commit: commit.clone(),
            remote_tip,
            remote_refs: refs.into_iter().map(|(name, _)| name).collect(),
            commits,
            published,
            paths,
            files: files.into_iter().collect(),
        })
    }

    /// Calls `visit` with the path and the contents of each new file. For one in LFS, those are
    /// the contents that its pointer stands for.
    pub fn each_outgoing_file(
        &self,
        outgoing: &Outgoing,
        mut visit: impl FnMut(&str, &[u8]),
    ) -> Result<()> {
        let (blobs, mut pointers): (Vec<_>, _) =
            (outgoing.files.iter().map(|(_, blob)| blob).collect(), Vec::new());
        self.each_blob(&blobs, |index, contents| {
            let path = &outgoing.files[index].0;
            pointers.extend(lfs_id(contents).map(|id| (path, id.to_owned())));
            visit(path, contents);
        })?;
        for (path, id) in pointers {
            let file = self.lfs_objects()?.join(&id[..2]).join(&id[2..4]).join(&id);
            // What is not here cannot be uploaded either.
            if let Some(contents) = if_present(fs::read(&file)).at(&file)? {
                visit(path, &contents);
            }
        }
        Ok(())
    }

    pub(super) fn lfs_objects(&self) -> Result<PathBuf> {
        let setting =
            self.git("config").args(["--path", "--get", "lfs.storage"]).output(&[0, 1])?;
        let storage = to_text(setting.stdout.trim_ascii());
        let storage = if storage.is_empty() { "lfs" } else { &storage };
        Ok(self.common_dir().join(to_os(storage)).join("objects"))
    }

    /// The refs at the address that a push to `remote` goes to.
    fn remote_refs(&self, remote: &str) -> Result<Vec<(String, Oid)>> {
        let url = |options: &[&str]| -> Result<String> {
            // It fails with 2 for a remote that is given as an address.
            let git = self.git("remote").arg("get-url").args(options).args(["--", remote]);
            Ok(to_text(git.output(&[0, 2])?.stdout.trim_ascii()))
        };
        let (fetch, push) = (url(&[])?, url(&["--push"])?);
        let address = if fetch == push { remote } else { &push };
        let listing = Git::as_user("ls-remote", self.root()).args(["--", address]).run()?;
        let listing = to_text(&listing);
        let refs = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(refs.map(|(id, name)| (name.to_owned(), id.into())).collect())
    }

    /// The objects among `refs` that are here too. A branch that has moved on since the last fetch
    /// is taken to have what it had then.
    fn known_among(&self, remote: &str, refs: &[(String, Oid)]) -> Result<Vec<Oid>> {
        let ids = refs.iter().map(|(_, id)| Ok(format!("{}\n", id.checked()?)));
        let git = self.git("cat-file").args(["--batch-check=%(objectname)", "--buffer"]);
        let listing = to_text(&git.input(ids.collect::<Result<String>>()?).run()?);
        let mut known: HashSet<Oid> =
            listing.lines().filter(|line| !line.ends_with(" missing")).map(Oid::from).collect();
        let moved = refs.iter().filter(|(_, id)| !known.contains(id));
        let moved = moved.filter_map(|(name, _)| name.strip_prefix("refs/heads/"));
        let moved: HashSet<_> = moved.map(|name| format!("refs/remotes/{remote}/{name}")).collect();
        let fetched = self.refs_under("refs/remotes")?.into_iter();
        known.extend(fetched.filter(|(name, _)| moved.contains(name)).map(|(_, id)| id));
        Ok(known.into_iter().collect())
    }
}

/// The id in an LFS pointer.
fn lfs_id(contents: &[u8]) -> Option<&str> {
    let pointer = str::from_utf8(contents.strip_prefix(b"version https://git-lfs.")?).ok()?;
    let id = pointer.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
    (id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(id)
}
