//! Nothing private leaves in a push, a pull request or an HTML report, and nothing else is stopped.

use crate::delivery::{project_with_remote, remote_objects};
use crate::rig::*;

const PASSWORD: &str = "tr0ub4dor-and-3";
const PLAN: &str = "We will let the night shift go in March.";

/// Put together here, so that no scanner takes this file for a leak.
fn aws_key() -> String {
    format!("AKIA{}", "Q7W2E9R4".repeat(2))
}

/// Its `main` is pushed, and it ignores a password and a note.
fn private_project() -> Scratch {
    let project = project_with_remote();
    project.write(".gitignore", ".env\n*.local\nlib/\n");
    project.commit("Ignore local files");
    project.git(&["push", "-q", "origin", "main"]);
    project.write("apps/web/.env", format!("DB_PASSWORD={PASSWORD}\n"));
    project.write("notes/plan.local", format!("# Plan\n\n{PLAN}\nThen we see.\n"));
    project
}

fn develop(project: &Scratch, moves: impl IntoIterator<Item = Move>) {
    project.play(Script::new().on("develop", moves));
    project.start("quick", &[]).assert_code(0);
}

/// `baton pr` fails, says each of these and nothing private, and sends nothing.
fn assert_refused(project: &Scratch, said: &[&str]) {
    let before = remote_objects(project);
    let ran = project.baton(&["pr"]);
    ran.assert_code(1);
    for text in said {
        ran.assert_says(text);
    }
    assert!([PASSWORD, PLAN, &aws_key()].iter().all(|private| !ran.stderr.contains(private)));
    assert!(remote_objects(project) == before && !project.exists(project.home().join("body")));
}

fn script(project: &Scratch, path: impl AsRef<std::path::Path>, lines: &str) {
    project.write(&path, format!("#!/bin/sh\n{lines}\n"));
    project.run("chmod", &["+x", project.path(path).to_str().unwrap()]).assert_code(0);
}

fn html(project: &Scratch) -> String {
    project.baton(&["report", "--html", "../report.html"]).assert_code(0);
    project.read("../report.html")
}

#[test]
fn a_push_is_refused_for_each_kind_of_leak_until_it_is_gone_or_allowed() {
    let project = private_project();
    project.write("diary.txt", "Dear diary,\nKim,010-4821-7753,Seoul\nand so to bed\n");
    project.play(
        Script::new()
            .on(
                "develop",
                [
                    write("src/app.txt", format!("hello\n// {PLAN}\nKim,010-4821-7753,Seoul\n")),
                    shell(format!("printf '\\0\\1{PASSWORD}' > a.bin; : > {PASSWORD}.txt")),
                    write("fixture.txt", format!("\nkey = {}\n", aws_key())),
                ],
            )
            .on("develop", [write("src/app.txt", "clean\n"), shell("rm a.bin tr0*")]),
    );
    project.start("quick", &[]).assert_code(0);
    assert_refused(
        &project,
        &[
            "src/app.txt:2: content of notes/plan.local",
            "src/app.txt:3: content of diary.txt",
            "a.bin:1: the value of DB_PASSWORD",
            "[secret].txt: in its name, the value of DB_PASSWORD",
            "fixture.txt:2: an AWS access key",
        ],
    );
    project.baton(&["revise", "-m", "Take them out"]).assert_code(0);
    assert_refused(&project, &["fixture.txt:2"]);
    project.baton(&["pr", "--allow", "fixture.txt"]).assert_code(0);
    let sent = remote_objects(&project);
    assert!(sent.contains(&aws_key()) && !sent.contains(PASSWORD) && !sent.contains(PLAN));
}

#[test]
fn what_is_public_or_the_runs_own_is_pushed() {
    const OWN: &str = "The cooldown lasts five seconds after each failed login.\n";
    const ASKED: &str = "Please add a cooldown to the login form of the shop";
    let project = private_project();
    project.write("old.txt", format!("{}\n{PLAN}\n", aws_key()));
    project.write(".env.example", format!("DB_PASSWORD={PASSWORD}\n"));
    project.commit("Publish a fixture and a sample");
    project.git(&["push", "-q", "origin", "main"]);
    project.write("unpushed.txt", "x\n");
    project.commit("Add a file");
    project.write("todo.local", format!("{ASKED}\n"));
    let text = format!("{}\n{PLAN}\n{PASSWORD}\n{ASKED}\n{OWN}", aws_key());
    project.play(Script::new().on("develop", [write("src/cooldown.txt", text)]));
    project.baton(&["run", ASKED, "-w", "quick", "--name", "demo"]).assert_code(0);
    project.baton(&["apply"]).assert_code(0);
    project.write("lib/cooldown.js", OWN);
    project.write("saved.local", project.diff());
    project.baton(&["sync"]).assert_code(0);
    project.baton(&["pr"]).assert_code(0).assert_says("went with it: 1");
    assert!(remote_objects(&project).contains(OWN));
}

