//! The row behind `snowflake_status`. It is for diagnosis, so what is invalid shows as NULL.

use super::Call;
use super::types::{RawText, Record, timestamptz};
use crate::id::settings::Setting;
use crate::pg::guc;
use crate::pg::marks::database;
use crate::pg::shared::Shared;
use crate::pg::sys::{clock, report::OrRaise};
use pgrx::datum::TimestampWithTimeZone;
use pgrx::pg_extern;

type Status = Record<(
    Option<i32>,
    Option<i32>,
    Option<RawText>,
    Option<String>,
    Option<i64>,
    i64,
    i64,
    i64,
    i64,
    Option<TimestampWithTimeZone>,
)>;

#[pg_extern(sql = false)]
fn snowflake_status(call: Call) -> Status {
    let shared = Shared::get().or_raise();
    let (generator, clock) = shared.with_generator(|generator| (*generator, clock::now()));
    let counters = generator.counters();
    let layout = database::layout_in_use(call.schema()).ok();
    let settings = guc::read(Clone::clone);
    Record((
        settings.datacenter_id.ok(),
        settings.worker_id.ok(),
        guc::source_of(Setting::WorkerId).map(|path| RawText(path.into_bytes())),
        layout.map(|layout| layout.to_string()),
        generator.last_id(),
        generator.ahead_of_clock_ms(clock),
        counters.ids_issued,
        counters.waits,
        counters.clock_rollbacks,
        layout.map(|layout| timestamptz(layout.expires_at_ms())),
    ))
}
