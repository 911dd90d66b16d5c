//! Worktrees are ready for real builds, reused, and never lose work.

use crate::rig::*;

#[test]
#[ignore = "needs Node.js: cargo xtask test"]
fn set_up_runs_before_the_first_agent_and_again_only_when_its_lock_file_changes() {
    let project = bare_project(Host::Command).with_tools(&["node", "npm"]);
    let manifest = json!({"name": "app", "version": "1.0.0", "dependencies": {"dep": "file:dep"}, "scripts": {"test": "node test.js"}});
    project.write("package.json", manifest.to_string());
    project.write("dep/package.json", r#"{"name":"dep","version":"1.0.0"}"#);
    project.write("dep/index.js", "module.exports = 'old'\n");
    project.write("test.js", "require('assert').equal(require('dep'), 'new')\n");
    project.write(".gitignore", "node_modules\n.env\n");
    project.write(".env", "GREETING=hello\n");
    project.configure(Host::Command, "");
    project.run("npm", &["install", "--offline"]).assert_code(0);
    project.commit("Add the app");
    project.play(Script::new().on(
        "develop",
        [shell("ls node_modules; cat .env"), write("dep/index.js", "module.exports = 'new'\n")],
    ));

    let set_up = |name: &str| {
        project.baton(&["run", "Renew it", "-w", "quick", "--name", name]).assert_code(0);
        project.exists(format!(".git/baton/runs/{name}/setup.log"))
    };
    assert!(set_up("demo"));
    assert!(project.calls()[0].results[0].contains("dep\nGREETING=hello"));
    assert!(!project.diff().contains(".env"));
    assert!(!set_up("warm"));
    assert_eq!(project.calls()[0].workdir(), project.calls()[1].workdir());
    project.write("package-lock.json", project.read("package-lock.json") + "\n");
    assert!(set_up("changed"));
}

#[test]
fn a_failed_set_up_is_the_environments_fault_and_uses_no_round() {
    let project = project_on(Host::Command, "workspace.setup = \"cat ~/ready\"");
    project
        .start("quick", &[])
        .assert_code(1)
        .assert_says("the set-up command `cat ~/ready` failed");
    assert_eq!((&project.status()["state"], project.calls().len()), (&json!("failed"), 0));
    project.write(project.home().join("ready"), "");
    project.baton(&["resume"]).assert_code(0);
    assert_eq!(project.calls()[0].step["attempt"], 1);
}

/// The checkout's code fails its own test, so a pass shows that the worktree's code was tested.
#[track_caller]
fn passes_with_no_configuration(project: &Scratch, file: &str, fixed: &str) {
    project.configure(Host::Command, "");
    project.commit("Add the project");
    project.play(Script::new().on("develop", [write(file, fixed)]));
    project.start("quick", &[]).assert_code(0);
    assert_eq!(project.status()["outcome"], "approved");
    assert_eq!(project.git(&["diff", "--name-only", "HEAD", "baton/demo"]), file);

    project.play(Script::new().on("develop", [write("notes.txt", "nothing fixed")]));
    project
        .baton(&["run", "Do nothing", "-w", "quick"])
        .assert_code(3)
        .assert_says("failing_before");
}

#[test]
#[ignore = "needs Python: cargo xtask test"]
fn a_python_project_tests_the_worktrees_code_whatever_the_path_says() {
    let mut project = bare_project(Host::Command);
    // A version manager's shim would not work in the scratch environment.
    let asked = std::process::Command::new("python3")
        .args(["-c", "import sys; print(sys.executable)"])
        .output();
    project.link(
        "python3",
        String::from_utf8(asked.expect("python3").stdout).unwrap().trim().as_ref(),
    );
    project.set_env("PYTHONPATH", project.path("src"));
    project.write("src/shop/__init__.py", "TOTAL = 1\n");
    project.write("tests/__init__.py", "");
    let test = "import unittest, shop\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(shop.TOTAL, 2)\n";
    project.write("tests/test_shop.py", test);
    passes_with_no_configuration(&project, "src/shop/__init__.py", "TOTAL = 2\n");
}

#[test]
fn a_rust_project_tests_the_worktrees_code_whatever_the_target_folder() {
    let mut project = bare_project(Host::Command).with_tools(&["cc", "ld", "as"]);
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap();
    ["cargo", "rustc", "rustdoc"].iter().for_each(|tool| project.link(tool, &toolchain.join(tool)));
    project.set_env("CARGO_TARGET_DIR", project.path("target"));
    project.write(
        "Cargo.toml",
        "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
    );
    project.write("src/lib.rs", "pub const TOTAL: u8 = 1;\n");
    project.write("tests/total.rs", "#[test]\nfn total() { assert_eq!(shop::TOTAL, 2); }\n");
    passes_with_no_configuration(&project, "src/lib.rs", "pub const TOTAL: u8 = 2;\n");
}

#[test]
fn roles_in_a_submodule_are_found_and_the_submodule_is_filled() {
    let project = project();
    let roles = project.home().join("roles");
    project.write(
        roles.join("agents/developer.md"),
        "---\nname: developer\n---\nFrom the submodule.\n",
    );
    let roles = roles.to_str().unwrap();
    for step in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Add a role"]] {
        project.git(&[&["-C", roles], step].concat());
    }
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", roles, ".claude"]);
    project.commit("Add the roles");
    project.play(
        Script::new()
            .on(
                "develop",
                [
                    shell("ls .claude/agents; echo x >> .claude/agents/developer.md"),
                    write("a", "a"),
                ],
            )
            .on("develop", [write("done.txt", "done")]),
    );
    project.start("quick", &[]).assert_code(0);
    let calls = project.calls();
    assert!(
        calls[0].brief.contains("From the submodule.")
            && calls[0].results[0].contains("developer.md")
    );
    assert!(calls[1].brief.contains(".claude/agents/developer.md"));
}

