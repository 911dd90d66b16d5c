//! The journal against the rules. This is the only place where a stored line is judged again.

use baton_core::Event;
use baton_core::rules::{self, Replay};

use super::{Audit, fault};

impl Audit<'_> {
    /// An objection is a finding only if these very rules wrote the line.
    pub(super) fn replay(&mut self) {
        let entries = &self.record.entries;
        let Some(Event::Started(start)) = entries.first().map(|entry| &entry.event) else { return };
        let (mut replay, mut unjudged) = (Replay::new((**start).clone()), Vec::new());
        for (entry, line) in entries.iter().zip(1..) {
            match replay.judge(&entry.event, &entry.consequences) {
                Ok(()) => {}
                Err(_) if entry.rules != rules::VERSION => unjudged.push(line),
                Err(objection) => {
                    let (journal, line) = (self.record.dir.journal(), format!("line {line}"));
                    self.verdict.findings.push(fault(journal, line, objection.to_string()));
                }
            }
        }
        if !unjudged.is_empty() {
            self.verdict.not_checked.push(format!(
                "{} of the journal, which other rules wrote and today's would have decided otherwise",
                lines(&unjudged)
            ));
        }
        let old: Vec<usize> = (1..=entries.partition_point(|entry| entry.version == 1)).collect();
        if !old.is_empty() {
            self.verdict.not_checked.push(format!(
                "what followed from {} of the journal: other rules wrote them, and recorded only the events",
                lines(&old)
            ));
        }
    }
}

/// Such as `line 4`, or `lines 1-3, 7`.
fn lines(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        one => one.iter().map(usize::to_string).collect(),
    };
    let ranges: Vec<String> = numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect();
    format!("{} {}", if numbers.len() == 1 { "line" } else { "lines" }, ranges.join(", "))
}
