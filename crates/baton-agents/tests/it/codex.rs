//! What is particular to Codex.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use baton_agents::{Failure, Turn};
use baton_testkit::moves::*;
use baton_testkit::{Host, Scratch};

use crate::rig::Rig;

#[test]
#[ignore = "needs Codex: cargo xtask test"]
fn without_landlock_its_own_sandbox_holds_on_every_turn() {
    let rig = Rig::on(Scratch::new().with_env("BATON_NO_LANDLOCK", "1"), Host::Codex);
    let first = rig.turn([]).conversation;
    let moves = [shell(
        "echo x > inside; echo x > ../../step/granted; echo x > '../../my project/outside'",
    )];
    rig.turn_with(moves, |agent, turn| agent.run(Turn { conversation: first.as_ref(), ..turn }))
        .report
        .unwrap();
    let written = [rig.work("inside"), rig.root().join("step/granted"), rig.path("outside")]
        .map(|path| path.exists());
    assert_eq!(written, [true, true, false], "{}", rig.seen());
}

#[test]
#[ignore = "needs Codex: cargo xtask test"]
fn claudes_model_names_mean_the_default_and_no_model_can_delegate() {
    let rig = Rig::new(Host::Codex);
    for (asked, used) in [
        ("opus", "gpt-5.5"),
        ("an-unknown-model", "an-unknown-model"),
        ("gpt-6.3-astra", "gpt-6.3-astra"),
    ] {
        rig.turn_with([], |agent, turn| agent.run(Turn { model: Some(asked), ..turn }))
            .report
            .unwrap();
        let request = rig.requests().pop().unwrap();
        assert_eq!((request.model.as_str(), request.count("spawn_agent")), (used, 0));
    }
}

#[test]
#[ignore = "needs Codex: cargo xtask test"]
fn a_usage_limit_gives_its_reset_time() {
    let rig = Rig::new(Host::Codex);
    for wait in [120, 3 * 86_400] {
        let reset = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + wait;
        let Err(Failure::UsageLimit { resets_at, .. }) =
            rig.turn([fail(ApiError::UsageLimit(reset))]).report
        else {
            panic!()
        };
        assert_eq!(resets_at, Some(UNIX_EPOCH + Duration::from_secs(reset / 60 * 60 + 60)));
    }
}
