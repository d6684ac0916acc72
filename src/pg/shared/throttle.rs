//! Something that the whole server does at most once in a while.

use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

/// The monotonic time before which it is not done again. Zero means at once. It guards no other
/// memory, so only the atomicity of the update matters.
#[derive(Default)]
#[repr(transparent)]
pub struct Throttle(AtomicI64);

impl Throttle {
    /// Says yes to one caller, and then no to all for the interval.
    pub fn admits(&self, now_us: i64, interval_us: i64) -> bool {
        let postpone = |due_us| (due_us <= now_us).then_some(now_us + interval_us);
        self.0.fetch_update(SeqCst, SeqCst, postpone).is_ok()
    }
}
