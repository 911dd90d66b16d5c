//! The variables that make tools use the tree they run in, and not the user's checkout.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::Folder;

/// Lists of folders that a shell profile or direnv may have pointed into the checkout.
const SEARCH_PATHS: [&str; 5] = ["PYTHONPATH", "MYPYPATH", "NODE_PATH", "CLASSPATH", "GOWORK"];

/// What a project needs, with paths relative to the root of whichever tree it is applied to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Environment {
    pub(super) venvs: Vec<String>,
    pub(super) python_roots: Vec<String>,
    /// Variables that name a folder of the worktree's own.
    pub(super) own_paths: Vec<(String, String)>,
    pub(super) set: Vec<(String, String)>,
    pub(super) unset: Vec<String>,
}

impl Environment {
    pub(super) fn absorb(&mut self, folder: &Folder<'_>, other: Self) {
        self.venvs.extend(other.venvs.iter().map(|path| folder.path(path)));
        self.python_roots.extend(other.python_roots.iter().map(|path| folder.path(path)));
        self.own_paths
            .extend(other.own_paths.into_iter().map(|(name, path)| (name, folder.path(&path))));
        self.set.extend(other.set);
        self.unset.extend(other.unset);
    }

    /// The changes to the environment of set-up, checks, agents and the app in `workdir`; `None`
    /// removes a variable. In place, `workdir` is `checkout`. Pass `|name| std::env::var_os(name)`
    /// as `inherited`.
    pub fn changes(
        &self,
        checkout: &Path,
        workdir: &Path,
        inherited: impl Fn(&str) -> Option<OsString>,
    ) -> BTreeMap<String, Option<OsString>> {
        let in_place = checkout == workdir;
        let list = |name: &str| {
            inherited(name).map_or(Vec::new(), |value| std::env::split_paths(&value).collect())
        };
        let moved = |path: &PathBuf| {
            path.strip_prefix(checkout).map_or_else(|_| path.clone(), |rest| workdir.join(rest))
        };
        let mut lists: BTreeMap<&str, Vec<PathBuf>> = BTreeMap::new();

        // The checkout's environment, if not activated, still has the right Python and tools.
        let activated = inherited("VIRTUAL_ENV").is_some();
        let own =
            self.venvs.iter().filter(|_| !in_place).map(|venv| workdir.join(venv).join("bin"));
        let users = self
            .venvs
            .iter()
            .map(|venv| checkout.join(venv).join("bin"))
            .filter(|bin| !activated && bin.is_dir());
        let mut path: Vec<_> = own.chain(users).collect();
        for folder in list("PATH") {
            path.extend(
                Some(moved(&folder)).filter(|moved| *moved != folder && !path.contains(moved)),
            );
            path.push(folder);
        }
        lists.insert("PATH", path);

        for name in SEARCH_PATHS {
            lists.insert(name, list(name).iter().map(moved).collect());
        }
        let roots = self.python_roots.iter().map(|root| workdir.join(root).components().collect());
        lists.entry("PYTHONPATH").or_default().splice(..0, roots);

        let changed = lists.into_iter().filter(|(name, folders)| *folders != list(name));
        // A folder whose name contains the separator cannot be on any search path.
        let joined = changed.filter_map(|(name, folders)| {
            Some((name.to_owned(), Some(std::env::join_paths(folders).ok()?)))
        });
        let mut changes: BTreeMap<_, _> = joined.collect();
        if !in_place {
            // Compose mounts and builds from the folder that its file lies in.
            let separator = inherited("COMPOSE_PATH_SEPARATOR").and_then(|s| s.into_string().ok());
            let separator = separator.as_deref().filter(|s| !s.is_empty()).unwrap_or(":");
            for (name, separator) in [("COMPOSE_FILE", separator), ("COMPOSE_ENV_FILES", ",")] {
                let Some(Ok(files)) = inherited(name).map(OsString::into_string) else { continue };
                let files = files.split(separator).map(|file| moved(&file.into()).into_os_string());
                let files = files.collect::<Vec<_>>().join(OsStr::new(separator));
                changes.insert(name.into(), Some(files));
            }
            changes.extend(self.unset.iter().map(|name| (name.clone(), None)));
            changes.extend(self.set.iter().map(|(name, value)| (name.clone(), Some(value.into()))));
            changes.extend(
                self.own_paths
                    .iter()
                    .map(|(name, path)| (name.clone(), Some(workdir.join(path).into()))),
            );
        }
        changes
    }
}
