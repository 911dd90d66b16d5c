//! What a function's result borrows from, however its lifetimes are written.

use crate::syntax::Syntax;

const ELIDED: &str = "'_";

/// The positions of those parameters. `None` if the result shows no lifetime, since a path may hide one.
pub(super) fn borrows(function: Syntax) -> Option<Vec<usize>> {
    let shown = lifetimes(function.field("return_type")?);
    let params: Vec<_> = function.children_of("parameters").collect();
    let mut sources = Vec::new();
    for lifetime in shown.iter().filter(|it| **it != "'static") {
        let lends = |param: Syntax| match *lifetime {
            ELIDED => param.kind() == "self_parameter" || !lifetimes(param).is_empty(),
            named => lifetimes(param).contains(&named),
        };
        let lenders = params.iter().enumerate().filter(|(_, param)| lends(**param));
        let lenders = lenders.take(if *lifetime == ELIDED { 1 } else { usize::MAX });
        sources.extend(lenders.map(|(position, _)| position));
    }
    (!shown.is_empty()).then_some(sources)
}

fn lifetimes(node: Syntax<'_>) -> Vec<&str> {
    let mut found = Vec::new();
    node.visit(|part| {
        match part.kind() {
            "lifetime" => found.push(part.text()),
            "reference_type" if !part.has("lifetime") => found.push(ELIDED),
            _ => {}
        }
        // The lifetimes in a function's type are its own.
        part.kind() != "function_type"
    });
    found
}
