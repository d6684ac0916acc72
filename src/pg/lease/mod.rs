//! A caller's side of the lease. Only the background worker talks to the registry, so no insert
//! waits for the network while the lease lasts, and none holds a lock while it waits for one.

mod client;
mod worker;

use super::shared::{Annex, FailureText, Shared};
use super::sys::clock;
use super::sys::config_files::is_reload_pending;
use crate::id::error::{Code, Error, Result};
use crate::id::generator::Generator;
use crate::id::layout::{Layout, Node};
use crate::id::lease::Lease;
use crate::id::refusal::Refusal;
use crate::id::settings::NodeSource;
use crate::id::time::iso;
use pgrx::pg_sys;
use std::sync::atomic::Ordering::SeqCst;

/// A worker that was asked for and has not appeared is asked for again after this long.
const START_INTERVAL_US: i64 = 250_000;

const NO_WORKER_SLOT: &str = "no background worker can be started: raise max_worker_processes";
const REMEDY: &str = "Check the registry, and pg_snowflake.registry. The server keeps trying, and recovers by itself.";

/// Where the right to a node comes from.
#[derive(Clone, Copy)]
pub enum Authority {
    Fixed(Lease),
    Leased { annex: &'static Annex, datacenter: Option<i32> },
}

impl Authority {
    pub fn of(source: NodeSource) -> Result<Self> {
        Ok(match source {
            NodeSource::Fixed(node) => Self::Fixed(Lease::forever(node)),
            NodeSource::Leased { datacenter } => Self::Leased { annex: Annex::get()?, datacenter },
        })
    }

    pub fn fixed_node(self) -> Option<Node> {
        if let Self::Fixed(lease) = self { Some(lease.node) } else { None }
    }

    /// Runs `work` under the generator's lock, with the lease as it is then.
    #[inline]
    pub fn with_generator<T>(
        self,
        shared: &Shared,
        layout: &Layout,
        work: impl FnOnce(&mut Generator, std::result::Result<Lease, Refusal>) -> T,
    ) -> T {
        match self {
            Self::Fixed(lease) => shared.with_generator(|generator| work(generator, Ok(lease))),
            Self::Leased { annex, datacenter } => {
                annex.with_leasing(shared, |generator, leasing| {
                    // In a statement that began before a reload, the worker's setting is the newer.
                    let datacenter = datacenter.filter(|_| !is_reload_pending());
                    let lease = leasing.holding.lease_under(layout, datacenter);
                    work(generator, lease)
                })
            }
        }
    }
}

pub struct State {
    pub lease: Option<Lease>,
    /// Why the last attempt failed, if it did.
    pub failure: Option<String>,
}

pub fn state(shared: &Shared) -> Result<State> {
    let (lease, failure) =
        Annex::get()?.with_leasing(shared, |_, it| (it.holding.lease(), it.failure));
    let failure: String =
        failure.iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect();
    Ok(State { lease, failure: (!failure.is_empty()).then_some(failure) })
}

/// On one line and in ASCII, which is valid in every database's encoding.
fn failure_text(cause: &str) -> FailureText {
    let line = cause.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut bytes = line
        .trim_end_matches(['.', '?'])
        .chars()
        .map(|c| if c.is_ascii() { c as u8 } else { b'?' });
    std::array::from_fn(|_| bytes.next().unwrap_or(0))
}

/// Tells the worker that a caller is waiting, and starts it if need be.
pub fn ask_worker(shared: &Shared) -> Result<()> {
    let annex = Annex::get()?;
    let was_wanted = annex.is_lease_wanted.swap(true, SeqCst);
    let latch = annex.worker_latch.load(SeqCst);
    if latch.is_null() {
        start_worker_if_due(shared, annex);
    } else if !was_wanted {
        // SAFETY: latches stay in shared memory. If the worker has left, another wakes for nothing.
        unsafe { pg_sys::SetLatch(latch) };
    }
    Ok(())
}

/// Replaces a worker that was ended, before the lease that it left runs out.
pub fn keep_worker_running(shared: &Shared, authority: Authority) {
    if let Authority::Leased { annex, .. } = authority {
        start_worker_if_due(shared, annex);
    }
}

fn start_worker_if_due(shared: &Shared, annex: &Annex) {
    if !annex.worker_latch.load(SeqCst).is_null() {
        return;
    }
    if annex.worker_start.admits(clock::monotonic_us(), START_INTERVAL_US) {
        // Parallel queries can take every slot for a while. An earlier worker's failure is out of date.
        let failure = failure_text(if worker::register() { "" } else { NO_WORKER_SLOT });
        annex.with_leasing(shared, |_, leasing| leasing.failure = failure);
    }
}

pub fn missing(failure: Option<String>) -> Error {
    let cause = failure.unwrap_or("the registry has not answered".into());
    Code::ObjectNotInPrerequisiteState
        .error("this server has no lease on a snowflake node")
        .detail(format!("Cause: {cause}."))
        .hint(REMEDY)
}

/// For the health check: an error if calls would fail, and a warning if they will when the lease
/// ends. Of a server that has not yet asked, nothing is known.
pub fn examine(shared: &Shared, covers_next_id: bool) -> Result<Option<Error>> {
    // Otherwise a server that gets no calls because of this very error would never recover.
    if !matches!(state(shared)?, State { lease: None, failure: None }) {
        start_worker_if_due(shared, Annex::get()?);
    }
    let State { lease, failure } = state(shared)?;
    // SAFETY: a plain global, and a backend has one thread.
    let has_no_slots = unsafe { pg_sys::max_worker_processes } == 0;
    let failure = failure.or(has_no_slots.then(|| NO_WORKER_SLOT.into()));
    match (lease.filter(|_| covers_next_id), failure) {
        (_, None) => Ok(None),
        (None, failure) => Err(missing(failure)),
        (Some(lease), Some(cause)) => Ok(Some(
            Code::Warning
                .error(format!(
                    "the lease on this server's snowflake node cannot be renewed, and ends at {}",
                    iso(lease.until_ms)
                ))
                .detail(format!("Cause: {cause}."))
                .hint(REMEDY),
        )),
    }
}
