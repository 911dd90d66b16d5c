//! Walks the names that were public, and looks each up after the change.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::fit::Fit;
use super::flow::{Flow, Flows};
use super::items::{Comparison, Declared, Incompatibility};
use super::resolve::{Effort, FOREIGN_STAR, Resolver, View};
use super::scope_ref::{ScopeRef, ScopedBinding, Target};
use super::suspects::Suspects;
use super::{ApiChange, ApiReport, Unverified};
use crate::lang::Entry;
use crate::outline::{Item, Kind, Reach, Scope};
use crate::reader::Source;

/// A public module, and the modules that replace it after the change.
struct Pair {
    name: Vec<String>,
    old: ScopeRef,
    successors: Vec<ScopeRef>,
}

/// What makes two findings one, under whatever public names they were reached.
#[derive(PartialEq, Eq, Hash)]
struct Finding {
    path: String,
    line: usize,
    name: String,
    is_removal: bool,
    is_break: bool,
}

pub(super) struct Walk<'a> {
    before: &'a Resolver<'a>,
    after: &'a Resolver<'a>,
    effort: Effort,
    comparison: Comparison<'a>,
    entries: Vec<String>,
    /// Worked out only if a verdict depends on them, since that reads the whole API.
    flows: OnceCell<Flows>,
    /// Breadth first, so that a declaration with several public names gets the shortest.
    queue: VecDeque<Pair>,
    walked: HashSet<(*const Scope, Vec<*const Scope>)>,
    /// Each declaration's position in the report, and whether it is there under a subtype's name.
    reported: HashMap<Finding, (usize, bool)>,
    /// The declarations that a facade module still exports.
    still_exported: HashSet<*const Item>,
    report: ApiReport,
}

impl<'a> Walk<'a> {
    pub(super) fn new(
        before: &'a Resolver<'a>,
        after: &'a Resolver<'a>,
        suspects: &'a Suspects<'a>,
    ) -> Self {
        Self {
            before,
            after,
            effort: if suspects.rewired { Effort::Full } else { Effort::Lean },
            comparison: Comparison::new(before, after, suspects),
            entries: Vec::new(),
            flows: OnceCell::new(),
            queue: VecDeque::new(),
            walked: HashSet::new(),
            reported: HashMap::new(),
            still_exported: HashSet::new(),
            report: ApiReport::default(),
        }
    }

