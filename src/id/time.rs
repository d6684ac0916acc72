//! Units of time, and their text.

use jiff::{Span, SpanRelativeTo, Timestamp};

/// Unix microseconds, wide enough that PostgreSQL's infinities are merely far away.
pub type Instant = i128;

pub const DAY_MS: i64 = 86_400_000;

/// PostgreSQL counts from 2000-01-01.
pub const POSTGRES_EPOCH_MS: i64 = 946_684_800_000;

/// The first instant that `timestamptz` cannot hold, in the year 294277.
pub const END_OF_TIMESTAMPTZ_MS: i64 = 9_223_371_331_200_000 + POSTGRES_EPOCH_MS;

/// From microseconds as PostgreSQL counts them.
pub fn instant(postgres_us: impl Into<Instant>) -> Instant {
    postgres_us.into() + Instant::from(POSTGRES_EPOCH_MS) * 1000
}

pub fn iso(unix_ms: i64) -> String {
    match Timestamp::from_millisecond(unix_ms) {
        Ok(timestamp) => timestamp.to_string(),
        Err(_) => format!("Unix time {unix_ms} ms"),
    }
}

/// Reads a length of time such as `10ms` or `1 d`, if it is a whole number of milliseconds.
pub fn parse_duration_ms(text: &str) -> Option<i64> {
    let span: Span = text.to_ascii_lowercase().parse().ok()?;
    let nanoseconds = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_nanos();
    i64::try_from(nanoseconds / 1_000_000).ok().filter(|_| nanoseconds % 1_000_000 == 0)
}

/// Must be read under the generator's lock, or a late reading would look like a step back.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub wall_us: i64,
    pub monotonic_us: i64,
}

impl Clock {
    pub fn wall_ms(self) -> i64 {
        self.wall_us.div_euclid(1000)
    }
}
