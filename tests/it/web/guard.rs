//! Whom the page's server refuses.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::Ui;
use crate::rig::*;

impl Ui {
    fn host(&self) -> &str {
        self.link.split('/').nth(2).unwrap()
    }

    fn token(&self) -> &str {
        self.link.split('/').nth(3).unwrap()
    }

    /// Sends a request to this server, and returns the whole response.
    fn send(&self, line: &str, headers: &str, body: &str) -> String {
        let (mut stream, mut response) = (TcpStream::connect(self.host()).unwrap(), String::new());
        let line = line.replace("TOKEN", self.token());
        let request =
            format!("{line} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    pub(super) fn get(&self, path: &str) -> String {
        self.send(&format!("GET /TOKEN/{path}"), &format!("Host: {}\r\n", self.host()), "")
    }

    /// Opens the link as a browser does, and returns the headers of that browser's later requests.
    fn claim(&self) -> String {
        let host = format!("Host: {}\r\n", self.host());
        let first = self.send("GET /TOKEN/", &format!("{host}Accept: text/html\r\n"), "");
        let cookie = between(&first, "Set-Cookie: ", ";");
        format!("{host}Origin: http://{}\r\nCookie: {cookie}\r\n", self.host())
    }

    /// The form that the button of a choice would send now.
    fn form(&self, browser: &str, choice: &str) -> String {
        let page = self.send("GET /TOKEN/run?run=demo", browser, "");
        format!(
            "choice={choice}&words=Again&question={}",
            between(&page, "name=\"question\" value=\"", "\"")
        )
    }
}

const ANSWER: &str = "POST /TOKEN/answer?run=demo";

fn between<'a>(text: &'a str, before: &str, after: &str) -> &'a str {
    let rest = text.split_once(before).unwrap_or_else(|| panic!("no {before} in {text}")).1;
    rest.split(after).next().unwrap()
}

fn code(response: &str) -> &str {
    between(response, " ", " ")
}

#[test]
fn only_the_first_browser_with_the_token_and_from_the_page_itself_gets_in() {
    let project = project();
    project.start("feature", &[]).assert_code(3);
    let ui = Ui::start(&project);
    let host = format!("Host: {}\r\n", ui.host());
    let no_cookie = format!("{host}Origin: http://{}\r\n", ui.host());
    assert_eq!(code(&ui.get("")), "200", "a preview of the link does not use it up");
    let form = ui.form(&host, "approve");
    assert_eq!(code(&ui.send(ANSWER, &no_cookie, &form)), "403");

    let browser = ui.claim();
    let origin = format!("Origin: http://{}\r\n", ui.host());
    let strangers = [
        no_cookie + "Accept: text/html\r\n",
        browser.replace("baton=", "baton=x"),
        browser.replace(&origin, "Origin: http://example.test\r\n"),
        browser.replace(&origin, "Origin: http://127.0.0.1:1\r\n"),
        browser.replace(&origin, "Origin: null\r\n"),
        browser.replace("127.0.0.1", "example.test"),
        browser.replace(&host, ""),
    ];
    for headers in &strangers {
        for (line, body) in [("GET /TOKEN/run?run=demo", ""), (ANSWER, &*form)] {
            let response = ui.send(line, headers, body);
            assert!(code(&response) == "403" && !response.contains("demo"), "{headers}{response}");
        }
    }
    for line in ["GET /", "GET /run?run=demo", "GET /xTOKEN/", "GET //", "POST /answer?run=demo"] {
        assert_eq!(code(&ui.send(line, &browser, &form)), "403", "{line}");
    }
    assert_eq!(code(&ui.send(ANSWER, &browser.replace(&origin, ""), &form)), "403");
    assert_eq!((project.waiting(), project.calls().len()), ("approval".into(), 2));

    assert_eq!(code(&ui.send(ANSWER, &browser, &form)), "200");
    wait_until("the run ends", || project.status()["state"] == "done");
    assert_ne!(Ui::start(&project).token(), ui.token());
}

#[test]
fn an_answer_goes_only_to_the_question_that_was_shown() {
    let project = project();
    project.start("feature", &[]).assert_code(3);
    let ui = Ui::start(&project);
    let browser = ui.claim();
    let stale = ui.form(&browser, "approve");
    project.baton(&["reject", "-m", "Shorter"]).assert_code(3);
    assert_eq!(code(&ui.send(ANSWER, &browser, &stale)), "409");
    for choice in ["accept", "nonsense"] {
        assert_eq!(code(&ui.send(ANSWER, &browser, &ui.form(&browser, choice))), "400");
    }
    assert_eq!((project.waiting(), project.calls_to("develop").len()), ("approval".into(), 0));
}

#[test]
fn an_answer_leaves_a_run_with_its_outside_driver() {
    let project = project();
    project.write("CLAUDE.md", "No structure here.\n");
    project.baton(&["start", "Add a cooldown", "--name", "demo", "--workflow", "feature"]);
    assert_eq!(project.waiting(), "structure");
    let ui = Ui::start(&project);
    let browser = ui.claim();
    assert_eq!(code(&ui.send(ANSWER, &browser, &ui.form(&browser, "generate"))), "200");
    assert_eq!(project.baton(&["next", "--json"]).json()["steps"][0]["stage"], "refine");
    assert!(project.calls().is_empty());
}

#[test]
fn a_step_can_neither_find_the_token_nor_start_a_page() {
    let project = project();
    project.play(Script::new().on("develop", [shell("env; baton ui 2>&1; echo x > src/app.txt")]));
    project.start("feature", &[]).assert_code(3);
    let ui = Ui::start(&project);
    let browser = ui.claim();
    assert_eq!(code(&ui.send(ANSWER, &browser, &ui.form(&browser, "approve"))), "200");
    wait_until("the run ends", || project.status()["state"] == "done");

    let seen = project.calls_to("develop")[0].results.concat();
    assert!(seen.contains("BATON_RUN=demo") && seen.contains("not allowed from inside a step"));
    for secret in [ui.token(), between(&browser, "baton=", "\r")] {
        assert!(!seen.contains(secret));
        project
            .run("grep", &["-rlF", "-e", secret, project.root().to_str().unwrap()])
            .assert_code(1);
    }
}

#[test]
fn bad_requests_get_an_error_and_the_server_goes_on() {
    let project = project();
    project.write("private.png", "not evidence");
    project.start("quick", &[]).assert_code(0);
    let ui = Ui::start(&project);
    TcpStream::connect(ui.host()).unwrap().write_all(b"not http\r\n\r\n").unwrap();
    let _idle = TcpStream::connect(ui.host()).unwrap();
    for (path, expected) in [
        ("run?run=nope", "400"),
        ("run?run=..%2Fruns%2Fdemo", "400"),
        ("part?run=demo&id=step-x", "404"),
        ("picture?run=demo&step=1&path=private.png", "404"),
        ("nothing", "404"),
        ("run?run=demo", "200"),
    ] {
        assert_eq!(code(&ui.get(path)), expected, "{path}");
    }
    let port = between(&ui.link, "127.0.0.1:", "/");
    project.baton(&["ui", "--port", port]).assert_code(2).assert_says("choose another port");
    project
        .baton(&["report", "--html", "no/such/folder.html"])
        .assert_code(2)
        .assert_says("cannot write");

    let journal = project.status()["journal"].as_str().unwrap().to_owned();
    project.write(&journal, project.read(&journal).replacen("develop", "devilop", 1));
    assert!(ui.get("").contains("the journal is damaged"));
}
