//! Labels such as `Goal:` and `## 완료 기준`, and the text that belongs to each.

use super::{Label, Section};
use crate::markdown::{self, Kind, Line, list_item, squeeze};

/// No label is longer, even with its decoration and a translation in brackets.
const LONGEST_LABEL: usize = 80;
const COLONS: [char; 2] = [':', '：'];

#[derive(Clone, Copy)]
enum Form {
    Heading(usize),
    Bullet { indent: usize },
    Plain { indent: usize },
}

struct Open<'a> {
    label: Label,
    form: Form,
    /// The rest of the label's own line.
    inline: &'a str,
    below: Vec<Line<'a>>,
    has_text_below: bool,
}

pub(super) fn sections(text: &str) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut open: Option<Open<'_>> = None;
    for line in markdown::lines(text) {
        let labels = if open.as_ref().is_some_and(|open| open.nests(&line)) {
            Vec::new()
        } else {
            labels_on(&line)
        };
        if !labels.is_empty() || open.as_ref().is_some_and(|open| open.ends_at(&line)) {
            sections.extend(open.take().map(Open::close));
        }
        if let Some(open) = &mut open {
            open.has_text_below |= !line.is_blank();
            open.below.push(line);
        }
        for (label, inline) in labels {
            let next =
                Open { label, form: form(&line), inline, below: Vec::new(), has_text_below: false };
            sections.extend(open.replace(next).map(Open::close));
        }
    }
    sections.extend(open.map(Open::close));
    sections
}

/// Whether the line is a label with nothing after it.
pub(super) fn is_bare_label(line: &Line<'_>) -> bool {
    matches!(labels_on(line).as_slice(), [(_, "")])
}

fn form(line: &Line<'_>) -> Form {
    match line.kind {
        Kind::Heading(level) => Form::Heading(level),
        _ if list_item(line.text).is_some() => Form::Bullet { indent: line.indent() },
        _ => Form::Plain { indent: line.indent() },
    }
}

/// The labels on a line, each with its text. A request typed as one line has several.
fn labels_on<'a>(line: &Line<'a>) -> Vec<(Label, &'a str)> {
    if matches!(line.kind, Kind::Fenced | Kind::Decoration) {
        return Vec::new();
    }
    let text = line.text.trim();
    let whole =
        (text.len() <= LONGEST_LABEL && !text.contains(COLONS)).then(|| label(text)).flatten();
    if let Some(label) = whole {
        return vec![(label, "")];
    }
    let sentences = text.match_indices(['.', ';', '|', '/', '!', '?']).map(|(at, _)| at + 1);
    let starts = std::iter::once(0).chain(sentences.filter(|at| text[*at..].starts_with(' ')));
    let mut found: Vec<(Label, usize, usize)> = Vec::new();
    for start in starts {
        if let Some((label, length)) = label_before_text(&text[start..])
            && found.last().is_none_or(|(_, _, taken)| start >= *taken)
        {
            found.push((label, start, start + length));
        }
    }
    let ends = found.iter().skip(1).map(|(_, start, _)| *start).chain([text.len()]);
    let inline = |from: usize, to: usize| {
        let value = text[from..to].trim();
        if to < text.len() { value.trim_end_matches([';', '|', '/', ' ']) } else { value }
    };
    found.iter().zip(ends).map(|((label, _, from), to)| (*label, inline(*from, to))).collect()
}

/// A label that ends in a colon, or is set in bold or brackets, and where its text starts.
fn label_before_text(text: &str) -> Option<(Label, usize)> {
    let head = &text[..text.floor_char_boundary(LONGEST_LABEL)];
    let by_colon = head.match_indices(COLONS).next();
    let by_bold = head
        .match_indices("**")
        .nth(1)
        .filter(|_| list_item(head).unwrap_or(head).starts_with("**"));
    let by_bracket = head.match_indices("] ").next().filter(|_| head.starts_with('['));
    [by_colon, by_bold, by_bracket].into_iter().flatten().find_map(|(at, mark)| {
        let label = label(&head[..at])?;
        let rest = &text[at + mark.len()..];
        let closes = |bold: &&str| head[..at + mark.len()].matches(*bold).count() % 2 == 1;
        let bold = ["**", "__"].into_iter().find(closes);
        let rest = bold.and_then(|bold| rest.strip_prefix(bold)).unwrap_or(rest);
        let rest =
            [" - ", " — ", " – "].iter().find_map(|dash| rest.strip_prefix(dash)).unwrap_or(rest);
        Some((label, text.len() - rest.len()))
    })
}

