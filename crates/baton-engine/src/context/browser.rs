//! Adapts a role's Playwright MCP server to this machine, so that a shared configuration stays portable.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use baton_agents::{Environment, McpServer};

const PREFIX: &str = "PLAYWRIGHT_MCP_";
/// Playwright looks for Google Chrome alone, and only here.
const CHROME: [&str; 2] = ["/opt/google/chrome/chrome", "/Applications/Google Chrome.app"];
const OTHERS: [&str; 4] = ["chromium", "chromium-browser", "microsoft-edge", "brave-browser"];
/// The settings by which a user says which browser to use.
const CHOICES: [&str; 5] = ["browser", "executable-path", "cdp-endpoint", "extension", "config"];

/// Adds only what the user has not set. `temp` is the step's own temp folder.
pub(crate) fn configure_browser(
    mut server: McpServer,
    env: &Environment,
    checkout: &Path,
    temp: &Path,
) -> McpServer {
    let is_playwright =
        |word: &String| word.contains("@playwright/mcp") || word.ends_with("playwright-mcp");
    if !server.args.iter().chain([&server.command]).any(is_playwright) {
        return server;
    }
    // A saved login is ignored by git, so it lies in the checkout and not in the worktree.
    let login = server.args.iter().position(|flag| flag == "--storage-state");
    if let Some(file) = login.and_then(|flag| server.args.get_mut(flag + 1))
        && checkout.join(&*file).exists()
    {
        *file = checkout.join(&*file).display().to_string();
    }
    let variable = |setting: &str| PREFIX.to_owned() + &setting.to_uppercase().replace('-', "_");
    let is_set =
        |setting: &&str| {
            server.args.iter().any(|flag| {
                flag.split('=').next().and_then(|f| f.strip_prefix("--")) == Some(setting)
            }) || server.env.contains_key(&variable(setting))
                || env.get(&variable(setting)).is_some()
        };

    // Its snapshots and logs would otherwise land in the workspace.
    let mut settings = vec![("output-dir", temp.join("playwright").display().to_string())];
    if !CHOICES.iter().any(is_set) && !CHROME.iter().any(|chrome| Path::new(chrome).exists()) {
        let found = OTHERS.iter().find_map(|name| env.which(name));
        settings.extend(found.map(|path| ("executable-path", path.display().to_string())));
    }
    // As root, Chromium starts only without its own sandbox. The step's confinement still applies.
    if temp.metadata().is_ok_and(|made_by_us| made_by_us.uid() == 0) {
        settings.push(("sandbox", "false".into()));
    }
    settings.retain(|(setting, _)| !is_set(setting));
    server.env.extend(settings.into_iter().map(|(setting, value)| (variable(setting), value)));
    server
}
