//! A comparison with an ID's time, as a bound on the ID.

use super::Layout;
use crate::id::time::Instant;

/// Beyond PostgreSQL's infinities, yet with room for arithmetic.
const FAR: Instant = 1 << 64;

/// How a time must compare with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Before,
    AtMost,
    AtLeast,
    After,
}

impl Test {
    pub const ALL: [Self; 4] = [Self::Before, Self::AtMost, Self::AtLeast, Self::After];

    pub fn symbol(self) -> &'static str {
        ["<", "<=", ">=", ">"][self as usize]
    }

    pub fn is_lower_bound(self) -> bool {
        matches!(self, Self::AtLeast | Self::After)
    }
}

impl Layout {
    /// The first ID whose time passes a lower bound, or the last whose time passes an upper one.
    pub fn bound(&self, test: Test, at: Instant) -> Option<i64> {
        let (first, last) = self.ids_during(match test {
            Test::Before => -FAR..=at - 1,
            Test::AtMost => -FAR..=at,
            Test::AtLeast => at..=FAR,
            Test::After => at + 1..=FAR,
        });
        (first <= last).then_some(if test.is_lower_bound() { first } else { last })
    }
}

/// A stretch of time, without its end, in which a zone's clocks are `offset` ahead of UTC.
#[derive(Clone, Copy, Debug)]
pub struct ZoneSpan {
    pub start: Instant,
    pub end: Instant,
    pub offset: Instant,
}

/// The first instant at which a zone's clocks show `local` or later. They may skip it, or go back
/// afterwards. `spans` follow one another, and reach further from `local` than any offset.
pub fn first_showing(local: Instant, spans: &[ZoneSpan]) -> Option<Instant> {
    spans.iter().find_map(|it| Some(it.start.max(local - it.offset)).filter(|&at| at < it.end))
}

/// The last instant at which they show less than `local`.
pub fn last_showing_less(local: Instant, spans: &[ZoneSpan]) -> Option<Instant> {
    let last_in = |it: &ZoneSpan| it.end.min(local - it.offset) - 1;
    spans.iter().rev().find_map(|it| Some(last_in(it)).filter(|&at| at >= it.start))
}
