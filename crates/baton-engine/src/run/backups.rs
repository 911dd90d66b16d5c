//! Telling the user where a backup is.

use baton_core::Event;
use baton_workspace::{Backup, Kept};

use super::RunUpdate;
use crate::{Project, Record};

pub(super) fn backup_event(project: &Project, Backup { run, kept }: Backup) -> Event {
    match kept {
        Kept::Commit { reference } => {
            Event::BackedUp { run, place: reference, paths: Vec::new(), count: 0 }
        }
        Kept::Files { folder, mut paths } => {
            let count = paths.len();
            paths.truncate(Backup::MOST_NAMED);
            // From the checkout's root where possible, which stays true when the checkout is moved.
            let place =
                folder.strip_prefix(project.root()).unwrap_or(&folder).display().to_string();
            Event::BackedUp { run, place, paths, count }
        }
    }
}

/// The observer of a command that shows no progress.
pub(super) fn log_backups(record: &Record, update: RunUpdate) {
    if let RunUpdate::Recorded(entry) = update
        && matches!(entry.event, Event::BackedUp { .. })
        && let Some(line) =
            baton_documents::describe(&record.state, &entry.event, record.setup.language)
    {
        log::warn!("{line}");
    }
}
