//! The lease's part of the health check. It reads what the worker has left, and waits for nothing.

use super::{NO_ANSWER, REMEDY, missing, start_worker_if_due, text};
use crate::id::error::{Code, Error, Result};
use crate::id::lease::renewal_interval_ms;
use crate::id::settings::{LeaseDuration, Settings};
use crate::id::time::iso;
use crate::pg::shared::{NodeState, Shared};
use crate::pg::sys::clock;

/// The worker reports every second, and a busy machine can hold up any process for a moment.
const LONGEST_SILENCE_MS: i64 = 5000;

/// An error if calls would fail, or if they could repeat another server's IDs.
pub fn examine(
    shared: &Shared,
    settings: &Settings,
    covers_next_id: bool,
    warnings: &mut Vec<Error>,
) -> Result<()> {
    let state = NodeState::get()?;
    // Only the worker can find out about the registries, and on a standby no call would start it.
    start_worker_if_due(shared, state);
    let (lease, failure, outlook) =
        state.with_outlook(shared, |it, outlook| (it.holding.lease(), it.failure, *outlook));
    let now_us = clock::monotonic_us();
    let age_ms = |then_us| (then_us != 0).then(|| (now_us - then_us) / 1000);
    let as_of = |cause: String| match age_ms(outlook.answered_us) {
        Some(age_ms) => format!("{cause} (as of {} s ago)", age_ms / 1000),
        None => cause,
    };
    let setback = text::shown(&outlook.setback);
    let silence_ms = age_ms(outlook.worker_seen_us).filter(|&it| it > LONGEST_SILENCE_MS);
    let unrenewed_ms = lease.map(|_| outlook.progress.unrenewed_ms(now_us));
    let overdue_ms = 2 * renewal_interval_ms(settings.get::<LeaseDuration>()?);

    let cause = if let Some(failure) = text::shown(&failure) {
        Some(as_of(failure))
    } else if let Some(silence_ms) = silence_ms {
        Some(format!("the background worker has done nothing for {} s", silence_ms / 1000))
    } else if covers_next_id && (setback.is_some() || unrenewed_ms < Some(LONGEST_SILENCE_MS)) {
        // While its own registry is away, a server uses up its lease before it moves to the other.
        None
    } else if let Some(unrenewed_ms) = unrenewed_ms.filter(|&it| it > overdue_ms) {
        Some(format!("it was last renewed {} s ago, and {NO_ANSWER}", unrenewed_ms / 1000))
    } else {
        outlook.progress.is_outage_established(now_us).then(|| NO_ANSWER.into())
    };

    if let Some(setback) = setback {
        warnings.push(Code::Warning.error(text::SETBACK).detail(text::cause(&as_of(setback))).hint(
            "Fix it soon: if the other fails too, a server that restarts or is promoted gets no lease.",
        ));
    }
    match (lease.filter(|_| covers_next_id), cause) {
        (None, Some(cause)) => return Err(missing(&cause)),
        (Some(lease), Some(cause)) => warnings.push(
            Code::Warning
                .error(format!(
                    "the lease on this server's snowflake node cannot be renewed, and ends at {}",
                    iso(lease.until_ms)
                ))
                .detail(text::cause(&cause))
                .hint(REMEDY),
        ),
        _ if lease.is_none() && outlook.answered_us == 0 => {
            pgrx::notice!("pg_snowflake is asking the registry, so check again in a moment")
        }
        _ => {}
    }
    text::shown(&outlook.conflict).map_or(Ok(()), |conflict| {
        Err(Code::ObjectNotInPrerequisiteState.error(text::CONFLICT).detail(text::cause(&conflict)).hint(
            "This server uses only the first that has its layout. Give both one layout, and take each shared node \
             out of one with snowflake_registry.remove_nodes(). A removed node counts until its last grant ends. \
             If both settings name one registry, or one registry is gone, empty that setting.",
        ))
    })
}
