//! Repository-relative paths: their lossless text form, and the checks that keep them inside a folder.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error(
        "{0:?} is not a path inside the repository; give it from the root, without `..` or `.git`"
    )]
    NotRelative(String),
    #[error("{0:?} leads out of the workspace through a symbolic link")]
    Escapes(String),
    #[error("{0:?} is not a regular file")]
    NotAFile(String),
    #[error("{path:?} is larger than the limit of {limit} bytes")]
    TooLarge { path: String, limit: u64 },
}

/// A stray byte `b` is carried as the private-use character `ESCAPES + b`.
const ESCAPES: u32 = 0x10_FE00;

fn escaped_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(ESCAPES)?).ok().filter(|b| !b.is_ascii())
}

/// Turns bytes from git or the file system into text that [`to_bytes`] turns back exactly.
pub(crate) fn to_text(bytes: &[u8]) -> String {
    let escape = |b: &u8| char::from_u32(ESCAPES + u32::from(*b));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match escaped_byte(c) {
                None => text.push(c),
                Some(_) => text.extend(c.to_string().as_bytes().iter().filter_map(escape)),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

pub(crate) fn to_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match escaped_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

#[cfg(unix)]
pub(crate) fn to_os(text: &str) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(to_bytes(text))
}

#[cfg(not(unix))]
pub(crate) fn to_os(text: &str) -> OsString {
    text.into()
}

pub(crate) fn from_os(name: impl AsRef<std::ffi::OsStr>) -> String {
    to_text(name.as_ref().as_encoded_bytes())
}

/// Where a path that this crate gave out lies under `root`. It checks nothing: for a path from
/// anywhere else use [`Folder::resolve`](crate::Folder::resolve).
pub fn path_on_disk(root: &Path, path: &str) -> PathBuf {
    root.join(to_os(path))
}

/// Gives `path` as git spells it, or refuses one that is absolute, empty, or contains `..` or `.git`.
pub fn check_path(path: &str) -> Result<String, PathError> {
    let refuse = || PathError::NotRelative(path.to_owned());
    let mut names = Vec::new();
    for component in Path::new(path).components() {
        match component {
            Component::CurDir => {}
            Component::Normal(name) if !name.eq_ignore_ascii_case(".git") => {
                names.push(name.to_string_lossy());
            }
            _ => return Err(refuse()),
        }
    }
    if names.is_empty() || path.contains('\0') { Err(refuse()) } else { Ok(names.join("/")) }
}

/// The folders that contain `path`, outermost first.
pub(crate) fn parents(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Files and folders, where a folder includes everything in it.
pub(crate) struct PathSet(HashSet<String>);

impl PathSet {
    pub(crate) fn new(paths: &[impl AsRef<str>]) -> Result<Self, PathError> {
        paths.iter().map(|path| check_path(path.as_ref())).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn covers(&self, path: &str) -> bool {
        self.0.contains(path) || parents(path).any(|folder| self.0.contains(folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_survives_the_trip_through_text() {
        let names: [&[u8]; 4] =
            ["한글 🎼".as_bytes(), b"caf\xe9", b"\xff\xf4\x8f", "\u{10FEE9}".as_bytes()];
        for name in names {
            assert_eq!(to_bytes(&to_text(name)), name);
        }
        assert_eq!(to_text("한글 🎼".as_bytes()), "한글 🎼");
    }

    #[test]
    fn only_paths_inside_the_repository_pass() {
        assert_eq!(check_path("./a//b/").unwrap(), "a/b");
        for path in ["", ".", "/etc/passwd", "../a", "a/../../b", ".git/config", "a/.GIT/x", "a\0"]
        {
            assert!(check_path(path).is_err(), "{path:?}");
        }
    }
}
