//! Keeps the server's mark ahead of the generator.

use super::log_warnings;
use super::waiting::Waiting;
use crate::id::error::Result;
use crate::id::generator::{DatabaseMark, Generator, Reservation};
use crate::id::layout::Node;
use crate::id::server_mark::ServerMark;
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

/// The shared state, once the generator has read the server's mark.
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
/// `node` is none if it is leased, and `mark` is the database's, as the call found it.
pub fn try_renew(shared: &Shared, node: Option<Node>, mark: DatabaseMark) -> Result<bool> {
    let outcome = shared.try_with_file_lock(|| renew(shared, node, mark));
    Ok(outcome.transpose()?.is_some())
}

fn renew(shared: &Shared, node: Option<Node>, mark: DatabaseMark) -> Result<()> {
    let generator = shared.with_generator(|generator| *generator);
    let Some(reservation) = generator.due_reservation() else { return Ok(()) };
    let is_first = !generator.has_reservation();
    let stored = server::read()?;
    let own = node.map(server::issuer_here).transpose()?;
    let twin = own.and_then(|own| own.twin(stored, is_first.then_some(mark)));
    let issuer = twin.or(own).or(stored.and_then(|stored| stored.issuer));
    store(shared, ServerMark { reservation, issuer }, stored.is_some())?;
    shared.with_generator(|generator| generator.confirm(reservation));
    if let Some(twin) = twin.filter(|_| is_first) {
        report::warn_in_log(log_warnings::copy_of(twin.node));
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
