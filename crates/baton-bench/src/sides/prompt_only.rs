//! The baseline for model requests: Claude Code's main conversation as PM, with no conductor.
//!
//! Its subagents are baton's built-in role files, and they play baton's own [`script`]. The PM makes
//! no request that it could do without: it never reads, plans or looks at the diff.

use baton_testkit::{Host, Reply, Request, Scratch, json};

use super::{FIVE_STEPS, script};
use crate::project::{self, CHECK, REQUEST};
use crate::work;

const ROLES: [(&str, &str); 3] = [
    ("planner", include_str!("../../../baton-project/roles/planner.md")),
    ("developer", include_str!("../../../baton-project/roles/developer.md")),
    ("code-reviewer", include_str!("../../../baton-project/roles/code-reviewer.md")),
];

const ORDERS: &str = "You are the PM, and edit nothing. Have the planner plan, the developer \
    implement and the code-reviewer review, until the review approves. Run `sh check.sh` after \
    each change. The request:";

enum Turn {
    /// The role, the stage of the script that it plays, and what the PM tells it.
    Dispatch(&'static str, &'static str, &'static [&'static str]),
    Check,
    Close,
}

const PM: [Turn; 8] = [
    Turn::Dispatch("planner", "plan", &[work::PLAN]),
    Turn::Dispatch("developer", "implement", &[work::IMPLEMENT, work::PLAN_FILE]),
    Turn::Check,
    Turn::Dispatch("code-reviewer", "review", &[work::REVIEW, work::PLAN_FILE, work::IMPLEMENTED]),
    Turn::Dispatch("developer", "implement", &[work::IMPLEMENT, work::PLAN_FILE, work::FAULT]),
    Turn::Check,
    Turn::Dispatch("code-reviewer", "review", &[work::REVIEW, work::PLAN_FILE, work::FAULT]),
    Turn::Close,
];

/// Plays the five steps, and returns every request to the model.
pub(crate) fn play() -> Vec<Request> {
    // In the foreground, the PM spends no request on waiting.
    let scratch = Scratch::new()
        .with_host(Host::Claude)
        .with_env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    for (name, text) in ROLES {
        scratch.write(format!(".claude/agents/{name}.md"), text);
    }
    project::fill(&scratch, project::SMALL);
    scratch.play(script(FIVE_STEPS, 0));

    let replies: Vec<Reply> = PM.iter().map(|turn| reply(&scratch, turn)).collect();
    scratch.respond(move |request| {
        let is_pm = request.subagent().is_none() && !request.tools.is_empty();
        is_pm.then(|| replies[request.replies()].clone())
    });
    let (prompt, allowed) =
        (format!("{ORDERS} {REQUEST}"), format!("--allowedTools=Bash({CHECK})"));
    let ran = scratch.run("claude", &["-p", "--permission-mode=acceptEdits", &allowed, &prompt]);
    ran.assert_code(0).assert_says("The review approved");

    assert_eq!(scratch.stages(), ["plan", "implement", "review", "implement", "review"]);
    assert_eq!(scratch.read(work::CODE_FILE), work::code(FIVE_STEPS));
    let requests = scratch.requests();
    let last = requests.last().expect("the PM spoke").body.to_string();
    assert!(!last.contains(r#""is_error":true"#), "one of the PM's calls failed: {last}");
    requests
}

fn reply(scratch: &Scratch, turn: &Turn) -> Reply {
    match *turn {
        Turn::Dispatch(role, stage, words) => {
            // The scripted model finds its part by this line.
            let file = scratch.root().join(stage);
            scratch.write(&file, json!({"stage": stage, "workdir": scratch.repo()}).to_string());
            let prompt = format!("{REQUEST}\n{}\nStep file: {}", words.join("\n"), file.display());
            Reply::tool(
                "Agent",
                json!({"description": stage, "subagent_type": role, "prompt": prompt}),
            )
        }
        Turn::Check => Reply::tool("Bash", json!({ "command": CHECK })),
        Turn::Close => Reply::text("The review approved the change, and the check passes."),
    }
}
