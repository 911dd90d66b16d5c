//! What the gate found, and where.

use std::fmt;

use baton_agents::Secret;

const MOST_LINES: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Leak {
    /// A file's path, a commit's id or a branch's name, with any secret in it masked.
    pub place: String,
    pub spot: Spot,
    pub kind: LeakKind,
    /// The later lines that have the same kind.
    pub more_lines: Vec<usize>,
}

/// Which part of its place has the leak.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Spot {
    /// From 1.
    Line(usize),
    Whole,
    Name,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LeakKind {
    Secret(Secret),
    /// Content of this uncommitted or ignored file.
    Copy(String),
}

/// It never shows what was found.
impl fmt::Display for Leak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.place)?;
        match self.spot {
            Spot::Line(line) => write!(f, ":{line}: ")?,
            Spot::Whole => f.write_str(": ")?,
            Spot::Name => f.write_str(": in its name, ")?,
        }
        match &self.kind {
            LeakKind::Secret(Secret::Value(name)) => write!(f, "the value of {name}"),
            LeakKind::Secret(Secret::Key(format)) => f.write_str(format),
            LeakKind::Copy(source) => write!(f, "content of {source} that you have not committed"),
        }?;
        let (named, rest) = self.more_lines.split_at(self.more_lines.len().min(MOST_LINES));
        let mut named: Vec<String> = named.iter().map(usize::to_string).collect();
        named.extend((!rest.is_empty()).then(|| format!("and {} more", rest.len())));
        if named.is_empty() { Ok(()) } else { write!(f, "; also on lines {}", named.join(", ")) }
    }
}
