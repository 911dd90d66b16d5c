//! Holds baton at a chosen point of a command, so that what the user does "meanwhile" comes at the
//! same point on every machine.

use std::fs;
use std::path::PathBuf;
use std::process::Child;

use baton_testkit::is_alive;

use crate::rig::*;

/// `sh ~/moment NAME CALLER` waits if that moment is the awaited one. Only its first call does.
pub(super) const SCRIPT: &str = r#"cd ~/moments
mv "$1" taken 2>/dev/null || exit 0
echo "$2 $OLDPWD" > taken && mv taken held
while [ -e held ]; do sleep 0.01; done
"#;

/// Each is a program that baton calls, and that calls [`SCRIPT`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Moment {
    /// git is writing files: filling a worktree, or applying.
    Smudge,
    SetUp,
    /// A developer has made its changes, and has not reported yet.
    Work,
    Check,
    Review,
    Trying,
}

pub(super) struct Held {
    pub(super) moment: Moment,
    file: PathBuf,
    /// The process that waits for the script: git, an agent, a supervisor or baton.
    caller: String,
    /// Where the waiting program runs.
    pub(super) folder: PathBuf,
}

impl Moment {
    pub(super) fn call(self) -> String {
        format!("sh ~/moment {self:?} $PPID")
    }

    /// Starts baton, and waits until it comes to this moment or ends without.
    pub(super) fn hold(
        self,
        project: &Scratch,
        start: impl FnOnce() -> Child,
    ) -> (Child, Option<Held>) {
        let moments = project.home().join("moments");
        let (awaited, file) = (moments.join(format!("{self:?}")), moments.join("held"));
        project.write(&awaited, "");
        let mut baton = start();
        wait_until("baton is held or ends", || {
            file.exists() || baton.try_wait().unwrap().is_some()
        });
        if fs::remove_file(awaited).is_ok() {
            return (baton, None);
        }
        let text = project.read(&file);
        let (caller, folder) = text.trim_end().split_once(' ').unwrap();
        (baton, Some(Held { moment: self, file, caller: caller.into(), folder: folder.into() }))
    }
}

impl Held {
    pub(super) fn kill(self, baton: &mut Child) {
        baton.kill().unwrap();
        // git outlives baton, and finishes its job. The rest must not get to go on.
        if self.moment == Moment::Smudge {
            fs::remove_file(&self.file).unwrap();
        }
        wait_until("the caller ends", || !is_alive(&self.caller));
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.file);
    }
}
