//! A layout as the two bigints that a database stores. docs/design.md has the format.

use super::{Field, FieldKind, Layout};
use crate::id::error::{Code, Result};

const FORMAT_VERSION: i64 = 1;

const VERSION: Field = Field { shift: 59, bits: 4 };
const TICK: Field = Field { shift: 32, bits: 27 };

/// The low four bytes are the fields, the highest first: 2 bits of kind, then 6 of width.
const WIDTH_BITS: u32 = 6;

impl Layout {
    /// The epoch and the shape.
    pub fn to_words(self) -> (i64, i64) {
        let mut fields = [0; 4];
        for (byte, (kind, bits)) in fields.iter_mut().zip(self.widths()) {
            *byte = (kind as u8) << WIDTH_BITS | bits as u8;
        }
        let head = FORMAT_VERSION << VERSION.shift | self.tick_ms() << TICK.shift;
        (self.epoch_ms(), head | i64::from(u32::from_be_bytes(fields)))
    }

    pub fn from_words(epoch: i64, shape: i64) -> Result<Self> {
        let version = VERSION.get(shape);
        if version > FORMAT_VERSION {
            return Err(Code::FeatureNotSupported
                .error(format!("this database's snowflake layout has the newer format {version}"))
                .hint("Install the version of pg_snowflake that wrote it."));
        }
        let fields = (shape as u32).to_be_bytes().into_iter().filter(|&byte| byte != 0);
        let split = |byte: u8| {
            (FieldKind::ALL[usize::from(byte >> WIDTH_BITS)], u32::from(byte) % (1 << WIDTH_BITS))
        };
        let layout = Layout::new(epoch, TICK.get(shape), &fields.map(split).collect::<Vec<_>>());
        layout.ok().filter(|layout| layout.to_words() == (epoch, shape)).ok_or_else(|| {
            Code::DataCorrupted
                .error("this database's remembered snowflake layout is damaged")
                .detail("Something other than pg_snowflake changed the sequence snowflake_layout_epoch or snowflake_layout_shape.")
                .hint(
                    "Check pg_snowflake.layout, run snowflake_reset(true), then give the greatest \
                     stored ID to snowflake_advance().",
                )
        })
    }
}
