//! What an agent does where the script does not say.

use serde_json::{Value, json};

use crate::moves::{self, Act};
use crate::{Call, Move, items, string};

/// Turns a call's moves into plain acts, ending with a report unless they end otherwise.
pub(crate) fn expand(scripted: Option<Vec<Move>>, call: &Call, serial: usize) -> Vec<Act> {
    let mut acts = Vec::new();
    for Move(act) in scripted.unwrap_or_else(|| work(call, serial)) {
        push(&mut acts, act, call, serial);
    }
    if !acts
        .iter()
        .any(|act| matches!(act, Act::Report(_) | Act::Text(_) | Act::Fail(_) | Act::Exit(_)))
    {
        push(&mut acts, moves::finish().0, call, serial);
    }
    acts
}

fn push(acts: &mut Vec<Act>, act: Act, call: &Call, serial: usize) {
    match act {
        Act::Planned(plan) => {
            plan(call).into_iter().for_each(|Move(act)| push(acts, act, call, serial))
        }
        Act::Finish(fields) => {
            for document in items(&call.step["documents"]).map(string) {
                if !acts.iter().any(|act| matches!(act, Act::Write { path, .. } | Act::Edit { path, .. } if path == document)) {
                    acts.push(moves::write(document, document_text(call, serial)).0);
                }
            }
            acts.push(Act::Report(merged(report(call), fields)));
        }
        plain => acts.push(plain),
    }
}

/// The call's serial number makes each revision differ.
fn document_text(call: &Call, serial: usize) -> String {
    format!(
        "# {}\n\nWritten in call {serial}.\n\n- TC-001 The first case\n- TC-002 The second case\n",
        call.stage()
    )
}

/// A work step changes one file within its scope.
fn work(call: &Call, serial: usize) -> Vec<Move> {
    let scope =
        items(&call.step["card"]["files"]).chain(items(&call.step["write"])).map(string).next();
    let name = call.card().unwrap_or(call.stage());
    let path = scope.filter(|_| call.step["kind"] == "work").map(|pattern| {
        match pattern.strip_suffix("**") {
            Some(folder) => format!("{}{name}.txt", folder.replace("**/", "")),
            None => pattern.replace("**/", "").replace('*', name),
        }
    });
    path.map(|path| moves::write(path, format!("Written in call {serial}.\n")))
        .into_iter()
        .collect()
}

fn report(call: &Call) -> Value {
    let step = &call.step;
    let evidence = items(&step["documents"]).map(string).next();
    let evidence =
        evidence.or(Some("README.md").filter(|readme| call.workdir().join(readme).exists()));
    let common = json!({
        "summary": format!("Scripted {}.", call.stage()),
        "evidence_paths": Vec::from_iter(evidence),
        "next_actions": ["Go on to the next stage."],
    });
    let fixed = |finding: &Value| json!({"finding": finding["id"], "action": "fixed", "reason": "Fixed as asked."});
    let particular = match string(&step["kind"]) {
        "intake" => json!({"route": step["routes"][0], "done_criteria": ["It works as requested"]}),
        "cards" => json!({"cards": [
            {"id": "c1", "role": "developer", "title": "Build it", "files": ["src/**"], "done_when": ["It works"], "after": []}
        ]}),
        "work" => json!({"responses": items(&step["findings"]).map(fixed).collect::<Vec<_>>()}),
        "review" => json!({"findings": []}),
        "qa" => json!({"results": results(call, &[])}),
        "escalation" => {
            json!({"impact": "The work cannot go on as planned.", "options": ["Try again", "Stop"]})
        }
        _ => json!({}),
    };
    merged(common, particular)
}

pub(crate) fn results(call: &Call, failing: &[String]) -> Vec<Value> {
    let result = |case: &Value| {
        if failing.iter().any(|id| case["id"] == *id) {
            json!({"case": case["id"], "status": "fail", "note": "It did not do what the case says."})
        } else {
            json!({"case": case["id"], "status": "pass"})
        }
    };
    items(&call.step["cases"]).map(result).collect()
}

/// `base` with the fields of `over`. A null takes a field out.
fn merged(base: Value, over: Value) -> Value {
    let (Value::Object(mut fields), Value::Object(over)) = (base, over) else {
        panic!("a report's fields are an object")
    };
    fields.extend(over);
    fields.retain(|_, value| !value.is_null());
    fields.into()
}
