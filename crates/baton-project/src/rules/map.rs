//! A compact map of a repository, for projects that have not written one.

use std::collections::{BTreeMap, VecDeque};

const MAX_LINES: usize = 60;
const MAX_SUBFOLDERS: usize = 20;
const MAX_NAMED_FILES: usize = 6;
const MAX_NAMED_ROOT_FILES: usize = 16;
/// Folders that are listed without their contents.
const NOT_OWN_CODE: [&str; 4] = ["node_modules", "vendor", "third_party", "fixtures"];

#[derive(Default)]
struct Folder<'a> {
    files: Vec<&'a str>,
    folders: BTreeMap<&'a str, Folder<'a>>,
    total: usize,
}

/// A fenced Markdown block of about 60 lines at most, whatever the number of files.
pub fn generate_map<S: AsRef<str>>(files: &[S]) -> String {
    let mut root = Folder::default();
    files.iter().for_each(|path| root.insert(path.as_ref()));

    // Breadth first, so that the limited lines go to the top levels.
    let mut shown = BTreeMap::new();
    let mut queue = VecDeque::from([(Vec::new(), &root)]);
    while let Some((path, folder)) = queue.pop_front() {
        let mut children: Vec<_> = folder.folders.iter().collect();
        children
            .sort_by_key(|(name, child)| (name.starts_with('.'), std::cmp::Reverse(child.total)));
        let closed = path.last().is_some_and(|name| NOT_OWN_CODE.contains(name));
        let room = if closed { 0 } else { MAX_LINES.saturating_sub(shown.len() + queue.len() + 1) };
        let opened = children.len().min(room).min(MAX_SUBFOLDERS);
        for (name, child) in &children[..opened] {
            queue.push_back(child.skip_single_child_folders([path.as_slice(), &[**name]].concat()));
        }
        let line = folder.describe(&path, children.len() - opened);
        shown.insert(path, line);
    }
    let lines: Vec<_> = shown.into_values().flatten().collect();
    format!("```text\n{}\n```\n", lines.join("\n"))
}

impl<'a> Folder<'a> {
    fn insert(&mut self, path: &'a str) {
        let mut parts = path.split('/');
        let name = parts.next_back().unwrap_or(path);
        let folder = parts.fold(self, |folder, part| {
            folder.total += 1;
            folder.folders.entry(part).or_default()
        });
        folder.total += 1;
        folder.files.push(name);
    }

    /// Walks through folders that contain nothing but one other, as `src/main/java/com` does.
    fn skip_single_child_folders(&self, mut path: Vec<&'a str>) -> (Vec<&'a str>, &Self) {
        let mut folder = self;
        while let (0, 1, Some((name, only))) =
            (folder.files.len(), folder.folders.len(), folder.folders.first_key_value())
        {
            path.push(name);
            folder = only;
        }
        (path, folder)
    }

    fn describe(&self, path: &[&str], hidden_folders: usize) -> Option<String> {
        let mut names = self.files.clone();
        names.sort_by_key(|name| (name.starts_with('.'), *name));
        let most = if path.is_empty() { MAX_NAMED_ROOT_FILES } else { MAX_NAMED_FILES };
        let mut parts: Vec<_> = names.iter().take(most).map(|name| (*name).to_owned()).collect();
        parts.extend((names.len() > most).then(|| format!("+{} files", names.len() - most)));
        parts.extend((hidden_folders > 0).then(|| format!("+{hidden_folders} folders")));
        let folder = if path.is_empty() { ".".to_owned() } else { path.join("/") };
        let line = format!("{folder}/  {}", parts.join(", "));
        // A file's name must not be able to close the fence.
        (!parts.is_empty()).then(|| line.replace(|c: char| c.is_control() || c == '`', "?"))
    }
}
