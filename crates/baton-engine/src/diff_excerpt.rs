//! A diff within a budget. One that has to be cut shows source first, and names every file.

use baton_inspect::{Tree, is_source_path, is_test_path};
use baton_workspace::{FileStat, Oid, Repo};

use crate::Result;
use crate::checks::GitTree;

/// The most of one kind of file's diff that is read to choose from.
const READ_BYTES: usize = 8 << 20;
/// With less than this of a file, a reader learns nothing.
const LEAST_SHARE: usize = 1_500;
/// Beyond this, the names alone would fill a model's context.
const FILES_NAMED: usize = 2_000;
const CUT: &str = "[… the rest of this file's diff is left out]\n";

const LOCK_FILES: [&str; 6] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "packages.lock.json",
    "Package.resolved",
    "go.sum",
];
const LOCK_ENDINGS: [&str; 4] = [".lock", ".lockb", ".lockfile", ".lock.hcl"];
const GENERATED_ENDINGS: [&str; 8] =
    [".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py", "_pb2.pyi", ".g.dart"];
const GENERATED_FOLDERS: [&str; 4] = ["dist", "generated", "__generated__", "node_modules"];
/// What generators write in a file's first lines.
const GENERATED_MARKS: [&str; 2] = ["@generated", "DO NOT EDIT"];

pub(crate) struct DiffExcerpt {
    pub(crate) text: String,
    pub(crate) is_cut: bool,
}

/// In the order in which files get their share of the budget.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FileKind {
    Source,
    Test,
    Other,
    Generated,
    Lock,
    Binary,
}

impl DiffExcerpt {
    /// `budget` bounds the diff's own lines. The list of files comes on top.
    pub(crate) fn of(
        repo: &Repo,
        old: &Oid,
        new: &Oid,
        paths: &[String],
        budget: usize,
    ) -> Result<DiffExcerpt> {
        let whole = repo.diff(old, new, Some(paths), budget)?;
        if !whole.truncated {
            return Ok(DiffExcerpt { text: whole.text, is_cut: false });
        }
        let tree = GitTree::new(repo, new.as_str());
        let mut files = Vec::new();
        for file in repo.stat(old, new, Some(paths))? {
            files.push((kind_of(&file, &tree)?, file));
        }
        files.sort_by_key(|(kind, _)| *kind);
        let mut text = String::new();
        for shown in [FileKind::Source, FileKind::Test, FileKind::Other] {
            let of_kind = files.iter().filter(|(kind, _)| *kind == shown);
            let paths: Vec<String> = of_kind.map(|(_, file)| file.path.clone()).collect();
            let patch = repo.diff(old, new, Some(&paths), READ_BYTES)?.text;
            text += &share_out(&patch, budget - text.len());
        }
        text += "\nThis diff is cut short. The changed files:\n";
        text.extend(files.iter().take(FILES_NAMED).map(|(kind, file)| listing(*kind, file)));
        if files.len() > FILES_NAMED {
            text += &format!("and {} more\n", files.len() - FILES_NAMED);
        }
        Ok(DiffExcerpt { text, is_cut: true })
    }
}

fn kind_of(file: &FileStat, tree: &GitTree) -> Result<FileKind> {
    let path = &file.path;
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let is_marked = || {
        let bytes =
            tree.read(path).map_err(|cause| crate::Error::Io { path: path.into(), cause })?;
        let bytes = bytes.unwrap_or_default();
        let opening = String::from_utf8_lossy(&bytes[..bytes.len().min(400)]);
        let has_mark = |line: &str| GENERATED_MARKS.iter().any(|mark| line.contains(mark));
        Result::<bool>::Ok(opening.lines().take(3).any(has_mark))
    };
    Ok(if LOCK_FILES.contains(&name) || ends_in(&LOCK_ENDINGS) {
        FileKind::Lock
    } else if file.binary {
        FileKind::Binary
    } else if is_test_path(path) {
        FileKind::Test
    } else if ends_in(&GENERATED_ENDINGS)
        || folders.split('/').any(|folder| GENERATED_FOLDERS.contains(&folder))
        || is_marked()?
    {
        FileKind::Generated
    } else if is_source_path(path) || ends_in(&[".sh", ".sql", ".css", ".html"]) {
        FileKind::Source
    } else {
        FileKind::Other
    })
}

fn listing(kind: FileKind, FileStat { path, added, removed, .. }: &FileStat) -> String {
    match kind {
        FileKind::Source | FileKind::Test | FileKind::Other => {
            format!("{path} +{added} -{removed}\n")
        }
        FileKind::Generated => format!("{path} +{added} -{removed} (generated, not shown)\n"),
        FileKind::Lock => format!("{path} +{added} -{removed} (lock file, not shown)\n"),
        FileKind::Binary => format!("{path} (binary)\n"),
    }
}

/// At most `room` bytes of a patch. Small files are whole, and the large ones share what is left.
fn share_out(patch: &str, mut room: usize) -> String {
    let starts = patch.match_indices("\ndiff --git ").map(|(at, _)| at + 1);
    let bounds: Vec<usize> = [0].into_iter().chain(starts).chain([patch.len()]).collect();
    let mut files: Vec<(usize, &str)> =
        bounds.windows(2).map(|pair| (pair[0], &patch[pair[0]..pair[1]])).collect();
    files.sort_by_key(|(_, file)| file.len());
    let mut kept = Vec::new();
    for (index, &(start, file)) in files.iter().enumerate() {
        let share = (room / (files.len() - index)).max(LEAST_SHARE).min(room);
        let part = if file.len() <= share {
            file.to_owned()
        } else if share >= LEAST_SHARE {
            let fitting = &file[..file.floor_char_boundary(share - CUT.len())];
            format!("{}{CUT}", &fitting[..fitting.rfind('\n').map_or(0, |end| end + 1)])
        } else {
            break;
        };
        room -= part.len();
        kept.push((start, part));
    }
    kept.sort();
    kept.into_iter().map(|(_, part)| part).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_file_leaves_room_for_the_others_and_the_budget_holds() {
        let file = |name: &str, lines| format!("diff --git a/{name}\n{}", "+한 줄\n".repeat(lines));
        let patch = [file("a", 9_000), file("b", 2), file("c", 5_000), file("d", 3)].concat();
        let shown = share_out(&patch, 8_000);
        assert!(shown.contains(&file("b", 2)) && shown.ends_with(&file("d", 3)));
        assert_eq!(shown.matches(CUT).count(), 2);
        for room in (0..6_000).step_by(97) {
            assert!(share_out(&patch, room).len() <= room);
        }
    }
}
