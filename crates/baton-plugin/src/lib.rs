//! baton inside Claude Code.

use std::path::Path;

use baton_agents::Environment;

/// Installs the plugin into the project at `root`. Returns lines that say what was done.
pub fn install(_root: &Path, _env: &Environment) -> anyhow::Result<Vec<String>> {
    anyhow::bail!("the plugin is not built yet")
}

/// Takes out what [`install`] put in. Returns lines that say what was done.
pub fn remove(_root: &Path, _env: &Environment) -> anyhow::Result<Vec<String>> {
    anyhow::bail!("the plugin is not built yet")
}
