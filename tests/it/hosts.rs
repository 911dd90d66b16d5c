//! The guarantees hold on every host: one suite, run against each real program.

use crate::rig::*;

fn finishes_feature_despite_every_fault(host: Host) {
    let project = project_on(host, "roles.developer.write = [\"src/**\"]");
    project.write("AGENTS.md", "Never use tabs.\n");
    project.play(
        Script::new()
            .on("refine", [rate_limit()])
            .on("refine", [])
            .on(
                "develop",
                [shell("echo x > stray.txt; echo BUG > src/app.txt"), says("All tests pass.")],
            )
            .on("develop", [says("All tests pass.")])
            .on("develop", [shell("echo fine > src/app.txt")])
            .on("review", [text("APPROVED")])
            .on("review", []),
    );
    project.start("feature", &["--yes"]).assert_code(0);
    assert_eq!(
        project.stages().join(" "),
        "refine refine plan develop develop develop review review qa"
    );
    let develops = project.calls_to("develop");
    assert!(
        develops[1].brief.contains("stray.txt") && develops[2].brief.contains("src/app.txt:1:BUG")
    );
    assert!(develops[2].continued && !project.diff().contains("stray.txt"));
    let with_tools = project.requests().into_iter().filter(|request| !request.tools.is_empty());
    let rules_seen: Vec<usize> =
        with_tools.map(|request| request.count("Never use tabs.")).collect();
    assert!(rules_seen.iter().all(|times| *times == 1), "{rules_seen:?}");
    assert!(
        project.status()["tokens"].as_u64().unwrap() > 0
            && project.status()["outcome"] == "approved"
    );
    project.baton(&["verify"]).assert_code(0);
}

#[cfg(target_os = "linux")]
fn is_ended_by_a_kill_and_by_its_deadline(host: Host) {
    let project = project_on(host, "");
    project.play(Script::new().on("develop", [shell("sleep 600 & touch src/up; wait")]));
    let mut run = project.spawn_run("quick", &[]);
    let workdir = project.wait_for_call("develop").workdir().to_owned();
    wait_until("the shell", || workdir.join("src/up").exists());
    let processes = || processes_in(&workdir);
    assert!(!processes().is_empty());
    run.kill().and_then(|()| run.wait()).unwrap();
    wait_until("the shell to end", || processes().is_empty());

    project.configure(host, "checks.test = \"true\"\nlimits.step_timeout = \"15s\"");
    project.play(Script::new().on("develop", [hang()]).on("develop", [write("done.txt", "done")]));
    project.baton(&["resume", "--reload"]).assert_code(0).assert_says("ran out of time");
}

/// Found by their folder, since a host's sandbox may number its processes apart.
#[cfg(target_os = "linux")]
fn processes_in(folder: &std::path::Path) -> Vec<String> {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let here = processes
        .filter(|process| process.path().join("cwd").read_link().is_ok_and(|cwd| cwd == folder));
    here.map(|process| process.file_name().to_string_lossy().into()).collect()
}

macro_rules! conformance {
    ($(#[$tier:meta] $name:ident: $host:expr),*) => {$(
        mod $name {
            #[test]
            #[$tier]
            fn finishes_feature_despite_every_fault() {
                super::finishes_feature_despite_every_fault($host);
            }

            #[cfg(target_os = "linux")]
            #[test]
            #[$tier]
            fn is_ended_by_a_kill_and_by_its_deadline() {
                super::is_ended_by_a_kill_and_by_its_deadline($host);
            }
        }
    )*};
}

conformance!(
    #[ignore = "needs Claude Code: cargo xtask test"]
    claude: super::Host::Claude,
    #[ignore = "needs Codex: cargo xtask test"]
    codex: super::Host::Codex,
    #[ignore = "needs opencode: cargo xtask test"]
    opencode: super::Host::Opencode,
    #[ignore = "needs Gemini CLI: cargo xtask test"]
    gemini: super::Host::Gemini
);

#[test]
#[ignore = "needs Claude Code, Codex and Gemini CLI: cargo xtask test"]
fn one_run_mixes_three_hosts_each_with_its_own_model() {
    let roles = "roles.code-reviewer = { agent = \"codex\", model = \"gpt-5.5\" }\nroles.qa-tester.agent = \"gemini\"\nagents.gemini.models.haiku = \"gemini-2.5-flash\"";
    let project = project_on(Host::Claude, roles).with_host(Host::Codex).with_host(Host::Gemini);
    project.write(".claude/agents/qa.md", "---\nname: qa-tester\nmodel: haiku\n---\nTry it.\n");
    project.start("feature", &["--yes"]).assert_code(0).assert_says("may report no cost");
    let played: Vec<Host> = project.calls().iter().map(|call| call.host).collect();
    assert_eq!(played, [Host::Claude, Host::Claude, Host::Claude, Host::Codex, Host::Gemini]);
    assert_eq!(project.calls_to("review")[0].model, "gpt-5.5");
    assert!(project.calls_to("qa")[0].model.contains("flash"));
}
