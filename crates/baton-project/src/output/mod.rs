//! What a check printed and reported, cut down to what a person or a brief needs.

mod excerpt;
mod fingerprint;
pub mod junit;
mod mentions;
mod symptoms;

pub use self::excerpt::failing_part;
pub use self::fingerprint::fingerprint;
pub use self::mentions::mentioned_paths;
pub use self::symptoms::{Ending, LogContext, Symptoms};

/// The lines of a log as a terminal would leave them: no escapes, and no overwritten progress.
fn plain_lines(log: &str) -> impl Iterator<Item = String> {
    log.lines().map(|line| {
        let shown = line.trim_end().rsplit('\r').next().unwrap_or(line);
        let mut plain = anstream::adapter::strip_str(shown).to_string();
        plain.retain(|c| c == '\t' || !c.is_control());
        plain
    })
}
