//! `_snowflake_bound`, which works out the bounds that are not known until a query runs.
//!
//! It is LEAKPROOF, so no argument may make it fail: what it cannot use gives NULL.

use crate::id::error::check_length;
use crate::id::layout::Layout;
use crate::id::layout::bounds::{Test, ZoneSpan, first_showing, last_showing_less};
use crate::id::time::{DAY_MS, Instant, instant};
use crate::pg::call::Call;
use crate::pg::sys::BackendLocal;
use crate::pg::sys::versions::{date_in_session_zone, timestamp_in_session_zone};
use pgrx::{AnyElement, pg_extern, pg_sys};
use std::ffi::CStr;

pub const BOUND: &CStr = c"_snowflake_bound";

/// Comes before the test's symbol if it is the ID's date that is compared.
pub const OF_DATE: &str = "date ";

const SECOND: Instant = 1_000_000;
pub const DAY: Instant = DAY_MS as Instant * 1000;

/// PostgreSQL takes no zone that is more than a week from UTC.
pub const PAST_ANY_OFFSET: Instant = 8 * DAY;

#[pg_extern(sql = false)]
pub fn snowflake_bound(at: AnyElement, test: &[u8], call: Call) -> Option<i64> {
    let is_usable = |text| {
        call.with_cached_layout(Some(text), |_| ()).is_some() || valid_layout(text).is_some()
    };
    call.text_at(2).is_none_or(is_usable).then(|| bound(call.layout_at(2), at, test))?
}

/// Whether the session's clocks pass each of the day's two midnights without going back across it.
/// The bounds of that date are then exact.
#[pg_extern(sql = false)]
pub fn snowflake_day_is_unbroken(day: pg_sys::DateADT) -> bool {
    let start = instant(Instant::from(day) * DAY);
    session_zone(start - PAST_ANY_OFFSET, start + DAY + PAST_ANY_OFFSET).is_some_and(|spans| {
        [start, start + DAY].into_iter().all(|midnight| {
            let edges = last_showing_less(midnight, &spans).zip(first_showing(midnight, &spans));
            edges.is_some_and(|(last, first)| last < first)
        })
    })
}

pub fn valid_layout(text: &[u8]) -> Option<Layout> {
    check_length("layout text", text.len()).ok()?;
    String::from_utf8_lossy(text).parse().ok()
}

fn bound(layout: Layout, at: AnyElement, test: &[u8]) -> Option<i64> {
    let of_date = test.strip_prefix(OF_DATE.as_bytes());
    let symbol = of_date.unwrap_or(test);
    let test = Test::ALL.into_iter().find(|test| test.symbol().as_bytes() == symbol)?;
    let value = at.datum().value() as i64;
    let at = match (at.oid(), of_date) {
        (pg_sys::DATEOID, Some(_)) => return bound_of_date(layout, test, value as i32),
        (pg_sys::DATEOID, None) => date_in_session_zone(value as i32),
        (pg_sys::TIMESTAMPOID, None) => timestamp_in_session_zone(value),
        (pg_sys::TIMESTAMPTZOID, None) => value,
        _ => return None,
    };
    layout.bound(test, instant(at))
}

/// Casting the date to `timestamptz` would give the second of two midnights. Where clocks go back
/// across midnight, IDs within this bound can still fail the test.
fn bound_of_date(layout: Layout, test: Test, date: pg_sys::DateADT) -> Option<i64> {
    let day = Instant::from(date) + Instant::from(matches!(test, Test::AtMost | Test::After));
    // Dates reach much further than times do.
    let (start, end) = (layout.epoch_ms(), layout.expires_at_ms());
    let midnight = instant(day * DAY).clamp(
        Instant::from(start) * 1000 - PAST_ANY_OFFSET,
        Instant::from(end) * 1000 + PAST_ANY_OFFSET,
    );
    let test = if test.is_lower_bound() { Test::AtLeast } else { Test::AtMost };
    layout.bound(test, edge_at(midnight, test.is_lower_bound()))
}

/// The first instant of the dates from `midnight` on, or the last of those before it. A layout that
/// is a parameter makes a scan ask for each row, so the last answer for each side is kept.
fn edge_at(midnight: Instant, is_first: bool) -> Instant {
    type Question = (*mut pg_sys::pg_tz, Instant);
    static LAST: [BackendLocal<Option<(Question, Instant)>>; 2] =
        [const { BackendLocal::new(None) }; 2];
    // SAFETY: a plain global. A zone keeps its address for as long as the session.
    let question = (unsafe { pg_sys::session_timezone }, midnight);
    let last = &LAST[usize::from(is_first)];
    if let Some((_, edge)) = last.get().filter(|(asked, _)| *asked == question) {
        return edge;
    }
    let (from, until) = (midnight - PAST_ANY_OFFSET, midnight + PAST_ANY_OFFSET);
    let spans = session_zone(from, until).unwrap_or_default();
    let edge = if is_first {
        first_showing(midnight, &spans).unwrap_or(from)
    } else {
        last_showing_less(midnight, &spans).unwrap_or(until)
    };
    last.set(Some((question, edge)));
    edge
}

fn session_zone(mut start: Instant, until: Instant) -> Option<Vec<ZoneSpan>> {
    let mut spans = Vec::new();
    while start < until {
        let (second, mut offset, mut change) = (start.div_euclid(SECOND) as i64, 0, 0);
        // SAFETY: it writes to the five numbers, and a session always has a zone.
        let found = unsafe {
            let zone = pg_sys::session_timezone;
            pg_sys::pg_next_dst_boundary(
                &second,
                &mut offset,
                &mut 0,
                &mut change,
                &mut 0,
                &mut 0,
                zone,
            )
        };
        let end = match found {
            0 => until,
            1 if change > second => Instant::from(change) * SECOND,
            _ => return None,
        };
        spans.push(ZoneSpan { start, end, offset: Instant::from(offset) * SECOND });
        start = end;
    }
    Some(spans)
}
