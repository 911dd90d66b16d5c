//! Expands calls of the `macro_rules!` macros that a file defines, to see the items that they declare.

use std::cell::Cell;
use std::collections::HashMap;

use crate::lang::listed;
use crate::syntax::Syntax;

/// How much one file may expand to, since macros that call each other can grow without bound.
const EXPANDED_BYTES: usize = 4 << 20;

pub(super) struct Macros<'a> {
    /// `None` for a name with several definitions.
    definitions: HashMap<&'a str, Option<Syntax<'a>>>,
    room: Cell<usize>,
}

#[derive(Clone)]
enum Capture {
    One(String),
    Many(Vec<Capture>),
}

type Captures<'a> = HashMap<&'a str, Capture>;

impl<'a> Macros<'a> {
    pub(super) fn in_file(root: Syntax<'a>) -> Self {
        let mut definitions = HashMap::new();
        root.visit(|node| {
            if node.kind() == "macro_definition" {
                let known = definitions.entry(node.field_text("name"));
                known.and_modify(|it| *it = None).or_insert(Some(node));
            }
            listed("source_file mod_item declaration_list", node.kind())
        });
        Self { definitions, room: Cell::new(EXPANDED_BYTES) }
    }

    /// What a call stands for, on one line.
    pub(super) fn expand(&self, call: Syntax) -> Option<String> {
        let definition = (*self.definitions.get(call.field_text("macro"))?)?;
        let arguments = inside(call.child("token_tree")?);
        definition.children().find_map(|rule| {
            let mut captures = Captures::new();
            let rest = matched(&inside(rule.field("left")?), &arguments, &mut captures)?;
            let mut text = String::new();
            rest.is_empty().then_some(())?;
            self.write(&inside(rule.field("right")?), &captures, &mut text)?;
            Some(text)
        })
    }

    fn write(&self, template: &[Syntax], captures: &Captures, text: &mut String) -> Option<()> {
        let mut end = None;
        for &token in template {
            let is_spaced =
                end.replace(token.range().end).is_some_and(|it| it < token.range().start);
            text.extend(is_spaced.then_some(' '));
            let piece = match (token.kind(), captures.get(token.text())) {
                ("token_repetition", _) => {
                    self.write_repeated(token, captures, text)?;
                    ""
                }
                ("token_tree", _) => {
                    self.write(&tokens(token), captures, text)?;
                    ""
                }
                ("metavariable", Some(Capture::One(captured))) => captured,
                ("metavariable", _) if token.text() == "$crate" => "crate",
                ("metavariable", _) => return None,
                _ => token.text(),
            };
            self.room.set(self.room.get().checked_sub(piece.len() + 1)?);
            text.push_str(piece);
        }
        Some(())
    }

    fn write_repeated(&self, node: Syntax, captures: &Captures, text: &mut String) -> Option<()> {
        let (template, separator) = repetition(node)?;
        let mut used = Vec::new();
        node.visit(|part| {
            used.extend(
                captures.get_key_value(part.text()).filter(|_| part.kind() == "metavariable"),
            );
            true
        });
        let lengths = used.iter().filter_map(|(_, capture)| match capture {
            Capture::Many(all) => Some(all.len()),
            Capture::One(_) => None,
        });
        for round in 0..lengths.max().unwrap_or(0) {
            let current = used.iter().filter_map(|&(name, capture)| match capture {
                Capture::Many(all) => Some((*name, all.get(round)?.clone())),
                one => Some((*name, one.clone())),
            });
            text.extend((round > 0).then_some([separator, " "]).into_iter().flatten());
            self.write(&template, &current.collect(), text)?;
        }
        Some(())
    }
}

/// What is left of `input` once its start has matched `pattern`.
fn matched<'p, 'i, 's>(
    pattern: &[Syntax<'p>],
    mut input: &'i [Syntax<'s>],
    captures: &mut Captures<'p>,
) -> Option<&'i [Syntax<'s>]> {
    for &part in pattern {
        let taken = match part.kind() {
            "token_repetition_pattern" => {
                input.len() - matched_repeatedly(part, input, captures)?.len()
            }
            "token_binding_pattern" => {
                let fragment = input.get(..fragment_length(part.field_text("type"), input)?)?;
                captures.insert(part.field_text("name"), Capture::One(joined(fragment)));
                fragment.len()
            }
            "token_tree_pattern" => {
                let group =
                    input.first().filter(|it| it.text().get(..1) == part.text().get(..1))?;
                matched(&inside(part), &inside(*group), captures)?.is_empty().then_some(1)?
            }
            _ => (input.first()?.text() == part.text()).then_some(1)?,
        };
        input = &input[taken..];
    }
    Some(input)
}

