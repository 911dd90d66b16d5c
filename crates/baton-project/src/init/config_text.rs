//! The TOML that `init` writes.

use toml::Value;

use super::role_matching::RoleMatch;
use crate::{Check, Toolchain};

const TEMPLATE: &str = include_str!("config.template.toml");
/// Pinned, so that a run never fetches code that nobody chose.
const PLAYWRIGHT_MCP: &str = "@playwright/mcp@0.0.88";

pub(super) fn summary(toolchain: &Toolchain) -> String {
    let names: Vec<_> = toolchain.checks.iter().map(|check| check.name.as_str()).collect();
    if names.is_empty() {
        return "create the configuration; no check was found, so add one under [checks]"
            .to_owned();
    }
    format!("create the configuration, with the checks {}", names.join(", "))
}

/// Set-up and the app are written as comments, so that they are still detected when the project
/// changes.
pub(super) fn base(toolchain: &Toolchain) -> String {
    let checks = match toolchain.checks.as_slice() {
        [] => "# [checks]\n# test = \"make test\"".to_owned(),
        checks => {
            checks.iter().fold("[checks]".to_owned(), |table, check| table + "\n" + &line(check))
        }
    };
    let example = |found: Option<&str>, otherwise| {
        Value::from(found.unwrap_or(otherwise).replace('\n', " ")).to_string()
    };
    let setup = example(toolchain.setup.as_ref().map(|setup| setup.run.as_str()), "make deps");
    let app = example(toolchain.app.as_deref(), "npm run dev");
    let mut values = [checks, setup, app].into_iter();
    TEMPLATE
        .split("%s")
        .flat_map(|text| [text.to_owned(), values.next().unwrap_or_default()])
        .collect()
}

fn line(check: &Check) -> String {
    let is_bare = check.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let name =
        if is_bare { check.name.clone() } else { Value::from(check.name.as_str()).to_string() };
    let run = Value::from(check.run.as_str());
    let junit = check
        .junit
        .as_deref()
        .map(|path| format!(", junit = {}", Value::from(path)))
        .unwrap_or_default();
    match (junit.as_str(), if check.independent { ", independent = true" } else { "" }) {
        ("", "") => format!("{name} = {run}"),
        (junit, independent) => format!("{name} = {{ run = {run}{junit}{independent} }}"),
    }
}

pub(super) fn roles(matches: &[RoleMatch]) -> String {
    let table = |matched: &RoleMatch| {
        let write = matched.write.clone().map(|globs| format!("write = {}\n", Value::from(globs)));
        format!(
            "[roles.{}]\nuse = {}\n{}",
            matched.role,
            Value::from(matched.uses.as_str()),
            write.unwrap_or_default()
        )
    };
    let tables: Vec<_> = matches.iter().map(table).collect();
    format!(
        "# Your own role files play these roles. `write` is what a developing role may change;\n\
         # the others write only the documents that the workflow gives them.\n{}",
        tables.join("\n")
    )
}

pub(super) fn browser(login: Option<String>) -> String {
    let mut arguments =
        ["-y", PLAYWRIGHT_MCP, "--headless", "--isolated"].map(String::from).to_vec();
    arguments.extend(login.into_iter().flat_map(|file| ["--storage-state".into(), file]));
    let comment = "# QA tries the app in a headless browser that keeps nothing between steps.";
    format!(
        "{comment}\n[roles.qa-tester.mcp.playwright]\ncommand = \"npx\"\nargs = {}\n",
        Value::from(arguments)
    )
}
