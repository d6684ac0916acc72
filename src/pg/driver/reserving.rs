//! Keeps the server's mark ahead of the generator.

use super::waiting::Waiting;
use crate::id::error::{Code, Result};
use crate::id::generator::{Generator, Reservation};
use crate::id::layout::Node;
use crate::id::server_mark::{Issuer, ServerMark};
use crate::pg::marks::server;
use crate::pg::shared::Shared;
use crate::pg::sys::{clock, report};
use std::sync::atomic::Ordering::{Acquire, Release};

/// A backend that sleeps on an LWLock can't be cancelled, and this one is held for as long as the
/// disk takes. So nobody sleeps on it.
fn with_file_lock<T>(shared: &Shared, waiting: &mut Waiting, mut work: impl FnMut() -> T) -> T {
    loop {
        match shared.try_with_file_lock(&mut work) {
            Some(result) => return result,
            None => waiting.for_mark(),
        }
    }
}

/// The shared state, once it has taken up from the server's mark.
pub fn resumed(waiting: &mut Waiting) -> Result<&'static Shared> {
    let shared = Shared::get()?;
    let has_resumed = || shared.has_resumed.load(Acquire);
    if has_resumed() {
        return Ok(shared);
    }
    with_file_lock(shared, waiting, || {
        if !has_resumed()
            && let Some(stored) = server::read()?
        {
            shared.with_generator(|generator| generator.resume(stored.reservation, clock::now()));
        }
        shared.has_resumed.store(true, Release);
        Ok(shared)
    })
}

/// Empties the server's mark, and runs `forget` before anybody can renew it.
pub fn start_afresh(shared: &Shared, forget: impl Fn()) -> Result<()> {
    with_file_lock(shared, &mut Waiting::new(), || {
        let issuer = server::read().ok().flatten().and_then(|stored| stored.issuer);
        store(shared, ServerMark { reservation: Reservation::NONE, issuer }, false)?;
        forget();
        shared.has_resumed.store(true, Release);
        Ok(())
    })
}

/// Stores the reservation that is due, if any. Gives false if another backend is at the file.
pub fn try_renew(shared: &Shared, hand_set_node: Option<Node>) -> Result<bool> {
    let outcome = shared.try_with_file_lock(|| renew(shared, hand_set_node));
    Ok(outcome.transpose()?.is_some())
}

fn renew(shared: &Shared, hand_set_node: Option<Node>) -> Result<()> {
    let Some(reservation) = shared.with_generator(|generator| generator.due_reservation()) else {
        return Ok(());
    };
    let stored = server::read()?;
    let previous = stored.and_then(|stored| stored.issuer);
    let home_fingerprint = server::home_fingerprint()?;
    let current = hand_set_node.map(|node| Issuer { node, home_fingerprint });
    store(shared, ServerMark { reservation, issuer: current.or(previous) }, stored.is_some())?;
    shared.with_generator(|generator| generator.confirm(reservation));

    if let Some((Issuer { node, .. }, _)) =
        previous.zip(current).filter(|(then, now)| then.node == now.node && then != now)
    {
        report::warn_in_log(
            Code::Warning
                .error(format!("this server is a copy of one that also generated snowflake IDs as {node}"))
                .detail("That is harmless after a clean switchover. If both ever take writes, they will issue the same IDs.")
                .hint("Give each server its own pg_snowflake.worker_id, or set it to lease."),
        );
    }
    Ok(())
}

/// The file's name is durable only once its directory is synced. An earlier attempt may have failed
/// or crashed just before that, so it is synced whenever no reservation has been confirmed.
fn store(shared: &Shared, mark: ServerMark, may_overwrite: bool) -> Result<()> {
    if may_overwrite {
        server::overwrite(mark)?;
    } else {
        shared.with_generator(Generator::forget_reservation);
        server::replace(mark)?;
    }
    match shared.with_generator(|generator| generator.has_reservation()) {
        true => Ok(()),
        false => server::sync_directory(),
    }
}
