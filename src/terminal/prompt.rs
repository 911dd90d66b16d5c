//! Asks the person at the terminal. Ctrl-C or Escape gives no answer, and the terminal stays sane.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use baton_agents::Environment;
use console::{Term, style};
use dialoguer::Select;
use dialoguer::theme::ColorfulTheme;
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};

use crate::session::INTERRUPT;

/// The index of the chosen item. The cursor starts on the last, which must be the harmless one:
/// an Enter that was pressed before the question came must decide nothing.
pub(crate) fn choose(items: &[&str]) -> Result<Option<usize>> {
    // Unhandled, the signal would end baton while the cursor is hidden.
    LazyLock::force(&INTERRUPT);
    let theme = ColorfulTheme {
        active_item_prefix: style("❯".into()).for_stderr().cyan(),
        ..ColorfulTheme::default()
    };
    match Select::with_theme(&theme).items(items).default(items.len() - 1).interact_opt() {
        Ok(chosen) => Ok(chosen),
        Err(dialoguer::Error::IO(cause)) => {
            let terminal = Term::stderr();
            terminal.clear_last_lines(items.len()).and_then(|()| terminal.show_cursor())?;
            if cause.kind() == ErrorKind::Interrupted { Ok(None) } else { Err(cause.into()) }
        }
    }
}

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
