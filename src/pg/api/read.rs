//! The functions that compute from IDs and layouts. Each serves two forms in SQL, of which one has
//! the layout's text as a last argument.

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
    timestamptz(call.layout_at(1).decode(id).or_raise().time_ms)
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
    let parts = call.layout_at(1).decode(id).or_raise();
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
    call.layout_at(4).compose(instant(at), Node { datacenter, worker }, sequence).or_raise()
}

#[pg_extern(sql = false)]
fn snowflake_min(at: TimestampWithTimeZone, call: Call) -> i64 {
    call.layout_at(1).ids_at(instant(at)).0
}

#[pg_extern(sql = false)]
fn snowflake_max(at: TimestampWithTimeZone, call: Call) -> i64 {
    call.layout_at(1).ids_at(instant(at)).1
}

#[pg_extern(sql = false)]
fn snowflake_period_min(period: Range<TimestampWithTimeZone>, call: Call) -> i64 {
    call.layout_at(1).ids_during(instants(period)).0
}

#[pg_extern(sql = false)]
fn snowflake_period_max(period: Range<TimestampWithTimeZone>, call: Call) -> i64 {
    call.layout_at(1).ids_during(instants(period)).1
}

#[pg_extern(sql = false)]
fn snowflake_layout_info(call: Call) -> LayoutInfo {
    let layout = call.layout_at(0);
    Record((
        layout.to_string(),
        timestamptz(layout.epoch_ms()),
        timestamptz(layout.expires_at_ms()),
        layout.node_count(),
        layout.ids_per_second(),
    ))
}
