//! Shared state that 0.1.0 didn't have. Only a server that leases needs it.

use super::{Shared, Throttle};
use crate::id::error::Result;
use crate::id::generator::Generator;
use crate::id::lease::{Holding, Progress};
use crate::pg::sys::{BackendLocal, clock, shared_memory};
use pgrx::pg_sys;
use std::cell::UnsafeCell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicPtr};

const NAME: &CStr = c"pg_snowflake annex";

/// Like the name, the size never changes. A later version takes the fields that it adds out of
/// `_room`. All zeros is the initial state, for those too.
#[repr(C, align(128))]
pub struct Annex {
    /// Under the generator's lock, so that an ID and its lease are checked in one step.
    leasing: UnsafeCell<Leasing>,
    /// Null unless the worker that renews the lease is running.
    pub worker_latch: AtomicPtr<pg_sys::Latch>,
    pub worker_start: Throttle,
    /// Whether a caller is waiting for the worker. This and the latch are sequentially consistent: a caller
    /// sets this and reads the latch, and a new worker does the opposite, so at least one sees the other.
    /// The lease itself passes under the lock.
    pub is_lease_wanted: AtomicBool,
    /// Under the generator's lock too. 0.2.0's worker and callers know nothing of it.
    outlook: UnsafeCell<Outlook>,
    _room: [u8; 3000 - size_of::<Outlook>()],
}

const _: () = assert!(size_of::<Annex>() == 4096);

#[repr(C)]
pub struct Leasing {
    pub holding: Holding,
    /// Why no registry gives a lease, if none does.
    pub failure: FailureText,
}

/// What the worker knows beyond the lease, for the health check and for its own successor.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Outlook {
    pub progress: Progress,
    /// When the worker last looked up from its work, or was asked for. Zero if it is 0.2.0's.
    pub worker_seen_us: i64,
    /// When an exchange with a registry last ended.
    pub answered_us: i64,
    /// Why one of two registries would give no lease, while the other would.
    pub setback: FailureText,
    /// Why the two registries don't go together.
    pub conflict: FailureText,
    /// Which registry granted the lease: 0 or 1.
    pub home: u8,
}

/// UTF-8, padded with zeros.
pub type FailureText = [u8; 896];

static ATTACHED: BackendLocal<Option<&Annex>> = BackendLocal::new(None);

impl Annex {
    pub fn get() -> Result<&'static Self> {
        ATTACHED.get().map_or_else(Self::attach, Ok)
    }

    pub(super) fn attach() -> Result<&'static Self> {
        // SAFETY: all zeros is a valid value.
        let annex = unsafe {
            shared_memory::find_or_create(NAME, |annex: *mut Self| annex.write_bytes(0, 1))
        }?;
        ATTACHED.set(Some(annex));
        Ok(annex)
    }

    pub fn with_leasing<T>(
        &self,
        shared: &Shared,
        work: impl FnOnce(&mut Generator, &mut Leasing) -> T,
    ) -> T {
        // SAFETY: the generator's lock makes the reference exclusive.
        shared.with_generator(|generator| work(generator, unsafe { &mut *self.leasing.get() }))
    }

    /// With its progress brought up to date.
    pub fn with_outlook<T>(
        &self,
        shared: &Shared,
        work: impl FnOnce(&mut Leasing, &mut Outlook) -> T,
    ) -> T {
        self.with_leasing(shared, |_, leasing| {
            // SAFETY: as above.
            let outlook = unsafe { &mut *self.outlook.get() };
            outlook.progress.follow(&leasing.holding, clock::monotonic_us());
            work(leasing, outlook)
        })
    }
}
