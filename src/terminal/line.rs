//! One line of styled text, measured in columns. Control characters in it are escaped.

use console::{Style, measure_text_width};
use unicode_segmentation::UnicodeSegmentation;

use super::escape_controls;

/// What a piece of text is, which decides how it looks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Tone {
    #[default]
    Plain,
    Strong,
    Italic,
    Strikethrough,
    Faint,
    Title,
    Code,
    Good,
    Bad,
    Warning,
    /// The demo's commentary.
    Aside,
}

impl Tone {
    fn style(self) -> Style {
        let style = Style::new().force_styling(true);
        match self {
            Tone::Plain => style,
            Tone::Strong => style.bold(),
            Tone::Italic => style.italic(),
            Tone::Strikethrough => style.strikethrough(),
            Tone::Faint => style.dim(),
            Tone::Title => style.bold().blue(),
            Tone::Code => style.cyan(),
            Tone::Good => style.green(),
            Tone::Bad => style.red(),
            Tone::Warning => style.yellow(),
            Tone::Aside => style.magenta(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Line(Vec<(Tone, String)>);

/// What a reader sees as one character. It is never split.
#[derive(Clone, Copy)]
struct Glyph<'a> {
    tone: Tone,
    text: &'a str,
    width: usize,
}

impl Line {
    pub(crate) fn of(text: impl AsRef<str>, tone: Tone) -> Line {
        Line::default().and(text, tone)
    }

    pub(crate) fn plain(text: impl AsRef<str>) -> Line {
        Line::of(text, Tone::Plain)
    }

    #[must_use]
    pub(crate) fn and(mut self, text: impl AsRef<str>, tone: Tone) -> Line {
        self.push(text, tone);
        self
    }

    pub(crate) fn push(&mut self, text: impl AsRef<str>, tone: Tone) {
        self.append(&escape_controls(text.as_ref()).replace('\n', " ").replace('\t', "    "), tone);
    }

    #[must_use]
    pub(crate) fn then(mut self, other: &Line) -> Line {
        other.0.iter().for_each(|(tone, text)| self.append(text, *tone));
        self
    }

    fn append(&mut self, text: &str, tone: Tone) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some((last, so_far)) if *last == tone => so_far.push_str(text),
            _ => self.0.push((tone, text.into())),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn width(&self) -> usize {
        self.glyphs().map(|glyph| glyph.width).sum()
    }

    #[must_use]
    pub(crate) fn padded(self, width: usize) -> Line {
        let gap = " ".repeat(width.saturating_sub(self.width()));
        self.and(gap, Tone::Plain)
    }

    /// At most `width` columns of it, ending in `…` if any is left out.
    #[must_use]
    pub(crate) fn cut(self, width: usize) -> Line {
        let glyphs: Vec<Glyph> = self.glyphs().collect();
        match width {
            _ if fitting(&glyphs, width) == glyphs.len() => self,
            0 => Line::default(),
            _ => join(&glyphs[..fitting(&glyphs, width - 1)]).and("…", Tone::Faint),
        }
    }

    /// Lines of at most `width` columns, broken at spaces where there are any.
    pub(crate) fn wrap(&self, width: usize) -> Vec<Line> {
        let glyphs: Vec<Glyph> = self.glyphs().collect();
        let is_space = |glyph: &Glyph| glyph.text == " ";
        let (mut rest, mut lines) = (&glyphs[..], Vec::new());
        loop {
            let fit = fitting(rest, width).max(1);
            if fit >= rest.len() {
                lines.extend((lines.is_empty() || !rest.is_empty()).then(|| join(rest)));
                return lines;
            }
            let indent = rest[..fit].iter().take_while(|glyph| is_space(glyph)).count();
            let space = rest[..=fit].iter().rposition(is_space).filter(|at| *at > indent);
            lines.push(join(&rest[..space.unwrap_or(fit)]));
            rest = &rest[space.map_or(fit, |at| at + 1)..];
        }
    }

    /// The line after `lead`, wrapped under itself if there is a width to keep to.
    pub(crate) fn hanging(&self, lead: &Line, width: Option<usize>) -> Vec<Line> {
        let Some(width) = width else { return vec![lead.clone().then(self)] };
        let blank = Line::default().padded(lead.width());
        let leads = std::iter::once(lead).chain(std::iter::repeat(&blank));
        let lines = self.wrap(width.saturating_sub(lead.width()));
        leads.zip(&lines).map(|(lead, line)| lead.clone().then(line)).collect()
    }

    pub(crate) fn unstyled(&self) -> String {
        self.paint(false)
    }

    pub(crate) fn paint(&self, in_colour: bool) -> String {
        let span = |(tone, text): &(Tone, String)| match in_colour {
            true => tone.style().apply_to(text).to_string(),
            false => text.clone(),
        };
        self.0.iter().map(span).collect::<String>().trim_end_matches(' ').into()
    }

    fn glyphs(&self) -> impl Iterator<Item = Glyph<'_>> {
        self.0.iter().flat_map(|(tone, text)| {
            let glyph = |text| Glyph { tone: *tone, text, width: measure_text_width(text) };
            text.graphemes(true).map(glyph)
        })
    }
}

/// How many of the first glyphs fit in `width` columns.
fn fitting(glyphs: &[Glyph], width: usize) -> usize {
    let mut used = 0;
    let fits = |glyph: &&Glyph| {
        used += glyph.width;
        used <= width
    };
    glyphs.iter().take_while(fits).count()
}

fn join(glyphs: &[Glyph]) -> Line {
    let mut line = Line::default();
    glyphs.iter().for_each(|glyph| line.append(glyph.text, glyph.tone));
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIXED: &str =
        "쿨다운 버튼 👩‍💻 e\u{301} \u{1112}\u{1161}\u{11ab}글 🇰🇷 ❤️ and-one-long-word 끝";

    fn glyphs(text: &str) -> Vec<&str> {
        text.graphemes(true).filter(|glyph| *glyph != " ").collect()
    }

    #[test]
    fn korean_and_emoji_take_two_columns() {
        let widths = ["한", "\u{1112}\u{1161}\u{11ab}", "👩‍💻", "🇰🇷", "e\u{301}"];
        assert_eq!(widths.map(|text| Line::plain(text).width()), [2, 2, 2, 2, 1]);
    }

    #[test]
    fn a_cut_at_any_width_fits_and_splits_no_character() {
        for width in 0..70 {
            let cut = Line::plain(MIXED).cut(width);
            assert!(cut.width() <= width, "{width}");
            assert!(cut.width() + 1 >= width.min(Line::plain(MIXED).width()), "{width}");
            let text = cut.unstyled();
            assert!(glyphs(MIXED).starts_with(&glyphs(text.trim_end_matches('…'))), "{text}");
        }
    }

    #[test]
    fn wrapping_at_any_width_fits_and_loses_nothing() {
        for width in 0..70 {
            let lines = Line::plain(MIXED).wrap(width);
            assert!(lines.iter().all(|line| line.width() <= width.max(2)), "{width}");
            let texts: Vec<String> = lines.iter().map(|line| line.unstyled()).collect();
            let shown: Vec<&str> = texts.iter().flat_map(|text| glyphs(text)).collect();
            assert_eq!(shown, glyphs(MIXED), "{width}");
        }
    }

    #[test]
    fn control_characters_are_shown_and_not_obeyed() {
        let line = Line::plain("a\x1b[2J\rb\nc\u{9b}\u{202e}");
        assert_eq!(line.paint(true), r"a\u{1b}[2J\rb c\u{9b}\u{202e}");
    }
}
