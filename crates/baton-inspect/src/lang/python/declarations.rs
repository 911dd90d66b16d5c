//! Functions, classes and variables.

use std::rc::Rc;

use super::hints::{last_word, ty};
use crate::lang::{default_value, join_accessors, listed, segments};
use crate::outline::{Access, BreaksOnAdd, Item, Kind, Param, Passing, Type};
use crate::syntax::Syntax;
use crate::words::{mentions, words};

/// Decorators after which the name no longer means a function with the written signature.
const REPLACING: &str = "command group route get post put patch delete websocket fixture task";
/// Special methods that every object has.
const INHERITED: &str = "__repr__ __str__ __eq__ __ne__ __hash__ __format__ __dir__ __del__ __reduce__ __reduce_ex__ \
    __getstate__ __setstate__ __setattr__ __delattr__ __getattribute__ __init_subclass__ __post_init__ __new__";

const LITERALS: &str = "string integer float true false";
const COLLECTIONS: &str = "list tuple set dictionary";

/// Special attributes that only tune a class.
const SETTINGS: &str = "__slots__ __doc__ __module__ __match_args__ __test__";

/// The statements of a block, with those under `if`, `try` and `with`.
pub(super) fn statements(block: Syntax<'_>) -> Vec<Syntax<'_>> {
    let nests = "if_statement elif_clause else_clause try_statement except_clause finally_clause with_statement block";
    let own = block.children().filter(|it| !it.field_text("condition").starts_with("__name__"));
    own.flat_map(|it| if listed(nests, it.kind()) { statements(it) } else { vec![it] }).collect()
}

/// The functions and classes among `statements`. An implementation replaces its overloads.
pub(super) fn definitions(statements: &[Syntax], in_class: bool) -> Vec<Item> {
    let mut found: Vec<(Item, bool)> = Vec::new();
    for statement in statements {
        let node = statement.field("definition").unwrap_or(*statement);
        let decorators =
            statement.children().filter(|it| it.kind() == "decorator").filter_map(Syntax::first);
        let decorators: Vec<_> =
            decorators.map(|it| last_word(it.field("function").unwrap_or(it))).collect();
        let item = match node.kind() {
            "function_definition" => function(node, &decorators, in_class),
            "class_definition" => class(node, &decorators),
            "type_alias_statement" => Item::new(
                words(node.field_text("left")).next().unwrap_or_default(),
                Kind::Alias,
                node.span(None),
            ),
            _ => continue,
        };
        while found.last().is_some_and(|(last, is_overload)| *is_overload && last.name == item.name)
            && !decorators.contains(&"overload")
        {
            found.pop();
        }
        found.push((item, decorators.contains(&"overload")));
    }
    found.into_iter().map(|(item, _)| item).collect()
}

/// The variables that an assignment makes.
pub(super) fn assigned(node: Syntax) -> Vec<Item> {
    let (Some(left), right) = (node.field("left"), node.field("right")) else { return Vec::new() };
    let targets =
        if left.kind().contains("pattern") { left.children().collect() } else { vec![left] };
    let variable = |target: Syntax| {
        let mut item = Item::new(target.text(), Kind::Value, node.span(None));
        let is_typing = |it: &Syntax| it.kind() == "subscript" || it.field_text("operator") == "|";
        let is_type_name = item.name.trim_start_matches('_').starts_with(char::is_uppercase)
            && item.name.contains(char::is_lowercase);
        match right.filter(|it| {
            is_type_name && is_typing(it)
                || it.field("value").is_some_and(|it| listed("Union Optional", last_word(it)))
        }) {
            Some(right) => (item.kind, item.ty) = (Kind::Alias, ty(right)),
            None if right.is_some_and(|it| it.field_text("function").ends_with("TypeVar")) => {
                item.kind = Kind::Alias
            }
            None => item.ty = node.field("type").map(ty).unwrap_or_default(),
        }
        item.is_data = right.is_some_and(is_data);
        item.span.body = right.filter(|_| item.is_data).map(Syntax::digest);
        item
    };
    let chained = right.filter(|it| it.kind() == "assignment").map(assigned).unwrap_or_default();
    targets
        .into_iter()
        .filter(|it| it.kind() == "identifier")
        .map(variable)
        .chain(chained)
        .collect()
}

/// A body without its docstring. A single statement that uses nothing of its object may be a
/// stub, whose hints are all it has.
fn code_digest(body: Syntax) -> Option<u64> {
    let is_docstring = |it: &Syntax| it.first().is_some_and(|it| it.kind() == "string");
    let docstring =
        body.first().filter(|it| it.kind() == "expression_statement" && is_docstring(it));
    let statements = body.children().count() - usize::from(docstring.is_some());
    let uses_object = body.children().next_back().is_some_and(|it| it.text().contains("self."));
    (statements > 1 || statements == 1 && uses_object).then(|| body.digest_without(docstring))
}

fn is_data(value: Syntax) -> bool {
    listed(LITERALS, value.kind()) || listed(COLLECTIONS, value.kind())
}

fn function(node: Syntax, decorators: &[&str], in_class: bool) -> Item {
    let name = node.field_text("name");
    let mut item = Item::new(name, Kind::Function, node.span(node.field("body")));
    item.span.body = node.field("body").and_then(code_digest);
    let has = |list: &str| decorators.iter().any(|it| listed(list, it));
    if has("abstractmethod") {
        item.breaks_on_add = BreaksOnAdd::Everyone;
    }
    item.overrides = has("override") || listed(INHERITED, name);
    if has("setter") {
        return Item { kind: Kind::Value, is_data: true, access: Access::Setter, ..item };
    }
    if has(REPLACING) || has("deleter") {
        item.hidden = has("deleter");
        return Item { kind: Kind::Value, ..item };
    }
    item.ty = node
        .field("return_type")
        .filter(|_| !has("contextmanager asynccontextmanager"))
        .map(ty)
        .unwrap_or_default();
    if decorators.iter().any(|it| it.ends_with("property")) {
        let access = if has("property") { Access::ReadOnly } else { Access::Variable };
        return Item { kind: Kind::Value, is_data: true, access, ..item };
    }
    if item.ty == Type::named("None") {
        item.ty = Type::named("void");
    }
    // A decorator may change how it is called, and a generator is not awaited.
    let is_plain = decorators
        .iter()
        .all(|it| listed("staticmethod classmethod abstractmethod override final", it));
    item.is_async =
        (is_plain && !mentions(node.field_text("body"), "yield")).then(|| node.has("async"));
    item.params = parameters(node);
    if in_class && !has("staticmethod") && item.params.first().is_some_and(|it| !it.rest) {
        item.params.remove(0);
    }
    item.offer("callable on the class", has("staticmethod classmethod"));
    if name == "__init__" {
        item.constructs();
    } else if name.starts_with("__") && !listed("__call__ __new__", name) {
        item.params.iter_mut().for_each(|param| param.passing = Passing::Position);
    }
    item
}

fn parameters(function: Syntax) -> Vec<Param> {
    let mut params: Vec<Param> = Vec::new();
    let mut passing = Passing::Either;
    for node in function.children_of("parameters") {
        let written = node
            .field("name")
            .or(node.first().filter(|_| node.kind() == "typed_parameter"))
            .unwrap_or(node)
            .text();
        let name = written.trim_start_matches('*');
        let rest = name != written;
        if written == "/" {
            params.iter_mut().for_each(|param| param.passing = Passing::Position);
        } else if !name.is_empty() {
            let default = node.field("value");
            let own = match passing {
                _ if written.starts_with("**") => Passing::Name,
                Passing::Either if rest || name.starts_with('_') => Passing::Position,
                other => other,
            };
            let mut ty = node.field("type").map(ty).unwrap_or_default();
            if default.is_some_and(|it| it.kind() == "none") {
                ty = Type::union([ty, Type::named("None")]);
            }
            // An optional parameter with a leading underscore is private.
            if !(name.starts_with('_') && default.is_some()) {
                params.push(Param {
                    name: name.to_owned(),
                    ty,
                    passing: own,
                    optional: default.is_some(),
                    rest,
                    default: default.map(|it| default_value(it, LITERALS)),
                });
            }
        }
        if rest {
            passing = Passing::Name;
        }
    }
    params
}

fn class(node: Syntax, decorators: &[&str]) -> Item {
    let mut item = Item::new(node.field_text("name"), Kind::Nominal, node.span(node.field("body")));
    let bases =
        node.children_of("superclasses").filter(|it| !listed("keyword_argument call", it.kind()));
    let bases: Vec<_> = bases.map(|it| it.field("value").unwrap_or(it)).collect();
    let extends = |list: &str| bases.iter().any(|it| listed(list, last_word(*it)));
    let real = bases
        .iter()
        .filter(|it| !listed("object Generic Protocol ABC TypedDict NamedTuple", last_word(**it)));
    item.bases = real.map(|it| Type::Named(segments(it.text(), "."), Vec::new())).collect();
    item.bases.extend(extends("TypedDict").then(|| Type::named("dict")));
    let body = node.field("body").map(statements).unwrap_or_default();
    let mut members = definitions(&body, true);
    join_accessors(&mut members);
    let assignments =
        || body.iter().filter_map(|it| it.first()).filter(|it| it.kind() == "assignment");
    let by_name = extends("BaseModel BaseSettings TypedDict");
    let is_record = by_name
        || extends("NamedTuple")
        || decorators.iter().any(|it| listed("dataclass define frozen", it));
    if is_record
        && !members.iter().any(Item::is_constructor)
        && !node.field_text("superclasses").contains("total")
    {
        let params = assignments()
            .filter_map(|it| field(it, if by_name { Passing::Name } else { Passing::Either }))
            .collect();
        members.push(Item {
            params,
            overrides: true,
            ..Item::new("__init__", Kind::Function, item.span.clone())
        });
    }
    members.extend(assignments().flat_map(assigned).map(|it| Item {
        overrides: listed(INHERITED, &it.name) || listed(SETTINGS, &it.name),
        ..it
    }));
    for initialiser in body.iter().filter(|it| it.field_text("name") == "__init__") {
        initialiser.visit(|part| {
            let target = part
                .field("left")
                .filter(|it| part.kind() == "assignment" && it.field_text("object") == "self");
            let name = target
                .map(|it| it.field_text("attribute"))
                .filter(|name| members.iter().all(|it| it.name != *name));
            members.extend(name.map(|name| Item {
                is_data: part.field("right").is_some_and(is_data),
                ..Item::new(name, Kind::Value, part.span(None))
            }));
            part.kind() != "class_definition"
        });
    }
    let is_private =
        |name: &str| name.starts_with('_') && !(name.starts_with("__") && name.ends_with("__"));
    item.members = members
        .into_iter()
        .map(|it| Rc::new(Item { hidden: it.hidden || is_private(&it.name), ..it }))
        .collect();
    item
}

/// The constructor parameter that a field of a dataclass or the like gives.
fn field(node: Syntax, passing: Passing) -> Option<Param> {
    let (name, annotation, value) =
        (node.field_text("left"), node.field("type")?, node.field("right"));
    let text = value.map_or("", Syntax::text);
    let is_bare_field = value
        .is_some_and(|it| it.field_text("function").to_lowercase().ends_with("field"))
        && !text.contains("default")
        && !text.contains("factory")
        && value
            .and_then(|it| it.children_of("arguments").next())
            .is_none_or(|it| listed("keyword_argument ellipsis", it.kind()));
    let optional = value.is_some() && !is_bare_field || annotation.text().contains("NotRequired");
    let is_parameter = !name.starts_with('_')
        && !annotation.text().contains("ClassVar")
        && !text.contains("init=False");
    is_parameter.then(|| Param { name: name.to_owned(), passing, optional, ..Param::default() })
}
