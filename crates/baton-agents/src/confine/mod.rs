//! Decides where a command may write, and which layer enforces that.

mod caches;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};

use crate::platform::{self, WriteRules};
use crate::{Environment, Host};

/// What the engine knows about a step's folders.
#[derive(Clone, Debug)]
pub struct Policy {
    /// False for `sandbox.mode = "off"`.
    pub enabled: bool,
    /// The worktree, or the checkout of an in-place run.
    pub workspace: PathBuf,
    /// Becomes `TMPDIR`. Gradle's daemon registry is in it, so keep one per workspace to reuse
    /// daemons. Keep its path short: browsers put sockets in it, whose paths are limited to about
    /// 100 bytes.
    pub temp: PathBuf,
    /// The step's report folder and `sandbox.write`. Missing folders are created.
    pub writable: Vec<PathBuf>,
    /// The checkout, the git directory and the pool. No folder that contains one is granted, other than the workspace.
    pub protected: Vec<PathBuf>,
}

/// What keeps a process from writing outside its folders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Landlock,
    HostSandbox,
    /// The agent's shell runs only the commands that were allowed.
    RestrictedShell,
    /// Nothing on this system can confine the process.
    Unavailable,
    /// The user turned confinement off.
    Off,
}

impl Layer {
    /// The layer that confines checks and other plain commands.
    /// [`Agent::layer`](crate::Agent::layer) gives an agent's.
    pub fn for_commands(enabled: bool, env: &Environment) -> Self {
        if !enabled {
            Self::Off
        } else if env.get("BATON_NO_LANDLOCK").is_none() && platform::can_confine() {
            Self::Landlock
        } else {
            Self::Unavailable
        }
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Landlock => "Landlock",
            Self::HostSandbox => "the agent's own sandbox",
            Self::RestrictedShell => "a restricted shell",
            Self::Unavailable => "none (this system has no Landlock)",
            Self::Off => "none (sandbox.mode is \"off\")",
        })
    }
}

/// A folder that cannot be made writable.
#[derive(Debug, thiserror::Error)]
pub enum UnsafeFolder {
    #[error("{} cannot be writable, as it contains {} ({what}); name a narrower folder in `sandbox.write`", folder.display(), inner.display())]
    Contains { folder: PathBuf, inner: PathBuf, what: &'static str },
    #[error("cannot create the writable folder {}: {cause}; create it, or take it out of `sandbox.write`", folder.display())]
    Unusable { folder: PathBuf, cause: io::Error },
}

/// A [`Policy`] worked out for this machine.
#[derive(Clone, Debug)]
pub struct Confinement {
    layer: Layer,
    temp: PathBuf,
    /// The workspace, the temp folder and the further folders.
    own: Vec<PathBuf>,
    /// Build caches and the like.
    shared: Vec<PathBuf>,
    off_limits: Vec<(PathBuf, &'static str)>,
}

impl Confinement {
    pub fn new(policy: Policy, env: &Environment) -> Result<Self, UnsafeFolder> {
        let layer = Layer::for_commands(policy.enabled, env);
        let temp = create(&policy.temp)?;
        let own = vec![resolve(&policy.workspace)];
        let mut confinement = Self { layer, temp, own, shared: Vec::new(), off_limits: Vec::new() };
        if policy.enabled {
            confinement.off_limits = off_limits(&policy, env);
            confinement.share(caches::for_builds(&policy.workspace, env));
        }
        for folder in policy.writable.iter().chain([&policy.temp]) {
            let folder = create(folder)?;
            if let Some((inner, what)) = confinement.off_limits_within(&folder).cloned() {
                return Err(UnsafeFolder::Contains { folder, inner, what });
            }
            confinement.own.push(folder);
        }
        Ok(confinement)
    }

    /// The layer that confines plain commands.
    pub fn layer(&self) -> Layer {
        self.layer
    }

