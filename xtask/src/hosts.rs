//! Installs the pinned agent programs that the tests run.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use crate::{Result, root, run};

/// Names a folder to install into, so that several checkouts share one copy.
pub(crate) const FOLDER_VARIABLE: &str = "BATON_TEST_HOSTS";
const MANIFEST: &str = include_str!("../hosts/package.json");
/// The packages whose install scripts put their program in place. Others' scripts reach beyond the registry.
const WITH_SCRIPTS: [&str; 2] = ["@anthropic-ai/claude-code", "opencode-ai"];

/// Returns the folder that holds their `node_modules`. `prepare` can tell npm where Node.js is.
pub(crate) fn install(prepare: impl Fn(&mut Command) -> &mut Command) -> Result<PathBuf> {
    let folder = std::env::var_os(FOLDER_VARIABLE)
        .map_or_else(|| root().join("target/hosts"), PathBuf::from);
    let folder = std::path::absolute(folder)?;
    fs::create_dir_all(&folder)?;
    let lock = File::create(folder.join("install.lock"))?;
    lock.lock()?;

    let stamp = folder.join("installed.json");
    if fs::read_to_string(&stamp).ok().as_deref() != Some(MANIFEST) {
        eprintln!(
            "Installing the pinned agents with npm into {} (about 1.3 GB, once)",
            folder.display()
        );
        fs::write(folder.join("package.json"), MANIFEST)?;
        let install =
            ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"];
        // npm's usual cache is in the home folder, where it would keep a second copy of it all.
        let cache = folder.join("npm-cache");
        for task in [&install[..], &[&["rebuild"][..], &WITH_SCRIPTS].concat()] {
            let mut npm = Command::new("npm");
            run(prepare(&mut npm).current_dir(&folder).env("npm_config_cache", &cache).args(task))?;
        }
        let _ = fs::remove_dir_all(cache);
        fs::write(stamp, MANIFEST)?;
    }
    Ok(folder)
}
