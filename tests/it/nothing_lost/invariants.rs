//! What must hold after every command. It is looked for with the file system and plain git, and
//! with no knowledge of how baton keeps things.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::model::Model;
use super::world::{REQUEST, World, files_under, text_of};

/// Objects that nothing reaches do not count, since the next `gc` takes them.
const REACHABLE_OBJECTS: &str = "git rev-list --objects --no-object-names --all \
                                 $(git stash list --format=%H) | git cat-file --batch";

/// The objects that the user has made in a worktree's repository, without those that it borrows.
const OWN_OBJECTS: &str = "find objects/?? -type f | sed 's|objects/||; s|/||' \
                           | git --git-dir=. cat-file --batch";

pub(super) fn check(world: &World, model: &Model) {
    nothing_is_lost(world, model);
    nothing_private_is_sent(world, model);
    journals_mask_secrets_and_no_ordinary_word(world, model);
    no_other_checkout_changes(world);
    a_renamed_checkout_keeps_its_worktrees(world);
}

fn nothing_is_lost(world: &World, model: &Model) {
    let in_home = files_under(&world.baton_home());
    let files = text_of(&files_under(&world.checkout)) + &text_of(&in_home);
    let mut lost = model.live();
    lost.retain(|marker| !files.contains(marker));

    let heads = in_home.keys().filter(|file| file.ends_with("HEAD"));
    let worktrees = heads.filter_map(|head| Some((head.parent()?, OWN_OBJECTS)));
    for (folder, script) in [(&*world.checkout, REACHABLE_OBJECTS)].into_iter().chain(worktrees) {
        if !lost.is_empty() {
            let objects = world.sh(folder, script).stdout;
            lost.retain(|marker| !objects.contains(marker));
        }
    }
    assert!(lost.is_empty(), "LOST: {lost:?}");
}

fn nothing_private_is_sent(world: &World, model: &Model) {
    let ways =
        [("a push", world.pushed()), ("gh", world.given_to_gh()), ("HTML", world.html_reports())];
    for (way, sent) in ways {
        let mut leaked = model.private();
        leaked.retain(|marker| sent.contains(marker));
        assert!(leaked.is_empty(), "LEAKED by {way}: {leaked:?}");
    }
}

fn journals_mask_secrets_and_no_ordinary_word(world: &World, model: &Model) {
    for journal in world.journals() {
        let mut unmasked = model.known_secrets();
        unmasked.retain(|secret| journal.contains(secret));
        assert!(unmasked.is_empty(), "NOT MASKED in a journal: {unmasked:?}");
        assert!(journal.contains(REQUEST), "MASKED in a journal: a word of {REQUEST:?}");
    }
}

fn no_other_checkout_changes(world: &World) {
    for (folder, before) in &world.left {
        let now = files_under(folder);
        let differs = |file: &&PathBuf| now.get(*file) != before.get(*file);
        let changed: BTreeSet<_> = now.keys().chain(before.keys()).filter(differs).collect();
        assert!(changed.is_empty(), "CHANGED in another checkout: {changed:#?}");
    }
}

fn a_renamed_checkout_keeps_its_worktrees(world: &World) {
    let pools = world.pools();
    assert!(pools.len() <= 1, "ORPHANED worktrees, in one of {pools:#?}");
}