#[test]
fn a_vanished_worktree_or_git_file_is_rebuilt_from_the_last_accepted_step() {
    for vanished in ["", ".git"] {
        let project = project();
        project.play(
            Script::new()
                .on("develop", [shell("git status --short; ls docs/specs"), write("a", "a")]),
        );
        project.start("feature", &[]).assert_code(3);
        project
            .run("rm", &["-rf", project.workdir().join(vanished).to_str().unwrap()])
            .assert_code(0);
        project.baton(&["approve"]).assert_code(0);
        assert_eq!(project.calls_to("develop")[0].results[0].trim(), "demo-spec.md");
        assert_eq!(project.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn clean_saves_unmerged_work_and_leaves_unfinished_runs_alone() {
    let project = project();
    project.baton(&["run", "Wait", "--name", "waiting", "-w", "feature"]).assert_code(3);
    project.start("quick", &[]).assert_code(0);
    let workdir = project.workdir();
    project.write(workdir.join("by-hand.txt"), "mine\n");
    let cleaned = project.baton(&["clean", "--json"]).assert_code(0).json();
    assert_eq!((workdir.exists(), &cleaned["in_use"]), (false, &json!(["waiting"])));
    let saved = cleaned["saved"][0]["reference"].as_str().unwrap();
    assert_eq!(project.git(&["show", &format!("{saved}:by-hand.txt")]), "mine");
    let rebuilt = project.baton(&["path", "demo"]).assert_code(0).stdout.trim().to_owned();
    assert!(project.exists(format!("{rebuilt}/src/app.txt")));
    project.baton(&["apply", "demo"]).assert_code(0);
}

#[test]
fn two_runs_at_once_serve_on_their_own_ports() {
    let project = project();
    let gate = Gate::new();
    let serve = "stray listen $PORT up >/dev/null 2>&1 &";
    project.play(Script::new().on("develop", [shell(serve), until(&gate), says("It is up.")]));
    let runs = ["one", "two"].map(|name| project.spawn(&["run", name, "-w", "quick"]));
    wait_until("both servers", || {
        project.calls().iter().filter(|call| call.workdir().join("up").exists()).count() == 2
    });
    let ports: Vec<u64> =
        project.calls().iter().map(|call| call.step["port"].as_u64().unwrap()).collect();
    let is_up = |port: &u64| std::net::TcpStream::connect(("127.0.0.1", *port as u16)).is_ok();
    assert!(ports[0] != ports[1] && ports.iter().all(is_up));
    gate.open();
    for run in runs {
        finished(run).assert_code(0);
    }
}

#[test]
fn a_composed_scope_matches_a_decomposed_name_and_an_ignored_folder_still_gets_its_documents() {
    let project = project_on(Host::Command, "roles.developer.write = [\"한글/**\"]");
    project.write(".gitignore", "docs/\n");
    let decomposed = "\u{1112}\u{1161}\u{11ab}\u{1100}\u{1173}\u{11af}/a b.txt";
    project.play(Script::new().on("develop", [write(decomposed, "x")]));
    project.start("feature", &["--yes"]).assert_code(0);
    project.baton(&["apply"]).assert_code(0);
    assert_eq!(project.calls_to("develop").len(), 1);
    assert!(
        [decomposed, "docs/specs/demo-spec.md", "docs/qa/demo-qa-result.md"]
            .iter()
            .all(|p| project.exists(p))
    );
}
