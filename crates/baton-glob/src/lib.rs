//! Path patterns: whether one matches a path, and whether two could match the same path.
//!
//! A pattern matches itself literally, as a glob, and as a folder. Brackets also match
//! themselves, since web frameworks put them in names: `app/[id]/**`.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

const WILDCARDS: [char; 6] = ['*', '?', '[', ']', '{', '}'];
const MAX_BYTES: usize = 4096;
const MAX_ALTERNATIVES: usize = 256;

/// One spelling for a path or pattern: composed, with no leading `./` or trailing `/`.
pub fn normalise(text: &str) -> Cow<'_, str> {
    compose(text.trim_start_matches("./").trim_end_matches('/'))
}

fn compose(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

/// Whether `pattern` names `path`: literally, as a glob, or as a folder that contains it.
pub fn matches(pattern: &str, path: &str) -> bool {
    Pattern::new(pattern).matches(&normalise(path))
}

/// Like [`matches()`], but a final `*` may name a folder too: `@scope/*` covers `@scope/a/b`.
pub fn covers(pattern: &str, path: &str) -> bool {
    // A leading `./` is kept, since the import `./db` is not the package `db`.
    Pattern { may_name_folder: true, ..Pattern::new(pattern) }.matches(&compose(path))
}

/// Whether `glob` matches all of `name` by the usual glob rules alone, as other tools read theirs.
pub fn matches_plain(glob: &str, name: &str) -> bool {
    fast_glob::glob_match(glob, name)
}

/// [`matches()`] for any of several patterns, which are parsed once for use on many paths.
pub fn matcher(patterns: &[String]) -> impl Fn(&str) -> bool {
    let patterns: Vec<Pattern> = patterns.iter().map(|pattern| Pattern::new(pattern)).collect();
    move |path| {
        let path = normalise(path);
        patterns.iter().any(|pattern| pattern.matches(&path))
    }
}

struct Pattern<'a> {
    text: Cow<'a, str>,
    /// With brackets as a class, and with brackets escaped. Empty if there is no wildcard.
    globs: Vec<String>,
    may_name_folder: bool,
}

impl Pattern<'_> {
    fn new(pattern: &str) -> Pattern<'_> {
        let (text, mut globs) = (normalise(pattern), Vec::new());
        // A leading `!` would negate the glob, and so match nearly everything.
        if (text.contains(WILDCARDS) || text.contains('\\')) && !text.starts_with('!') {
            globs.push(text.to_string());
            globs.extend(text.contains('[').then(|| text.replace('[', r"\[").replace(']', r"\]")));
        }
        Pattern { may_name_folder: may_name_folder(&text), text, globs }
    }

    fn matches(&self, path: &str) -> bool {
        let is_literal = path
            .strip_prefix(&*self.text)
            .is_some_and(|rest| rest.is_empty() || (self.may_name_folder && rest.starts_with('/')));
        is_literal
            || self.globs.iter().any(|glob| {
                let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
                fast_glob::glob_match(glob, path)
                    || (self.may_name_folder
                        && folders.any(|folder| fast_glob::glob_match(glob, folder)))
            })
    }
}

/// `src/ui` may be a folder; `src/*.css` is taken to name files.
fn may_name_folder(pattern: &str) -> bool {
    pattern.rsplit('/').next().is_some_and(|name| !name.contains('*'))
}

/// Whether a path stays inside the folder that it is relative to.
pub fn is_inside(path: &str) -> bool {
    !path.trim().is_empty()
        && !path.starts_with(['/', '~'])
        && path.split(['/', '\\']).all(|part| part != ".." && !part.eq_ignore_ascii_case(".git"))
}

/// What is wrong with a pattern, and what to write instead.
pub type Flaw = (&'static str, &'static str);

const OUTSIDE: Flaw = ("is outside the project", "give a path from the repository's root");
const BACKSLASH: Flaw = ("has a backslash", "separate folders with `/`");
const NEGATED: Flaw = ("cannot leave files out", "list those that are meant");

