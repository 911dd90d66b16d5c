//! Whatever a user does between and during baton's commands, nothing that they wrote is lost,
//! nothing private leaves the machine, and no other checkout changes.
//!
//! Each seed is one `session`, drawn from `choices` and played with real git by a `user` and an
//! `agent`. The `model` follows the user alone, and `invariants` holds baton to it after every
//! command. `BATON_SEEDS=0..200 cargo test nothing_lost` plays more.

mod agent;
mod choices;
mod coverage;
mod invariants;
mod model;
mod moment;
mod session;
mod user;
mod world;

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::thread;

use coverage::Seen;
use session::Session;

const SEEDS: Range<u64> = 0..12;

#[test]
fn nothing_of_the_users_is_lost_or_leaked() {
    let seeds = seeds();
    let sessions = in_parallel(seeds.clone(), play);
    let failures: Vec<String> = sessions.iter().cloned().filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));

    // A baton that refused everything would lose and leak nothing too.
    if seeds.count() >= SEEDS.count() {
        let seen: BTreeSet<Seen> = sessions.into_iter().flatten().flatten().collect();
        let missed: Vec<_> = Seen::ALL.iter().filter(|what| !seen.contains(what)).collect();
        assert!(missed.is_empty(), "in no session: {missed:?}");
    }
}

/// What the session exercised, or else its transcript up to the failure.
fn play(seed: u64) -> Result<BTreeSet<Seen>, String> {
    let mut session = Session::new(seed);
    catch_unwind(AssertUnwindSafe(|| session.play())).map_err(|panic| {
        let cause = panic.downcast_ref::<String>().map_or("see the panic above", String::as_str);
        format!("BATON_SEEDS={seed}..{}\n{}\n{cause}", seed + 1, session.transcript.join("\n"))
    })
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("BATON_SEEDS") else { return SEEDS };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

fn in_parallel<T: Send>(seeds: Range<u64>, play: fn(u64) -> T) -> Vec<T> {
    let seeds = Mutex::new(seeds);
    let next = || seeds.lock().unwrap().next();
    let work = || std::iter::from_fn(next).map(play).collect::<Vec<_>>();
    thread::scope(|scope| {
        let cores = thread::available_parallelism().unwrap().get();
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}