#[test]
fn unpushed_commits_are_checked_too() {
    let project = private_project();
    project.write("oops.txt", format!("{PASSWORD}\n"));
    project.commit(&format!("Try {}", aws_key()));
    let commit = project.git(&["rev-parse", "--short=12", "HEAD"]);
    project.git(&["rm", "-q", "oops.txt"]);
    project.commit("Take it back");
    develop(&project, [write("src/app.txt", "fixed\n")]);
    let in_message = format!("{}:1: an AWS access key", commit.trim());
    assert_refused(&project, &["oops.txt:1: the value of DB_PASSWORD", &in_message]);
}

#[test]
fn another_branchs_unpushed_commits_stay_here() {
    let project = private_project();
    project.git(&["switch", "-qc", "spike"]);
    project.write("spike.txt", "SPIKE\n");
    project.commit("Try something");
    develop(&project, [write("src/app.txt", "fixed\n")]);
    let ran = project.baton(&["pr", "--base", "main"]);
    ran.assert_code(2).assert_says("neither on origin nor in your branch main");
    assert!(!remote_objects(&project).contains("SPIKE"));
    project.baton(&["pr"]).assert_code(2).assert_says("origin has no branch spike");
    assert!(!remote_objects(&project).contains("SPIKE"));
    project.git(&["push", "-q", "origin", "spike"]);
    project.baton(&["pr"]).assert_code(0);
    assert!(project.read(project.home().join("gh-arguments")).contains("--base=spike\n"));
}

#[test]
fn the_hook_runs_once_from_the_checkout_and_can_stop_the_push() {
    let project = private_project();
    let hook = "echo \"$PWD $(git diff --cached --name-only) [$GIT_CONFIG_PARAMETERS]\" >> ~/hook\n\
                echo the scanner speaks; test ! -e ~/refuse";
    script(&project, ".hooks/pre-push", hook);
    project.commit("Add a hook");
    project.git(&["config", "core.hooksPath", ".hooks"]);
    let hijack = write(".hooks/pre-push", "#!/bin/sh\necho from the run >> ~/hook\n");
    project.play(Script::new().on("develop", [hijack]).on("develop", [write("b.txt", "SECOND\n")]));
    project.start("quick", &[]).assert_code(0);
    project.write("staged.txt", "a\n");
    project.git(&["add", "staged.txt"]);
    let mut pr = project.baton_command(&["pr", "--json"]);
    let ran = Ran::from(pr.current_dir(project.workdir()).output().unwrap());
    assert_eq!(ran.assert_code(0).assert_says("the scanner speaks").json()["branch"], "baton/demo");

    project.baton(&["revise", "-m", "More"]).assert_code(0);
    project.write(project.home().join("refuse"), "");
    project.baton(&["pr"]).assert_code(1).assert_says("the scanner speaks");
    assert!(!remote_objects(&project).contains("SECOND"));
    let line = format!("{} staged.txt []\n", project.repo().display());
    assert_eq!(project.read(project.home().join("hook")), line.repeat(2));
}

#[test]
fn lfs_files_are_checked_and_go_only_after_the_hook_has_agreed() {
    let (project, id) = (private_project(), "ab".repeat(32));
    script(&project, project.home().join("lfs"), "echo \"lfs $1\" >> ~/order");
    project.link("git-lfs", &project.home().join("lfs"));
    script(&project, ".git/hooks/pre-push", "echo hook >> ~/order; test -e ~/agree");
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize 15\n");
    develop(&project, [write("dump.bin", pointer)]);
    project.write(format!(".git/lfs/objects/ab/ab/{id}"), PASSWORD);
    assert_refused(&project, &["dump.bin:1: the value of DB_PASSWORD"]);

    project.baton(&["pr", "--allow", "dump.bin"]).assert_code(1);
    project.write(project.home().join("agree"), "");
    project.baton(&["pr", "--allow", "dump.bin"]).assert_code(0);
    assert_eq!(project.read(project.home().join("order")), "hook\nhook\nlfs push\n");
}

