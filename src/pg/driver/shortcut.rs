//! The ways to an ID that skip the catalogs and the sequences' locks.
//!
//! A call that has passed every check opens the shortcut for its backend. It stays open only while
//! nothing that those checks looked at has changed, and each call makes sure of that first: the
//! transaction may write, no setting has been reloaded, PostgreSQL has announced no change to the
//! mark's sequence, and the mark's row is the same. So a restored mark or a recreated extension is
//! seen by the very next call, in the same statement or in another.

use super::authority::Authority;
use crate::id::generator::{Block, Permit};
use crate::id::rules::Rules;
use crate::pg::guc;
use crate::pg::marks::database::mark_of;
use crate::pg::shared::Shared;
use crate::pg::sys::externs::IsInParallelMode;
use crate::pg::sys::watch::Watch;
use crate::pg::sys::{BackendLocal, clock};
use pgrx::pg_sys::{self, Datum, Oid};

#[derive(Clone, Copy)]
struct Checked {
    settings_generation: u64,
    mark: Watch,
    rules: Rules,
    authority: Authority,
}

static CHECKED: BackendLocal<Option<Checked>> = BackendLocal::new(None);
static PERMIT: BackendLocal<Option<Permit>> = BackendLocal::new(None);

pub fn install() {
    // SAFETY: the callback cannot fail.
    unsafe { pg_sys::CacheRegisterRelcacheCallback(Some(close_if_concerned), Datum::null()) };
}

/// An invalid OID stands for every relation.
extern "C-unwind" fn close_if_concerned(_: Datum, relation: Oid) {
    let is_unconcerned = |it: &Checked| relation != it.mark.relation && relation != Oid::INVALID;
    CHECKED.set(CHECKED.get().filter(is_unconcerned));
}

pub(super) fn open(rules: Rules, authority: Authority, mark: Watch, permit: Permit) {
    CHECKED.set(Some(Checked { settings_generation: guc::generation(), mark, rules, authority }));
    PERMIT.set(Some(permit));
}

#[inline(always)]
fn if_open() -> Option<(Checked, &'static Shared)> {
    let checked = CHECKED.get()?;
    // SAFETY: a plain global, and a backend has one thread.
    let is_open = !unsafe { pg_sys::XactReadOnly }
        && checked.settings_generation == guc::generation()
        && checked.mark.is_unchanged()
        && !IsInParallelMode();
    Some((checked, Shared::if_attached().filter(|_| is_open)?))
}

/// Nearly every ID of a burst. It cannot fail or panic, so it needs no error guard.
#[inline]
pub fn next_with_permit() -> Option<i64> {
    let (_, shared) = if_open()?;
    let permit = PERMIT.get().filter(|permit| permit.holds_at(clock::wall_us()))?;
    shared.with_generator(|generator| generator.next_with_permit(&permit))
}

/// Nearly every first ID of a tick.
#[inline]
pub(super) fn next_if_routine(count: i64) -> Option<Block> {
    let (Checked { mark, rules, authority, .. }, shared) = if_open()?;
    let (block, permit) = authority.with_generator(shared, &rules.layout, |generator, lease| {
        generator.next_if_routine(&rules, lease.ok()?, count, clock::now(), mark_of(mark.row))
    })?;
    PERMIT.set(Some(permit));
    Some(block)
}
