//! What a confined command can and cannot write.
#![cfg(target_os = "linux")]

use baton_agents::{Confinement, Context, Environment, Job, Layer, Policy, UnsafeFolder};
use baton_testkit::{Host, Scratch};

use crate::rig::{Rig, policy};

#[test]
fn only_the_workspace_its_own_folders_and_caches_are_writable() {
    let rig = Rig::on(Scratch::new().with_tools(&["cargo"]), Host::Command);
    let confinement = rig.context.confinement.as_ref().unwrap();
    assert_eq!(
        confinement.layer(),
        Layer::Landlock,
        "these tests need Linux 5.19 or later, with Landlock on"
    );
    let write = |path: &str| Job::shell(&format!("echo x > \"{path}\"")).run(&rig.context).unwrap();
    rig.write(rig.root().join("pool/other/file"), "");
    rig.write(rig.home().join(".cargo/bin/tool"), "");

    for path in
        ["a", "$TMPDIR/a", "../../step/a", "$HOME/.cargo/registry/a", "/dev/null", "/dev/stderr"]
    {
        assert!(write(path).exit.success(), "{path}");
    }
    let outside = [
        "my project/README.md",
        "my project/.git/config",
        "pool/other/file",
        "home/.bashrc",
        "home/.cargo/bin/tool",
        "bin/a",
    ];
    for path in outside {
        let finished = write(&format!("../../{path}"));
        assert!(!finished.exit.success(), "{path}");
        assert!(confinement.hint(&finished.output).unwrap().contains("sandbox.write"));
    }
    assert_eq!(confinement.hint("1 test failed"), None);
    let moves = Job::shell("mkdir d && ln a d/b && mv a \"$TMPDIR/b\" && git status --short")
        .run(&rig.context)
        .unwrap();
    assert_eq!(moves.output, "?? d/\n");
}

#[test]
fn a_folder_that_contains_a_protected_one_is_never_granted() {
    let scratch = Scratch::new();
    let env = scratch.env().collect::<Environment>().with("UV_CACHE_DIR", scratch.home());
    std::os::unix::fs::symlink(scratch.home(), scratch.root().join("link")).unwrap();
    for folder in ["", "home", "home/.claude", "my project", "pool", "bin", "link"] {
        let policy = Policy { writable: vec![scratch.root().join(folder)], ..policy(&scratch) };
        assert!(
            matches!(Confinement::new(policy, &env), Err(UnsafeFolder::Contains { .. })),
            "{folder}"
        );
    }
    let confinement = Confinement::new(policy(&scratch), &env).ok();
    let context = Context { confinement, ..Context::new(scratch.root().join("pool"), env) };
    assert!(!Job::shell("echo x > \"$HOME/.bashrc\"").run(&context).unwrap().exit.success());
}

#[test]
fn in_place_the_checkout_is_writable_and_off_everything_is() {
    let scratch = Scratch::new();
    let env: Environment = scratch.env().collect();
    for enabled in [true, false] {
        let policy = Policy { enabled, workspace: scratch.repo(), ..policy(&scratch) };
        let context = Context {
            confinement: Confinement::new(policy, &env).ok(),
            ..Context::new(scratch.repo(), env.clone())
        };
        assert!(Job::shell("echo x > a").run(&context).unwrap().exit.success());
        assert_eq!(
            Job::shell("echo x > \"$HOME/a\"").run(&context).unwrap().exit.success(),
            !enabled
        );
    }
}

#[test]
fn a_confined_command_cannot_end_the_users_processes() {
    let rig = Rig::new(Host::Command);
    let mut users = rig.command("sleep").arg("600").spawn().unwrap();
    let finished = Job::shell(&format!("kill -0 {}", users.id())).run(&rig.context).unwrap();
    users.kill().unwrap();
    users.wait().unwrap();
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap();
    let version: Vec<u32> =
        release.split(['.', '-']).take(2).map(|number| number.parse().unwrap()).collect();
    assert_eq!(
        finished.exit.success(),
        version < vec![6, 12],
        "Landlock limits signals from Linux 6.12 on"
    );
}

#[test]
fn a_granted_folder_that_becomes_a_link_grants_nothing() {
    let rig = Rig::new(Host::Command);
    let temp = policy(&rig).temp;
    std::fs::remove_dir(&temp).unwrap();
    std::os::unix::fs::symlink(rig.home(), &temp).unwrap();
    assert!(Job::shell("true").run(&rig.context).is_err());
    assert!(Confinement::new(policy(&rig), &rig.context.env).is_err());
}
