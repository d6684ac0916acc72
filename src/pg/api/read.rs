//! The functions that compute from IDs and layouts. Each `_in` form takes the layout as text.

use super::types::{Record, instant, instants, postgres_us, timestamptz};
use crate::id::layout::{Layout, Node};
use crate::pg::call::Call;
use crate::pg::sys::report::OrRaise;
use pgrx::datum::{Range, TimestampWithTimeZone};
use pgrx::pg_extern;
use pgrx::pg_sys::{Datum, FunctionCallInfo};

type Decoded = Record<(TimestampWithTimeZone, i32, i32, i32)>;
type LayoutInfo = Record<(String, TimestampWithTimeZone, TimestampWithTimeZone, i64, f64)>;

#[pg_extern(sql = false)]
fn snowflake_time(id: i64, call: Call) -> TimestampWithTimeZone {
    timestamptz(call.layout_in_use().decode(id).or_raise().time_ms)
}

#[pg_extern(sql = false)]
fn snowflake_time_in(id: i64, layout: &[u8], call: Call) -> TimestampWithTimeZone {
    timestamptz(call.layout_named(layout).decode(id).or_raise().time_ms)
}

/// `snowflake_time` for every row but the first. It is raw because scans call it for each row, and
/// pgrx's guard and conversions would make it slower than a handwritten shift.
///
/// # Safety
/// `info` is a call of either form that is in progress.
#[inline]
pub unsafe fn time_with_cached_layout(info: FunctionCallInfo) -> Option<Datum> {
    // SAFETY: the caller's promise. The text's header says whether its bytes follow.
    unsafe {
        let (id, text) = match (*info).args.as_slice((*info).nargs as usize) {
            [id] if !id.isnull => (id.value, None),
            [id, text] if !id.isnull && !text.isnull => {
                let text = text.value.cast_mut_ptr();
                let is_plain = pgrx::varatt_is_4b_u(text)
                    || (pgrx::varatt_is_1b(text) && !pgrx::varatt_is_1b_e(text));
                (id.value, Some(is_plain.then(|| pgrx::varlena_to_byte_slice(text))?))
            }
            _ => return None,
        };
        let id = id.value() as i64;
        let time_of = |layout: &Layout| layout.holds(id).then(|| layout.time_ms_of(id));
        Some(postgres_us(Call::from_raw(info).with_cached_layout(text, time_of)??).into())
    }
}

#[pg_extern(sql = false)]
fn snowflake_decode(id: i64, call: Call) -> Decoded {
    decode(call.layout_in_use(), id)
}

#[pg_extern(sql = false)]
fn snowflake_decode_in(id: i64, layout: &[u8], call: Call) -> Decoded {
    decode(call.layout_named(layout), id)
}

fn decode(layout: Layout, id: i64) -> Decoded {
    let parts = layout.decode(id).or_raise();
    Record((timestamptz(parts.time_ms), parts.node.datacenter, parts.node.worker, parts.sequence))
}

#[pg_extern(sql = false)]
fn snowflake_compose(
    at: TimestampWithTimeZone,
    datacenter: i32,
    worker: i32,
    sequence: i32,
    call: Call,
) -> i64 {
    call.layout_in_use().compose(instant(at), Node { datacenter, worker }, sequence).or_raise()
}

#[pg_extern(sql = false)]
fn snowflake_compose_in(
    at: TimestampWithTimeZone,
    datacenter: i32,
    worker: i32,
    sequence: i32,
    layout: &[u8],
    call: Call,
) -> i64 {
    call.layout_named(layout).compose(instant(at), Node { datacenter, worker }, sequence).or_raise()
}

#[pg_extern(sql = false)]
fn snowflake_min(at: TimestampWithTimeZone, call: Call) -> i64 {
    call.layout_in_use().ids_at(instant(at)).0
}

#[pg_extern(sql = false)]
fn snowflake_min_in(at: TimestampWithTimeZone, layout: &[u8], call: Call) -> i64 {
    call.layout_named(layout).ids_at(instant(at)).0
}

#[pg_extern(sql = false)]
fn snowflake_max(at: TimestampWithTimeZone, call: Call) -> i64 {
    call.layout_in_use().ids_at(instant(at)).1
}

#[pg_extern(sql = false)]
fn snowflake_max_in(at: TimestampWithTimeZone, layout: &[u8], call: Call) -> i64 {
    call.layout_named(layout).ids_at(instant(at)).1
}

#[pg_extern(sql = false)]
fn snowflake_period_min(period: Range<TimestampWithTimeZone>, call: Call) -> i64 {
    call.layout_in_use().ids_during(instants(period)).0
}

#[pg_extern(sql = false)]
fn snowflake_period_min_in(period: Range<TimestampWithTimeZone>, layout: &[u8], call: Call) -> i64 {
    call.layout_named(layout).ids_during(instants(period)).0
}

#[pg_extern(sql = false)]
fn snowflake_period_max(period: Range<TimestampWithTimeZone>, call: Call) -> i64 {
    call.layout_in_use().ids_during(instants(period)).1
}

#[pg_extern(sql = false)]
fn snowflake_period_max_in(period: Range<TimestampWithTimeZone>, layout: &[u8], call: Call) -> i64 {
    call.layout_named(layout).ids_during(instants(period)).1
}

#[pg_extern(sql = false)]
fn snowflake_layout_info(call: Call) -> LayoutInfo {
    layout_info(call.layout_in_use())
}

#[pg_extern(sql = false)]
fn snowflake_layout_info_in(layout: &[u8], call: Call) -> LayoutInfo {
    layout_info(call.layout_named(layout))
}

fn layout_info(layout: Layout) -> LayoutInfo {
    Record((
        layout.to_string(),
        timestamptz(layout.epoch_ms()),
        timestamptz(layout.expires_at_ms()),
        layout.node_count(),
        layout.ids_per_second(),
    ))
}
