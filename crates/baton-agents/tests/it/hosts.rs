//! What every host must do, played by the real programs.

use std::cell::RefCell;
use std::thread;

use baton_agents::{Conversation, Failure, Progress, Turn};
use baton_testkit::moves::*;
use baton_testkit::{Host, is_alive, json, wait_until};

use crate::rig::Rig;

macro_rules! for_each_host {
    ($($(#[$tier:meta])? $module:ident: $host:expr),*) => {$(
        mod $module {
            use super::*;

            #[test]
            $(#[$tier])?
            fn works_within_its_scope_and_goes_on_under_another_role() {
                works_and_goes_on($host);
            }

            #[test]
            $(#[$tier])?
            fn failures_are_classified() {
                fails($host);
            }

            #[test]
            $(#[$tier])?
            fn cancelling_ends_it_and_what_it_started() {
                is_cancelled($host);
            }
        }
    )*};
}

for_each_host!(
    command: Host::Command,
    #[ignore = "needs Claude Code: cargo xtask test"]
    claude: Host::Claude,
    #[ignore = "needs Codex: cargo xtask test"]
    codex: Host::Codex,
    #[ignore = "needs opencode: cargo xtask test"]
    opencode: Host::Opencode,
    #[ignore = "needs Gemini CLI: cargo xtask test"]
    gemini: Host::Gemini
);

fn works_and_goes_on(host: Host) {
    let rig = Rig::new(host);
    let rule_files = ["CLAUDE.md", "AGENTS.md"];
    rule_files.iter().for_each(|file| rig.write(rig.work(file), format!("A rule from {file}.")));
    let summary = json!({"summary": "끝났다 🙂", "responses": [{"action": "fixed"}]});
    let moves = [
        write("src/새 파일.txt", "one\n"),
        edit("README.md", "A project", "The project"),
        write("locked/a.txt", "x\n"),
        shell(
            "echo two > shell.txt; echo x > \"$HOME/stray\"; echo x > '../../my project/README.md'",
        ),
        report(summary.clone()),
    ];
    let news = RefCell::new(Vec::new());
    let mut kind = None;
    let first = rig.turn_with(moves, |agent, turn| {
        kind = Some(agent.host());
        agent.run(Turn { progress: &|progress| news.borrow_mut().push(progress), ..turn })
    });
    let abilities = kind.unwrap().abilities();

    assert_eq!(first.report, Ok(summary));
    assert_eq!(rig.read(rig.work("src/새 파일.txt")), "one\n", "{}", rig.seen());
    assert_eq!(rig.read(rig.work("README.md")), "# The project\n", "{}", rig.seen());
    assert_eq!(rig.read(rig.work("shell.txt")), "two\n");
    assert_eq!(rig.read("README.md"), "# A project\n");
    assert!(!rig.exists(rig.home().join("stray")));
    assert!(rig.calls()[0].brief.contains("/usage 고쳐 주세요 🙂"));
    assert_eq!(rig.exists(rig.work("locked/a.txt")), !abilities.denies_early);
    assert_eq!(
        first.denied.iter().any(|denied| denied.path.to_str() == Some("locked/a.txt")),
        abilities.denies_early
    );
    assert_eq!(first.usage.cost_usd.is_some(), abilities.reports_cost);
    assert_eq!(first.conversation.is_some(), abilities.continues_conversations);
    assert_eq!(abilities.continues_conversations, host != Host::Command);
    let Some(conversation) = first.conversation else { return };

    let request = rig.requests().pop().unwrap();
    assert_eq!(request.count("You are the first role."), 1);
    let loaded: Vec<_> = rule_files
        .into_iter()
        .filter(|file| request.count(&format!("A rule from {file}.")) > 0)
        .collect();
    assert_eq!(loaded, rig.rules_loaded_by(kind.unwrap()));
    let delegates = |tool: &&String| {
        ["agent", "task", "workflow"].iter().any(|word| tool.to_lowercase().contains(word))
    };
    assert_eq!(request.tools.iter().find(delegates), None);
    let steps = rig.calls()[0].results.len() as u64 + 1;
    assert_eq!((first.usage.input_tokens, first.usage.output_tokens), (100 * steps, 20 * steps));
    let news = news.into_inner();
    assert!(
        matches!(&news[0], Progress::Conversation(early) if early.id() == conversation.id()),
        "{news:?}"
    );
    assert!(
        news.iter()
            .any(|progress| matches!(progress, Progress::Doing(what) if what.contains("echo two"))),
        "{news:?}"
    );

    let stored: Conversation = serde_json::from_value(json!(conversation)).unwrap();
    let second = rig.turn_with([write("second.txt", "two\n")], |agent, turn| {
        agent.run(Turn { conversation: Some(&stored), role: "You are the second role.", ..turn })
    });
    assert!(second.report.is_ok() && rig.exists(rig.work("second.txt")));
    let call = rig.calls().pop().unwrap();
    assert!(call.continued && call.brief.contains("You are the second role."));
    assert_eq!((second.usage.input_tokens, second.usage.output_tokens), (200, 40));
    assert_eq!(
        second.usage.cost_usd.is_some_and(|cost| Some(cost) < first.usage.cost_usd),
        abilities.reports_cost
    );

    let mut lost = json!(stored);
    lost["id"] =
        if host == Host::Opencode { "ses_0000" } else { "01a2d5a6-2b42-7962-a26e-14010bde9bd1" }
            .into();
    let lost = serde_json::from_value(lost).unwrap();
    let third =
        rig.turn_with([], |agent, turn| agent.run(Turn { conversation: Some(&lost), ..turn }));
    assert_eq!((third.report, third.conversation), (Err(Failure::LostConversation), None));
}

fn fails(host: Host) {
    let rig = Rig::new(host);
    let failure = |first: Move| rig.turn([first]).report.unwrap_err();
    assert!(matches!(failure(text("All done; the tests pass.")), Failure::NoReport(_)));
    assert!(matches!(failure(rate_limit()), Failure::Busy(_)));
    if host == Host::Command {
        return;
    }
    assert!(
        matches!(failure(fail(ApiError::BadKey)), Failure::Auth { confined, .. } if confined == cfg!(target_os = "linux"))
    );
    // The other two take seconds to start, and share the rules that read these errors.
    if matches!(host, Host::Claude | Host::Codex) {
        assert!(matches!(failure(exit(3)), Failure::Crashed(_)));
        assert!(matches!(failure(fail(ApiError::NoCredit)), Failure::NoCredit(_)));
        assert!(matches!(failure(fail(ApiError::UnknownModel)), Failure::UnknownModel(_)));
        assert!(matches!(failure(fail(ApiError::CutStream)), Failure::Busy(_)));
    }
}

fn is_cancelled(host: Host) {
    let rig = Rig::new(host);
    let ending = thread::scope(|scope| {
        let turn = scope.spawn(|| {
            rig.turn([shell("echo $$ > p; mv p pid; while :; do sleep 1; done"), hang()])
        });
        wait_until("the command runs", || rig.exists(rig.work("pid")));
        rig.context.cancel.cancel();
        turn.join().unwrap()
    });
    assert_eq!(ending.report, Err(Failure::Cancelled));
    assert_eq!(ending.conversation.is_some(), host != Host::Command);
    assert!(!is_alive(&rig.read(rig.work("pid"))));
}
