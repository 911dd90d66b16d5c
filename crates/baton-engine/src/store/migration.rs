//! From journal version 1, whose lines hold no consequences.
//!
//! The old lines are never rewritten, so their hashes and the anchor in git stay valid. Before a
//! run's first new event, one `migrated` line is appended with the consequences of all of them.
//! Until then, every reader works those out for itself.

use baton_core::{Event, Transition, rules};

use super::Entry;

/// Fills in the consequences of the lines of version 1.
pub(crate) fn complete_old_entries(entries: &mut [Entry]) {
    let (old, new) = entries.split_at_mut(entries.partition_point(|entry| entry.version == 1));
    let consequences = match (old.first().map(|entry| &entry.event), new.first_mut()) {
        (Some(_), Some(next)) if next.event == Event::Migrated => std::mem::take(&mut next.earlier),
        (Some(Event::Started(start)), _) => rules::migrate(start, old.iter().map(|e| &e.event)),
        _ => return,
    };
    old.iter_mut().zip(consequences).for_each(|(entry, then)| entry.consequences = then);
}

/// The line to append before any other, if the journal is still of version 1.
pub(crate) fn migration_entry(entries: &[Entry]) -> Option<Entry> {
    entries.last().filter(|last| last.version == 1)?;
    Some(Entry {
        earlier: entries.iter().map(|entry| entry.consequences.clone()).collect(),
        ..Entry::new(Transition { event: Event::Migrated, consequences: Vec::new() })
    })
}
