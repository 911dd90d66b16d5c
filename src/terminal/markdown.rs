//! Markdown, laid out for a terminal.
//!
//! The user approves a document by what they see here, so no word of the source is left out:
//! comments, link addresses and definitions are shown too.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::{Line, Tone, columns, patch};

/// Code block languages that are not worth showing as a label.
const UNNAMED: [&str; 3] = ["", "text", "diff"];

pub(super) fn render(source: &str, width: usize) -> Vec<Line> {
    let source = source.trim_start_matches('\u{feff}');
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut page = Page { source, width, ..Page::default() };
    for (event, span) in Parser::new_ext(source, options).into_offset_iter() {
        page.take(event, span);
    }
    page.catch_up(source.len());
    page.end_block();
    page.lines
}

#[derive(Default)]
struct Page<'a> {
    source: &'a str,
    /// How much of the source has been dealt with.
    read: usize,
    width: usize,
    lines: Vec<Line>,
    /// Whether a blank line is due before the next one.
    gap: bool,
    /// The paragraph, heading or cell so far.
    text: Line,
    tones: Vec<Tone>,
    margins: Vec<Margin>,
    /// For each open list, the number of its next item.
    lists: Vec<Option<u64>>,
    /// The text of an open code or HTML block.
    verbatim: Option<String>,
    is_diff: bool,
    table: Vec<Vec<Line>>,
}

/// What a quotation or a list item puts before its lines.
struct Margin {
    first: Option<Line>,
    later: Line,
}