    /// What to tell the user when a failed command's `output` shows a refused write.
    pub fn hint(&self, output: &str) -> Option<String> {
        const SIGNS: [&str; 5] =
            ["permission denied", "eacces", "read-only file system", "erofs", "accessdenied"];
        let refused = |line: &&str| {
            let line = line.to_lowercase();
            SIGNS.iter().any(|sign| line.contains(sign)) && !line.contains("publickey")
        };
        let line = output.lines().find(refused).filter(|_| self.layer == Layer::Landlock)?.trim();
        Some(format!(
            "The sandbox may have refused a write: {}\nIf that folder should be writable, add it to `sandbox.write` in .baton/config.toml.",
            &line[..line.floor_char_boundary(300)]
        ))
    }

    /// Whether `path`, already resolved, is in a folder that the policy names.
    pub(crate) fn owns(&self, path: &Path) -> bool {
        self.own.iter().any(|folder| path.starts_with(folder))
    }

    /// The folders for a host's own sandbox to allow.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.own.iter().chain(&self.shared).filter(|path| path.is_dir())
    }

    /// The confinement of a host's process: under Landlock with its session paths, or left to another layer.
    pub(crate) fn for_host(&self, layer: Layer, sessions: Vec<PathBuf>) -> Self {
        let mut confinement = Self { layer, ..self.clone() };
        confinement.share(sessions);
        confinement
    }

    /// Points `command` at its private folders, and returns the rules to start it under.
    pub(crate) fn apply(
        &self,
        command: &mut Command,
        env: &Environment,
    ) -> io::Result<Option<WriteRules>> {
        fs::create_dir_all(&self.temp)?;
        command.env("TMPDIR", &self.temp);
        if self.layer != Layer::Landlock {
            return Ok(None);
        }
        if let Some(moved) = self.own.iter().find(|folder| resolve(folder) != **folder) {
            return Err(io::Error::other(format!(
                "{} has been replaced by a link",
                moved.display()
            )));
        }
        let has_tmp = self.shared.iter().any(|folder| folder == Path::new("/tmp"));
        command.envs(caches::redirections(&self.temp, has_tmp, env));
        WriteRules::new(&[&self.own[..], &self.shared, &caches::devices()].concat()).map(Some)
    }

    /// Grants those of `paths` that exist and are safe to grant.
    fn share(&mut self, paths: Vec<PathBuf>) {
        for path in paths.iter().filter_map(|path| path.canonicalize().ok()) {
            let is_protected = self
                .off_limits
                .iter()
                .any(|(limit, what)| *what == PROTECTED && path.starts_with(limit));
            if !is_protected && self.off_limits_within(&path).is_none() {
                self.shared.push(path);
            }
        }
    }

    fn off_limits_within(&self, folder: &Path) -> Option<&(PathBuf, &'static str)> {
        self.off_limits.iter().find(|(limit, _)| limit.starts_with(folder))
    }
}

const PROTECTED: &str = "your checkout, its git directory or baton's worktrees";

/// Landlock cannot exclude a subfolder, so no granted folder may contain one of these.
fn off_limits(policy: &Policy, env: &Environment) -> Vec<(PathBuf, &'static str)> {
    let home = env.path("HOME").into_iter().map(|home| (home, "your home folder"));
    let protected = policy.protected.iter().map(|folder| (folder.clone(), PROTECTED));
    let settings = Host::KNOWN
        .iter()
        .filter_map(|host| host.home(env))
        .map(|home| (home, "an agent's settings"));
    let programs = env.search_path().map(|folder| (folder, "a folder on PATH"));
    home.chain(protected)
        .chain(settings)
        .chain(programs)
        .map(|(path, what)| (resolve(&path), what))
        .collect()
}

fn create(folder: &Path) -> Result<PathBuf, UnsafeFolder> {
    let created = if folder.exists() { Ok(()) } else { fs::create_dir_all(folder) };
    created
        .and_then(|()| folder.canonicalize())
        .map_err(|cause| UnsafeFolder::Unusable { folder: folder.into(), cause })
}

/// The real path of `path`, which need not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        (Some(parent), None) => resolve(parent).parent().unwrap_or(Path::new("/")).to_owned(),
        (None, _) => path.to_owned(),
    })
}
