//! What the operator should hear of, though generating goes on.

use crate::id::error::{Code, Error};
use crate::id::generator::Generator;
use crate::id::layout::{Layout, Node};
use crate::id::rules::Rules;
use crate::id::time::{Clock, DAY_MS, iso};
use crate::pg::shared::Shared;
use crate::pg::sys::report;

const CLOCK_WARNING_INTERVAL_US: i64 = 60_000_000;
const EXPIRY_WARNING_INTERVAL_US: i64 = DAY_MS * 1000;
const EXPIRY_NOTICE_MS: i64 = 365 * DAY_MS;

pub fn if_due(shared: &Shared, rules: &Rules, generator: &Generator, clock: Clock) {
    let now_us = clock.monotonic_us;
    if generator.is_behind() && shared.clock_warning.admits(now_us, CLOCK_WARNING_INTERVAL_US) {
        report::warn_in_log(clock_behind(generator.ahead_of_clock_ms(clock)));
    }
    if ends_soon(&rules.layout, clock)
        && shared.expiry_warning.admits(now_us, EXPIRY_WARNING_INTERVAL_US)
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

pub fn copy_of(node: Node) -> Error {
    Code::Warning
        .error(format!("this server is a copy of one that also generated snowflake IDs as {node}"))
        .detail("If both ever take writes, they will issue the same IDs.")
        .hint("Set pg_snowflake.worker_id to random, or to a number that no other server has.")
}

pub fn ends_soon(layout: &Layout, clock: Clock) -> bool {
    layout.expires_at_ms() - clock.wall_ms() <= EXPIRY_NOTICE_MS
}

pub fn end_of(layout: &Layout) -> Error {
    Code::Warning
        .error(format!("the snowflake layout runs out of IDs at {}", iso(layout.expires_at_ms())))
        .hint("Move to a pg_snowflake.layout that lasts longer before then.")
}
