//! One declaration: its signature, its members and its types.

use std::rc::Rc;

use super::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Kind {
    /// A constant, variable or property. With [`Type::Unknown`], it could be anything.
    #[default]
    Value,
    Function,
    /// A type known by its name: a class, struct, enum or trait.
    Nominal,
    /// A type known by its members, such as a TypeScript interface.
    Shape,
    Alias,
}

/// Who is broken when this member is added.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum BreaksOnAdd {
    #[default]
    Nobody,
    /// Those who build the value and pass it in.
    Callers,
    /// Those who implement the type, or call a constructor that took nothing.
    Everyone,
}

/// How users can set a value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Access {
    /// Nothing stops them, whether or not they are meant to.
    #[default]
    Variable,
    Setter,
    ReadOnly,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Item {
    pub name: String,
    pub kind: Kind,
    pub span: Span,
    /// It is not part of the API.
    pub hidden: bool,
    /// A member that is inherited or implied once its declaration is gone.
    pub overrides: bool,
    pub breaks_on_add: BreaksOnAdd,
    /// Users can neither build nor implement it.
    pub is_sealed: bool,
    /// Whether a call must be awaited, where that can be told.
    pub is_async: Option<bool>,
    /// A value that is no function unless its type says so: a computed property, or a literal.
    pub is_data: bool,
    pub access: Access,
    /// The parameters that a result borrows from, where it shows a lifetime.
    pub borrows: Option<Vec<usize>>,
    /// The trait of which this member is the implementation.
    pub implements: Option<Type>,
    pub generics: Vec<Param>,
    pub params: Vec<Param>,
    /// The type of a value, the result of a function, or what an alias stands for.
    pub ty: Type,
    pub members: Vec<Rc<Item>>,
    pub bases: Vec<Type>,
    /// Qualities that users may rely on, such as `const` or `open`. Losing one breaks them.
    pub offers: Vec<String>,
    /// What users must satisfy, such as `unsafe` or a bound. Gaining one breaks them.
    pub demands: Vec<String>,
    /// What it asks of the type parameters of its owner, by position, or of others.
    pub limits: Vec<(Option<usize>, String)>,
    /// What may or may not stand in users' way, such as a feature flag. Gaining one is listed.
    pub risks: Vec<String>,
}

impl Item {
    pub(crate) fn new(name: &str, kind: Kind, span: Span) -> Self {
        Self { name: name.to_owned(), kind, span, ..Self::default() }
    }

    /// The type that has the members of all `parts`.
    pub(crate) fn intersection(parts: &[Type]) -> Self {
        let mut item = Self { kind: Kind::Shape, ..Self::default() };
        for part in parts {
            match part {
                Type::Inline(shape) if shape.kind == Kind::Shape => {
                    item.members.extend(shape.members.iter().cloned());
                }
                base => item.bases.push(base.clone()),
            }
        }
        item
    }

    pub(crate) fn offer(&mut self, quality: &str, present: bool) {
        self.offers.extend(present.then(|| quality.to_owned()));
    }

    pub(crate) fn demand(&mut self, quality: &str, present: bool) {
        self.demands.extend(present.then(|| quality.to_owned()));
    }

    /// Records a quality that breaks users whether it is added or removed, such as `static`.
    pub(crate) fn invariant(&mut self, quality: &str, present: bool) {
        self.offer(quality, present);
        self.demand(quality, present);
    }

    /// Marks this function as the constructor that replaces an implied one without parameters.
    pub(crate) fn constructs(&mut self) {
        self.overrides = self.params.is_empty();
        if self.params.iter().any(Param::is_required) {
            self.breaks_on_add = BreaksOnAdd::Everyone;
        }
    }

    /// Whether users can make a value of this type without the library.
    pub(crate) fn is_structural(&self) -> bool {
        matches!(self.kind, Kind::Shape | Kind::Alias)
    }

    /// Whether this member may be absent.
    pub(crate) fn is_optional(&self) -> bool {
        self.offers.iter().any(|it| it == "optional")
            || self.kind == Kind::Value
                && self.ty.alternatives().contains(&Type::named("undefined"))
    }

