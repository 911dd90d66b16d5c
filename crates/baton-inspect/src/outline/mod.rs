//! What a file declares, in terms that all languages share.

mod item;

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

pub(crate) use item::{Access, BreaksOnAdd, DefaultValue, Item, Kind, Param, Passing, Type};

/// The names of a file, an inline module, a namespace or an object literal.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Scope {
    pub bindings: BTreeMap<String, Vec<Binding>>,
    pub stars: Vec<Star>,
    /// Members given to a type away from its declaration, as by `impl`. Named after the type.
    pub extensions: Vec<Rc<Item>>,
    /// Code that makes names which syntax does not show, such as a macro call.
    pub generators: String,
    /// The digests of the macro calls whose items cannot be seen.
    pub unread_calls: Vec<u64>,
    /// Nothing here lists the exports, so any name that can be imported is public.
    pub by_convention: bool,
    /// What qualifies the [`Reach::Global`] names.
    pub namespace: String,
}

impl Scope {
    pub(crate) fn bind(&mut self, name: &str, reach: Reach, span: Span, meaning: Meaning) {
        self.bindings.entry(name.to_owned()).or_default().push(Binding { reach, span, meaning });
    }

    pub(crate) fn declare(&mut self, reach: Reach, item: Item) {
        self.bind(&item.name.clone(), reach, item.span.clone(), Meaning::Item(Rc::new(item)));
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Binding {
    pub reach: Reach,
    pub span: Span,
    pub meaning: Meaning,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reach {
    Private,
    Public,
    /// Seen from outside only, as `b` in `export { a as b }`.
    Exported,
    /// Public with no entry point leading to it, as in Kotlin or with `#[macro_export]`.
    Global,
}

impl Reach {
    pub(crate) fn public_if(public: bool) -> Self {
        if public { Self::Public } else { Self::Private }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Meaning {
    Item(Rc<Item>),
    Scope(Rc<Scope>),
    Link(Rc<Link>),
}

impl From<Link> for Meaning {
    fn from(link: Link) -> Self {
        Self::Link(Rc::new(link))
    }
}

/// A reference to something declared elsewhere: start at `origin` and look up each name of `path`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Link {
    pub origin: Origin,
    pub path: Vec<String>,
}

impl Link {
    pub(crate) fn here(path: Vec<String>) -> Self {
        Self { origin: Origin::Up(0), path }
    }

    pub(crate) fn module(specifier: &str, name: Option<&str>) -> Self {
        let path = name.into_iter().map(str::to_owned).collect();
        Self { origin: Origin::Module(specifier.to_owned()), path }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.origin {
            Origin::Module(specifier) if self.path.is_empty() => f.write_str(specifier),
            _ => f.write_str(&self.path.join(".")),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Origin {
    /// This many scopes further out in the same file.
    Up(usize),
    /// A specifier for the language to locate.
    Module(String),
}

/// An import of all the names of a module.
#[derive(Debug, PartialEq)]
pub(crate) struct Star {
    pub public: bool,
    pub span: Span,
    pub link: Link,
}

/// A declaration's position and text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Span {
    pub line: usize,
    pub header: String,
    /// A digest of the whole declaration, body included.
    pub digest: u64,
    /// A digest of the code that the header describes, where that is more than a stub.
    pub body: Option<u64>,
    pub damaged: bool,
}

/// All sites are equal, so that `==` on outlines ignores positions and bodies.
impl PartialEq for Span {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