impl Page<'_> {
    fn take(&mut self, event: Event, span: Range<usize>) {
        if let Event::End(tag) = event {
            return self.close(tag, span.end);
        }
        self.catch_up(span.start);
        let tone = self.tones.last().copied().unwrap_or_default();
        match event {
            Event::Start(tag) => return self.open(tag, span),
            Event::Text(text) | Event::Html(text) => match &mut self.verbatim {
                Some(block) => block.push_str(&text),
                None => self.text.push(&*text, tone),
            },
            Event::Code(code) => self.text.push(&*code, Tone::Code),
            Event::SoftBreak => self.text.push(" ", tone),
            Event::HardBreak => self.flush(),
            Event::TaskListMarker(done) => self.text.push(if done { "[x] " } else { "[ ] " }, tone),
            Event::Rule => {
                self.end_block();
                self.text = Line::of("─".repeat(self.room()), Tone::Faint);
                self.end_block();
            }
            _ => self.text.push(&self.source[span.clone()], tone),
        }
        self.read = self.read.max(span.end);
    }

    fn open(&mut self, tag: Tag, span: Range<usize>) {
        match tag {
            Tag::Emphasis => return self.tones.push(Tone::Italic),
            Tag::Strong => return self.tones.push(Tone::Strong),
            Tag::Strikethrough => return self.tones.push(Tone::Strikethrough),
            Tag::Link { .. } | Tag::Image { .. } | Tag::TableCell => return,
            _ => self.flush(),
        }
        match tag {
            Tag::Heading { level, .. } => {
                self.gap = true;
                self.tones.push(if level <= HeadingLevel::H2 { Tone::Title } else { Tone::Strong });
            }
            Tag::BlockQuote(_) => {
                self.space_out();
                self.margins.push(Margin { first: None, later: Line::of("│ ", Tone::Faint) });
            }
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let is_number = |c: char| c.is_ascii_digit() || c.is_ascii_whitespace();
                let after_number = self.source[span.clone()].trim_start_matches(is_number);
                self.read = self.read.max(span.end - after_number.len());
                let number = self.lists.last_mut().and_then(Option::as_mut);
                let mark =
                    number.map_or("• ".into(), |n| format!("{}. ", std::mem::replace(n, *n + 1)));
                let first = Line::of(mark, Tone::Faint);
                let later = Line::default().padded(first.width());
                self.margins.push(Margin { first: Some(first), later });
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(language)) => {
                if !UNNAMED.contains(&&*language) {
                    self.text = Line::of(&*language, Tone::Faint);
                    self.flush();
                }
                self.read =
                    self.source[span.clone()].find('\n').map_or(span.end, |n| span.start + n);
                (self.verbatim, self.is_diff) = (Some(String::new()), &*language == "diff");
            }
            Tag::CodeBlock(_) | Tag::HtmlBlock => {
                (self.verbatim, self.is_diff) = (Some(String::new()), false)
            }
            Tag::TableHead => {
                self.table.push(Vec::new());
                self.tones.push(Tone::Strong);
            }
            Tag::TableRow => self.table.push(Vec::new()),
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd, end: usize) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough => drop(self.tones.pop()),
            TagEnd::Link | TagEnd::Image => {
                let rest = self.source.get(self.read..end).unwrap_or_default();
                let address = rest.split_once(']').map_or("", |(_, address)| address);
                self.text.push(if address.is_empty() { "" } else { " " }, Tone::Plain);
                self.text.push(address, Tone::Faint);
                self.read = self.read.max(end);
            }
            TagEnd::Heading(_) => {
                self.tones.pop();
                self.end_block();
            }
            TagEnd::Item | TagEnd::BlockQuote(_) => {
                self.flush();
                self.margins.pop();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.gap |= self.lists.is_empty();
            }
            TagEnd::CodeBlock | TagEnd::HtmlBlock => self.end_verbatim(),
            TagEnd::TableCell | TagEnd::TableRow => {
                // A row may have more cells than the table has columns.
                self.catch_up(end);
                let cell = std::mem::take(&mut self.text);
                let is_cell = tag == TagEnd::TableCell || !cell.is_empty();
                if let Some(row) = self.table.last_mut().filter(|_| is_cell) {
                    row.push(cell);
                }
            }
            TagEnd::TableHead => drop(self.tones.pop()),
            TagEnd::Table => {
                let rows = std::mem::take(&mut self.table);
                columns(&rows, Some(self.room())).iter().for_each(|line| self.emit(line));
                self.gap = true;
            }
            _ => self.end_block(),
        }
    }

    /// Shows the source up to `end` if the parser passed over words in it.
    fn catch_up(&mut self, end: usize) {
        let passed = self.source.get(self.read..end).unwrap_or_default();
        if passed.contains(char::is_alphanumeric) {
            self.text.push(passed.trim(), Tone::Faint);
        }
        self.read = self.read.max(end);
    }

    fn end_verbatim(&mut self) {
        let block = self.verbatim.take().unwrap_or_default();
        let lines = match self.is_diff {
            true => patch::lines(&block),
            false => block.lines().map(Line::plain).collect(),
        };
        for line in lines {
            line.hanging(&Line::plain("  "), Some(self.room())).iter().for_each(|l| self.emit(l));
        }
        self.gap = true;
    }

    fn end_block(&mut self) {
        self.flush();
        self.gap = true;
    }

    fn flush(&mut self) {
        let text = std::mem::take(&mut self.text);
        if !text.is_empty() {
            text.wrap(self.room()).iter().for_each(|line| self.emit(line));
        }
    }

    fn room(&self) -> usize {
        self.width.saturating_sub(self.margins.iter().map(|margin| margin.later.width()).sum())
    }

    fn space_out(&mut self) {
        if std::mem::take(&mut self.gap) && !self.lines.is_empty() {
            let margins = self.margins.iter().map(|margin| &margin.later);
            self.lines.push(margins.fold(Line::default(), Line::then));
        }
    }

    fn emit(&mut self, line: &Line) {
        self.space_out();
        let margin = self.margins.iter_mut().fold(Line::default(), |so_far, margin| {
            so_far.then(margin.first.take().as_ref().unwrap_or(&margin.later))
        });
        self.lines.push(margin.then(line));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(source: &str, width: usize) -> String {
        render(source, width).iter().map(|line| line.unstyled() + "\n").collect()
    }

    #[test]
    fn blocks_are_laid_out() {
        let source = "# 명세\n**굵게** `code` 그리고 긴\n문장입니다\n\n> 인용\n\n1. one\n   - [ ] inner item here\n\
                      2. two\n\n|a|b|\n|-|-|\n|한글|x|\n\n```diff\n+new\n```\n";
        let expected = "명세\n\n굵게 code 그리고 긴\n문장입니다\n\n│ 인용\n\n1. one\n   • [ ] inner item\n     \
                        here\n2. two\n\na     b\n한글  x\n\n  +new\n";
        assert_eq!(shown(source, 20), expected);
    }

    #[test]
    fn no_word_of_the_source_is_hidden() {
        let source = "[//]: # (one)\n[//]: # (two)\n\n<!-- three -->\n\n[a](four \"five\") ![six](seven) \
                      <b eight>\n\n|a|\n|-|\n|b|9|\n\n```ten eleven\nx\n```\n\n- [twelve]: x\n\n[z]: thirteen";
        let text = shown(source, 80);
        for word in
            "one two three four five six seven eight 9 ten eleven twelve thirteen".split(' ')
        {
            assert!(text.contains(word), "no {word} in\n{text}");
        }
    }

    #[test]
    fn any_source_renders_at_any_width_with_no_escape() {
        let pieces = [
            "한",
            "👩‍💻",
            " ",
            "\n",
            "\n\n",
            "- ",
            "> ",
            "# ",
            "|",
            "|-|\n",
            "```",
            "`",
            "**",
            "[",
            "](",
            ")",
            "]: ",
            "<",
            "\x1b[2J",
            "&#27;",
            "\r",
            "\t",
            "1. ",
            "---",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let source: String = (0..30).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let text = shown(&source, random.usize(..40));
            assert!(!text.contains(['\x1b', '\r']), "{source:?}");
            assert_eq!(text.matches('한').count(), source.matches('한').count(), "{source:?}");
        }
    }
}