/// Why a pattern cannot name files that a step is to write.
pub fn flaw(pattern: &str) -> Option<Flaw> {
    let normal = normalise(pattern);
    let is_escape = |after: &str| after.starts_with(WILDCARDS) || after.starts_with(['(', ')']);
    Some(if !is_inside(pattern) {
        OUTSIDE
    } else if pattern.len() > MAX_BYTES {
        ("is longer than any path", "list each file separately")
    } else if ["", "."].contains(&&*normal) {
        ("names no file", "`**` names all")
    } else if normal.starts_with('!') {
        NEGATED
    } else if !normal.split('\\').skip(1).all(is_escape) {
        BACKSLASH
    } else if alternatives(pattern).is_none() {
        ("has unpaired or too many braces", "write them as in `*.{js,ts}`")
    } else {
        return None;
    })
}

/// Why a pattern cannot select among a project's files. Unlike with [`flaw`], it may match none.
pub fn filter_flaw(pattern: &str) -> Option<Flaw> {
    let is_separator =
        |after: &str| after.starts_with(char::is_alphanumeric) || after.starts_with("**");
    if pattern.starts_with('/')
        || pattern.starts_with("~/")
        || pattern.split('/').any(|p| p == "..")
    {
        Some(OUTSIDE)
    } else if pattern.split('\\').skip(1).any(is_separator) {
        Some(BACKSLASH)
    } else {
        syntax_flaw(pattern)
    }
}

/// The part of [`filter_flaw`] that also applies to a pattern for names that are not paths.
pub fn syntax_flaw(pattern: &str) -> Option<Flaw> {
    Some(if pattern.is_empty() {
        ("is empty", "remove it, or write \"**\" for every file")
    } else if pattern.starts_with('!') {
        NEGATED
    } else if fast_glob::validate(pattern).is_err() {
        ("is not a valid glob", "close each `[` and `{`, or put a backslash before it")
    } else {
        return None;
    })
}

/// The pattern written out without braces, unless they are unpaired or expand too far.
pub fn alternatives(pattern: &str) -> Option<Vec<String>> {
    let (mut pending, mut plain) = (vec![pattern.to_owned()], Vec::new());
    while let Some(pattern) = pending.pop() {
        match pattern.rsplit_once('{') {
            Some((before, rest)) => {
                let (choices, after) = rest.split_once('}')?;
                pending.extend(choices.split(',').map(|choice| format!("{before}{choice}{after}")));
            }
            None if pattern.contains('}') => return None,
            None => plain.push(pattern),
        }
        if pending.len() + plain.len() > MAX_ALTERNATIVES {
            return None;
        }
    }
    Some(plain)
}

/// False only when it is certain that no file matches both.
pub fn may_overlap(a: &str, b: &str) -> bool {
    let (a, b) = (normalise(a).to_lowercase(), normalise(b).to_lowercase());
    segments_meet(&segments(&a), &segments(&b))
}

/// The pattern's segments, as far as they can be compared one by one.
fn segments(pattern: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in pattern.split('/') {
        let braces_span_folders = part.matches('{').count() != part.matches('}').count();
        if braces_span_folders || (part == "**" && parts.contains(&"**")) {
            parts.push("**");
            return parts;
        }
        parts.push(part);
    }
    if may_name_folder(pattern) {
        parts.push("**");
    }
    parts
}

fn segments_meet(a: &[&str], b: &[&str]) -> bool {
    match (a, b) {
        ([], []) => true,
        (all @ ["**", rest @ ..], other) | (other, all @ ["**", rest @ ..]) => {
            segments_meet(rest, other) || (!other.is_empty() && segments_meet(all, &other[1..]))
        }
        ([x, a @ ..], [y, b @ ..]) => names_meet(x, y) && segments_meet(a, b),
        ([], _) | (_, []) => false,
    }
}

