//! Finds the programs that the second tier of tests runs, and installs the missing ones under `target/tools`.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, is_root, root, run};

/// Names the folder that holds the jars of JUnit 4 and Hamcrest.
const JUNIT_VARIABLE: &str = "BATON_TEST_JUNIT";
const SYSTEM_JARS: &str = "/usr/share/java";
const BROWSERS: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];

/// A package from conda-forge, which is installed if one of its programs is not on `PATH`.
struct Package {
    name: &'static str,
    spec: &'static [&'static str],
    programs: &'static [&'static str],
}

const PACKAGES: &[Package] = &[
    Package { name: "Node.js", spec: &["nodejs=26"], programs: &["node", "npm", "npx"] },
    Package { name: "Python 3", spec: &["python=3.12"], programs: &["python3"] },
    Package { name: "bash", spec: &["bash"], programs: &["bash"] },
    Package { name: "tmux", spec: &["tmux"], programs: &["tmux"] },
    Package { name: "actionlint", spec: &["actionlint"], programs: &["actionlint"] },
    Package { name: "ShellCheck", spec: &["shellcheck"], programs: &["shellcheck"] },
    #[cfg(target_os = "linux")]
    Package { name: "ps", spec: &["procps-ng"], programs: &["ps"] },
    #[cfg(target_os = "linux")]
    Package { name: "a JDK", spec: &["openjdk=21"], programs: &["javac", "java"] },
    // Its dependencies would be a second JDK.
    #[cfg(target_os = "linux")]
    Package { name: "Gradle 9", spec: &["--no-deps", "gradle=9"], programs: &["gradle"] },
];

/// Where the programs are, once none is missing.
pub(crate) struct Tools {
    path: OsString,
    junit: Option<PathBuf>,
}

impl Tools {
    /// Lets `command` find them.
    pub(crate) fn offer_to<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("PATH", &self.path).envs(self.junit.iter().map(|jars| (JUNIT_VARIABLE, jars)))
    }
}

/// Installs nothing unless there is a way to get everything.
pub(crate) fn install() -> Result<Tools> {
    let folder = root().join("target/tools");
    fs::create_dir_all(folder.join("bin"))?;
    let lock = File::create(folder.join("install.lock"))?;
    lock.lock()?;

    let users_path = env::var_os("PATH").unwrap_or_default();
    let path =
        env::join_paths([folder.join("bin")].into_iter().chain(env::split_paths(&users_path)))?;
    let has = |program: &str| env::split_paths(&path).any(|bin| bin.join(program).is_file());
    let missing = Missing {
        packages: PACKAGES.iter().filter(|one| !one.programs.iter().copied().all(has)).collect(),
        junit: cfg!(target_os = "linux") && find_junit(&folder).is_none(),
        chromium: env::var_os("CHROMIUM").is_none() && !BROWSERS.into_iter().any(has),
    };
    let obstacles = missing.obstacles(has, is_root());
    if !obstacles.is_empty() {
        let list = obstacles.join("\n- ");
        return Err(format!(
            "the second tier of tests needs what cannot be installed here:\n- {list}\n\
             Nothing was downloaded. Plain `cargo test` needs none of this."
        )
        .into());
    }

    if missing.chromium {
        install_chromium().map_err(|cause| format!("{cause}. {GET_CHROMIUM}"))?;
    }
    if missing.junit {
        unpack_junit(&folder).map_err(|cause| format!("{cause}. {GET_JUNIT}"))?;
    }
    for package in missing.packages {
        let name = package.name;
        install_package(package, &folder)
            .map_err(|cause| format!("{cause}. Install {name} yourself, and put it on PATH."))?;
    }
    Ok(Tools { path, junit: find_junit(&folder) })
}

const GET_CHROMIUM: &str = "Install Chromium or Chrome, and put it on PATH or name it in CHROMIUM.";
const GET_JUNIT: &str =
    "Put the jars of JUnit 4 and Hamcrest in a folder, and name it in BATON_TEST_JUNIT.";

struct Missing {
    packages: Vec<&'static Package>,
    junit: bool,
    chromium: bool,
}

impl Missing {
    /// What this machine has no installer for, each with the way to get it.
    fn obstacles(&self, has: impl Fn(&str) -> bool, is_root: bool) -> Vec<String> {
        let mut obstacles = Vec::new();
        if !self.packages.is_empty() && !has("micromamba") {
            let names: Vec<_> = self.packages.iter().map(|package| package.name).collect();
            obstacles.push(format!(
                "{}: not on PATH, and neither is micromamba, which would fetch them into \
                 target/tools. Install micromamba, or each of these.",
                names.join(", ")
            ));
        }
        if self.junit && !has("apt-get") {
            obstacles.push(format!("JUnit 4: fetching it takes apt-get. {GET_JUNIT}"));
        }
        if self.chromium && !(has("apt-get") && (is_root || has("sudo"))) {
            obstacles.push(format!(
                "Chromium: installing it takes apt-get, and root or sudo. {GET_CHROMIUM}"
            ));
        }
        obstacles
    }
}

