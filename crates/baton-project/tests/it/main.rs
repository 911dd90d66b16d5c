//! The crate as its callers use it, on projects in temporary folders.

mod config;
mod init;
mod output;
mod properties;
mod requests;
mod roles;
mod rules;
mod toolchain;
mod worktrees;

use std::path::Path;

use tempfile::TempDir;

/// A folder with these files. Its path holds a space, as people's do.
fn project(files: &[(&str, &str)]) -> TempDir {
    let root = tempfile::Builder::new().prefix("my project").tempdir().expect("a temporary folder");
    files.iter().for_each(|(path, text)| write(root.path(), path, text));
    root
}

fn write(root: &Path, path: &str, contents: impl AsRef<[u8]>) {
    let file = root.join(path);
    std::fs::create_dir_all(file.parent().expect("a parent")).expect("a folder");
    std::fs::write(file, contents).expect("a file");
}

fn link(root: &Path, path: &str, target: impl AsRef<Path>) {
    std::os::unix::fs::symlink(target, root.join(path)).expect("a link");
}

/// Asserts that a run can freeze the value in its journal and read it back.
fn assert_freezes<T>(value: &T)
where
    T: serde::Serialize + serde::de::DeserializeOwned + PartialEq + std::fmt::Debug,
{
    let json = serde_json::to_value(value).expect("JSON");
    assert_eq!(&serde_json::from_str::<T>(&json.to_string()).expect("the value"), value);
    assert_eq!(&serde_json::from_value::<T>(json).expect("the value"), value);
}
