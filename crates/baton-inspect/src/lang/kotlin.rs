//! Kotlin, where a name is public by its package and not by the file that contains it.

use std::rc::Rc;

use super::{Import, Language, Part, Run, listed};
use crate::outline::{BreaksOnAdd, Item, Kind, Param, Passing, Reach, Scope, Type};
use crate::paths;
use crate::reader::Reader;
use crate::syntax::Syntax;
use crate::words::words;

pub(super) struct Kotlin;

impl Language for Kotlin {
    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_kotlin_sg::LANGUAGE.into()
    }

    fn outline(&self, path: &str, root: Syntax) -> Scope {
        let package = root.child("package_header").and_then(Syntax::first).map_or("", Syntax::text);
        let mut scope = Scope { namespace: package.to_owned(), ..Scope::default() };
        for item in root
            .children()
            .filter(|_| !path.ends_with(".kts"))
            .filter_map(|it| declaration(it, false))
        {
            scope.declare(if item.hidden { Reach::Private } else { Reach::Global }, item);
        }
        scope
    }

    fn imports(&self, _: &Reader, path: &str, root: Syntax) -> Vec<Import> {
        let package = root.child("package_header").and_then(Syntax::first).map_or("", Syntax::text);
        let source_root = paths::parent(path).strip_suffix(&package.replace('.', "/"));
        let headers =
            root.children().filter(|it| it.kind() == "import_list").flat_map(Syntax::children);
        let import = |header: Syntax| {
            let name = header.first()?.text().replace('`', "");
            let path = source_root.map(|root| paths::join(root, &name.replace('.', "/")));
            Some(Import { line: header.line(), name, separator: ".", path })
        };
        headers.filter_map(import).collect()
    }

    fn test_part<'a>(&self, statement: Syntax<'a>, _: &[Syntax<'a>]) -> Part<'a> {
        let is = |list: &str| modifiers(statement).iter().any(|it| listed(list, it));
        let (name, run) = (name(statement).to_owned(), Run::skipped_if(is("Ignore Disabled")));
        match statement.child("class_body") {
            Some(body) => Part::Suite { name, run, body },
            None if is("Test ParameterizedTest RepeatedTest TestFactory") => {
                Part::Test { name, run, body: statement.child("function_body") }
            }
            None if matches!(statement.kind(), "import_list" | "package_header") => Part::Import,
            None if name.is_empty()
                || is(
                    "Before BeforeEach BeforeAll BeforeTest After AfterEach AfterAll AfterTest Rule override",
                ) =>
            {
                Part::Setup(run)
            }
            None => Part::Helper(name),
        }
    }

    /// An application's modules have no outside users, unless they are published.
    fn publishes_globals(&self, reader: &Reader, path: &str) -> bool {
        let build = |folder: &str| {
            ["build.gradle.kts", "build.gradle", "pom.xml"]
                .iter()
                .find_map(|it| reader.text(&paths::join(folder, it)))
        };
        let Some(script) = paths::ancestors(path).find_map(build) else { return false };
        let says = |script: &str, list: &str| list.split(' ').any(|it| script.contains(it));
        let is_application = |script: &str| {
            says(script, "android.application androidApplication springframework.boot mainClass")
        };
        let has_application =
            is_application(&script) || build("app").is_some_and(|it| is_application(&it));
        says(&script, "maven-publish maven.publish mavenPublish explicitApi distributionManagement")
            || !has_application && says(&script, "java-library android.library androidLibrary")
    }
}

fn name(node: Syntax<'_>) -> &str {
    let holder = node.child("variable_declaration").unwrap_or(node);
    holder
        .child("simple_identifier")
        .or(holder.child("type_identifier"))
        .map_or("", Syntax::unquoted)
}

/// The modifiers, and the names of the annotations.
fn modifiers(node: Syntax<'_>) -> Vec<&str> {
    let all = node.child("modifiers").into_iter().flat_map(Syntax::children);
    all.filter_map(|it| words(it.text().split('(').next()?).last()).collect()
}

fn declaration(node: Syntax, in_interface: bool) -> Option<Item> {
    let modifiers = modifiers(node);
    let is = |list: &str| modifiers.iter().any(|it| listed(list, it));
    let body =
        ["function_body", "class_body", "enum_class_body", "getter", "=", "property_delegate"]
            .iter()
            .find_map(|it| node.child(it));
    let span = node.span(body.filter(|_| node.kind() != "type_alias"));
    let mut item = Item {
        hidden: is("private internal"),
        overrides: is("override"),
        ..Item::new(name(node), Kind::Value, span)
    };
    item.ty = typed(node.child("variable_declaration").unwrap_or(node));
    let generic = |it: Syntax| Param {
        name: name(it).to_owned(),
        ty: it.children().find(is_type).map_or(Type::Any, ty),
        ..Param::default()
    };
    item.generics =
        node.child("type_parameters").into_iter().flat_map(Syntax::children).map(generic).collect();
    item.params.extend(
        node.field("receiver").and_then(|it| it.children().find(is_type)).map(|it| Param {
            name: "this".to_owned(),
            ty: ty(it),
            ..Param::default()
        }),
    );
    match node.kind() {
        "function_declaration" | "secondary_constructor" | "primary_constructor" => {
            item.kind = Kind::Function;
            item.params.extend(parameters(node.child("function_value_parameters").unwrap_or(node)));
            item.invariant("suspending", is("suspend"));
            if item.ty == Type::Unknown && !body.is_some_and(|it| it.text().starts_with('=')) {
                item.ty = Type::named("void");
            }
            if node.kind() != "function_declaration" {
                item.name = "constructor".to_owned();
                item.constructs();
                item.breaks_on_add = BreaksOnAdd::Nobody;
            }
        }
        "property_declaration" | "class_parameter" => {
            item.is_data = true;
            let is_guarded = node.child("setter").is_some_and(|it| it.has("modifiers"));
            item.offer(
                "writable",
                node.child("binding_pattern_kind")?.text() == "var" && !is_guarded,
            );
        }
        "class_declaration" | "object_declaration" | "companion_object" => class(node, &mut item),
        "type_alias" => item.kind = Kind::Alias,
        "enum_entry" => {}
        _ => return None,
    }
    if item.kind != Kind::Nominal
        && (is("abstract") || in_interface && body.is_none())
        && !item.overrides
    {
        item.breaks_on_add = BreaksOnAdd::Everyone;
    }
    item.offer("open", is("open abstract") || node.has("interface") && !is("sealed"));
    item.demand("abstract", item.kind == Kind::Nominal && is("abstract sealed"));
    item.is_sealed = is("sealed");
    item.demand("protected", is("protected"));
    for quality in ["data", "const", "operator", "infix"] {
        item.offer(quality, is(quality));
    }
    Some(item)
}

