//! Asks the person at the terminal. Ctrl-C gives no answer, and the terminal stays sane.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use baton_agents::Environment;
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};

/// A line of the user's words. Pasted text may have several.
pub(crate) fn words(label: &str) -> Result<Option<String>> {
    let config = Config::builder().behavior(Behavior::PreferTerm).build();
    match DefaultEditor::with_config(config)?.readline(&format!("{label} ❯ ")) {
        Ok(text) => Ok(Some(text)),
        Err(ReadlineError::Interrupted | ReadlineError::Eof) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// Opens the files in the user's editor, and waits for it.
pub(crate) fn edit(files: &[PathBuf], env: &Environment) -> Result<()> {
    let editor = env.get("VISUAL").or(env.get("EDITOR")).unwrap_or("vi".as_ref());
    // As with git, the setting is a piece of shell, such as `code --wait`.
    let mut script = editor.to_owned();
    script.push(r#" "$@""#);
    let status = Command::new("sh").arg("-c").arg(script).arg("editor").args(files).status();
    let status = status.context("cannot start `sh` to open the editor")?;
    ensure!(
        status.success(),
        "`{}` failed ({status}); set EDITOR to your editor",
        editor.display()
    );
    Ok(())
}
