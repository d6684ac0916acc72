//! Widths as the makers of other generators state them.

use crate::id::error::{Error, Result, invalid, quoted};
use crate::id::layout::FieldKind::{self, Datacenter, Sequence, Time, Worker};

pub const TIME_FIRST: &str =
    "IDs that have the worker above the time, as Seata's do, cannot be expressed.";

type Widths = Vec<(FieldKind, u32)>;

/// Reads `41/5/5/12`. As many numbers as the preset has fields are taken in the preset's order.
pub fn from_slashes(text: &str, preset: &[(FieldKind, u32)]) -> Result<Widths> {
    let malformed = || {
        invalid(format!("invalid layout widths {}", quoted(text))).hint(
            "Give time/datacenter/worker/sequence or time/worker/sequence in bits, as in \
             41/5/5/12. Write a date as in epoch=2025-01-31.",
        )
    };
    // A year or a leading zero gives a date away.
    let as_width =
        |part: &str| part.parse().ok().filter(|n: &u32| *n < 64 && n.to_string() == part);
    let parts: Vec<u32> =
        text.split('/').map(as_width).collect::<Option<_>>().ok_or_else(malformed)?;
    let bits = match &parts[..] {
        [1, below_sign @ ..] if below_sign.iter().sum::<u32>() == 63 => below_sign,
        all => all,
    };
    let kinds = match bits.len() {
        count if count == preset.len() => preset.iter().map(|&(kind, _)| kind).collect(),
        2 => vec![Time, Sequence],
        3 => vec![Time, Worker, Sequence],
        4 => vec![Time, Datacenter, Worker, Sequence],
        _ => return Err(malformed()),
    };
    // Only the time can have more than 31 bits.
    if bits[0] <= 31 && bits.iter().any(|&width| width > 31) {
        return Err(time_is_not_first());
    }
    Ok(kinds.into_iter().zip(bits.iter().copied()).collect())
}

/// Widths that make 64 count bigint's sign as the top bit of the time.
pub fn without_sign(mut widths: Widths) -> Result<Widths> {
    let total: u64 = widths.iter().map(|&(_, bits)| u64::from(bits)).sum();
    match widths.iter().position(|&(kind, _)| kind == Time) {
        Some(1..) => return Err(time_is_not_first()),
        Some(0) if total == 64 => widths[0].1 = widths[0].1.saturating_sub(1),
        _ => {}
    }
    Ok(widths)
}

fn time_is_not_first() -> Error {
    invalid("layout widths must begin with time: no other order is supported")
        .hint(format!("List the widths from the high bits to the low. {TIME_FIRST}"))
}
