//! A caller's side of the lease. Only the background worker talks to the registry, so no insert
//! waits for the network while the lease lasts, and none holds a lock while it waits for one.

mod client;
mod health;
mod keeper;
mod link;
mod news;
mod text;
mod worker;

pub use health::examine;

use super::shared::{NodeState, Shared};
use super::sys::clock;
use crate::id::error::{Code, Error, Result};
use crate::id::lease::Lease;
use pgrx::pg_sys;
use std::sync::atomic::Ordering::SeqCst;

/// A worker that was asked for and has not appeared is asked for again after this long.
const START_INTERVAL_US: i64 = 250_000;

const NO_WORKER_SLOT: &str = "no background worker can be started: raise max_worker_processes";
const NO_ANSWER: &str = "the registry has not answered, or the background worker has stalled";
const REMEDY: &str = "Check the registry, and pg_snowflake.registry. The server keeps trying, and recovers by itself.";

pub fn current(shared: &Shared) -> Result<Option<Lease>> {
    Ok(NodeState::get()?.with_leasing(shared, |_, leasing| leasing.holding.lease()))
}

/// Tells the worker that a caller is waiting, and starts it if need be. Fails if waiting is no use.
pub fn ask_worker(shared: &Shared, waiting_since_us: i64) -> Result<()> {
    let state = NodeState::get()?;
    let was_wanted = state.is_lease_wanted.swap(true, SeqCst);
    let latch = state.worker_latch.load(SeqCst);
    if latch.is_null() {
        start_worker_if_due(shared, state);
    } else if !was_wanted {
        // SAFETY: latches stay in shared memory. If the worker has left, another wakes for nothing.
        unsafe { pg_sys::SetLatch(latch) };
    }
    let failure = state.with_outlook(shared, |leasing, outlook| {
        let gives_up = outlook.progress.should_give_up(waiting_since_us, clock::monotonic_us());
        gives_up.then_some(leasing.failure)
    });
    failure.map_or(Ok(()), |it| Err(missing(text::shown(&it).as_deref().unwrap_or(NO_ANSWER))))
}

/// Starts the worker unless it is running, or has just been asked to start.
pub fn start_worker_if_due(shared: &Shared, state: &NodeState) {
    if !state.worker_latch.load(SeqCst).is_null() {
        return;
    }
    let now_us = clock::monotonic_us();
    if state.worker_start.admits(now_us, START_INTERVAL_US) {
        // What an earlier worker found is out of date.
        state.with_outlook(shared, |leasing, outlook| {
            [leasing.failure, outlook.setback, outlook.conflict] = [text::stored(""); 3];
            outlook.answered_us = 0;
        });
        let is_registered = worker::register();
        state.with_outlook(shared, |leasing, outlook| match is_registered {
            true if outlook.worker_seen_us == 0 => {
                outlook.progress.end_outage();
                outlook.worker_seen_us = now_us;
            }
            true => {}
            // Parallel queries can take every slot for a while.
            false => leasing.failure = text::stored(NO_WORKER_SLOT),
        });
    }
}

fn missing(cause: &str) -> Error {
    Code::ObjectNotInPrerequisiteState
        .error("this server has no lease on a snowflake node")
        .detail(text::cause(cause))
        .hint(REMEDY)
}
