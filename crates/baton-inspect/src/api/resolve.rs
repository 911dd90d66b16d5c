//! Resolves imports and re-exports in one tree to their declarations.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::scope_ref::{ScopeRef, ScopedBinding, Target};
use super::suspects::Suspects;
use crate::lang::{self, Location};
use crate::outline::{Binding, Item, Link, Meaning, Origin, Reach, Scope};
use crate::reader::Reader;

/// Longer chains of re-exports are taken for cycles.
const LONGEST_CHAIN: usize = 40;
/// Starts the name under which a table lists `export *` of another package.
pub(super) const FOREIGN_STAR: &str = "* of ";

pub(super) type Table = BTreeMap<String, Vec<ScopedBinding>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum View {
    Inside,
    Outside,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Effort {
    /// Leaves out the files that the change cannot have affected.
    Lean,
    Full,
}

type TableKey = (*const Scope, View, Effort);

pub(super) struct Resolver<'a> {
    pub reader: &'a Reader<'a>,
    changed: HashSet<&'a str>,
    suspects: &'a Suspects<'a>,
    tables: RefCell<HashMap<TableKey, Rc<Table>>>,
    unaffected: RefCell<HashMap<String, bool>>,
    following: RefCell<Vec<*const Link>>,
    changed_scopes: OnceCell<Vec<ScopeRef>>,
    files: &'a [&'a str],
}

