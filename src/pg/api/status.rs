//! The row behind `snowflake_status`. It is for diagnosis, so what is invalid shows as NULL.

use super::types::{RawText, Record, timestamptz};
use crate::id;
use crate::id::settings::WorkerChoice::{Lease, Number, Random};
use crate::id::settings::{DatacenterId, WorkerId};
use crate::pg::call::Call;
use crate::pg::driver::authority::Authority;
use crate::pg::marks::database;
use crate::pg::shared::Shared;
use crate::pg::sys::{clock, report::OrRaise};
use crate::pg::{guc, lease};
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
    let settings = guc::loaded();
    let source = settings.config().and_then(|config| Authority::of(config.source)).ok();
    let node =
        current_lease().map(|lease| lease.node).or(source.and_then(|it| it.own_node(shared)));
    let (datacenter, worker) = match (node, settings.worker()) {
        (Some(node), _) => (Some(node.datacenter), Some(node.worker)),
        // Before its first ID, a server that draws or leases is in no datacenter, unless one is set.
        (None, Ok(Random | Lease)) => (settings.datacenter().ok().flatten(), None),
        (None, Ok(Number(worker))) => (settings.get::<DatacenterId>().ok(), Some(worker)),
        (None, _) => (settings.get::<DatacenterId>().ok(), None),
    };
    Record((
        datacenter,
        worker,
        guc::source_of::<WorkerId>().map(|path| RawText(path.into_bytes())),
        layout.map(|layout| layout.to_string()),
        generator.last_id(),
        generator.ahead_of_clock_ms(clock),
        counters.ids_issued,
        counters.waits,
        counters.clock_rollbacks,
        layout.map(|layout| timestamptz(layout.expires_at_ms())),
    ))
}

/// A function of its own, so that the other keeps its columns and the grants that users gave on it.
#[pg_extern(sql = false)]
fn snowflake_lease_until() -> Option<TimestampWithTimeZone> {
    current_lease().map(|lease| timestamptz(lease.until_ms))
}

fn current_lease() -> Option<id::lease::Lease> {
    guc::loaded().leases().then(|| Shared::get().and_then(lease::current).or_raise())?
}
