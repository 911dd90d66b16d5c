//! A token that stops work from another thread.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

/// Clones share one state. Cancelling ends every command that runs under the token, and cannot be undone.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    cancelled: bool,
    children: Vec<Weak<Shared>>,
    lifelines: Vec<Weak<UnixStream>>,
}

impl Cancel {
    pub fn new() -> Self {
        Self::default()
    }

    /// A token that is cancelled with this one, and can also be cancelled alone.
    pub fn child(&self) -> Self {
        let child = Self::new();
        let mut state = self.state();
        child.state().cancelled = state.cancelled;
        state.children.retain(|child| child.strong_count() > 0);
        state.children.push(Arc::downgrade(&child.0));
        child
    }

    pub fn cancel(&self) {
        let mut state = self.state();
        state.cancelled = true;
        state.lifelines.drain(..).filter_map(|line| line.upgrade()).for_each(|line| cut(&line));
        state
            .children
            .drain(..)
            .filter_map(|child| child.upgrade())
            .for_each(|child| Self(child).cancel());
        self.0.changed.notify_all();
    }

    pub fn is_cancelled(&self) -> bool {
        self.state().cancelled
    }

    /// Waits for `duration`. Returns false, at once, if the token is cancelled.
    pub fn sleep(&self, duration: Duration) -> bool {
        let waited =
            self.0.changed.wait_timeout_while(self.state(), duration, |state| !state.cancelled);
        !waited.unwrap_or_else(PoisonError::into_inner).0.cancelled
    }

    /// Cuts a supervisor's lifeline when the token is cancelled.
    pub(crate) fn watch(&self, lifeline: &Arc<UnixStream>) {
        let mut state = self.state();
        if state.cancelled {
            return cut(lifeline);
        }
        state.lifelines.retain(|line| line.strong_count() > 0);
        state.lifelines.push(Arc::downgrade(lifeline));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Tells a supervisor to end its command. It can still send the exit status back.
pub(crate) fn cut(lifeline: &UnixStream) {
    // This fails only when the supervisor has already gone.
    let _ = lifeline.shutdown(Shutdown::Write);
}
