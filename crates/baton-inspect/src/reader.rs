//! Reads and parses the files of one tree, each at most once.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::io;
use std::rc::Rc;

use crate::lang::{self, Language};
use crate::outline::Scope;
use crate::syntax::{Parsed, Syntax};
use crate::{ReadError, Tree};

/// Larger source files are generated or bundled, and are not parsed.
pub(crate) const LARGEST_SOURCE: usize = 2 << 20;

/// A failed read looks like an absent file until [`Reader::check`], which every answer must pass.
pub(crate) struct Reader<'a> {
    tree: &'a dyn Tree,
    texts: RefCell<HashMap<String, Option<Rc<str>>>>,
    sources: RefCell<HashMap<String, Option<Rc<Source>>>>,
    failure: RefCell<Option<(String, io::Error)>>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(tree: &'a dyn Tree) -> Self {
        Self {
            tree,
            texts: RefCell::default(),
            sources: RefCell::default(),
            failure: RefCell::default(),
        }
    }

    fn noting<T: Default>(&self, path: &str, result: io::Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert((path.to_owned(), error));
            T::default()
        })
    }

    pub(crate) fn check(&self) -> Result<(), ReadError> {
        self.failure.borrow().as_ref().map_or(Ok(()), |(path, error)| {
            Err(ReadError {
                path: path.clone(),
                source: io::Error::new(error.kind(), error.to_string()),
            })
        })
    }

    pub(crate) fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.noting(path, self.tree.read(path))
    }

    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        self.noting(folder, self.tree.list(folder))
    }

    pub(crate) fn find(&self, folder: &str, words: &[&str]) -> Vec<String> {
        if words.is_empty() {
            Vec::new()
        } else {
            self.noting(folder, self.tree.find(folder, words))
        }
    }

    pub(crate) fn text(&self, path: &str) -> Option<Rc<str>> {
        let read = || {
            Some(String::from_utf8_lossy(&self.bytes(path)?).trim_start_matches('\u{feff}').into())
        };
        self.texts.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
    }

    pub(crate) fn exists(&self, path: &str) -> bool {
        self.text(path).is_some()
    }

    /// The file at `path`, if it exists and is in a language that can be read.
    pub(crate) fn source(&self, path: &str) -> Option<Rc<Source>> {
        let language = lang::of(path)?;
        let parse = || Source::new(path, self.text(path)?, language).map(Rc::new);
        self.sources.borrow_mut().entry(path.to_owned()).or_insert_with(parse).clone()
    }
}

pub(crate) struct Source {
    pub path: String,
    pub text: Rc<str>,
    pub language: &'static dyn Language,
    /// Why part of the file could not be read.
    pub flaw: Option<String>,
    parsed: Parsed,
    outline: OnceCell<Rc<Scope>>,
}

impl Source {
    fn new(path: &str, text: Rc<str>, language: &'static dyn Language) -> Option<Self> {
        let grammar = language.grammar(path);
        let too_large = text.len() > LARGEST_SOURCE;
        let mut parsed =
            Parsed::new(&grammar, if too_large { String::new() } else { text.to_string() })?;
        if parsed.root().error().is_some() {
            let mut simpler = text.to_string();
            for range in language.unknown_syntax(&text) {
                simpler.replace_range(range.clone(), &" ".repeat(range.len()));
            }
            if *simpler != *text {
                parsed = Parsed::new(&grammar, simpler)?;
            }
        }
        let flaw = match parsed.root().error() {
            Some(error) => Some(format!("line {} cannot be parsed", error.line())),
            None => too_large.then(|| format!("it is larger than {} MiB", LARGEST_SOURCE >> 20)),
        };
        Some(Self { path: path.to_owned(), text, language, flaw, parsed, outline: OnceCell::new() })
    }

    pub(crate) fn root(&self) -> Syntax<'_> {
        self.parsed.root()
    }

    pub(crate) fn outline(&self) -> &Rc<Scope> {
        self.outline.get_or_init(|| Rc::new(self.language.outline(&self.path, self.root())))
    }
}
