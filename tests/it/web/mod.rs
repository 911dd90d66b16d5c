//! Users' own workflows, the web page, the HTML report, and QA in a real browser.

mod browser;
mod cv_site;
mod guard;
mod page;
mod qa;
mod scale;
mod tour;
mod workflows;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Child;

use crate::rig::*;

/// A file of this repository.
fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A `baton ui` that ends when this drops.
struct Ui {
    process: Child,
    link: String,
}

impl Ui {
    fn start(project: &Scratch) -> Ui {
        let (mut process, mut link) = (project.spawn(&["ui"]), String::new());
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut link).unwrap();
        assert!(link.starts_with("http://127.0.0.1:"), "baton ui printed {link:?}");
        Ui { process, link: link.trim().into() }
    }

    /// The page of the run `demo`.
    fn demo(&self) -> String {
        format!("{}run?run=demo", self.link)
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Writes the HTML report of the run `demo`, and gives its address.
fn html_report(project: &Scratch) -> String {
    let file = project.root().join("report.html").display().to_string();
    project.baton(&["report", "demo", "--html", &file]).assert_code(0);
    format!("file://{file}")
}

/// QA copies `picture` to where its evidence belongs, and gives it for the first case.
fn qa_with_picture(picture: &Path, status: &'static str, note: &'static str) -> Move {
    let picture = picture.display().to_string();
    plan(move |call| {
        let folder = format!("docs/qa/screenshots/{}", call.step["run"].as_str().unwrap());
        let shot = format!("{folder}/첫 화면.png");
        let copy = format!("mkdir -p {folder} && cp '{picture}' '{shot}'");
        let cases = call.step["cases"].as_array().unwrap();
        let mut results: Vec<_> =
            cases.iter().map(|c| json!({"case": c["id"], "status": "pass"})).collect();
        results[0] = json!({"case": cases[0]["id"], "status": status, "note": note, "evidence_paths": [shot]});
        vec![shell(copy), finish_with(json!({ "summary": note, "results": results }))]
    })
}