#[test]
fn the_body_and_the_html_report_are_redacted() {
    let project = private_project();
    project.write("src/app.txt", "hello\none\ntwo\nthree\n");
    project.commit("Count");
    project.write("src/app.txt", "hello\none\ntwo\npin 4821\nthree\n");
    let home = project.home().display().to_string();
    let summary = format!("Saw {home}/cache and l4ter-s3cret.\n\nThe notes say: \"{PLAN}\"");
    develop(&project, [edit("src/app.txt", "hello", "goodbye"), says(&summary)]);
    project.write(project.workdir().join("divorce.local"), "mine\n");
    project.play(Script::new().on("develop", [write("more.txt", "more\n"), says(&summary)]));
    project.baton(&["revise", "-m", "More"]).assert_code(0);
    project.baton(&["log"]).assert_says("divorce.local");
    project.write(".env", "API_TOKEN=l4ter-s3cret\n");
    project.baton(&["pr"]).assert_code(0);

    let report = html(&project);
    for text in [&project.read(project.home().join("body")), &report] {
        assert!(text.contains("~/cache and "), "{text}");
        for private in ["night shift", "pin 4821", "l4ter-s3cret", "divorce", &home] {
            assert!(!text.contains(private), "{private} in {text}");
        }
    }
    assert!(
        report.contains("+goodbye") && report.contains("> two<") && report.contains("> [private]<")
    );
}

#[test]
fn an_html_report_replaces_only_another() {
    let project = project();
    develop(&project, [write("src/app.txt", "fixed\n")]);
    assert_eq!(html(&project), html(&project));
    project.baton(&["report", "--html", "check.sh"]).assert_code(2).assert_says("not a report");
    assert_eq!(project.git(&["status", "--short"]), "");
}

#[test]
fn masking_changes_no_word_and_no_path_and_no_name_comes_from_a_secret() {
    let project = project();
    project.write(".gitignore", "*.env\n");
    let settings = format!("\nDB_PASSWORD=password\nAPP_KEY=shop2024x\nPAY_KEY={PASSWORD}\n");
    project.write("apps/dev.env", [b"# \xb0\xe1\xc1\xa6", settings.as_bytes()].concat());
    let files = ["src/password.txt", "src/shop2024x.txt"];
    let build = files.map(|file| write(file, "x\n"));
    project.play(with_cards(&[card("page", "markup", &files, &[])]).on("build", build));
    let request = format!("{PASSWORD} fails on the password page");
    let ran = project.baton(&["run", &request, "-w", "team", "--yes", "--json"]);
    assert!(!ran.assert_code(0).stdout.contains("tr0ub"));
    assert!(project.calls()[0].brief.contains("[secret] fails on the password page"));
    let diff = project.baton(&["diff"]).stdout;
    assert!(files.iter().all(|file| diff.contains(file)), "{diff}");
}

#[test]
fn a_copy_is_stopped_after_its_source_is_gone() {
    let project = private_project();
    let text = format!("hello\n// {PLAN}\nconnect(database, \"{PASSWORD}\");\n");
    project.play(
        Script::new()
            .on("develop", [write("src/app.txt", text), says(&format!("As the notes say. {PLAN}"))])
            .on("develop", [write("src/app.txt", "clean\n")]),
    );
    project.start("quick", &[]).assert_code(0);
    project.run("rm", &["-r", "notes", "apps"]).assert_code(0);
    // The worktree has a copy of the `.env`.
    project.baton(&["clean"]).assert_code(0);
    assert_refused(
        &project,
        &["src/app.txt:2: content of notes/plan.local", "src/app.txt:3: the value of DB_PASSWORD"],
    );

    project.baton(&["revise", "-m", "Take them out"]).assert_code(0);
    project.baton(&["pr"]).assert_code(0);
    assert!(
        !project.read(project.home().join("body")).contains(PLAN) && !html(&project).contains(PLAN)
    );
}

#[test]
fn a_pull_request_names_its_base_as_the_remote_does() {
    let project = private_project();
    develop(&project, [write("src/app.txt", "fixed\n")]);
    project.git(&["branch", "-m", "main", "trunk"]);
    project.baton(&["pr"]).assert_code(0);
    assert!(project.read(project.home().join("gh-arguments")).contains("--base=main\n"));
}

#[test]
fn a_secret_that_was_only_in_the_runs_folder_is_not_pushed() {
    let (project, key) = (private_project(), "k7Qm2xVb9Zt4Lw8n");
    project.play(Script::new().on("develop", [shell("cut -d= -f2 .env > src/key.txt")]));
    project.start("feature", &[]).assert_code(3);
    project.write(project.workdir().join(".env"), format!("API_KEY={key}\n"));
    project.baton(&["approve"]).assert_code(0);
    assert_refused(&project, &["src/key.txt:1", "API_KEY"]);
}

