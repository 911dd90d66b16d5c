//! Which of a repository's files a text points at.

use std::collections::{BTreeSet, HashMap};

use crate::text::nfc;

/// Those of `paths` that `text` mentions, in their own order. A mention may be absolute, or only
/// the end of a path (`widget.ts:12`) where that fits one file alone.
pub fn mentioned_paths<'a, S: AsRef<str>>(text: &str, paths: &'a [S]) -> Vec<&'a str> {
    let mut by_name: HashMap<String, Vec<(usize, String)>> = HashMap::new();
    for (index, path) in paths.iter().enumerate() {
        let path = nfc(path.as_ref());
        let name = last_word(&path).to_owned();
        by_name.entry(name).or_default().push((index, path));
    }
    let mut found = BTreeSet::new();
    for line in super::plain_lines(text) {
        let line = nfc(&line).replace('\\', "/");
        let mut start = 0;
        for piece in line.split_inclusive(|c| !is_in_name(c)) {
            let word = piece.trim_end_matches(|c| !is_in_name(c));
            // A full stop or a Korean particle may follow a name directly.
            let bare = word.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
            let known = [word, bare].into_iter().find_map(|name| Some((name, by_name.get(name)?)));
            if let Some((name, candidates)) = known.filter(|_| !piece.ends_with('/')) {
                found.extend(best_match(&line[..start + name.len()], candidates));
            }
            start += piece.len();
        }
    }
    found.into_iter().map(|index| paths[index].as_ref()).collect()
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "._-".contains(c)
}

fn last_word(path: &str) -> &str {
    path.rsplit(|c| !is_in_name(c)).next().unwrap_or(path)
}

/// The file that `text` ends with.
fn best_match(text: &str, candidates: &[(usize, String)]) -> Option<usize> {
    let written = text.rsplit(|c| !is_in_name(c) && c != '/').next().unwrap_or(text);
    if written.contains("node_modules/") || written.contains("site-packages/") {
        return None;
    }
    let ends_with = |whole: &str, end: &str| {
        whole.strip_suffix(end).is_some_and(|rest| !rest.ends_with(is_in_name))
    };
    let whole = candidates
        .iter()
        .filter(|(_, path)| ends_with(text, path))
        .max_by_key(|(_, path)| path.len());
    let tail = written.trim_start_matches("../").trim_start_matches("./");
    let mut partial =
        candidates.iter().filter(|(_, path)| tail.contains('.') && ends_with(path, tail));
    let only = partial.next().filter(|_| partial.next().is_none());
    whole.or(only).map(|(index, _)| *index)
}