fn label(written: &str) -> Option<Label> {
    let written = list_item(written).unwrap_or(written);
    let name = written.split('(').next().unwrap_or(written);
    // `report.md` and `scope/` are files.
    if name.contains(['/', '`', '"']) || name.trim_end().ends_with('.') {
        return None;
    }
    let letters: String =
        name.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect();
    match letters.as_str() {
        "goal" | "goals" | "목표" => Some(Label::Goal),
        "scope" | "inscope" | "범위" | "작업범위" => Some(Label::Scope),
        "existingbehaviour" | "existingbehavior" | "existingbehaviours" | "existingbehaviors"
        | "기존동작" => Some(Label::ExistingBehaviour),
        "donecriteria" | "acceptancecriteria" | "definitionofdone" | "완료기준" | "완료조건" => {
            Some(Label::DoneCriteria)
        }
        "report" | "보고" => Some(Label::Report),
        _ => None,
    }
}

impl Open<'_> {
    /// A point such as `- Report: shows totals` under `Done criteria:` is not a new label.
    fn nests(&self, line: &Line<'_>) -> bool {
        let has_cases = matches!(self.label, Label::DoneCriteria | Label::ExistingBehaviour);
        has_cases
            && match (self.form, form(line)) {
                (Form::Bullet { indent }, Form::Bullet { indent: inner }) => inner > indent + 1,
                (_, Form::Bullet { .. }) => self.inline.is_empty(),
                _ => false,
            }
    }

    fn ends_at(&self, line: &Line<'_>) -> bool {
        if line.is_blank() || line.kind == Kind::Fenced {
            return false;
        }
        let has_text = self.has_text_below || !self.inline.is_empty();
        let after_gap = self.below.last().is_some_and(Line::is_blank);
        match (self.form, form(line)) {
            (Form::Heading(own), Form::Heading(next)) => next <= own,
            (Form::Heading(_), _) => false,
            (_, Form::Heading(_)) => true,
            (Form::Bullet { indent }, Form::Bullet { indent: next }) => {
                let is_deeper = |line: &Line<'_>| line.indent() > indent;
                next <= indent
                    && (!self.inline.is_empty() || self.below.first().is_some_and(is_deeper))
            }
            (Form::Plain { .. }, Form::Bullet { .. }) => false,
            (Form::Bullet { indent } | Form::Plain { indent }, Form::Plain { indent: next }) => {
                next <= indent && has_text && (after_gap || is_other_label(line.text))
            }
        }
    }

    fn close(self) -> Section {
        let lines: Vec<_> =
            std::iter::once(self.inline).chain(self.below.iter().map(|line| line.text)).collect();
        let text = lines.join("\n").trim_start_matches('\n').trim_end().to_owned();
        Section { label: self.label, text, items: items(self.inline, &self.below) }
    }
}

/// `Notes:` on a line of its own, `**Notes:** …`, or what is out of scope.
fn is_other_label(line: &str) -> bool {
    let line = line.trim();
    line.split_once(COLONS).is_some_and(|(name, rest)| {
        let name = name.to_lowercase();
        let known = ["out of scope", "note", "notes", "참고", "비고", "제외", "범위 밖"]
            .contains(&name.trim());
        known
            || (name.split_whitespace().count() <= 3 && (rest.is_empty() || name.starts_with("**")))
    })
}

/// A point for each list item or line. What is indented below a point, or wraps, is part of it.
fn items(inline: &str, below: &[Line<'_>]) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    items.extend((!inline.is_empty()).then(|| list_item(inline).unwrap_or(inline).to_owned()));
    let mut margin: Option<usize> = None;
    for line in below {
        if line.is_blank() || matches!(line.kind, Kind::Heading(_) | Kind::Decoration) {
            continue;
        }
        let bullet = list_item(line.text).filter(|_| line.kind != Kind::Fenced);
        let text = bullet.unwrap_or(line.text).trim();
        let deeper = margin
            .map_or(bullet.is_none() && line.indent() > 0, |margin| line.indent() > margin + 1);
        match items.last_mut() {
            Some(last) if deeper || line.kind == Kind::Fenced => {
                let is_next_subpoint = bullet.is_some() && !last.ends_with(COLONS);
                last.extend([if is_next_subpoint { "; " } else { " " }, text]);
            }
            _ => {
                margin = Some(line.indent());
                items.push(text.to_owned());
            }
        }
    }
    // "All of these:" introduces the points and is not one.
    let introduces = items.len() > 1 && items[0].ends_with(COLONS);
    let says_nothing = |item: &String| {
        ["", "none", "n/a", "없음"].contains(&item.to_lowercase().trim_end_matches('.'))
    };
    items
        .iter()
        .skip(usize::from(introduces))
        .map(|item| squeeze(item))
        .filter(|item| !says_nothing(item))
        .collect()
}
