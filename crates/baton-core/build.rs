//! Names this build's rules by a digest of their source, so that no change can go unversioned.
#![expect(clippy::disallowed_methods, reason = "a build script reads files")]

use std::path::{Path, PathBuf};
use std::{fs, io};

use sha2::{Digest, Sha256};

fn main() -> io::Result<()> {
    let mut hasher = Sha256::new();
    hash(Path::new("src"), &mut hasher)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=BATON_RULES={}", &hex::encode(hasher.finalize())[..8]);
    Ok(())
}

fn hash(path: &Path, hasher: &mut Sha256) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|source| hasher.update(source));
    }
    let mut paths: Vec<PathBuf> =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| hash(path, hasher))
}
