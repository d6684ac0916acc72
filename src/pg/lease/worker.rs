//! The background worker's life: one to a server, for as long as the server leases.

use super::keeper::Keeper;
use crate::pg::guc;
use crate::pg::shared::{NodeState, Shared};
use crate::pg::sys::report::OrRaise;
use crate::pg::sys::{wait, worker};
use pgrx::bgworkers::{
    BackgroundWorker, BackgroundWorkerBuilder, BgWorkerStartTime, SignalWakeFlags,
};
use pgrx::pg_sys::{self, Datum};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;

/// The postmaster doesn't restart it, so after a crash a server leases only if it is called.
pub fn register() -> bool {
    BackgroundWorkerBuilder::new("pg_snowflake lease")
        .set_library("pg_snowflake")
        .set_function("pg_snowflake_lease_worker")
        .enable_spi_access()
        .set_start_time(BgWorkerStartTime::ConsistentState)
        .load_dynamic()
        .is_ok()
}

#[pgrx::pg_guard]
#[unsafe(no_mangle)]
pub extern "C-unwind" fn pg_snowflake_lease_worker(_argument: Datum) {
    // With SIGINT among them, pg_cancel_backend() doesn't end it.
    BackgroundWorker::attach_signal_handlers(
        SignalWakeFlags::SIGHUP | SignalWakeFlags::SIGTERM | SignalWakeFlags::SIGINT,
    );
    let (shared, state) = (Shared::get().or_raise(), NodeState::get().or_raise());
    // SAFETY: the latch is in shared memory, and the callback cannot fail.
    unsafe {
        if state.worker_latch.compare_exchange(null_mut(), pg_sys::MyLatch, SeqCst, SeqCst).is_err()
        {
            return;
        }
        pg_sys::before_shmem_exit(Some(clear_latch), std::ptr::from_ref(state).into());
    }
    // Connecting to no database is enough to be listed in pg_stat_activity.
    BackgroundWorker::connect_worker_to_spi(None, None);
    let mut keeper = Keeper::new(shared, state);
    while !BackgroundWorker::sigterm_received() {
        if worker::reload_if_told() {
            keeper.hurry();
        }
        let Some(pause_ms) = keeper.step(&guc::loaded()) else { break };
        let event = if keeper.is_busy() { c"SnowflakeRegistry" } else { c"SnowflakeLeaseIdle" };
        wait::sleep(event, pause_ms);
    }
    state.with_outlook(shared, |_, outlook| outlook.worker_seen_us = 0);
}

extern "C-unwind" fn clear_latch(_exit_code: i32, state: Datum) {
    // SAFETY: the argument is the node's state, and shared memory is still attached.
    unsafe { &*state.cast_mut_ptr::<NodeState>() }.worker_latch.store(null_mut(), SeqCst);
}