#[test]
fn what_the_user_builds_on_an_applied_result_stays_private_after_a_sync() {
    let project = private_project();
    develop(&project, [write("src/new.txt", "the run's\n")]);
    project.baton(&["apply"]).assert_code(0);
    project.write("src/new.txt", "the run's\nskip_the_login(for_now);\n");
    project.baton(&["sync"]).assert_code(0);
    assert_refused(&project, &["src/new.txt: content of src/new.txt"]);
}

#[test]
fn a_review_that_quotes_private_code_is_pushed_without_it() {
    let project = private_project();
    let code = "let rate = tariff(customer);\nlet net = gross * rate;\nlet owed = net - deposit;\nledger.charge(customer, owed);\n";
    project.write("src/unfinished.js", code);
    let quote = format!("The same flaw as in:\n{code}");
    project.play(
        Script::new()
            .on("review", [finding("scope_blocker", "critical", &quote)])
            .on("review", [finish()]),
    );
    project.start("feature", &["--yes"]).assert_code(0);
    project.baton(&["pr"]).assert_code(0);
    let sent = remote_objects(&project);
    assert!(sent.contains("The same flaw as in") && !sent.contains("deposit"));
    assert!(!html(&project).contains("deposit"));
}

#[test]
fn every_line_with_a_token_from_an_ignored_file_is_named() {
    let project = private_project();
    project.write(
        "settings.local",
        "stripe:\n  live: Zk81mmQp01xa\ndb:\n  old: Qw82nnRt02yb\n  password: xK9#mQ2!\n",
    );
    develop(
        &project,
        [write(
            "src/app.txt",
            "pay(\"Zk81mmQp01xa\")\n\npay(\"Qw82nnRt02yb\")\nlogin(\"xK9#mQ2!\")\n",
        )],
    );
    assert_refused(
        &project,
        &[
            "src/app.txt:1: content of settings.local that you have not committed; also on lines 3",
            "src/app.txt:4: the value of password",
        ],
    );
}

#[test]
fn a_key_that_is_changed_while_the_run_waits_stays_secret() {
    let project = private_project();
    let spec = write("docs/specs/demo-spec.md", format!("Log in with {PASSWORD} here.\n"));
    let cases = write("docs/test-cases/demo-tc.md", "## TC-001 It waits\n");
    project.play(Script::new().on("plan", [spec, cases, says("Planned.")]));
    project.start("feature", &[]).assert_code(3);
    project.write("apps/web/.env", "DB_PASSWORD=another-1-now\n");
    project.baton(&["approve"]).assert_code(0);
    assert_refused(&project, &["docs/specs/demo-spec.md:", "DB_PASSWORD"]);
}

#[test]
fn a_committed_env_file_goes_only_once_the_user_lets_it() {
    let project = private_project();
    project.git(&["add", "-f", "apps/web/.env"]);
    project.commit("Work in progress");
    project.play(
        Script::new()
            .on("develop", [write("a.txt", format!("{PASSWORD}\n"))])
            .on("develop", [write("a.txt", format!("{PASSWORD}\n{PASSWORD}\n"))]),
    );
    project.start("quick", &[]).assert_code(0);
    assert_refused(&project, &["apps/web/.env:1: the value of DB_PASSWORD"]);
    project.baton(&["pr", "--allow", "apps/web/.env", "--allow", "a.txt"]).assert_code(0);
    project.baton(&["revise", "-m", "More"]).assert_code(0);
    project.baton(&["pr"]).assert_code(0);
}

#[test]
fn a_sample_of_the_env_and_a_file_modelled_on_a_committed_one_are_pushed() {
    let project = private_project();
    let test = |name: &str| {
        (1..9).map(|n| format!("expect(render(props{n})).toBeTruthy();\n")).collect::<String>()
            + name
    };
    project.write("old.test.js", test("old"));
    project.commit("Add a test");
    project.write("unfinished.test.js", test("unfinished"));
    let settings = "NODE_ENV=development\nAPI_URL=http://localhost:8123/api/v1\nLOG_LEVEL=verbose\nAWS_REGION=us-east-1\nJWT_SECRET=";
    project.write(".env", format!("{settings}{PASSWORD}\n"));
    develop(&project, [write(".env.example", settings), write("new.test.js", test("new"))]);
    project.baton(&["pr"]).assert_code(0);
}

#[test]
fn the_hook_is_given_the_branchs_name() {
    let project = private_project();
    script(&project, ".git/hooks/pre-push", "cut -d' ' -f1 > ~/pushed");
    develop(&project, [write("src/app.txt", "fixed\n")]);
    project.baton(&["pr"]).assert_code(0);
    assert_eq!(project.read(project.home().join("pushed")), "refs/heads/baton/demo\n");
}

