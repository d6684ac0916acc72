//! The waits of one call. A cancel ends each, and a long one sends a warning.

use crate::id::error::{Code, Error, Result};
use crate::id::rules::{Policy, Rules};
use crate::pg::lease;
use crate::pg::shared::Shared;
use crate::pg::sys::{clock, report, wait};

/// A call that will take longer than this says so.
pub const LONGEST_SILENCE_US: i64 = 3_000_000;
const WARNING_INTERVAL_US: i64 = 60_000_000;

pub struct Waiting {
    began_us: i64,
    next_warning_us: i64,
    lease_wanted_since_us: Option<i64>,
}

impl Waiting {
    pub fn new() -> Self {
        let now_us = clock::monotonic_us();
        Self { began_us: now_us, next_warning_us: now_us, lease_wanted_since_us: None }
    }

    pub fn for_clock(&mut self, microseconds: i64, rules: &Rules, is_behind: bool) {
        self.warn_if_long(microseconds, || {
            long_wait_for_clock("is waiting", microseconds, rules, is_behind)
        });
        wait::nap(c"SnowflakeClock", microseconds);
    }

    /// While another backend reads or syncs the server's mark.
    pub fn for_mark(&mut self) {
        self.warn_if_long(0, || {
            Code::Warning
                .error(
                    "the snowflake generator is waiting for another session to sync pg_snowflake.mark",
                )
                .hint("Check the disk that holds the data directory.")
        });
        wait::nap(c"SnowflakeMarkWait", poll_interval_us(self.began_us));
    }

    pub fn for_lease(&mut self, shared: &Shared) -> Result<()> {
        let since_us = *self.lease_wanted_since_us.get_or_insert_with(clock::monotonic_us);
        lease::ask_worker(shared, since_us)?;
        wait::nap(c"SnowflakeLease", poll_interval_us(since_us));
        Ok(())
    }

    fn warn_if_long(&mut self, expected_us: i64, warning: impl FnOnce() -> Error) {
        let now_us = clock::monotonic_us();
        let total_us = expected_us.saturating_add(now_us - self.began_us);
        if total_us > LONGEST_SILENCE_US && now_us >= self.next_warning_us {
            self.next_warning_us = now_us + WARNING_INTERVAL_US;
            report::warn(warning());
        }
    }
}

/// Polling adds an eighth at most to a short wait, and costs little in a long one.
fn poll_interval_us(since_us: i64) -> i64 {
    ((clock::monotonic_us() - since_us) / 8).clamp(50, 20_000)
}

pub fn long_wait_for_clock(verb: &str, microseconds: i64, rules: &Rules, is_behind: bool) -> Error {
    let (seconds, max_drift_ms) = (microseconds / 1_000_000 + 1, rules.max_drift_ms);
    let warning = Code::Warning
        .error(format!("the snowflake generator {verb} up to {seconds} s for the clock"));
    if is_behind && rules.on_clock_rollback == Policy::Wait {
        return warning
            .detail("The clock is behind, and pg_snowflake.on_clock_rollback is \"wait\".")
            .hint("Correct the clock, or set pg_snowflake.on_clock_rollback to \"continue\", reload and call again.");
    }
    let enough_ms = max_drift_ms + (seconds * 1000).max(rules.layout.tick_ms());
    warning
        .detail(format!(
            "The next ID's time is further ahead than pg_snowflake.max_drift ({max_drift_ms} ms) allows. \
             The layout's tick is {} ms, and a restart gives up the rest of a tick.",
            rules.layout.tick_ms()
        ))
        .hint(format!("To go on at once, raise pg_snowflake.max_drift to {enough_ms}ms, reload and call again."))
}
