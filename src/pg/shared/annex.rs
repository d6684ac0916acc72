//! Shared state that 0.1.0 didn't have. Only a server that leases needs it.

use super::{Shared, Throttle};
use crate::id::error::Result;
use crate::id::generator::Generator;
use crate::id::lease::Holding;
use crate::pg::sys::{BackendLocal, shared_memory};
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
    /// Whether a caller is waiting for the worker.
    pub is_lease_wanted: AtomicBool,
    _room: [u8; 3000],
}

const _: () = assert!(size_of::<Annex>() == 4096);

#[repr(C)]
pub struct Leasing {
    pub holding: Holding,
    pub failure: FailureText,
}

/// Why the last attempt to lease failed, if it did: ASCII, padded with zeros.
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
}
