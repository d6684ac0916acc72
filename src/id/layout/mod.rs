//! Which bits of an ID mean what, and the arithmetic that follows from it.

pub mod bounds;
mod parse;
mod stored;

pub use stored::Word;

use super::error::{Code, Error, Result, invalid};
use super::time::{DAY_MS, END_OF_TIMESTAMPTZ_MS, Instant, iso};
use std::ops::RangeInclusive;

/// The years 1 to 9999, which ISO 8601 writes with four digits.
pub const EPOCHS_MS: RangeInclusive<i64> = -62_135_596_800_000..=253_402_128_000_000;

/// The numbers are part of the stored form of a layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Time = 0,
    Datacenter = 1,
    Worker = 2,
    Sequence = 3,
}

impl FieldKind {
    pub const ALL: [Self; 4] = [Self::Time, Self::Datacenter, Self::Worker, Self::Sequence];

    pub fn name(self) -> &'static str {
        ["time", "datacenter", "worker", "sequence"][self as usize]
    }
}

/// A run of bits. An absent field has none, and so holds only 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Field {
    pub bits: u32,
    pub shift: u32,
}

impl Field {
    pub fn max(self) -> i64 {
        !(-1 << self.bits)
    }

    pub fn get(self, id: i64) -> i64 {
        (id >> self.shift) & self.max()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Node {
    pub datacenter: i32,
    pub worker: i32,
}

impl Node {
    pub const DIGEST_MASK: i64 = (1 << 20) - 1;

    /// Stands for the node where there is no room for all of it, and is never 0. It is stored, so it
    /// must not change. Nodes of up to 7 datacenter bits and 12 worker bits each have their own.
    pub fn digest(self) -> i64 {
        (i64::from(self.datacenter) * 4099 + i64::from(self.worker)) % Self::DIGEST_MASK + 1
    }
}

impl std::fmt::Display for Node {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "datacenter {}, worker {}", self.datacenter, self.worker)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parts {
    pub time_ms: i64,
    pub node: Node,
    pub sequence: i32,
}

/// Only [`Layout::new`] makes one that has fields, so the arithmetic below cannot overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Layout {
    epoch_ms: i64,
    tick_ms: i64,
    fields: [Field; 4],
}

impl Layout {
    /// `widths` run from the high bits to the low, each kind at most once.
    pub fn new(epoch_ms: i64, tick_ms: i64, widths: &[(FieldKind, u32)]) -> Result<Self> {
        if !EPOCHS_MS.contains(&epoch_ms) {
            return Err(invalid(format!("layout epoch {epoch_ms} is outside the years 1 to 9999"))
                .hint("Give the epoch in Unix milliseconds, or as a date such as 2025-01-01."));
        }
        if !(1..=DAY_MS).contains(&tick_ms) {
            return Err(invalid(format!("layout tick of {tick_ms}ms is out of range"))
                .hint("Use a tick from 1ms to 1d."));
        }
        let layout = Self { epoch_ms, tick_ms, fields: place_fields(widths)? };
        if layout.end_ms() >= END_OF_TIMESTAMPTZ_MS.into() {
            let bits = layout.field(FieldKind::Time).bits;
            return Err(invalid(format!(
                "layout with time={bits} and tick={tick_ms}ms outlasts the range of timestamptz"
            ))
            .hint("Use fewer time bits or a shorter tick."));
        }
        Ok(layout)
    }

    pub fn epoch_ms(&self) -> i64 {
        self.epoch_ms
    }

    pub fn tick_ms(&self) -> i64 {
        self.tick_ms
    }

    pub fn field(&self, kind: FieldKind) -> Field {
        self.fields[kind as usize]
    }

    /// The fields that are present, from high to low.
    pub fn widths(&self) -> Vec<(FieldKind, u32)> {
        let mut kinds = FieldKind::ALL;
        kinds.sort_by_key(|&kind| std::cmp::Reverse(self.field(kind).shift));
        let widths = kinds.into_iter().map(|kind| (kind, self.field(kind).bits));
        widths.filter(|&(_, bits)| bits > 0).collect()
    }

    pub fn expires_at_ms(&self) -> i64 {
        self.end_ms() as i64
    }

    fn end_ms(&self) -> i128 {
        i128::from(self.epoch_ms) + (i128::from(self.tick_ms) << self.field(FieldKind::Time).bits)
    }

    pub fn node_count(&self) -> i64 {
        1 << (self.field(FieldKind::Datacenter).bits + self.field(FieldKind::Worker).bits)
    }

    pub fn ids_per_second(&self) -> f64 {
        (self.field(FieldKind::Sequence).max() + 1) as f64 * 1000.0 / self.tick_ms as f64
    }

    pub fn last_tick(&self) -> i64 {
        self.field(FieldKind::Time).max()
    }

    pub fn max_id(&self) -> i64 {
        self.tick_ids(self.last_tick()).1
    }

    pub fn tick_ids(&self, tick: i64) -> (i64, i64) {
        let shift = self.field(FieldKind::Time).shift;
        (tick << shift, (tick << shift) | !(-1 << shift))
    }

    /// The tick that holds a time. It may lie outside the layout.
    pub fn tick_at(&self, time_ms: i64) -> i64 {
        time_ms.saturating_sub(self.epoch_ms).div_euclid(self.tick_ms)
    }

