//! The background worker's life: one to a server, for as long as the server leases.

use super::keeper::Keeper;
use crate::pg::guc;
use crate::pg::shared::{Annex, Shared};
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
    let (shared, annex) = (Shared::get().or_raise(), Annex::get().or_raise());
    // SAFETY: the latch is in shared memory, and the callback cannot fail.
    unsafe {
        if annex.worker_latch.compare_exchange(null_mut(), pg_sys::MyLatch, SeqCst, SeqCst).is_err()
        {
            return;
        }
        pg_sys::before_shmem_exit(Some(give_up_post), std::ptr::from_ref(annex).into());
    }
    worker::join_activity_list();
    let mut keeper = Keeper::new(shared, annex);
    while !BackgroundWorker::sigterm_received() {
        if worker::reload_if_told() {
            keeper.hurry();
        }
        let Some(pause_ms) = keeper.step(&guc::loaded()) else { break };
        let event = if keeper.is_busy() { c"SnowflakeRegistry" } else { c"SnowflakeLeaseIdle" };
        wait::sleep(event, pause_ms);
    }
    annex.with_outlook(shared, |_, outlook| outlook.worker_seen_us = 0);
}

extern "C-unwind" fn give_up_post(_exit_code: i32, annex: Datum) {
    // SAFETY: the argument is the annex, and shared memory is still attached.
    unsafe { &*annex.cast_mut_ptr::<Annex>() }.worker_latch.store(null_mut(), SeqCst);
}
