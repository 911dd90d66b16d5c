//! A syntax node together with its text, and the few ways in which the languages walk it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use tree_sitter::{Node, Parser};

use crate::outline::Span;
use crate::words::clipped;

/// Nodes nested deeper have no children, which bounds every recursion over a tree.
const DEEPEST: u8 = 100;
const QUOTES: [char; 3] = ['"', '\'', '`'];
const LONGEST_HEADER: usize = 1000;

pub(crate) struct Parsed {
    tree: tree_sitter::Tree,
    text: String,
}

impl Parsed {
    pub(crate) fn new(grammar: &tree_sitter::Language, text: String) -> Option<Self> {
        let mut parser = Parser::new();
        parser.set_language(grammar).ok()?;
        Some(Self { tree: parser.parse(&text, None)?, text })
    }

    pub(crate) fn root(&self) -> Syntax<'_> {
        Syntax { node: self.tree.root_node(), source: &self.text, depth: 0 }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Syntax<'a> {
    node: Node<'a>,
    source: &'a str,
    depth: u8,
}

impl<'a> Syntax<'a> {
    fn at(self, node: Node<'a>) -> Self {
        Self { node, source: self.source, depth: self.depth.saturating_add(1) }
    }

    pub(crate) fn kind(self) -> &'a str {
        self.node.kind()
    }

    pub(crate) fn text(self) -> &'a str {
        self.source.get(self.range()).unwrap_or_default()
    }

    /// The text without the quotes around it.
    pub(crate) fn unquoted(self) -> &'a str {
        self.text().trim_matches(QUOTES)
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.node.byte_range()
    }

    pub(crate) fn line(self) -> usize {
        self.node.start_position().row + 1
    }

    pub(crate) fn is_named(self) -> bool {
        self.node.is_named()
    }

    pub(crate) fn is_comment(self) -> bool {
        self.kind().ends_with("comment") || self.kind() == "line_continuation"
    }

    pub(crate) fn field(self, name: &str) -> Option<Self> {
        let node = self.node.child_by_field_name(name).filter(|_| self.depth < DEEPEST)?;
        Some(self.at(node))
    }

    /// The text of a field, or `""`.
    pub(crate) fn field_text(self, name: &str) -> &'a str {
        self.field(name).map_or("", Self::unquoted)
    }

    /// Every child, punctuation and comments included.
    pub(crate) fn parts(self) -> std::vec::IntoIter<Self> {
        let mut cursor = self.node.walk();
        let nodes = self.node.children(&mut cursor).filter(|_| self.depth < DEEPEST);
        nodes.map(|node| self.at(node)).collect::<Vec<_>>().into_iter()
    }

    /// The named children, without comments.
    pub(crate) fn children(self) -> impl DoubleEndedIterator<Item = Self> {
        self.parts().filter(|part| part.is_named() && !part.is_comment())
    }

    /// The named children of a field, if it is there.
    pub(crate) fn children_of(self, field: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.field(field).into_iter().flat_map(Self::children)
    }

    pub(crate) fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub(crate) fn child(self, kind: &str) -> Option<Self> {
        self.parts().find(|part| part.kind() == kind)
    }

    pub(crate) fn has(self, kind: &str) -> bool {
        self.child(kind).is_some()
    }

    /// The operands of a chain such as `a | b | c`, however long it is.
    pub(crate) fn operands(self) -> Vec<Self> {
        let mut operands = Vec::new();
        self.visit(|node| {
            let chained = node.kind() == self.kind();
            if !chained && node.is_named() && !node.is_comment() {
                operands.push(node);
            }
            chained
        });
        operands
    }

    /// Visits this node and those below it in source order. `enter` says whether to go deeper.
    pub(crate) fn visit(self, mut enter: impl FnMut(Self) -> bool) {
        let mut cursor = self.node.walk();
        loop {
            if enter(self.at(cursor.node())) && cursor.goto_first_child() {
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }

    /// The first place that the grammar could not read.
    pub(crate) fn error(self) -> Option<Self> {
        let mut found = None;
        self.visit(|part| {
            if found.is_none() && (part.node.is_error() || part.node.is_missing()) {
                found = Some(part);
            }
            found.is_none() && part.node.has_error()
        });
        found
    }

    /// A hash that layout, comments, the style of quotes and optional punctuation do not change.
    pub(crate) fn digest(self) -> u64 {
        self.digest_without(None)
    }

    pub(crate) fn digest_without(self, hole: Option<Self>) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.visit(|part| {
            if part.is_comment() || hole.is_some_and(|hole| hole.node == part.node) {
                return false;
            }
            // Not every character of a string belongs to one of its children.
            let is_string =
                matches!(part.kind(), "string" | "string_literal" | "character_literal");
            let is_token = is_string || part.node.child_count() == 0;
            if is_token && !matches!(part.kind(), "," | ";") {
                // Python ignores a `u` before a string.
                let text = part.text().strip_prefix('u').filter(|_| is_string);
                text.unwrap_or(part.text()).trim_matches(QUOTES).hash(&mut hasher);
            } else if part.kind() == "block" {
                // Indentation has meaning in Python, and leaves no token.
                part.children().count().hash(&mut hasher);
            }
            !is_token
        });
        hasher.finish()
    }

    /// This declaration's position, and its text up to `body`.
    pub(crate) fn span(self, body: Option<Self>) -> Span {
        let end = body.map_or(self.range().end, |body| body.range().start);
        let (mut header, mut done) = (String::new(), self.range().start);
        self.visit(|part| {
            if part.is_comment() && part.range().start < end {
                header.push_str(self.source.get(done..part.range().start).unwrap_or_default());
                done = part.range().end;
            }
            part.range().start < end && !part.is_comment()
        });
        header.push_str(self.source.get(done..end).unwrap_or_default());
        let header =
            header.trim_end().trim_end_matches("=>").trim_end_matches([' ', ';', ':', '=', ',']);
        Span {
            line: self.line(),
            header: clipped(header, LONGEST_HEADER),
            digest: self.digest(),
            body: None,
            damaged: self.error().is_some(),
        }
    }
}