fn names_meet(a: &str, b: &str) -> bool {
    match (fixed_ends(a), fixed_ends(b)) {
        (None, None) => a == b,
        (Some(_), None) => fast_glob::glob_match(a, b),
        (None, Some(_)) => fast_glob::glob_match(b, a),
        (Some((a_start, a_end)), Some((b_start, b_end))) => {
            (a_start.starts_with(b_start) || b_start.starts_with(a_start))
                && (a_end.ends_with(b_end) || b_end.ends_with(a_end))
        }
    }
}

/// The text before the first wildcard and after the last, if there is a wildcard.
fn fixed_ends(name: &str) -> Option<(&str, &str)> {
    Some((&name[..name.find(WILDCARDS)?], &name[name.rfind(WILDCARDS)? + 1..]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_pattern_is_a_literal_a_glob_or_a_folder() {
        assert!(matches("app/[id]/page.tsx", "app/[id]/page.tsx"));
        assert!(matches("app/[id]/**", "app/[id]/page.tsx"));
        assert!(matches("app/(shop)/[[...slug]]/*.tsx", "app/(shop)/[[...slug]]/page.tsx"));
        assert!(matches(r"a\!b", "a!b"));
        assert!(matches("src/*.[jt]s", "src/a.ts"));
        assert!(matches("src/**", "src/a/.hidden"));
        assert!(matches("./src/", "src/a/b.js"));
        assert!(matches("src/*.{js,ts}", "src/a.ts"));
        assert!(!matches("src/*", "src/a/b.js"));
        assert!(!matches("src", "src2/a.js"));
        assert!(!matches("!src/**", "docs/a.md"));
    }

    #[test]
    fn covering_reaches_below_a_final_wildcard() {
        assert!(covers("@scope/*", "@scope/a/b"));
        assert!(covers("app/[id]/*", "app/[id]/page.tsx"));
        assert!(!covers("db", "./db"));
    }

    #[test]
    fn a_flaw_is_found_only_in_a_pattern_that_cannot_work() {
        for good in ["app/[[...slug]]/*.tsx", r"app/\(shop\)/\[id\]", r"a\[b", "*.{js,ts}"] {
            assert_eq!(flaw(good), None, "{good}");
        }
        for bad in ["", ".", "../a", ".git/hooks", r"src\a", "!a", "{a,b"] {
            assert!(flaw(bad).is_some(), "{bad}");
        }
        for good in [".", ".git/hooks", r"a\.b", "~$lock.docx"] {
            assert_eq!(filter_flaw(good), None, "{good}");
        }
        for bad in ["", "../a", "/a", r"src\a", r"src\**", "!a", "{a,b", "src/[a"] {
            assert!(filter_flaw(bad).is_some(), "{bad}");
        }
    }

    #[test]
    fn composed_and_decomposed_korean_match() {
        let decomposed: String = "문서/일정.md".nfd().collect();
        assert!(matches("문서/**", &decomposed));
        assert!(matches(&decomposed, "문서/일정.md"));
    }

    #[test]
    fn plainly_separate_patterns_do_not_overlap() {
        for (a, b) in [
            ("src/a.js", "src/b.js"),
            ("src/ui/**", "src/api/**"),
            ("**/*.css", "**/*.js"),
            ("src/*.css", "src/app.js"),
        ] {
            assert!(!may_overlap(a, b), "{a} and {b}");
        }
    }

    fn joined(parts: &'static [&'static str]) -> impl Strategy<Value = String> {
        prop::collection::vec(prop::sample::select(parts), 1..4).prop_map(|parts| parts.join("/"))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn patterns_that_share_a_file_overlap(
            a in joined(&["a", "b", "*", "**", "*.js", "a.js", "{a,b}", "[a]"]),
            b in joined(&["a", "b", "*", "**", "*.js", "a.js", "{a,b}", "[a]"]),
        ) {
            let folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "b/b/", "a/b/a/", "[a]/", "a/[a]/"];
            let mut files = folders.iter().flat_map(|f| ["a", "b", "a.js"].map(|n| format!("{f}{n}")));
            if let Some(shared) = files.find(|file| matches(&a, file) && matches(&b, file)) {
                prop_assert!(may_overlap(&a, &b), "both match {shared}");
            }
        }
    }
}
