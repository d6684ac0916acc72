//! Sleeping, in ways that a cancel can end and that `pg_stat_activity` shows.

use super::versions::wait_event;
use pgrx::pg_sys;
use std::ffi::CStr;

/// A longer wait is cut into naps, so that it notices a corrected clock.
const LONGEST_NAP_MS: i64 = 100;

/// Shows `event` while `work` blocks. `work` must not raise an error.
pub fn showing<T>(event: &CStr, work: impl FnOnce() -> T) -> T {
    // SAFETY: a backend's wait event slot is valid for as long as it runs.
    let show = |event| unsafe { pg_sys::my_wait_event_info.write_volatile(event) };
    show(wait_event(event));
    let result = work();
    show(0);
    result
}

/// Sleeps for at most this long, or raises the error for a cancel or timeout. Hold no LWLock.
pub fn nap(event: &CStr, microseconds: i64) {
    if microseconds >= 1000 {
        return sleep(event, (microseconds / 1000).min(LONGEST_NAP_MS));
    }
    // A latch counts in whole milliseconds, which would sleep through the next tick.
    // SAFETY: it only sleeps.
    showing(event, || unsafe { pg_sys::pg_usleep(microseconds) });
    pgrx::check_for_interrupts!();
}

/// Like a nap, but only the latch ends it early.
pub fn sleep(event: &CStr, milliseconds: i64) {
    let wake_on = pg_sys::WL_LATCH_SET | pg_sys::WL_TIMEOUT | pg_sys::WL_EXIT_ON_PM_DEATH;
    // SAFETY: a process's latch is valid for as long as it runs.
    unsafe {
        pg_sys::WaitLatch(pg_sys::MyLatch, wake_on as i32, milliseconds, wait_event(event));
        pg_sys::ResetLatch(pg_sys::MyLatch);
    }
    pgrx::check_for_interrupts!();
}