fn class(node: Syntax, item: &mut Item) {
    item.kind = Kind::Nominal;
    if item.name.is_empty() {
        item.name = "Companion".to_owned();
    }
    let bases =
        node.children().filter(|it| it.kind() == "delegation_specifier").filter_map(Syntax::first);
    item.bases = bases.map(|it| if is_type(&it) { ty(it) } else { typed(it) }).collect();
    let primary = node.child("primary_constructor");
    let body = node.child("class_body").or(node.child("enum_class_body"));
    let parts = primary
        .filter(|_| !node.has("enum"))
        .into_iter()
        .chain(primary.into_iter().chain(body).flat_map(Syntax::children));
    let is_open_interface = node.has("interface") && !modifiers(node).contains(&"sealed");
    let mut members: Vec<Item> = Vec::new();
    for part in parts {
        // An accessor on a line of its own is parsed as the next member.
        match (part.kind(), members.last_mut()) {
            ("getter", Some(property)) => property.breaks_on_add = BreaksOnAdd::Nobody,
            ("setter", Some(property)) if part.has("modifiers") => {
                property.offers.retain(|it| it != "writable")
            }
            _ => members.extend(declaration(part, is_open_interface)),
        }
    }
    if node.has("class")
        && !node.has("enum")
        && primary.is_none()
        && !members.iter().any(Item::is_constructor)
    {
        members.push(Item {
            ty: Type::named("void"),
            ..Item::new("constructor", Kind::Function, item.span.clone())
        });
    }
    item.members = members.into_iter().map(Rc::new).collect();
}

fn parameters(list: Syntax) -> Vec<Param> {
    let (mut params, mut is_vararg) = (Vec::<Param>::new(), false);
    for part in list.parts() {
        match (part.kind(), params.last_mut()) {
            ("parameter_modifiers", _) => is_vararg = words(part.text()).any(|it| it == "vararg"),
            ("=", Some(last)) => last.optional = true,
            ("parameter" | "class_parameter", _) => {
                let rest = std::mem::take(&mut is_vararg) || modifiers(part).contains(&"vararg");
                let passing =
                    if params.iter().any(|it| it.rest) { Passing::Name } else { Passing::Either };
                params.push(Param {
                    name: name(part).to_owned(),
                    ty: typed(part),
                    passing,
                    optional: part.has("="),
                    rest,
                    default: None,
                });
            }
            _ => {}
        }
    }
    // A trailing lambda stays last, whatever is added before it.
    if let Some(last) = params.last_mut().filter(|it| matches!(it.ty, Type::Inline(_))) {
        last.passing = Passing::Name;
    }
    params
}

fn is_type(node: &Syntax) -> bool {
    listed(
        "user_type nullable_type function_type parenthesized_type not_nullable_type",
        node.kind(),
    )
}

/// The type that is written directly within `node`.
fn typed(node: Syntax) -> Type {
    node.children().find(is_type).map(ty).unwrap_or_default()
}

fn ty(node: Syntax) -> Type {
    match node.kind() {
        "user_type" if node.text() == "Unit" => Type::named("void"),
        "user_type" if node.text() == "Any" => Type::Any,
        "user_type" => {
            let path = node
                .children()
                .filter(|it| it.kind() == "type_identifier")
                .map(|it| it.text().to_owned());
            Type::Named(
                path.collect(),
                node.child("type_arguments")
                    .into_iter()
                    .flat_map(Syntax::children)
                    .map(typed)
                    .collect(),
            )
        }
        "nullable_type" => Type::union([typed(node), Type::named("null")]),
        "function_type" => {
            let inputs =
                node.child("function_type_parameters").into_iter().flat_map(Syntax::children);
            let inputs: Vec<_> =
                inputs.map(|it| if is_type(&it) { ty(it) } else { typed(it) }).collect();
            // A lambda must take exactly the arguments that it is given.
            let params =
                vec![Param { ty: Type::Form("()".to_owned(), inputs), ..Param::default() }];
            let result = node.children().rfind(is_type).map(ty).unwrap_or_default();
            Type::Inline(Rc::new(Item {
                kind: Kind::Function,
                params,
                ty: result,
                ..Item::default()
            }))
        }
        _ => typed(node),
    }
}
