//! Saving all that an owner leaves in a worktree, before it is reused or removed.

use super::setup::SetupState;
use super::slot::{Record, Slot};
use super::{SavedWork, teardown};
use crate::{Backups, CaptureOptions, Folder, Result, both};

/// Makes a slot ready to be filled for `record.owner`.
pub(super) fn clear(slot: &Slot, record: &Record, backups: &Backups) -> Result<()> {
    let holder = record.filled_for.as_deref();
    let vacated = holder.filter(|_| slot.exists()).map(|h| vacate(slot, h, backups)).transpose()?;
    slot.write(&Record::new(&record.owner, None))?;
    if vacated.is_none() {
        // What was started in a folder that has vanished must still be torn down.
        let due = teardown::read_note(&slot.state());
        slot.empty(&backups.of(holder.unwrap_or(&record.owner)))?;
        due.map(|note| teardown::write_note(&slot.state(), &note)).transpose()?;
    }
    Ok(())
}

/// Deletes a slot. Gives the work that was saved as a commit, and the bytes freed.
pub(super) fn remove(
    slot: &Slot,
    record: Record,
    backups: &Backups,
) -> Result<(Option<SavedWork>, u64)> {
    let (owner, mut saved) = (record.filled_for.as_ref().unwrap_or(&record.owner).clone(), None);
    if record.filled_for.is_some() && slot.exists() {
        saved = match vacate(slot, &owner, backups)? {
            None => save_unreferenced(slot, &owner, backups)?,
            edits => edits,
        };
    }
    Ok((saved, slot.remove(record, &backups.of(&owner))?))
}

/// Saves the edits as a commit, and backs up what no commit can hold. Afterwards the worktree has
/// only the files of its index, caches, and what set-up made.
fn vacate(slot: &Slot, owner: &str, backups: &Backups) -> Result<Option<SavedWork>> {
    let backups = backups.of(owner);
    let folder = slot.folder(&backups)?;
    let mut setup = SetupState::read(&slot.state());
    setup.undo_if_interrupted(&folder)?;
    let saved = save_edits(&folder, owner, &backups)?;
    let (hidden, untracked) = both(|| folder.discard_hidden_edits(), || folder.untracked());
    hidden?;
    folder.refuse_foreign(&setup.discard_others(&folder, untracked?, &|_| false)?)?;
    setup.discard_if_edited(&folder)?;
    folder.discard_own_git()?;
    Ok(saved)
}

/// Saves the worktree's commit if no ref leads to it.
fn save_unreferenced(slot: &Slot, owner: &str, backups: &Backups) -> Result<Option<SavedWork>> {
    let backups = backups.of(owner);
    let folder = slot.folder(&backups)?;
    let Some(head) = folder.head() else { return Ok(None) };
    let git = slot.repo.git("for-each-ref").args(["--count=1", "--contains"]);
    match git.arg(head.commit.checked()?).run() {
        Ok(refs) if refs.is_empty() => SavedWork::keep(owner, head.commit, &backups).map(Some),
        Ok(_) => Ok(None),
        // The commit was pruned, so the files are all that is left of it.
        Err(_) => {
            folder.forget_head()?;
            save_edits(&folder, owner, &backups)
        }
    }
}

/// Saves the edits made since the worktree was last pointed at a commit.
fn save_edits(folder: &Folder, owner: &str, backups: &Backups) -> Result<Option<SavedWork>> {
    let (repo, tree) = (folder.repo(), folder.capture(CaptureOptions::default())?);
    let head = folder.head();
    if head.as_ref().is_some_and(|head| head.tree == tree) {
        return Ok(None);
    }
    let parent = head.map(|head| head.commit).filter(|commit| repo.tree_of(commit).is_ok());
    let message = format!("Work left in the worktree of {owner}");
    SavedWork::keep(owner, repo.commit_tree(&tree, parent.as_slice(), &message)?, backups).map(Some)
}
