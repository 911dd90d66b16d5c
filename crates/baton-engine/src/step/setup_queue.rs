//! Steps that start together prepare their worktrees in order, one for each core. Otherwise the
//! first card of the longest chain would be slowed by all the others' checkouts.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

/// Set-up that takes longer is likely waiting for the network, and not using its core.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// A position in the queue. Dropping it lets a later step start.
pub(crate) struct QueueSlot {
    ahead: Option<Receiver<()>>,
    _behind: Sender<()>,
}

impl QueueSlot {
    pub(crate) fn wait(&self) {
        // Nothing is ever sent: it returns when the one ahead is dropped.
        self.ahead.iter().for_each(|ahead| _ = ahead.recv_timeout(LONGEST_WAIT));
    }
}

pub(crate) fn slots() -> impl Iterator<Item = QueueSlot> {
    slots_for(thread::available_parallelism().map_or(1, NonZero::get))
}

fn slots_for(cores: usize) -> impl Iterator<Item = QueueSlot> {
    let mut line = VecDeque::new();
    std::iter::repeat_with(move || {
        let (behind, done) = mpsc::channel();
        line.push_back(done);
        QueueSlot {
            ahead: (line.len() > cores).then(|| line.pop_front()).flatten(),
            _behind: behind,
        }
    })
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::TryRecvError;

    use super::*;

    #[test]
    fn each_waits_for_the_one_that_uses_its_core() {
        let must_wait = |slot: &QueueSlot| {
            slot.ahead.as_ref().is_some_and(|ahead| ahead.try_recv() == Err(TryRecvError::Empty))
        };
        let mut line: Vec<QueueSlot> = slots_for(2).take(4).collect();
        assert_eq!(line.iter().map(must_wait).collect::<Vec<_>>(), [false, false, true, true]);
        line.remove(0);
        assert_eq!(line.iter().map(must_wait).collect::<Vec<_>>(), [false, false, true]);
    }
}
