//! Annotations. They are not enforced at run time, so only concrete types can show a break.

use crate::lang::{listed, segments};
use crate::outline::Type;
use crate::syntax::{Parsed, Syntax};
use crate::words::words;

/// These fit whatever was written before or after.
const OPEN: &str = "Any AnyStr object Self TypeAlias NoReturn Never Unpack";
/// Types of other names may fit these.
const ABSTRACT: &str = "Callable Iterable Iterator Generator Sequence Collection Mapping MutableMapping \
    MutableSequence AbstractSet Container Awaitable Coroutine AsyncIterable AsyncIterator AsyncGenerator IO TextIO \
    BinaryIO type TypeGuard TypeIs Hashable ContextManager PathLike";

pub(super) fn last_word(node: Syntax<'_>) -> &str {
    words(node.text()).last().unwrap_or_default()
}

pub(super) fn ty(node: Syntax) -> Type {
    let (head, arguments): (_, Vec<_>) = match node.kind() {
        "type" | "parenthesized_expression" | "expression_statement" => {
            return node.first().map(ty).unwrap_or_default();
        }
        "binary_operator" | "union_type" => {
            return Type::union(node.operands().into_iter().map(ty));
        }
        "string" => return quoted(node.unquoted()).unwrap_or_default(),
        "list" => return Type::Form("[]".to_owned(), node.children().map(ty).collect()),
        "subscript" => (node.field("value").unwrap_or(node), node.children().skip(1).collect()),
        "generic_type" => (
            node.first().unwrap_or(node),
            node.child("type_parameter").into_iter().flat_map(Syntax::children).collect(),
        ),
        "identifier" | "attribute" | "none" | "member_type" => (node, Vec::new()),
        _ => return Type::Unknown,
    };
    let types = arguments.iter().copied().map(ty);
    let name = match last_word(head) {
        name if listed("List Dict Set FrozenSet Tuple Type", name) => name.to_lowercase(),
        name => name.to_owned(),
    };
    match name.as_str() {
        "Optional" => Type::union(types.chain([Type::named("None")])),
        "Union" => Type::union(types),
        "Annotated" | "Final" | "ClassVar" | "Required" | "NotRequired" => {
            types.into_iter().next().unwrap_or_default()
        }
        "float" => Type::union(["float", "int"].map(Type::named)),
        "Literal" => {
            let values = arguments.iter().map(|it| Type::Literal(it.unquoted().to_owned(), ""));
            Type::Computed(Box::new(Type::union(values)))
        }
        name if listed(ABSTRACT, name) => {
            Type::Computed(Box::new(Type::Named(vec![name.to_owned()], types.collect())))
        }
        // A short or private name is most often a type variable.
        name if listed(OPEN, name) || name.starts_with('_') || name.len() < 3 => Type::Unknown,
        name if name != last_word(head) => Type::Named(vec![name.to_owned()], types.collect()),
        _ => Type::Named(segments(head.text(), "."), types.collect()),
    }
}

/// An annotation in quotes, which may name a type before it is defined.
fn quoted(text: &str) -> Option<Type> {
    let parsed = Parsed::new(&tree_sitter_python::LANGUAGE.into(), text.to_owned())?;
    parsed.root().first().filter(|_| parsed.root().error().is_none()).map(ty)
}