impl<'a> Resolver<'a> {
    pub(super) fn new(
        reader: &'a Reader<'a>,
        files: &'a [&'a str],
        suspects: &'a Suspects<'a>,
    ) -> Self {
        Self {
            reader,
            changed: files.iter().copied().collect(),
            suspects,
            tables: RefCell::default(),
            unaffected: RefCell::default(),
            following: RefCell::default(),
            changed_scopes: OnceCell::new(),
            files,
        }
    }

    pub(super) fn open(&self, path: &str, effort: Effort) -> Option<Target> {
        let text = self.reader.text(path)?;
        let Some(language) = lang::of(path) else { return Some(Target::Foreign) };
        let unaffected = || {
            !self.changed.contains(path)
                && !language.may_reexport(path, &text)
                && !self.suspects.are_named_in(&text)
        };
        if effort == Effort::Lean
            && *self.unaffected.borrow_mut().entry(path.to_owned()).or_insert_with(unaffected)
        {
            return Some(Target::Skipped);
        }
        self.reader.source(path).map(|source| Target::Module(ScopeRef::of(source)))
    }

    /// All the names of a scope, including those from wildcard imports.
    pub(super) fn table(&self, place: &ScopeRef, view: View, effort: Effort) -> Rc<Table> {
        let key = (Rc::as_ptr(&place.scope), view, effort);
        if let Some(table) = self.tables.borrow().get(&key) {
            return table.clone();
        }
        // An empty table is stored first, since a cycle of wildcard imports would ask for this one
        // again.
        self.tables.borrow_mut().insert(key, Rc::default());
        let mut table = Table::new();
        let mut seen = HashSet::from([key.0]);
        let mut queue = std::collections::VecDeque::from([place.clone()]);
        while let Some(next) = queue.pop_front() {
            let starred = !Rc::ptr_eq(&next.scope, &place.scope);
            for name in next.scope.bindings.keys() {
                let is_shadowed =
                    starred && (name == "default" || place.offers(name, view).next().is_some());
                for offer in next.offers(name, view).filter(|_| !is_shadowed) {
                    table.entry(name.clone()).or_default().push(offer);
                }
            }
            for star in next.scope.stars.iter().filter(|star| star.public || view == View::Inside) {
                let mut targets = self.follow(&next, &star.link, effort);
                // Of a namespace and a class with one name, only the first has names to give.
                if targets.iter().any(|target| matches!(target, Target::Module(_))) {
                    targets.retain(|target| !matches!(target, Target::Item(..)));
                }
                for target in targets {
                    let mut add = |name: String, meaning| {
                        let binding =
                            Binding { reach: Reach::Public, span: star.span.clone(), meaning };
                        table
                            .entry(name)
                            .or_default()
                            .push(ScopedBinding { place: next.clone(), binding });
                    };
                    match target {
                        Target::Module(inner) if seen.insert(Rc::as_ptr(&inner.scope)) => {
                            queue.push_back(inner)
                        }
                        Target::Item(_, item) => {
                            item.members
                                .iter()
                                .for_each(|it| add(it.name.clone(), Meaning::Item(it.clone())));
                        }
                        Target::Foreign => add(
                            format!("{FOREIGN_STAR}{}", star.link),
                            Meaning::Item(Rc::default()),
                        ),
                        _ => {}
                    }
                }
            }
        }
        let table = Rc::new(table);
        self.tables.borrow_mut().insert(key, table.clone());
        table
    }

    /// What a binding resolves to. Empty if it cannot be resolved.
    pub(super) fn meaning(&self, offer: &ScopedBinding, effort: Effort) -> Vec<Target> {
        match &offer.binding.meaning {
            Meaning::Item(item) => vec![Target::Item(offer.place.clone(), item.clone())],
            Meaning::Scope(scope) => vec![Target::Module(offer.place.enter(scope))],
            Meaning::Link(link) => {
                if self.following.borrow().len() > LONGEST_CHAIN
                    || self.following.borrow().contains(&Rc::as_ptr(link))
                {
                    return Vec::new();
                }
                self.following.borrow_mut().push(Rc::as_ptr(link));
                let mut targets = self.follow(&offer.place, link, effort);
                self.following.borrow_mut().pop();
                // A name that is exported must be declared; one that is only used may be built in.
                if offer.binding.reach == Reach::Exported
                    && link.origin == Origin::Up(0)
                    && link.path.len() == 1
                {
                    targets.retain(|target| !matches!(target, Target::Undeclared));
                }
                targets
            }
        }
    }

    pub(super) fn follow(&self, place: &ScopeRef, link: &Link, effort: Effort) -> Vec<Target> {
        let mut path = link.path.iter().peekable();
        let mut targets = match &link.origin {
            Origin::Up(levels) => {
                let start = place.outwards().nth(*levels).unwrap_or(place);
                match path.next() {
                    Some(name) => self.lexical(start, name, effort),
                    None => vec![Target::Module(start.clone())],
                }
            }
            Origin::Module(specifier) => {
                match place.source.language.locate(self.reader, &place.source.path, specifier) {
                    Location::File(file) => self.open(&file, effort).into_iter().collect(),
                    Location::Missing => Vec::new(),
                    Location::Foreign => vec![Target::Foreign],
                }
            }
        };
        while let Some(name) = path.next() {
            // A module and a function may share a name, and only the module leads further.
            if targets.iter().any(|target| matches!(target, Target::Module(_))) {
                targets.retain(|target| matches!(target, Target::Module(_)));
            }
            let last = path.peek().is_none();
            targets =
                targets.iter().flat_map(|target| self.step(target, name, last, effort)).collect();
        }
        targets
    }

    fn lexical(&self, place: &ScopeRef, name: &str, effort: Effort) -> Vec<Target> {
        let mut found =
            place.outwards().map(|place| self.lookup(place, name, View::Inside, effort));
        let found = found.find(|targets| !targets.is_empty());
        let found =
            found.or_else(|| Some(self.globals(place, name)).filter(|targets| !targets.is_empty()));
        found
            .or_else(|| self.unseen(place, name, effort).map(|it| vec![it]))
            .unwrap_or(vec![Target::Undeclared])
    }

    fn step(&self, from: &Target, name: &str, last: bool, effort: Effort) -> Vec<Target> {
        match from {
            Target::Module(place) => {
                let views: &[View] = match (place.source.language.imports_private_names(), last) {
                    (false, _) => &[View::Outside],
                    (true, true) => &[View::Outside, View::Inside],
                    (true, false) => &[View::Inside],
                };
                let mut found = views.iter().map(|&view| self.lookup(place, name, view, effort));
                found.find(|targets| !targets.is_empty()).unwrap_or_else(|| {
                    let open = || {
                        self.table(place, View::Outside, effort)
                            .keys()
                            .any(|it| it.starts_with(FOREIGN_STAR))
                    };
                    self.unseen(place, name, effort)
                        .or_else(|| open().then_some(Target::Foreign))
                        .into_iter()
                        .collect()
                })
            }
            Target::Item(place, item) => {
                match item.members.iter().find(|member| member.name == name) {
                    Some(member) => vec![Target::Item(place.clone(), member.clone())],
                    None => vec![Target::Foreign],
                }
            }
            Target::Undeclared => vec![Target::Foreign],
            other => vec![other.clone()],
        }
    }

    pub(super) fn lookup(
        &self,
        place: &ScopeRef,
        name: &str,
        view: View,
        effort: Effort,
    ) -> Vec<Target> {
        let own: Vec<_> =
            place.offers(name, view).flat_map(|offer| self.meaning(&offer, effort)).collect();
        if !own.is_empty() || place.scope.stars.is_empty() {
            return own;
        }
        let table = self.table(place, view, effort);
        table
            .get(name)
            .into_iter()
            .flatten()
            .flat_map(|offer| self.meaning(offer, effort))
            .collect()
    }

    /// A name that a scope may have although no declaration shows it.
    pub(super) fn unseen(&self, place: &ScopeRef, name: &str, effort: Effort) -> Option<Target> {
        let source = &place.source;
        match source.language.submodule(self.reader, &source.path, name) {
            Some(file) => self.open(&file, effort),
            None => place.may_hide(name).then(|| Target::Unreadable(source.path.clone())),
        }
    }

    /// The global declarations of `name` in the changed files, as seen from `place`.
    pub(super) fn globals(&self, place: &ScopeRef, name: &str) -> Vec<Target> {
        let peers = self
            .changed_scopes()
            .iter()
            .filter(|peer| peer.scope.namespace == place.scope.namespace);
        let offers = peers.flat_map(|peer| peer.offers(name, View::Inside));
        let global = offers.filter(|offer| offer.binding.reach == Reach::Global);
        global.flat_map(|offer| self.meaning(&offer, Effort::Full)).collect()
    }

    /// The members that `item` gets from its own file and from the changed files.
    pub(super) fn extensions(
        &self,
        place: &ScopeRef,
        item: &Rc<Item>,
    ) -> Vec<(ScopeRef, Rc<Item>)> {
        let is_changed = self.changed.contains(place.source.path.as_str());
        let own =
            if is_changed { Vec::new() } else { ScopeRef::of(place.source.clone()).with_inner() };
        let mut found = Vec::new();
        for host in self.changed_scopes().iter().chain(&own) {
            let mut blocks =
                host.scope.extensions.iter().filter(|block| block.name == item.name).peekable();
            let means_item = |target: &Target| match target {
                Target::Item(_, other) => Rc::ptr_eq(other, item),
                _ => false,
            };
            if blocks.peek().is_some()
                && self.lexical(host, &item.name, Effort::Full).iter().any(means_item)
            {
                found.extend(blocks.map(|block| (host.clone(), block.clone())));
            }
        }
        found
    }

    pub(super) fn changed_scopes(&self) -> &[ScopeRef] {
        self.changed_scopes.get_or_init(|| {
            let sources = self.files.iter().filter_map(|path| self.reader.source(path));
            sources.flat_map(|source| ScopeRef::of(source).with_inner()).collect()
        })
    }
}
