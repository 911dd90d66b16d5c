//! The plugin's files, and the two ways to install them.

use std::path::Path;

use super::conversation::*;

const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn the_plugin_is_valid_and_works_from_a_local_marketplace() {
    let project = project_on(Host::Claude, "");
    let plugin = format!("{SOURCE}/plugin");
    for folder in [SOURCE, &plugin] {
        project.run("claude", &["plugin", "validate", "--strict", folder]).assert_code(0);
    }
    project.run("claude", &["plugin", "marketplace", "add", SOURCE]).assert_code(0);
    project
        .run("claude", &["plugin", "install", "baton@baton", "--scope", "project"])
        .assert_code(0);
    Pm::default().take_part(&project);
    project.ask_for("quick");
    project.assert_approved();
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn the_binary_holds_every_file_of_the_plugin_at_its_own_version() {
    let project = with_plugin("").with_tools(&["diff"]);
    project
        .run("diff", &["-r", &format!("{SOURCE}/plugin"), ".claude/skills/baton"])
        .assert_code(0);
    let manifest = project.read(Path::new(SOURCE).join("plugin/.claude-plugin/plugin.json"));
    assert_eq!(
        serde_json::from_str::<Value>(&manifest).unwrap()["version"],
        env!("CARGO_PKG_VERSION")
    );
}

#[test]
fn installing_twice_and_removing_leave_the_users_own_files_as_they_were() {
    for own in [".claude/settings.json", ".claude/commands/subagent.md"] {
        let project = project();
        project.write(own, "{ \"mine\":   true }");
        project.commit("Add my own");
        let (root, env) = (project.repo(), project.env().collect());
        for _ in 0..2 {
            baton_plugin::install(&root, &env).unwrap();
        }
        assert_eq!(project.git(&["diff"]), "");
        baton_plugin::remove(&root, &env).unwrap();
        assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
        assert!(!project.exists(".claude/skills"));
    }
}
