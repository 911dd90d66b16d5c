//! Rust's types and bounds. Lifetimes other than `'static` are left out.

use crate::lang::{form, segments};
use crate::outline::{Param, Type};
use crate::syntax::Syntax;

pub(super) fn ty(node: Syntax) -> Type {
    let inner = |field| node.field(field).map(ty).unwrap_or_default();
    match node.kind() {
        "type_identifier" | "scoped_type_identifier" | "primitive_type" | "lifetime"
            if !node.text().contains('<') =>
        {
            Type::Named(segments(node.text(), "::"), Vec::new())
        }
        "generic_type" => {
            let arguments = node.children_of("type_arguments").filter(|it| it.kind() != "lifetime");
            Type::Named(segments(node.field_text("type"), "::"), arguments.map(ty).collect())
        }
        // `&'static T` is `&T` with a further bound: stricter as a parameter, and compatible as a
        // result.
        "reference_type"
            if node.child("lifetime").is_some_and(|it| it.text() == "'static")
                && !node.has("mutable_specifier") =>
        {
            Type::All(vec![Type::Form("&".to_owned(), vec![inner("type")]), Type::named("'static")])
        }
        "reference_type" => Type::Form(
            if node.has("mutable_specifier") { "&mut " } else { "&" }.to_owned(),
            vec![inner("type")],
        ),
        "abstract_type" => accepting(&Type::All(node.field("trait").map(sum).unwrap_or_default())),
        "bounded_type" if node.text().starts_with("impl") => accepting(&Type::All(sum(node))),
        "higher_ranked_trait_bound" => inner("type"),
        "macro_invocation" => Type::Unknown,
        _ => form(node, ty),
    }
}

/// The bounds in `impl A + B`.
fn sum(node: Syntax) -> Vec<Type> {
    match node.kind() {
        "bounded_type" => node.children().flat_map(sum).collect(),
        "abstract_type" => node.field("trait").map(sum).unwrap_or_default(),
        _ if is_bound(&node) => with_supertraits(node),
        _ => Vec::new(),
    }
}

fn is_bound(node: &Syntax) -> bool {
    !matches!(node.kind(), "removed_trait_bound" | "use_bounds")
        && (node.kind() != "lifetime" || node.text() == "'static")
}

pub(super) fn bounds(list: Option<Syntax>) -> Vec<Type> {
    list.into_iter()
        .flat_map(Syntax::children)
        .filter(is_bound)
        .flat_map(with_supertraits)
        .collect()
}

/// A bound with its supertraits, so that changing `Copy` to `Clone` is seen as loosening it.
fn with_supertraits(bound: Syntax) -> Vec<Type> {
    let supertraits = implied(bound.text().split('<').next().unwrap_or_default()).skip(1);
    std::iter::once(ty(bound)).chain(supertraits.map(Type::named)).collect()
}

/// A trait and those that it implies.
pub(super) fn implied(name: &str) -> impl Iterator<Item = &str> {
    let implied: &[&str] = match name {
        "Copy" => &["Clone"],
        "Iterator" => &["IntoIterator"],
        "Eq" | "PartialOrd" => &["PartialEq"],
        "Ord" => &["Eq", "PartialOrd", "PartialEq"],
        _ => &[],
    };
    std::iter::once(name).chain(implied.iter().copied())
}

/// A bound, together with the concrete type that a conversion such as `Into<String>` accepts.
pub(super) fn accepting(bound: &Type) -> Type {
    let converted = match bound.bounds() {
        [Type::Named(path, target)] => match (path.last().map(String::as_str), target.as_slice()) {
            (Some("Into"), [target]) => Some(target.clone()),
            (Some("AsRef" | "Borrow"), [target]) => {
                Some(Type::Form("&".to_owned(), vec![target.clone()]))
            }
            _ => None,
        },
        _ => None,
    };
    Type::union(converted.into_iter().chain([bound.clone()]))
}

/// A concrete type may meet the bounds that replace it, and a reference may coerce to another.
pub(super) fn may_accept(old: &Type, new: &Type) -> bool {
    const DEREFERENCED: [(&str, &str); 4] =
        [("String", "str"), ("Vec<", "["), ("PathBuf", "Path"), ("OsString", "OsStr")];
    let is_generic = |ty: &Type| matches!(ty, Type::All(bounds) if !matches!(bounds.first(), Some(Type::Form(..))));
    let is_object = |ty: &Type| matches!(ty, Type::Form(form, _) if form == "dyn");
    match (old, new) {
        (Type::Form(had, old), Type::Form(has, new))
            if had == has && new.iter().any(is_object) && !old.iter().any(is_object) =>
        {
            true
        }
        (Type::Form(had, old), Type::Form(has, new)) if had.starts_with('&') && has == "&" => {
            let [old, new] = [old, new].map(|inner| inner.iter().map(spelled).collect::<String>());
            had != has && old == new
                || DEREFERENCED.iter().any(|it| old.starts_with(it.0) && new.starts_with(it.1))
        }
        _ => is_generic(new) && !is_generic(old),
    }
}

/// The type parameters of an item, with the bounds of its `where` clause.
pub(super) fn generics(item: Syntax) -> Vec<Param> {
    let clauses: Vec<_> =
        item.child("where_clause").into_iter().flat_map(Syntax::children).collect();
    let generic = |param: Syntax| {
        let name = param.field_text("name");
        let lists = clauses.iter().filter(|it| it.field_text("left") == name).chain([&param]);
        let conversions = clauses.iter().flat_map(|it| conversions(*it, name));
        let ty =
            Type::All(lists.flat_map(|it| bounds(it.field("bounds"))).chain(conversions).collect());
        Param { name: name.to_owned(), ty, optional: param.has("="), ..Param::default() }
    };
    item.children_of("type_parameters")
        .filter(|it| matches!(it.kind(), "type_parameter" | "const_parameter"))
        .map(generic)
        .collect()
}

/// `Target: From<T>` as the bound `Into<Target>` that it gives to `T`.
fn conversions(clause: Syntax, param: &str) -> Vec<Type> {
    let converse = |bound: Type| {
        let source = spelled(&bound);
        let prefix = source.strip_suffix(&format!("From<{param}>"))?;
        Some(Type::Named(vec![format!("{prefix}Into")], vec![ty(clause.field("left")?)]))
    };
    bounds(clause.field("bounds")).into_iter().filter_map(converse).collect()
}

/// A type as text, without the modules that qualify its names.
pub(super) fn spelled(ty: &Type) -> String {
    let list = |types: &[Type]| types.iter().map(spelled).collect::<Vec<_>>().join(", ");
    match ty {
        Type::Named(path, arguments) if arguments.is_empty() => {
            path.last().cloned().unwrap_or_default()
        }
        Type::Named(path, arguments) => {
            format!("{}<{}>", path.last().map_or("", String::as_str), list(arguments))
        }
        Type::Form(form, inner) if form == "[]" || form == "()" => {
            format!("{}{}{}", &form[..1], list(inner), &form[1..])
        }
        Type::Form(form, inner) => format!("{form}{}", list(inner)),
        _ => "_".to_owned(),
    }
}
