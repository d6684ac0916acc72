//! Reading the clocks, and sleeping.

use crate::id::generator::Clock;
use pgrx::pg_sys;
use std::mem::MaybeUninit;

/// A longer wait is cut into naps, so that it notices a corrected clock.
const LONGEST_NAP_MS: i64 = 100;

#[inline]
fn read_us(clock: libc::clockid_t) -> i64 {
    let mut time = MaybeUninit::uninit();
    // SAFETY: with a valid pointer and a clock that POSIX requires, the call cannot fail.
    let time = unsafe {
        libc::clock_gettime(clock, time.as_mut_ptr());
        time.assume_init()
    };
    time.tv_sec.wrapping_mul(1_000_000).wrapping_add((time.tv_nsec as u32 / 1000).into())
}

#[inline]
pub fn wall_us() -> i64 {
    read_us(libc::CLOCK_REALTIME)
}

pub fn monotonic_us() -> i64 {
    read_us(libc::CLOCK_MONOTONIC)
}

pub fn now() -> Clock {
    Clock { wall_us: wall_us(), monotonic_us: monotonic_us() }
}

/// Sleeps for at most this long, or raises the error for a cancel or timeout. Hold no LWLock.
pub fn nap(microseconds: i64) {
    let event = wait_event();
    // SAFETY: a backend's latch and wait event slot are valid for as long as it runs.
    unsafe {
        if microseconds < 1000 {
            // A latch counts in whole milliseconds, which would sleep through the next tick.
            pg_sys::my_wait_event_info.write_volatile(event);
            pg_sys::pg_usleep(microseconds);
            pg_sys::my_wait_event_info.write_volatile(0);
        } else {
            let wake_on = pg_sys::WL_LATCH_SET | pg_sys::WL_TIMEOUT | pg_sys::WL_EXIT_ON_PM_DEATH;
            let timeout_ms = (microseconds / 1000).min(LONGEST_NAP_MS);
            pg_sys::WaitLatch(pg_sys::MyLatch, wake_on as i32, timeout_ms, event);
            pg_sys::ResetLatch(pg_sys::MyLatch);
        }
    }
    pgrx::check_for_interrupts!();
}

#[cfg(any(feature = "pg15", feature = "pg16"))]
fn wait_event() -> u32 {
    pg_sys::PG_WAIT_EXTENSION
}

#[cfg(not(any(feature = "pg15", feature = "pg16")))]
fn wait_event() -> u32 {
    // SAFETY: the name is a C string. A name that is already registered gives the same event.
    unsafe { pg_sys::WaitEventExtensionNew(c"SnowflakeClock".as_ptr()) }
}
