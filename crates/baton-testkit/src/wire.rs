//! The messages between `scripted-agent` and the test: lists of strings, each with its length in front.

use std::io::{self, BufRead, Read, Write};

/// Holds the address where the test listens.
pub(crate) const ADDRESS_VARIABLE: &str = "SCRIPTED_AGENT_ADDRESS";

pub(crate) fn send(mut stream: impl Write, words: &[&str]) -> io::Result<()> {
    let lengths: Vec<String> = words.iter().map(|word| word.len().to_string()).collect();
    stream.write_all(format!("{}\n{}", lengths.join(" "), words.concat()).as_bytes())
}

/// An empty list means that the other side has gone.
pub(crate) fn receive(stream: &mut impl BufRead) -> io::Result<Vec<String>> {
    let mut lengths = String::new();
    stream.read_line(&mut lengths)?;
    let word = |length: &str| {
        io::read_to_string(stream.by_ref().take(length.parse().map_err(io::Error::other)?))
    };
    lengths.split_whitespace().map(word).collect()
}
