//! What the operator should hear of, though generating goes on.

use crate::id::error::{Code, Error};
use crate::id::generator::Generator;
use crate::id::layout::Layout;
use crate::id::rules::Rules;
use crate::id::time::{Clock, DAY_MS, iso};
use crate::pg::shared::Shared;
use crate::pg::sys::report;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

const CLOCK_WARNING_INTERVAL_MS: i64 = 60_000;
const EXPIRY_WARNING_INTERVAL_MS: i64 = DAY_MS;
const EXPIRY_NOTICE_MS: i64 = 365 * DAY_MS;

pub fn if_due(shared: &Shared, rules: &Rules, generator: &Generator, clock: Clock) {
    let is_due = |next_us: &AtomicI64, interval_ms: i64| {
        let postpone =
            |due| (due <= clock.monotonic_us).then(|| clock.monotonic_us + interval_ms * 1000);
        next_us.fetch_update(Relaxed, Relaxed, postpone).is_ok()
    };
    if generator.is_behind() && is_due(&shared.next_clock_warning_us, CLOCK_WARNING_INTERVAL_MS) {
        report::warn_in_log(clock_behind(generator.ahead_of_clock_ms(clock)));
    }
    if ends_soon(&rules.layout, clock)
        && is_due(&shared.next_expiry_warning_us, EXPIRY_WARNING_INTERVAL_MS)
    {
        report::warn_in_log(end_of(&rules.layout));
    }
}

pub fn clock_behind(by_ms: i64) -> Error {
    Code::Warning
        .error(format!("the clock is {by_ms} milliseconds behind the snowflake generator"))
        .detail("pg_snowflake.on_clock_rollback applies until it has caught up.")
        .hint("Check the clock.")
}

pub fn ends_soon(layout: &Layout, clock: Clock) -> bool {
    layout.expires_at_ms() - clock.wall_ms() <= EXPIRY_NOTICE_MS
}

pub fn end_of(layout: &Layout) -> Error {
    Code::Warning
        .error(format!("the snowflake layout runs out of IDs at {}", iso(layout.expires_at_ms())))
        .hint("Move to a pg_snowflake.layout that lasts longer before then.")
}
