//! GitHub, through the user's own `gh`. Text travels as an argument's value or on standard input.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use baton_engine::Project;
use baton_project::Request;
use serde::Deserialize;

use crate::exit::usage;

/// GitHub refuses a longer body.
const BODY_CHARS: usize = 65_000;

pub(crate) fn require(project: &Project) -> Result<()> {
    let missing =
        || usage("`gh` is not on PATH; install the GitHub CLI, and sign in with `gh auth login`");
    project.env.which("gh").map(drop).ok_or_else(missing)
}

pub(crate) fn issue(project: &Project, number: u64) -> Result<Request> {
    #[derive(Deserialize)]
    struct Issue {
        title: String,
        body: String,
    }
    let json = gh(project, &["issue", "view", &number.to_string(), "--json", "title,body"], "");
    let issue: Issue = serde_json::from_str(&json.map_err(|error| usage(error.to_string()))?)?;
    Ok(Request::from_text(&format!(
        "{}\n\n{}\n\n(Issue #{number})",
        issue.title,
        issue.body.trim()
    ))?)
}

/// Opens the branch's pull request, or brings the body of its open one up to date. Gives its URL.
pub(crate) fn pull_request(
    project: &Project,
    branch: &str,
    base: Option<&str>,
    title: &str,
    body: &str,
) -> Result<String> {
    #[derive(Deserialize)]
    struct Open {
        url: String,
    }
    let body: String = body.chars().take(BODY_CHARS).collect();
    let head = format!("--head={branch}");
    let open: Vec<Open> =
        serde_json::from_str(&gh(project, &["pr", "list", &head, "--json", "url"], "")?)?;
    if let Some(Open { url }) = open.into_iter().next() {
        return gh(project, &["pr", "edit", &url, "--body-file", "-"], &body).map(|_| url);
    }
    let (title, base) = (format!("--title={title}"), base.map(|base| format!("--base={base}")));
    let mut arguments = vec!["pr", "create", &head, &title, "--body-file", "-"];
    arguments.extend(base.as_deref());
    Ok(gh(project, &arguments, &body)?.trim().into())
}

fn gh(project: &Project, arguments: &[&str], input: &str) -> Result<String> {
    require(project)?;
    let mut gh = Command::new("gh");
    gh.args(arguments).current_dir(project.root()).env("GH_PROMPT_DISABLED", "1");
    let mut gh = gh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    if let Some(mut stdin) = gh.stdin.take() {
        // If gh has already given up, its own message says more than a broken pipe would.
        let _ = stdin.write_all(input.as_bytes());
    }
    let output = gh.wait_with_output()?;
    if !output.status.success() {
        bail!(
            "`gh {}` failed: {}",
            arguments[..2].join(" "),
            String::from_utf8_lossy(&output.stderr).trim()
        );
    }
    Ok(String::from_utf8(output.stdout)?)
}