    pub(crate) fn is_constructor(&self) -> bool {
        matches!(self.name.as_str(), "constructor" | "__init__" | "__new__")
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Param {
    pub name: String,
    pub ty: Type,
    pub passing: Passing,
    pub optional: bool,
    /// Takes all the remaining arguments.
    pub rest: bool,
    pub default: Option<DefaultValue>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DefaultValue {
    pub digest: u64,
    /// It is a plain number, string or boolean.
    pub is_literal: bool,
}

impl Param {
    pub(crate) fn is_required(&self) -> bool {
        !self.optional && !self.rest
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Passing {
    #[default]
    Position,
    Name,
    Either,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Type {
    /// Not written, so it is compatible with any type.
    #[default]
    Unknown,
    /// The type that every value has.
    Any,
    Named(Vec<String>, Vec<Type>),
    /// A single value, and the name of the type that it belongs to.
    Literal(String, &'static str),
    Union(Vec<Type>),
    /// Several bounds at once.
    All(Vec<Type>),
    /// A function type or an object type.
    Inline(Rc<Item>),
    /// A type that only a type checker can compare with another: `Omit<A, "b">`, or `Iterable[A]`.
    Computed(Box<Type>),
    /// Any other construction: its fixed tokens and the types within.
    Form(String, Vec<Type>),
}

impl Type {
    /// The owner's type parameter at this position, whatever it is called.
    pub(crate) fn positional_name(position: usize) -> String {
        format!("#{position}")
    }

    pub(crate) fn named(name: &str) -> Self {
        Self::Named(vec![name.to_owned()], Vec::new())
    }

    /// Any one of `types`, with nested unions flattened.
    pub(crate) fn union(types: impl IntoIterator<Item = Self>) -> Self {
        let mut all: Vec<_> = types.into_iter().flat_map(|ty| ty.alternatives().to_vec()).collect();
        if all.contains(&Self::Unknown) {
            Self::Unknown
        } else if all.len() == 1 {
            all.remove(0)
        } else {
            Self::Union(all)
        }
    }

    pub(crate) fn alternatives(&self) -> &[Self] {
        match self {
            Self::Union(types) => types,
            _ => std::slice::from_ref(self),
        }
    }

    pub(crate) fn bounds(&self) -> &[Self] {
        match self {
            Self::All(types) => types,
            _ => std::slice::from_ref(self),
        }
    }

    /// This type with each plain name in `values` replaced.
    pub(crate) fn substitute(&self, values: &[(&str, Type)]) -> Self {
        let each = |types: &[Type]| types.iter().map(|ty| ty.substitute(values)).collect();
        match self {
            Self::Named(path, args) => match values.iter().find(|(name, _)| path == &[*name]) {
                Some((_, value)) => value.clone(),
                // Nothing is known of `T::Item` if nothing is of `T`.
                None if values.iter().any(|(name, value)| {
                    *value == Self::Unknown && path.first().is_some_and(|it| it == name)
                }) =>
                {
                    Self::Unknown
                }
                None => Self::Named(path.clone(), each(args)),
            },
            Self::Union(types) => Self::Union(each(types)),
            Self::All(types) => Self::All(each(types)),
            Self::Form(form, types) => Self::Form(form.clone(), each(types)),
            Self::Computed(ty) => Self::Computed(Box::new(ty.substitute(values))),
            Self::Inline(item) => Self::Inline(Rc::new(item.substitute(values))),
            Self::Unknown | Self::Any | Self::Literal(..) => self.clone(),
        }
    }
}

impl Item {
    pub(crate) fn substitute(&self, values: &[(&str, Type)]) -> Self {
        let mut item = self.clone();
        let params = item.params.iter_mut().chain(&mut item.generics).map(|param| &mut param.ty);
        for ty in params.chain(&mut item.bases).chain([&mut item.ty]) {
            *ty = ty.substitute(values);
        }
        for member in &mut item.members {
            *member = Rc::new(member.substitute(values));
        }
        item
    }
}
