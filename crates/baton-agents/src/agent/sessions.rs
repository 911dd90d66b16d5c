//! What a host needs to write under Landlock: its conversations and its login, but never its settings.
//!
//! A confined host cannot create these paths, so they are created here. One that cannot be created
//! is not granted, and the host reports the failure itself.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::Host;
use crate::Environment;

/// The folder within a host's home that only confined runs use.
const OURS: &str = "baton";

/// Returns the paths to grant, and points `env` at those that the host would not find by itself.
pub(super) fn prepare(host: Host, env: &mut Environment) -> Vec<PathBuf> {
    let Some(home) = host.home(env) else { return Vec::new() };
    match host {
        // Its login is renewed outside the confinement.
        Host::Claude => vec![folder(home.join("projects"))],
        Host::Codex => {
            let databases = folder(home.join(OURS));
            env.set("CODEX_SQLITE_HOME", &databases);
            let id = home.join("installation_id");
            let _ = File::create_new(&id);
            vec![
                databases,
                id,
                folder(home.join("sessions")),
                folder(home.join("thread-writer-locks")),
                home.join("auth.json"),
            ]
        }
        Host::Opencode => {
            let bases = [
                ("XDG_DATA_HOME", ".local/share"),
                ("XDG_STATE_HOME", ".local/state"),
                ("XDG_CACHE_HOME", ".cache"),
            ];
            folder(home);
            bases
                .iter()
                .filter_map(|(name, default)| {
                    Some(folder(env.folder(name, default)?.join("opencode")))
                })
                .collect()
        }
        // Gemini CLI must create files beside its settings to start, so it gets a separate home
        // that links to them.
        Host::Gemini => {
            let linked_home = folder(home.join(OURS).join(".gemini"));
            link_settings(&home, &linked_home);
            env.set("GEMINI_CLI_HOME", home.join(OURS));
            vec![linked_home, home.join("oauth_creds.json")]
        }
        Host::Acp | Host::Command => Vec::new(),
    }
}

fn folder(path: PathBuf) -> PathBuf {
    let _ = fs::create_dir_all(&path);
    path
}

/// Links every entry of `home` but its session state, and puts back any link that an earlier step replaced.
fn link_settings(home: &Path, linked_home: &Path) {
    const STATE: [&str; 4] = [OURS, "tmp", "history", "projects.json"];
    for entry in fs::read_dir(home).into_iter().flatten().flatten() {
        let (name, target) = (entry.file_name(), entry.path());
        let link = linked_home.join(&name);
        let is_state =
            STATE.iter().any(|state| name.as_encoded_bytes().starts_with(state.as_bytes()));
        if !is_state && fs::read_link(&link).ok().as_ref() != Some(&target) {
            let _ = fs::remove_file(&link).or_else(|_| fs::remove_dir_all(&link));
            let _ = symlink(target, link);
        }
    }
}
