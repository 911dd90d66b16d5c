//! Renews a Claude Code login outside Landlock. That takes a lock in the home folder, which is never granted.

use std::ffi::OsString;
use std::time::{Duration, SystemTime};

use crate::{Context, Environment, Host, Job};

/// When the login was last saved.
pub(super) fn saved_at(env: &Environment) -> Option<SystemTime> {
    Host::Claude.home(env)?.join(".credentials.json").metadata().ok()?.modified().ok()
}

/// Returns whether the login is now newer than `before`, whoever renewed it.
pub(super) fn renew(argv: &[OsString], context: &Context, before: SystemTime) -> bool {
    // `auth status` renews an expired login and calls no model. It runs in `/` so that no project's
    // settings load.
    let unconfined = Context {
        timeout: Some(Duration::from_secs(30)),
        cancel: context.cancel.clone(),
        ..Context::new("/", context.env.clone())
    };
    let status = Job::new([argv, &["auth".into(), "status".into()]].concat()).run(&unconfined);
    status.is_ok_and(|finished| finished.exit.success()) && saved_at(&context.env) > Some(before)
}
