//! Reading the clocks.

use crate::id::time::Clock;
use std::mem::MaybeUninit;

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
