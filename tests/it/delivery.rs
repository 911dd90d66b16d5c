//! Trying the result, and turning it into a pull request.

use std::io::{BufRead, BufReader, Read, Write};

use crate::rig::*;

/// Takes only the subcommands and flags that gh's manual has.
const GH: &str = r#"#!/bin/sh
case "$1 $2" in
  "issue view") flags="json" ;;
  "pr list") flags="head|json" ;;
  "pr create") flags="head|base|title|body-file" ;;
  "pr edit") flags="body-file" ;;
  *) echo "unknown command" >&2; exit 1 ;;
esac
for argument in "$@"; do
  case "$argument" in --*) echo "$argument" | grep -Eq "^--($flags)(=|$)" || exit 1 ;; esac
  echo "$argument" >> ~/gh-arguments
done
case "$1 $2" in
  "issue view") cat ~/issue.json ;;
  "pr list") if [ -e ~/body ]; then echo '[{"url":"https://example.com/pull/1"}]'; else echo '[]'; fi ;;
  *) cat > ~/body; echo https://example.com/pull/1 ;;
esac
"#;

pub(crate) fn project_with_remote() -> Scratch {
    let project = project();
    let (gh, remote) = (project.home().join("gh"), project.home().join("remote.git"));
    project.write(&gh, GH);
    project.run("chmod", &["+x", gh.to_str().unwrap()]);
    project.link("gh", &gh);
    project.git(&["init", "-q", "--bare", remote.to_str().unwrap()]);
    project.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
    project
}

pub(crate) fn remote_objects(project: &Scratch) -> String {
    let remote = format!("--git-dir={}", project.home().join("remote.git").display());
    let objects = project
        .command("git")
        .args([&remote, "cat-file", "--batch-all-objects", "--batch"])
        .output();
    String::from_utf8_lossy(&objects.unwrap().stdout).into()
}

#[test]
fn an_issue_becomes_a_pull_request_and_uncommitted_work_never_travels() {
    let project = project_with_remote();
    let issue = json!({"title": "--Fix $(touch pwned)", "body": "It `breaks`.\r\n"});
    project.write(project.home().join("issue.json"), issue.to_string());
    project.write("diary.txt", "PRIVATE untracked\n");
    project.write("README.md", "PRIVATE modified\n");
    project.play(
        Script::new()
            .on("develop", [write("src/app.txt", "fixed\n")])
            .on("develop", [write("more.txt", "more\n")]),
    );
    project.baton(&["run", "--issue", "12", "-w", "quick", "--name", "demo"]).assert_code(0);
    assert!(project.calls()[0].brief.contains("--Fix $(touch pwned)\n\nIt `breaks`."));

    project
        .baton(&["pr"])
        .assert_code(0)
        .assert_says("https://example.com/pull/1")
        .assert_says("sh check.sh");
    let (objects, arguments) =
        (remote_objects(&project), project.read(project.home().join("gh-arguments")));
    assert!(
        objects.contains("fixed") && !objects.contains("PRIVATE") && !objects.contains("diary.txt")
    );
    assert!(arguments.contains("--head=baton/demo\n") && arguments.contains("--base=main\n"));
    assert!(
        project.read(project.home().join("body")).contains("src/app.txt")
            && !project.exists("pwned")
    );

    project.baton(&["revise", "-m", "One more"]).assert_code(0);
    project.baton(&["pr"]).assert_code(0);
    assert!(project.read(project.home().join("body")).contains("more.txt"));
}

#[test]
fn nothing_is_pushed_when_the_branch_fails_its_checks() {
    let project = project_with_remote();
    project.write("check.sh", "test -e needed.txt\n");
    project.commit("Need a file");
    project.write("needed.txt", "only in the checkout\n");
    project.play(Script::new().on("develop", [write("src/app.txt", "theirs\n")]));
    project.start("quick", &[]).assert_code(0);
    project.baton(&["pr"]).assert_code(1).assert_says("fail the checks");
    assert_eq!(remote_objects(&project), "");
    assert_eq!(project.read(project.workdir().join("src/app.txt")), "theirs\n");
}

#[test]
#[ignore = "needs Node.js: cargo xtask test"]
fn try_starts_the_detected_app_on_the_result_and_stops_it_on_ctrl_c() {
    let project = project().with_tools(&["node", "npm"]);
    project.write(
        "package.json",
        r#"{"name":"app","private":true,"scripts":{"dev":"node server.js"}}"#,
    );
    project.write("server.js", "require('http').createServer((_, r) => r.end(require('fs').readFileSync('src/app.txt'))).listen(process.env.PORT, '127.0.0.1')");
    project.play(Script::new().on("develop", [write("src/app.txt", "the new page")]));
    project.start("quick", &[]).assert_code(0);

    let mut app = project.spawn(&["try"]);
    let url = BufReader::new(app.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let connect = || std::net::TcpStream::connect(url.trim_start_matches("http://"));
    let (mut stream, mut page) = (connect().unwrap(), String::new());
    stream.write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut page).unwrap();
    assert!(page.ends_with("the new page"));
    project.baton(&["apply"]).assert_code(0);
    signal(&project, &app, "INT");
    finished(app).assert_code(0);
    assert!(connect().is_err());
}
