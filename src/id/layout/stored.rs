//! A layout as the two bigints that a database stores. docs/internals/design.md has the format.
//!
//! They are kept in sequences, so scripts that add a margin to every sequence, or draw from each,
//! shift them. Reading sees through that, and the next ID writes the true values back.

use super::{Field, FieldKind, Layout};
use crate::id::error::{Code, Error, Result};
use crate::id::time::DAY_MS;

const FORMAT_VERSION: i64 = 1;

const VERSION: Field = Field { shift: 59, bits: 4 };
const TICK: Field = Field { shift: 32, bits: 27 };

/// The low four bytes are the fields, the highest first: 2 bits of kind, then 6 of width.
const WIDTH_BITS: u32 = 6;

/// Makes every epoch negative.
const EPOCH_SEAL_OFFSET: i64 = 1 << 62;

/// The most that `max_clock_rollback` can allow the same script to add to the mark.
const MAX_MARGIN: u64 = 3650 * DAY_MS as u64;

const REMEDY: &str = "Check pg_snowflake.layout, run snowflake_reset(true), then give the greatest \
                      stored ID to snowflake_advance().";

/// One of the two numbers, as its sequence holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub value: i64,
    /// A copy of the other word, made negative. `setval` and `nextval` both overwrite it with a
    /// number that is not, so a word that is still sealed is as we wrote it.
    pub seal: i64,
}

impl Layout {
    /// The epoch and the shape.
    pub fn to_words(self) -> [Word; 2] {
        let mut fields = [0; 4];
        for (byte, (kind, bits)) in fields.iter_mut().zip(self.widths()) {
            *byte = (kind as u8) << WIDTH_BITS | bits as u8;
        }
        let head = FORMAT_VERSION << VERSION.shift | self.tick_ms() << TICK.shift;
        let (epoch, shape) = (self.epoch_ms(), head | i64::from(u32::from_be_bytes(fields)));
        [
            Word { value: epoch, seal: !shape },
            Word { value: shape, seal: epoch - EPOCH_SEAL_OFFSET },
        ]
    }

    /// The layout that the words stand for, or none if they are only what a script made of empty
    /// sequences. `configured` is the server's layout.
    pub fn from_words([epoch, shape]: [Word; 2], configured: Option<Self>) -> Result<Option<Self>> {
        let version = VERSION.get(shape.value);
        if version > FORMAT_VERSION {
            return Err(Code::FeatureNotSupported
                .error(format!("this database's snowflake layout has the newer format {version}"))
                .hint(format!(
                    "Install the version of pg_snowflake that wrote it. A script that multiplies \
                     every sequence has this effect too. If one has run: {REMEDY}"
                )));
        }
        let margins_from = |layout: &Self| {
            let [true_epoch, true_shape] = layout.to_words();
            [epoch.value.wrapping_sub(true_epoch.value), shape.value.wrapping_sub(true_shape.value)]
        };
        let layout = if epoch.seal < 0 || shape.seal < 0 {
            // A script that is half done has shifted one word. The other still knows both.
            let sealed = match epoch.seal {
                ..0 => Self::from_values(epoch.value, !epoch.seal),
                _ => Self::from_values(shape.seal + EPOCH_SEAL_OFFSET, shape.value),
            };
            sealed.filter(|it| margins_from(it).iter().all(|by| by.unsigned_abs() <= MAX_MARGIN))
        } else if version == 0 && epoch.value.abs_diff(shape.value) <= MAX_MARGIN {
            return Ok(None);
        } else {
            // Shifted words can be a valid layout by chance, so a known one is looked for first.
            let is_shifted_evenly =
                |layout: &Self| matches!(margins_from(layout), [a, b] if a == b);
            let known = configured
                .into_iter()
                .chain(Self::presets().map(|(_, it)| it))
                .find(is_shifted_evenly);
            known.or_else(|| Self::from_values(epoch.value, shape.value))
        };
        layout.map(Some).ok_or_else(damaged)
    }

    fn from_values(epoch: i64, shape: i64) -> Option<Self> {
        let fields = (shape as u32).to_be_bytes().into_iter().filter(|&byte| byte != 0);
        let split = |byte: u8| {
            (FieldKind::ALL[usize::from(byte >> WIDTH_BITS)], u32::from(byte) % (1 << WIDTH_BITS))
        };
        let layout = Layout::new(epoch, TICK.get(shape), &fields.map(split).collect::<Vec<_>>());
        layout.ok().filter(|layout| layout.to_words().map(|word| word.value) == [epoch, shape])
    }
}

fn damaged() -> Error {
    Code::DataCorrupted
        .error("this database's remembered snowflake layout is damaged")
        .detail("Something other than pg_snowflake changed the sequence snowflake_layout_epoch or snowflake_layout_shape.")
        .hint(REMEDY)
}
