//! Finds what a change may have broken, from the changed files alone.

use std::collections::HashSet;

use crate::outline::{Meaning, Scope};
use crate::words::{mentions, words};
use crate::{Change, lang};

#[derive(Default)]
pub(super) struct Suspects<'a> {
    /// The files that lost or altered a declaration or an entry point.
    pub files: Vec<&'a str>,
    /// The names of those declarations.
    pub names: HashSet<String>,
    /// An import or entry point changed, so any name may be affected.
    pub rewired: bool,
}

impl<'a> Suspects<'a> {
    pub(super) fn among(change: &Change, files: &[&'a str]) -> Self {
        let mut suspects = Self::default();
        for &path in files {
            let suspect = if let Some(language) = lang::of_manifest(path) {
                let kept = language.entries(&change.after, &[path]);
                let moved =
                    language.entries(&change.before, &[path]).iter().any(|old| !kept.contains(old));
                suspects.rewired |= moved;
                moved
            } else if let Some(old) = change.before.source(path) {
                let new = change.after.source(path).map(|new| new.outline().clone());
                suspects.note(old.outline(), &new.unwrap_or_default())
            } else {
                false
            };
            suspects.files.extend(suspect.then_some(path));
        }
        suspects
    }

    /// Notes what `old` has and `new` lacks, and says whether there was anything.
    fn note(&mut self, old: &Scope, new: &Scope) -> bool {
        let mut found = old.stars.iter().any(|star| !new.stars.contains(star));
        self.rewired |= old.stars.iter().any(|star| star.public && !new.stars.contains(star));
        for (name, bindings) in &old.bindings {
            let kept = new.bindings.get(name).filter(|_| old.namespace == new.namespace);
            let kept = kept.map_or(&[][..], Vec::as_slice);
            for binding in bindings.iter().filter(|binding| !kept.contains(binding)) {
                found = true;
                self.names.insert(name.clone());
                match &binding.meaning {
                    Meaning::Item(_) => {}
                    Meaning::Link(link) => {
                        self.names.extend(link.path.last().cloned());
                        self.rewired |= link.path.is_empty();
                    }
                    Meaning::Scope(inner) => {
                        let successor = kept.iter().find_map(|binding| match &binding.meaning {
                            Meaning::Scope(successor) => Some(successor.clone()),
                            _ => None,
                        });
                        self.note(inner, &successor.unwrap_or_default());
                    }
                }
            }
        }
        for extension in old.extensions.iter().filter(|old| !new.extensions.contains(old)) {
            found = true;
            self.names.insert(extension.name.clone());
        }
        found
    }

    pub(super) fn are_named_in(&self, text: &str) -> bool {
        // A few searches beat splitting the text into words; many do not.
        if self.names.len() < 16 {
            self.names.iter().any(|name| mentions(text, name))
        } else {
            words(text).any(|word| self.names.contains(word))
        }
    }
}