fn matched_repeatedly<'p, 'i, 's>(
    node: Syntax<'p>,
    mut input: &'i [Syntax<'s>],
    captures: &mut Captures<'p>,
) -> Option<&'i [Syntax<'s>]> {
    let (pattern, separator) = repetition(node)?;
    let mut rounds = Vec::new();
    let mut next = Some(input);
    while let Some(start) = next {
        let mut round = Captures::new();
        let rest = matched(&pattern, start, &mut round).filter(|rest| rest.len() < start.len());
        let Some(rest) = rest else { break };
        rounds.push(round);
        input = rest;
        next = match rest.split_first() {
            _ if separator.is_empty() => Some(rest),
            Some((first, after)) if first.text() == separator => Some(after),
            _ => None,
        };
    }
    node.visit(|part| {
        if part.kind() == "metavariable" {
            let all = rounds.iter_mut().filter_map(|round| round.remove(part.text()));
            captures.insert(part.text(), Capture::Many(all.collect()));
        }
        true
    });
    (!rounds.is_empty() || !node.text().ends_with('+')).then_some(input)
}

/// How many tokens a fragment of this kind takes. Longer ones end at what may follow them.
fn fragment_length(kind: &str, input: &[Syntax]) -> Option<usize> {
    let text = |at: usize| input.get(at).map_or("", |it| it.text());
    let is_word = text(0).starts_with(|c: char| c.is_alphabetic() || c == '_');
    let until = |ends: &mut dyn FnMut(&str) -> bool| {
        input.iter().position(|it| ends(it.text())).unwrap_or(input.len())
    };
    let length = match kind {
        "vis" => {
            return Some(if text(0) == "pub" {
                1 + usize::from(text(1).starts_with('('))
            } else {
                0
            });
        }
        "ident" => usize::from(is_word),
        "block" => usize::from(text(0).starts_with('{')),
        "lifetime" | "tt" if text(0) == "'" => 2,
        "literal" if text(0) == "-" => 2,
        "literal" => usize::from(input.first()?.kind().ends_with("literal")),
        "tt" => 1,
        "item" => until(&mut |it| it == ";" || it.starts_with('{')) + 1,
        "ty" | "path" => {
            let mut depth = 0;
            until(&mut |it| {
                depth += match it {
                    "<" | "<<" => it.len() as isize,
                    ">" | ">>" => -(it.len() as isize),
                    _ => 0,
                };
                depth < 0
                    || depth == 0 && (listed(", ; : = => | as where", it) || it.starts_with('{'))
            })
        }
        "lifetime" => 0,
        _ => until(&mut |it| listed(", ; =>", it)),
    };
    (length > 0).then_some(length)
}

/// The tokens within `$( … )`, and the separator that follows them.
fn repetition(node: Syntax<'_>) -> Option<(Vec<Syntax<'_>>, &str)> {
    let mut parts = tokens(node);
    let close = parts.iter().rposition(|it| it.text() == ")")?;
    let after = node.text().get(parts[close].range().end - node.range().start..)?;
    parts.truncate(close);
    Some((parts.get(2..)?.to_vec(), after.strip_suffix(['*', '+', '?'])?.trim()))
}

fn tokens(group: Syntax<'_>) -> Vec<Syntax<'_>> {
    group.parts().filter(|it| !it.is_comment()).collect()
}

/// The tokens of a group without its brackets.
fn inside(group: Syntax<'_>) -> Vec<Syntax<'_>> {
    let all = tokens(group);
    all.get(1..all.len().saturating_sub(1)).unwrap_or_default().to_vec()
}

fn joined(tokens: &[Syntax]) -> String {
    let gaps = tokens.windows(2).map(|pair| pair[0].range().end < pair[1].range().start);
    let spaced = tokens.iter().zip(gaps.chain([false]));
    spaced.flat_map(|(token, gap)| [token.text(), if gap { " " } else { "" }]).collect()
}
