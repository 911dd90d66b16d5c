//! Reads a report from a model's last message, for hosts that have no tool to hand one in.

use serde_json::Value;

use super::Failure;
use super::guard::REPORT_LIMIT;

/// The JSON object that ends `message`, bare or in a fence. An object earlier in the text is not a
/// report.
pub fn report_in(message: &str) -> Result<Value, Failure> {
    if message.len() > REPORT_LIMIT {
        return Err(Failure::NoReport(format!(
            "the report is larger than {} KiB",
            REPORT_LIMIT >> 10
        )));
    }
    let text = message.trim_end().trim_end_matches('`').trim();
    // Only a brace at the start of a line counts, so a nested object of a truncated report is not
    // taken for the report.
    let mut starts = text.rmatch_indices("\n{").map(|(at, _)| at).take(50).chain([0]);
    starts.find_map(|at| serde_json::from_str(&text[at..]).ok().filter(Value::is_object)).ok_or_else(|| {
        Failure::NoReport("the last message must end with the report: one JSON object, starting on a new line".into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_object_at_the_end_is_a_report() {
        let report = serde_json::json!({"a": {"b": "}\n{"}});
        for message in [
            format!(" {report}\n"),
            format!("Was:\n{{\"x\":1}}\nNow:\r\n```json\r\n{report:#}\r\n```\r\n"),
        ] {
            assert_eq!(report_in(&message).as_ref(), Ok(&report));
        }
        for message in
            ["", "[]", "You asked for\n{\"a\":1}\nbut I could not.", "{\"a\": [\n  {\"b\": 1}"]
        {
            assert!(report_in(message).is_err(), "{message}");
        }
    }
}