    pub(super) fn entry<'f>(&mut self, entry: &Entry, successors: impl Iterator<Item = &'f str>) {
        self.entries.push(entry.file.clone());
        if let Some(Target::Module(old)) = self.before.open(&entry.file, self.effort) {
            let successors = successors
                .filter_map(|file| self.after.reader.source(file))
                .map(ScopeRef::of)
                .collect();
            self.queue.push_back(Pair { name: qualifier(&entry.prefix), old, successors });
        }
    }

    pub(super) fn globals(&mut self, source: Rc<Source>) {
        let successor = self.after.reader.source(&source.path).map(ScopeRef::of);
        for place in ScopeRef::of(source).with_inner() {
            for name in place.scope.bindings.keys() {
                let mut new = self.after.globals(&place, name);
                if new.is_empty()
                    && successor.as_ref().is_some_and(|successor| successor.may_hide(name))
                {
                    new.push(Target::Unreadable(place.source.path.clone()));
                }
                let full_name = [qualifier(&place.scope.namespace), vec![name.clone()]].concat();
                for offer in
                    place.offers(name, View::Inside).filter(|it| it.binding.reach == Reach::Global)
                {
                    for old in self.before.meaning(&offer, Effort::Full) {
                        self.target(&full_name, &offer, old, &new);
                    }
                }
            }
        }
    }

    pub(super) fn finish(mut self) -> ApiReport {
        while let Some(pair) = self.queue.pop_front() {
            let successors =
                pair.successors.iter().map(|successor| Rc::as_ptr(&successor.scope)).collect();
            if self.walked.insert((Rc::as_ptr(&pair.old.scope), successors)) {
                self.module(&pair);
            }
        }
        while let Some((old, new)) = self.comparison.next_reached() {
            for found in self.compare(&old, &new) {
                self.add(std::slice::from_ref(&old.item.name), found);
            }
        }
        self.report.unverified.extend(self.comparison.unverified.take());
        self.report
    }

    /// An interface or alias is judged by the way in which the public signatures use it.
    fn compare(&self, old: &Declared, new: &[Declared]) -> Vec<Incompatibility> {
        let by = |flows: &[Flow]| -> Vec<_> {
            flows.iter().flat_map(|&flow| self.comparison.best(old, new, flow)).collect()
        };
        if !old.item.is_structural() {
            return by(&[Flow::Read]);
        }
        if by(&[Flow::Both, Flow::In]).is_empty() {
            return Vec::new();
        }
        let flows = self.flows.get_or_init(|| {
            let sources = self.entries.iter().filter_map(|file| self.before.reader.source(file));
            Flows::from_entries(self.before, &sources.map(ScopeRef::of).collect::<Vec<_>>())
        });
        match flows.of(&old.item) {
            // Users surely read it or fill it in, but may not build it whole.
            [] => {
                let mut found = by(&[Flow::Both]);
                found.iter_mut().filter(|it| it.is_addition).for_each(|it| it.fit = Fit::Maybe);
                found
            }
            flows => by(flows),
        }
    }

    fn module(&mut self, pair: &Pair) {
        if let Some(flaw) = &pair.old.source.flaw {
            self.unverified(&pair.old.source.path, flaw.clone());
        }
        for (name, offers) in self.before.table(&pair.old, View::Outside, self.effort).iter() {
            let full_name = [pair.name.as_slice(), std::slice::from_ref(name)].concat();
            for offer in offers {
                let mut old = self.before.meaning(offer, self.effort);
                if old.is_empty() {
                    // The old name did not resolve, so the only possible break is that the name is
                    // gone.
                    if name == "default"
                        || pair.successors.iter().any(|successor| {
                            self.after
                                .table(successor, View::Outside, self.effort)
                                .contains_key(name)
                        })
                    {
                        continue;
                    }
                    old.push(Target::Foreign);
                }
                old.retain(|target| !matches!(target, Target::Skipped));
                let new = if old.is_empty() { Vec::new() } else { self.successors(pair, name) };
                let source = &pair.old.source;
                for old in old {
                    if let Target::Item(place, item) = &old {
                        if source.language.is_facade(&source.path) {
                            self.still_exported
                                .extend((!new.is_empty()).then_some(Rc::as_ptr(item)));
                        } else if new.is_empty() && self.still_exported.contains(&Rc::as_ptr(item))
                        {
                            let found = Incompatibility::removed(place, name, &item.span);
                            let reason = "it moved, and only its package still has it".to_owned();
                            self.add(&full_name, Incompatibility { reason, ..found.doubted() });
                            continue;
                        }
                    }
                    self.target(&full_name, offer, old, &new);
                }
            }
        }
    }

    /// What `name` means after the change.
    fn successors(&self, pair: &Pair, name: &str) -> Vec<Target> {
        let view = pair.old.scope.by_convention.then_some(View::Inside);
        for effort in [self.effort, Effort::Full] {
            for view in std::iter::once(View::Outside).chain(view) {
                let found = pair
                    .successors
                    .iter()
                    .flat_map(|successor| self.after.lookup(successor, name, view, effort));
                let found: Vec<_> = found.collect();
                if !found.is_empty()
                    && !found.iter().any(|target| matches!(target, Target::Skipped))
                {
                    return found;
                }
            }
        }
        let known = self.before.table(&pair.old, View::Outside, self.effort);
        let unseen = |successor: &ScopeRef| {
            let table = self.after.table(successor, View::Outside, Effort::Full);
            let new_star = table
                .keys()
                .any(|name| name.starts_with(FOREIGN_STAR) && !known.contains_key(name));
            let behind_star = || Target::Unreadable(successor.source.path.clone());
            self.after.unseen(successor, name, Effort::Full).or_else(|| new_star.then(behind_star))
        };
        pair.successors.iter().filter_map(unseen).collect()
    }

    fn target(&mut self, name: &[String], offer: &ScopedBinding, old: Target, new: &[Target]) {
        let (mut items, mut successors, mut opaque) = (Vec::new(), Vec::new(), false);
        for target in new {
            match target {
                Target::Item(place, item) => {
                    items.push(Declared { place: place.clone(), item: item.clone() })
                }
                Target::Module(place) => successors.push(place.clone()),
                Target::Unreadable(_) if matches!(old, Target::Unreadable(_)) => opaque = true,
                Target::Unreadable(path) => {
                    let name = name.last().map_or("", String::as_str);
                    self.unverified(
                        path,
                        format!("the declaration of `{name}` can no longer be seen"),
                    );
                    opaque = true;
                }
                Target::Foreign | Target::Undeclared | Target::Skipped => opaque = true,
            }
        }
        let is_elsewhere = |it: &Target| matches!(it, Target::Foreign | Target::Module(_));
        match old {
            Target::Item(place, item) if new.is_empty() && !item.name.is_empty() => {
                self.add(name, Incompatibility::removed(&place, &item.name, &item.span));
            }
            _ if new.is_empty() => {
                self.add(name, Incompatibility::removed(&offer.place, "", &offer.binding.span))
            }
            Target::Item(place, item) if !items.is_empty() => {
                for found in self.compare(&Declared { place, item }, &items) {
                    self.add(name, if opaque { found.doubted() } else { found });
                }
            }
            Target::Module(old) if !successors.is_empty() => {
                self.queue.push_back(Pair { name: name.to_vec(), old, successors })
            }
            // A function or a type of the same name is no module.
            Target::Module(old)
                if !opaque && items.iter().all(|it| it.item.kind != Kind::Value) =>
            {
                self.queue.push_back(Pair { name: name.to_vec(), old, successors })
            }
            Target::Module(_) if !opaque => {
                let found = Incompatibility::removed(&offer.place, "", &offer.binding.span);
                let reason = "its members can no longer be seen".to_owned();
                self.add(name, Incompatibility { reason, ..found.doubted() });
            }
            Target::Item(place, item) if new.iter().any(is_elsewhere) && !item.name.is_empty() => {
                let found = Incompatibility::removed(&place, &item.name, &item.span).doubted();
                let reason = "it now comes from another package or is a module".to_owned();
                self.add(name, Incompatibility { reason, ..found });
            }
            _ => {}
        }
    }

    fn add(&mut self, name: &[String], found: Incompatibility) {
        // What a CommonJS module exports as a whole goes by the module's name.
        let owners = name.iter().filter(|part| name.len() == 1 || *part != "default");
        let parts: Vec<&str> = owners.chain(&found.members).map(String::as_str).collect();
        let is_symbol = |part: &&&str| {
            !matches!(**part, "default" | "constructor")
                && !part.starts_with(|c: char| c.is_ascii_digit())
                && !part.starts_with("__")
                && crate::words::words(part).eq([**part])
        };
        let symbol = parts
            .iter()
            .rev()
            .find(is_symbol)
            .map_or(found.symbol.as_str(), |part| part)
            .trim_end_matches('!')
            .to_owned();
        let (old_source, old) = &found.before;
        let last = parts.last().map_or_else(String::new, |part| (*part).to_owned());
        let is_break = found.fit == Fit::No;
        let key = Finding {
            path: old_source.path.clone(),
            line: old.line,
            name: last,
            is_removal: found.after.is_none(),
            is_break,
        };
        let (source, span) = found.after.as_ref().unwrap_or(&found.before);
        let change = ApiChange {
            name: parts.join(source.language.separator()),
            symbol,
            path: source.path.clone(),
            line: span.line,
            before: old.header.clone(),
            after: found.after.as_ref().map(|(_, span)| span.header.clone()),
            reason: found.reason,
        };
        let changes = if is_break { &mut self.report.changes } else { &mut self.report.unproven };
        let (index, inherited) = self.reported.entry(key).or_insert((changes.len(), true));
        if *index == changes.len() {
            changes.push(change);
        } else if *inherited && !found.inherited {
            changes[*index] = change;
        }
        *inherited &= found.inherited;
    }

    fn unverified(&mut self, path: &str, reason: String) {
        self.report.unverified.push(Unverified { path: path.to_owned(), reason });
    }
}

fn qualifier(prefix: &str) -> Vec<String> {
    if prefix.is_empty() { Vec::new() } else { vec![prefix.to_owned()] }
}
