//! The row behind `snowflake_status`. It is for diagnosis, so what is invalid shows as NULL.

use super::reading::layout_in_use;
use crate::id::error::Result;
use crate::id::settings::Setting;
use crate::pg::call::{Call, export, timestamptz};
use crate::pg::shared::Shared;
use crate::pg::{clock, settings};
use pgrx::IntoDatum;
use pgrx::pg_sys::Datum;

export!(status);
fn status(call: &mut Call) -> Result<Datum> {
    let (generator, clock) = Shared::get()?.with_generator(|generator| (*generator, clock::now()));
    let counters = generator.counters();
    let layout = layout_in_use(call).ok();
    let settings = settings::read(Clone::clone);
    Ok(call.row([
        settings.datacenter_id.ok().into_datum(),
        settings.worker_id.ok().into_datum(),
        // Text and bytea are stored alike, and a path need not be UTF-8.
        settings::source_of(Setting::WorkerId).map(|path| path.to_bytes()).into_datum(),
        layout.map(|layout| layout.to_string()).into_datum(),
        generator.last_id().into_datum(),
        generator.ahead_of_clock_ms(clock).into_datum(),
        counters.ids_issued.into_datum(),
        counters.waits.into_datum(),
        counters.clock_rollbacks.into_datum(),
        layout.map(|layout| timestamptz(layout.expires_at_ms())),
    ]))
}
