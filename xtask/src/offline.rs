//! Takes the network away from a program, but for loopback.

use std::ffi::OsStr;
use std::process::Command;

/// `program` with loopback alone where the system allows it, and otherwise as it is, with a note.
pub(crate) fn where_possible(program: &OsStr) -> Command {
    if in_namespace("true".as_ref()).output().is_ok_and(|probe| probe.status.success()) {
        return in_namespace(program);
    }
    eprintln!(
        "note: no network namespace could be made (it takes `unshare` and `ip`), so the network stays"
    );
    Command::new(program)
}

/// `program` in a network namespace that holds only loopback.
fn in_namespace(program: &OsStr) -> Command {
    let mut command = Command::new("unshare");
    command.arg("--net").args(if crate::is_root() {
        &[][..]
    } else {
        &["--map-current-user", "--keep-caps"]
    });
    command
        .args(["sh", "-c", r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@""#, "sh"])
        .arg(program);
    command
}