    fn tick_holding(&self, at: Instant) -> i64 {
        self.tick_at(at.div_euclid(1000) as i64)
    }

    pub fn tick_of(&self, id: i64) -> i64 {
        self.field(FieldKind::Time).get(id)
    }

    pub fn time_ms_of(&self, id: i64) -> i64 {
        self.epoch_ms + self.tick_of(id) * self.tick_ms
    }

    /// The node's bits in their places. The node must fit.
    pub fn node_bits(&self, node: Node) -> i64 {
        i64::from(node.datacenter) << self.field(FieldKind::Datacenter).shift
            | i64::from(node.worker) << self.field(FieldKind::Worker).shift
    }

    #[inline]
    pub fn holds(&self, id: i64) -> bool {
        (0..=self.max_id()).contains(&id)
    }

    pub fn check_id(&self, id: i64) -> Result<()> {
        if self.holds(id) { Ok(()) } else { Err(self.foreign_id(id)) }
    }

    #[cold]
    fn foreign_id(&self, id: i64) -> Error {
        let problem = if id < 0 { "negative" } else { "too wide for the layout" };
        Code::NumericValueOutOfRange
            .error(format!("snowflake ID {id} is {problem}"))
            .detail(format!("IDs of layout {} run from 0 to {}.", self.describe(), self.max_id()))
            .hint("Check that the value is an ID, and pass the layout that made it.")
    }

    /// `name` is what the user calls the value.
    pub fn check_fits(&self, kind: FieldKind, name: &str, value: i32) -> Result<()> {
        let field = self.field(kind);
        if (0..=field.max()).contains(&value.into()) {
            return Ok(());
        }
        let (bits, kind) = (field.bits, kind.name());
        Err(Code::NumericValueOutOfRange
            .error(format!("{name} {value} does not fit the layout"))
            .detail(format!("Layout {} has {bits} {kind} bits.", self.describe()))
            .hint(format!("Use a value from 0 to {}, or a wider layout.", field.max())))
    }

    pub fn decode(&self, id: i64) -> Result<Parts> {
        self.check_id(id)?;
        let get = |kind| self.field(kind).get(id) as i32;
        let node = Node { datacenter: get(FieldKind::Datacenter), worker: get(FieldKind::Worker) };
        Ok(Parts { time_ms: self.time_ms_of(id), node, sequence: get(FieldKind::Sequence) })
    }

    pub fn compose(&self, at: Instant, node: Node, sequence: i32) -> Result<i64> {
        self.check_fits(FieldKind::Datacenter, "datacenter_id", node.datacenter)?;
        self.check_fits(FieldKind::Worker, "worker_id", node.worker)?;
        self.check_fits(FieldKind::Sequence, "sequence", sequence)?;
        let tick = self.tick_holding(at);
        if !(0..=self.last_tick()).contains(&tick) {
            let (from, until) = (iso(self.epoch_ms), iso(self.expires_at_ms()));
            return Err(Code::DatetimeFieldOverflow
                .error(format!("created_at {} does not fit the layout", iso((at / 1000) as i64)))
                .hint(format!("Use a time from {from} to just before {until}.")));
        }
        let sequence_bits = i64::from(sequence) << self.field(FieldKind::Sequence).shift;
        Ok(self.tick_ids(tick).0 | self.node_bits(node) | sequence_bits)
    }

    /// The first and last ID of the tick that holds `at`, or what compares rightly if none does.
    pub fn ids_at(&self, at: Instant) -> (i64, i64) {
        match self.tick_holding(at) {
            ..0 => (0, -1),
            tick if tick > self.last_tick() => (i64::MAX, i64::MAX),
            tick => self.tick_ids(tick),
        }
    }

    /// The first and last ID whose time lies in `period`, or (0, -1) if there is none.
    pub fn ids_during(&self, period: RangeInclusive<Instant>) -> (i64, i64) {
        let first = (self.tick_holding(period.start() - 1) + 1).max(0);
        let last = self.tick_holding(*period.end()).min(self.last_tick());
        if first > last { (0, -1) } else { (self.tick_ids(first).0, self.tick_ids(last).1) }
    }
}

fn place_fields(widths: &[(FieldKind, u32)]) -> Result<[Field; 4]> {
    let refuse = |message: String| {
        Err(invalid(message).hint(
            "List every width from high to low, 63 bits at most, as in \
             \"time=41 worker=10 sequence=12\".",
        ))
    };
    if !matches!(widths.first(), Some((FieldKind::Time, 1..))) {
        return refuse("layout widths must begin with time, of at least 1 bit".into());
    }
    if !widths.iter().any(|width| matches!(width, (FieldKind::Sequence, 1..))) {
        return refuse("layout widths must include sequence, of at least 1 bit".into());
    }
    if let Some((kind, bits)) = widths[1..].iter().find(|(_, bits)| *bits > 31) {
        return refuse(format!("layout width {}={bits} is more than 31 bits", kind.name()));
    }
    let total: u64 = widths.iter().map(|&(_, bits)| u64::from(bits)).sum();
    if total > 63 {
        return refuse(format!("layout widths add up to {total} bits, but an ID has 63"));
    }
    let mut fields = [Field::default(); 4];
    let mut shift = 0;
    for &(kind, bits) in widths.iter().rev().filter(|(_, bits)| *bits > 0) {
        fields[kind as usize] = Field { bits, shift };
        shift += bits;
    }
    Ok(fields)
}