/// Links only the package's own programs, so that its dependencies hide none of the user's.
fn install_package(package: &Package, folder: &Path) -> Result {
    eprintln!("Installing {} from conda-forge into {}", package.name, folder.display());
    let (home, prefix) = (folder.join("mamba"), folder.join(package.programs[0]));
    fs::create_dir_all(&home)?;
    let _ = fs::remove_dir_all(&prefix);

    // micromamba keeps lists in the home folder, so it gets its own, with the user's settings.
    for settings in [".condarc", ".mambarc"] {
        if let Some(users) = env::home_dir().map(|users| users.join(settings)) {
            link(&users, &home.join(settings))?;
        }
    }
    run(Command::new("micromamba")
        .env("HOME", &home)
        .env("MAMBA_ROOT_PREFIX", &home)
        .env_remove("XDG_CACHE_HOME")
        .args(["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"])
        .arg("--prefix")
        .arg(&prefix)
        .args(package.spec))?;
    package.programs.iter().try_for_each(|program| {
        link(&prefix.join("bin").join(program), &folder.join("bin").join(program))
    })
}

fn link(original: &Path, link: &Path) -> Result {
    let _ = fs::remove_file(link);
    Ok(std::os::unix::fs::symlink(original, link)?)
}

fn find_junit(folder: &Path) -> Option<PathBuf> {
    let usual = [folder.join("junit/usr/share/java"), SYSTEM_JARS.into()];
    env::var_os(JUNIT_VARIABLE)
        .and_then(|named| std::path::absolute(named).ok())
        .or_else(|| usual.into_iter().find(|jars| jars.join("junit4.jar").is_file()))
}

/// conda-forge has no JUnit. With package lists of its own, apt-get needs no root to download.
fn unpack_junit(folder: &Path) -> Result {
    eprintln!("Unpacking JUnit 4 from apt's packages into {}", folder.display());
    let work = folder.join("apt");
    let _ = fs::remove_dir_all(&work);
    fs::create_dir_all(work.join("lists/partial"))?;
    for task in [&["update"][..], &["download", "junit4", "libhamcrest-java"]] {
        run(Command::new("apt-get")
            .current_dir(&work)
            .args(["-qq", "-oAPT::Sandbox::User=root"])
            .arg(format!("-oDir::State::Lists={}", work.join("lists").display()))
            .arg(format!("-oDir::Cache={}", work.display()))
            .args(task))?;
    }
    for entry in fs::read_dir(&work)? {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "deb") {
            run(Command::new("dpkg-deb").arg("--extract").arg(file).arg(work.join("files")))?;
        }
    }
    let _ = fs::remove_dir_all(folder.join("junit"));
    fs::rename(work.join("files"), folder.join("junit"))?;
    Ok(fs::remove_dir_all(work)?)
}

fn install_chromium() -> Result {
    eprintln!("Installing Chromium with apt-get, for the whole system: it cannot run from target/");
    let install = ["install", "-oDPkg::Lock::Timeout=300", "--no-install-recommends", "chromium"];
    for task in [&["update"][..], &install] {
        let mut command = Command::new(if is_root() { "env" } else { "sudo" });
        run(command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]).args(task))
            .map_err(|_| format!("`apt-get {}` failed", task[0]))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_that_has_no_installer_is_named_at_once() {
        let all = Missing { packages: PACKAGES.iter().collect(), junit: true, chromium: true };
        let with = |programs: &[&str], root| all.obstacles(|one| programs.contains(&one), root);

        let bare = with(&[], true).join("\n");
        for name in ["Node.js", "actionlint", "micromamba", JUNIT_VARIABLE, "CHROMIUM"] {
            assert!(bare.contains(name), "{name} in {bare}");
        }
        assert!(with(&["micromamba", "apt-get"], true).is_empty());
        assert!(with(&["micromamba", "apt-get", "sudo"], false).is_empty());
        assert!(with(&["micromamba", "apt-get"], false)[0].starts_with("Chromium"));
    }

    #[test]
    fn no_installer_is_asked_for_when_nothing_is_missing() {
        let nothing = Missing { packages: Vec::new(), junit: false, chromium: false };
        assert!(nothing.obstacles(|_| false, false).is_empty());
    }
}
