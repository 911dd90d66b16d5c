//! Tests as Jest, Vitest, Mocha, Playwright and `node:test` write them.

use super::{is_function, loaded};
use crate::lang::{Part, Run, listed};
use crate::syntax::Syntax;
use crate::words::words;

pub(super) const IN_SOURCE: &str = "import.meta.vitest";

/// The block of `if (import.meta.vitest) { … }`.
pub(super) fn in_source(statement: Syntax) -> Option<Syntax> {
    let is_guard =
        statement.kind() == "if_statement" && statement.field_text("condition").contains(IN_SOURCE);
    statement.field("consequence").filter(|_| is_guard)
}

pub(super) fn part(statement: Syntax) -> Part {
    if let Some(body) = in_source(statement) {
        return Part::Suite { name: String::new(), run: Run::Normal, body };
    }
    match statement.kind() {
        "import_statement" => Part::Import,
        "lexical_declaration" | "variable_declaration" => {
            let Some(first) = statement.first() else { return Part::Setup(Run::Normal) };
            match first.field("value") {
                Some(value) if loaded(value).is_some() || value.text() == IN_SOURCE => Part::Import,
                _ => Part::Helper(first.field_text("name").to_owned()),
            }
        }
        "export_statement" => statement.field("declaration").map_or(Part::Import, part),
        kind if kind.ends_with("_declaration") => {
            Part::Helper(statement.field_text("name").to_owned())
        }
        "expression_statement" => {
            statement.first().and_then(call).unwrap_or(Part::Setup(Run::Normal))
        }
        "for_in_statement" | "for_statement" => match statement.field("body") {
            Some(body) => Part::Suite { name: String::new(), run: Run::Normal, body },
            None => Part::Setup(Run::Normal),
        },
        _ => Part::Setup(Run::Normal),
    }
}

fn call(node: Syntax) -> Option<Part> {
    if node.kind() == "await_expression" {
        return call(node.first()?);
    }
    let chain = chain(node.field("function")?);
    let has = |list: &str| chain.iter().any(|word| listed(list, word));
    let is_suite = has("describe xdescribe fdescribe suite context");
    let is_hook = chain.iter().any(|word| word.starts_with("before") || word.starts_with("after"))
        || has("use extend configure");
    if is_hook || !is_suite && !listed("it xit fit test xtest specify", chain.first()?) {
        return None;
    }
    let arguments: Vec<_> = node.children_of("arguments").collect();
    let option = |list: &str| {
        let mut pairs =
            arguments.iter().filter(|it| it.kind() == "object").flat_map(|it| it.children());
        pairs
            .any(|pair| listed(list, pair.field_text("key")) && pair.field_text("value") != "false")
    };
    let body = arguments.iter().find(|it| is_function(**it)).and_then(|it| it.field("body"));
    let gives_up = |it: Syntax| it.kind() == "return_statement" && it.first().is_none();
    let skips_itself = !is_suite
        && body.is_some_and(|body| {
            ["t.skip(", "this.skip(", "ctx.skip(", "context.skip(", "test.skip("]
                .iter()
                .any(|it| body.text().contains(it))
                || body.first().is_some_and(gives_up)
        });
    let run = if has("skip skipIf runIf todo fixme fails failing xit xtest xdescribe")
        || option("skip todo")
        || skips_itself
    {
        Run::Skipped
    } else if has("only fit fdescribe") || option("only") {
        Run::Only
    } else {
        Run::Normal
    };
    let Some(title) = arguments.first().filter(|it| {
        body.is_some() || it.kind().ends_with("string") || arguments.len() > 1 && run == Run::Normal
    }) else {
        return Some(Part::Setup(run));
    };
    let name = title.unquoted().to_owned();
    Some(match body {
        Some(body) if is_suite => Part::Suite { name, run, body },
        _ => Part::Test { name, run, body },
    })
}

/// The names in a callee such as `it.skip.each([…])`, without its arguments.
fn chain(callee: Syntax<'_>) -> Vec<&str> {
    match callee.field("function").or(callee.field("object")) {
        Some(inner) => {
            chain(inner).into_iter().chain(callee.field("property").map(Syntax::text)).collect()
        }
        None => words(callee.text()).take(1).collect(),
    }
}
