//! A diff, file by file, in blocks that the browser lays out only when they come into sight.

use baton_documents::say;
use baton_engine::Result;
use baton_workspace::Oid;
use maud::{Html, html};

use super::View;

const MOST_BYTES: usize = 2 << 20;
/// The style sheet reserves this many lines for a block that is out of sight.
const BLOCK_LINES: usize = 100;

impl View<'_> {
    pub(super) fn totals(&self, old: &str, new: &str) -> Result<Html> {
        let files = self.project.repo.stat(&Oid::from(old), &Oid::from(new), None)?;
        let (added, removed) = files.iter().fold((0, 0), |(a, r), f| (a + f.added, r + f.removed));
        let count = say!(self.language, "files: {}", "파일 {}개", files.len());
        Ok(html! { span.excerpt { (count) } (counts(added as usize, removed as usize)) })
    }

    pub(super) fn diff(&self, old: &str, new: &str, paths: Option<&[String]>) -> Result<Html> {
        let diff = self.project.repo.diff(&Oid::from(old), &Oid::from(new), paths, MOST_BYTES)?;
        let text = self.quoted(&diff.text);
        let lines: Vec<&str> = text.lines().collect();
        Ok(html! {
            @if lines.is_empty() && !diff.truncated { p.quiet { (self.pick("No changes.", "변경 없음.")) } }
            @if diff.truncated {
                p.warn { (self.pick("Only the first 2 MiB are shown. For all of it: ", "처음 2 MiB만 표시합니다. 전체를 보려면: "))
                    code.command { "git diff " (old) " " (new) } }
            }
            @for lines in lines.chunk_by(|_, next| !next.starts_with("diff --git ")) { (file(lines)) }
        })
    }
}

fn counts(added: usize, removed: usize) -> Html {
    html! { span.counts { span.good { "+" (added) } " " span.bad { "−" (removed) } } }
}

fn file(lines: &[&str]) -> Html {
    let first_hunk = lines.iter().position(|line| line.starts_with("@@"));
    let (header, body) = lines.split_at(first_hunk.unwrap_or(lines.len()));
    let after = |prefix| header.iter().find_map(|line| line.strip_prefix(prefix));
    // Except in a rename, the first line gives one path twice: `a/PATH b/PATH`.
    let twice = after("diff --git ").and_then(|both| both.get(both.len() / 2 + 1..));
    let name =
        after("rename to ").map(String::from).or(twice.map(|path| path.replacen("b/", "", 1)));
    let is_plumbing = |line: &&str| {
        ["diff ", "index ", "--- ", "+++ ", "rename to "].iter().any(|p| line.starts_with(p))
    };
    let notes: Vec<&str> = header
        .iter()
        .copied()
        .filter(|line| !is_plumbing(line))
        .map(|line| if line.starts_with("Binary files ") { "binary" } else { line })
        .collect();
    let count = |sign| body.iter().filter(|line| line.starts_with(sign)).count();
    let mut number = 0;
    html! {
        details.sheet.diff open {
            summary {
                code { (name.unwrap_or_default()) }
                span.excerpt { (notes.join(", ").replace(" mode 100644", "")) }
                (counts(count('+'), count('-')))
            }
            @for block in body.chunks(BLOCK_LINES) {
                div.block.full[block.len() == BLOCK_LINES] { @for text in block { (line(text, &mut number)) } }
            }
        }
    }
}

/// `number` is that of the next line in the new file.
fn line(text: &str, number: &mut usize) -> Html {
    let mut counted = || std::mem::replace(number, *number + 1);
    match text.as_bytes().first() {
        Some(b'+') => html! { ins data-line=(counted()) { (text) } },
        Some(b'-') => html! { del { (text) } },
        Some(b'@') => {
            let start = text.split('+').nth(1).and_then(|range| range.split([',', ' ']).next());
            *number = start.and_then(|start| start.parse().ok()).unwrap_or(0);
            html! { i { (text) } }
        }
        Some(b'\\') => html! { i { (text) } },
        _ => html! { span data-line=(counted()) { (text) } },
    }
}
