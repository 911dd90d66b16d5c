//! QA of the app that baton starts: the real Claude Code, `@playwright/mcp` and Chromium.

use std::net::TcpListener;

use baton_testkit::Call;

use super::browser::chromium;
use crate::rig::*;

const SHOTS: &str = "docs/qa/screenshots/demo";
const SERVER: &str = "require('http').createServer((_, response) => \
    response.end(require('fs').readFileSync('index.html'))).listen(process.env.PORT, '127.0.0.1');";

fn counter(step: u32) -> String {
    format!(
        "<!doctype html><title>Counter</title><button onclick=\"shown.textContent = 'Count ' + (count += {step})\">Add</button>\
         <p id=shown>Count 0</p><script>let count = 0</script>"
    )
}

fn web_project() -> Scratch {
    let project =
        bare_project(Host::Claude).with_pinned("playwright-mcp").with_tools(&["ps", "awk"]);
    project.link("chromium", &chromium());
    project.write("index.html", counter(0));
    project.write("server.js", SERVER);
    project
}

fn app_url(call: &Call) -> String {
    let url = call.brief.split("The app is running at ").nth(1).expect("the brief names the app");
    url.split(".\n").next().unwrap().into()
}

/// Presses the button, and takes a screenshot that is the evidence for TC-001.
fn press_add(status: &'static str) -> Move {
    plan(move |call| {
        let browser = |name: &str, input| tool(format!("mcp__playwright__browser_{name}"), input);
        let shot = format!("{SHOTS}/{status}.png");
        let result = |case: &Value| match case["id"].as_str() {
            Some("TC-001") => json!({"case": "TC-001", "status": status, "evidence_paths": [shot]}),
            other => json!({"case": other, "status": "pass"}),
        };
        let results: Vec<_> = call.step["cases"].as_array().unwrap().iter().map(result).collect();
        vec![
            browser("navigate", json!({"url": app_url(call)})),
            browser("click", json!({"element": "Add", "target": "button"})),
            browser("snapshot", json!({})),
            browser("take_screenshot", json!({ "filename": shot })),
            finish_with(json!({ "results": results })),
        ]
    })
}

fn one_case_fails_is_fixed_and_passes(project: &Scratch, more: &[&str]) {
    project.commit("Add the page");
    project.play(
        Script::new()
            .on("develop", [shell(format!("cat > index.html <<'END'\n{}\nEND", counter(2)))])
            .on("qa", [press_add("fail")])
            .on("qa-fix", [shell(format!("cat > index.html <<'END'\n{}\nEND", counter(1)))])
            .on("qa", [press_add("pass")]),
    );
    let run = project.start("feature", &[&["--yes"], more].concat());
    let rounds = project.calls_to("qa");
    assert!(rounds[0].results[2].contains("Count 2"), "{:#?}\n{}", rounds[0].results, run.stderr);
    run.assert_code(0);
    assert!(rounds[1].results[2].contains("Count 1"), "{:#?}", rounds[1].results);
    assert_eq!(project.stages().join(" "), "refine plan develop review qa qa-fix qa");
    assert_eq!(project.status()["outcome"], "approved");
    if cfg!(target_os = "linux") {
        project.baton(&["report"]).assert_says("protection: Landlock");
    }
    let port = app_url(&rounds[1]).rsplit(':').next().unwrap().to_owned();
    assert!(TcpListener::bind(format!("127.0.0.1:{port}")).is_ok(), "the app is still running");

    if more.is_empty() {
        project.baton(&["apply"]).assert_code(0);
    }
    let document = project.read("docs/qa/demo-qa-result.md");
    let pictures = [("failed", "fail"), ("passed", "pass")].map(|(result, name)| {
        let entry = format!(
            "- **{result}** `TC-001` The first case\n  - ![{name}.png](screenshots/demo/{name}.png)"
        );
        assert!(document.contains(&entry), "{document}");
        std::fs::read(project.path(format!("{SHOTS}/{name}.png"))).unwrap()
    });
    assert!(
        pictures.iter().all(|bytes| bytes.starts_with(b"\x89PNG")) && pictures[0] != pictures[1]
    );
    assert!(!project.exists(".playwright-mcp"));
}

#[test]
#[ignore = "needs Claude Code and Chromium: cargo xtask test"]
fn a_configured_browser_tests_the_configured_app() {
    let project = web_project();
    project.configure(
        Host::Claude,
        "checks.test = 'true'\napp = { run = 'node server.js', ready = '/' }\n\
         [roles.qa-tester.mcp.playwright]\ncommand = 'playwright-mcp'\nargs = ['--headless', '--isolated']",
    );
    one_case_fails_is_fixed_and_passes(&project, &["--in-place"]);
}

#[test]
#[ignore = "needs Claude Code and Chromium: cargo xtask test"]
fn what_init_proposes_for_a_web_project_works_as_it_is() {
    let project = web_project().with_tools(&["npm", "npx"]).with_env("npm_config_offline", "true");
    // npx takes the pinned copy in place of a download, provided that it is the version asked for.
    let pinned = project.root().join("bin/playwright-mcp").read_link().unwrap();
    let modules = pinned.ancestors().find(|folder| folder.ends_with("node_modules")).unwrap();
    let package = json!({"scripts": {"start": "node server.js", "test": "node --check server.js"}});
    project.write("package.json", package.to_string());
    project.write(".gitignore", "node_modules\n.auth\n");
    let login = json!({"cookies": [], "origins": []});
    project.write("playwright/.auth/user.json", login.to_string());
    project.baton(&["init", "--yes"]).assert_code(0).assert_says("--storage-state");

    let link = format!("[workspace]\nsetup = 'ln -sfn \"{}\" node_modules'\n", modules.display());
    project.write(".baton/config.toml", project.read(".baton/config.toml") + &link);
    one_case_fails_is_fixed_and_passes(&project, &[]);
}

#[test]
#[ignore = "needs Node.js: cargo xtask test"]
fn runs_take_turns_on_a_fixed_port() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let app = format!("app = {{ run = 'node server.js', port = {port} }}");
    let (project, first_done) =
        (project_on(Host::Command, &app).with_tools(&["node"]), Gate::new());
    project.write("server.js", SERVER);
    let fetch = format!(
        "node -e \"fetch('http://127.0.0.1:{port}').then(r => r.text()).then(console.log)\""
    );
    project.play(
        Script::new()
            .on(
                "develop",
                [plan(|call| vec![write("index.html", format!("page of {}", call.step["run"]))])],
            )
            .on("qa", [until(&first_done), shell(fetch)]),
    );
    let start = |name| {
        project.spawn(&["run", "Add a page", "--name", name, "--workflow", "feature", "--yes"])
    };
    let first = start("first");
    project.wait_for_call("qa");
    let mut second = start("second");
    let mut progress =
        std::io::BufRead::lines(std::io::BufReader::new(second.stderr.as_mut().unwrap()));
    assert!(
        progress
            .any(|line| line.unwrap().contains(&format!("waiting for its turn on port {port}")))
    );
    assert_eq!(project.calls_to("qa").len(), 1);

    first_done.open();
    finished(first).assert_code(0);
    finished(second).assert_code(0);
    let rounds = project.calls_to("qa");
    assert!(!rounds[0].overlaps(&rounds[1]));
    for (round, name) in rounds.iter().zip(["first", "second"]) {
        assert!(round.results[0].contains(&format!("page of \"{name}\"")), "{:?}", round.results);
    }
}
