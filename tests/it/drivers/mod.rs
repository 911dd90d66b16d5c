//! One table of scenarios gives the same journal through each way of driving a run.

mod ways;

pub(crate) use ways::{Driver, Way};

use crate::rig::*;

/// What the user does when the run waits on a kind of question.
enum User {
    /// The kind, the choice, and any words.
    Answers(&'static str, &'static str, &'static str),
    Tells(&'static str),
    Pauses,
    Aborts,
}
use User::*;

/// Makes a test of each row: the workflow, the twists of `agent.sh`, what the user does, the ending.
macro_rules! scenarios {
    ($($name:ident: $workflow:literal, $twists:literal, $user:expr, $ending:literal;)*) => {$(
        #[test]
        fn $name() {
            compare($workflow, $twists, &$user, $ending);
        }
    )*};
}

scenarios! {
    a_clean_pass: "quick", "", [], "approved";
    a_refused_attempt_is_repaired: "quick", "1.1=idle", [], "approved";
    failing_checks_reach_their_limit_and_get_one_more_round:
        "quick", "develop=bug 5=plain", [Answers("limit", "retry", "Take it out")], "approved";
    a_rejection_a_note_a_finding_and_a_failed_case: "feature", "5=blocker 8=fail", [
        Answers("approval", "reject", "Make it shorter"),
        Tells("Use the Countdown"),
        Answers("approval", "approve", ""),
    ], "approved";
    a_blocked_step_is_granted_its_files:
        "quick", "1.1=blocked", [Answers("blocked", "accept", "")], "approved";
    an_unclear_request_becomes_cards:
        "team", "1=unclear intake=small", [Answers("questions", "answer", "The blue one")], "approved";
    a_pause_at_a_question_and_then_its_answer:
        "quick", "1.1=blocked", [Pauses, Answers("blocked", "retry", "")], "approved";
    abort_as_an_answer: "quick", "develop=blocked", [Answers("blocked", "abort", "")], "aborted";
    abort_as_a_command_at_a_question: "quick", "develop=blocked", [Aborts], "aborted";
}

fn compare(workflow: &str, twists: &str, user: &[User], ending: &str) {
    let expected = journal(Way::Terminal, workflow, twists, user, ending);
    let mut ways = vec![Way::Submit, Way::Plugin];
    // These two differ from the others only in how they answer. Short runs are enough for the dialog.
    if user.iter().any(|act| matches!(act, Answers(..))) {
        ways.push(Way::Page);
        ways.extend((workflow == "quick").then_some(Way::Dialog));
    }
    let differences: Vec<String> = ways
        .into_iter()
        .filter_map(|way| {
            let found = journal(way, workflow, twists, user, ending);
            let at =
                (0..found.len().max(expected.len())).find(|&i| found.get(i) != expected.get(i))?;
            let line = |lines: &[Value]| lines.get(at).map_or("nothing".into(), Value::to_string);
            Some(format!(
                "line {}\nTerminal: {}\n{way:?}: {}",
                at + 1,
                line(&expected),
                line(&found)
            ))
        })
        .collect();
    assert!(differences.is_empty(), "the journals differ at {}", differences.join("\nand at "));
}

fn journal(way: Way, workflow: &str, twists: &str, user: &[User], ending: &str) -> Vec<Value> {
    let project = Scratch::new().with_env("TWISTS", twists);
    project.write("CLAUDE.md", STRUCTURE);
    project.write("src/app.txt", "The app\n");
    project.write("agent.sh", include_str!("../fixtures/agent.sh"));
    project.write(
        ".baton/config.toml",
        "agent = 'script'\nagents.script.command = ['sh', 'agent.sh']\nchecks.test = '! grep -r BUG src'\n",
    );
    project.commit("Add the app");

    let driver = Driver { project: &project, run: "demo", way };
    let mut status = driver.start(workflow);
    for act in user {
        status = match *act {
            Answers(kind, choice, words) => {
                assert_eq!(status["waiting"]["kind"], kind, "{way:?}: {status}");
                driver.answer(choice, words)
            }
            Tells(words) => driver.order("tell", words),
            Pauses => driver.order("pause", ""),
            Aborts => driver.order("abort", ""),
        };
    }
    // The other ways are held to this one's journal.
    if way == Way::Terminal {
        assert!(status["outcome"] == ending || status["state"] == ending, "{status}");
        project.baton(&["verify", "demo"]).assert_code(0);
    }

    let mut lines: Vec<Value> =
        driver.journal().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for line in &mut lines {
        blank_what_must_differ(line);
        // The result adds the rendered documents to the last step's tree, and they give the time.
        if let Some(tree) = line.pointer_mut("/event/result/tree") {
            *tree = Value::Null;
        }
    }
    lines
}

/// Trees and blobs stay, so the work itself is compared too. `setup` and `fingerprint` are digests
/// that cover the checkout's path, and a line's `documents` are digests that cover times.
fn blank_what_must_differ(value: &mut Value) {
    const KEYS: [&str; 10] = [
        "hash",
        "at",
        "commit",
        "setup",
        "driver",
        "protection",
        "usage",
        "millis",
        "fingerprint",
        "documents",
    ];
    match value {
        Value::Array(items) => items.iter_mut().for_each(blank_what_must_differ),
        Value::Object(fields) => {
            for (key, field) in fields {
                match KEYS.contains(&key.as_str()) && !field.is_array() {
                    true => *field = Value::Null,
                    false => blank_what_must_differ(field),
                }
            }
        }
        _ => {}
    }
}