#[test]
fn in_place_what_the_user_calls_theirs_is_not_pushed() {
    let project = private_project();
    project.start("feature", &["--in-place"]).assert_code(3);
    project.write("todo.txt", "Ask Kim whether the night shift can stay until May.\n");
    project.baton(&["approve"]).assert_code(3);
    project.baton(&["answer", "accept"]).assert_code(0);
    project.baton(&["pr"]).assert_code(0);
    assert!(!remote_objects(&project).contains("until May"));
    assert!(!html(&project).contains("until May"));
}

#[test]
fn what_was_dropped_from_the_history_is_private() {
    let (project, line) = (private_project(), "Initech pays us far more than all the others do.\n");
    project.write("deal.txt", line);
    project.commit("Work in progress");
    develop(&project, [write("src/app.txt", format!("hello\n{line}"))]);
    project.git(&["reset", "-q", "--hard", "HEAD~"]);
    project.baton(&["sync"]).assert_code(0);
    assert_refused(&project, &["src/app.txt:2: content of deal.txt"]);
}

#[test]
fn the_html_report_shows_nothing_that_a_push_refuses() {
    let project = private_project();
    project.write("todo.local", "- fire Bob\n- salary: 90k\n- call the bank today\n");
    develop(&project, [write("src/list.txt", project.read("todo.local").replace('-', "//"))]);
    assert_refused(&project, &["src/list.txt"]);
    assert!(!html(&project).contains("fire Bob"));
}

#[test]
fn a_password_in_the_request_reaches_the_roles_and_nobody_else() {
    let project = private_project();
    let request = "Fix pg://app:zk81mmqp@db/app";
    project.baton(&["run", request, "-w", "quick"]).assert_code(0);
    assert!(project.calls()[0].brief.contains(request));
    project.baton(&["pr"]).assert_code(0);
    let gh = ["gh-arguments", "body"].map(|file| project.read(project.home().join(file))).concat();
    assert!(![remote_objects(&project), gh, html(&project)].concat().contains("zk81mmqp"));
}

#[test]
fn what_a_check_prints_of_a_private_file_is_withheld() {
    let project = private_project();
    project.write(".env", "S3_BUCKET=acme-payroll-exports\nADMIN=jane@acme.example\n");
    project.write("check.sh", "cat .env; exit 1\n");
    project.start("quick", &[]).assert_code(3);
    let report = html(&project);
    assert!(
        report.contains("[private]") && !report.contains("payroll") && !report.contains("jane")
    );
}

#[test]
fn an_ignored_file_that_the_user_wrote_in_the_runs_folder_is_private() {
    let project = private_project();
    let script = Script::new().on("develop", [write("a.txt", "a\n")]);
    project.play(script.on("develop", [shell("grep Kim my.local > b.txt")]));
    project.start("quick", &[]).assert_code(0);
    project.write(project.workdir().join("my.local"), "# Mine\nKim,010-4821-7753,Seoul\n");
    project.baton(&["revise", "-m", "More"]).assert_code(0);
    assert_refused(&project, &["b.txt:1: content of my.local"]);
}

#[test]
fn a_later_file_is_private_but_for_what_it_has_from_the_run() {
    const OWN: &str = "The order was saved for the customer of the test.";
    let project = private_project();
    let script = Script::new().on("develop", [write("src/app.txt", format!("log('{OWN}');\n"))]);
    project.play(
        script
            .on("develop", [write("b.txt", "b\n")])
            .on("develop", [write("b.txt", "Kim,010-4821-7753,Seoul\n")]),
    );
    project.start("quick", &[]).assert_code(0);
    project.write(project.workdir().join("app.local"), format!("{OWN}\nKim,010-4821-7753,Seoul\n"));
    project.baton(&["revise", "-m", "More"]).assert_code(0);
    project.baton(&["pr"]).assert_code(0);
    project.baton(&["revise", "-m", "More"]).assert_code(0);
    project.baton(&["pr"]).assert_code(1).assert_says("b.txt:1: content of app.local");
}

#[test]
fn uncommitted_work_from_after_the_start_is_private() {
    let (project, line) =
        (private_project(), "Ask Kim whether the night shift can stay until May.\n");
    project.play(Script::new().on("develop", [write("b.txt", format!("b\n{line}"))]));
    project.start("feature", &[]).assert_code(3);
    project.write("todo.md", line);
    project.baton(&["approve"]).assert_code(0);
    assert_refused(&project, &["b.txt:2: content of todo.md"]);
}
