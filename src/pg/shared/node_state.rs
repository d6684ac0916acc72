//! The shared state of a node that is leased or drawn. A server with a hand-set node has none.

use super::{Shared, Throttle};
use crate::id::draw::Draw;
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
pub struct NodeState {
    /// Under the generator's lock, so that an ID and its lease are checked in one step.
    leasing: UnsafeCell<Leasing>,
    /// Null unless the worker that renews the lease is running.
    pub worker_latch: AtomicPtr<pg_sys::Latch>,
    pub worker_start: Throttle,
    /// Whether a caller is waiting for the worker. This and the latch are sequentially consistent: a caller
    /// sets this and reads the latch, and a new worker does the opposite, so at least one sees the other.
    /// The lease itself passes under the lock.
    pub is_lease_wanted: AtomicBool,
    /// Under the generator's lock too.
    outlook: UnsafeCell<Outlook>,
    /// Under the generator's lock too.
    draw: UnsafeCell<Draw>,
    _room: [u8; 3000 - size_of::<Outlook>() - size_of::<Draw>()],
}

const _: () = assert!(size_of::<NodeState>() == 4096);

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
    /// When the worker last reported, or was asked to start. Zero if it has left or never started.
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

static ATTACHED: BackendLocal<Option<&NodeState>> = BackendLocal::new(None);

impl NodeState {
    pub fn get() -> Result<&'static Self> {
        ATTACHED.get().map_or_else(Self::attach, Ok)
    }

    pub(super) fn attach() -> Result<&'static Self> {
        // SAFETY: all zeros is a valid value.
        let state = unsafe {
            shared_memory::find_or_create(NAME, |state: *mut Self| state.write_bytes(0, 1))
        }?;
        ATTACHED.set(Some(state));
        Ok(state)
    }

    pub fn with_leasing<T>(
        &self,
        shared: &Shared,
        work: impl FnOnce(&mut Generator, &mut Leasing) -> T,
    ) -> T {
        // SAFETY: the generator's lock makes the reference exclusive.
        shared.with_generator(|generator| work(generator, unsafe { &mut *self.leasing.get() }))
    }

    pub fn with_draw<T>(
        &self,
        shared: &Shared,
        work: impl FnOnce(&mut Generator, &mut Draw) -> T,
    ) -> T {
        // SAFETY: as above.
        shared.with_generator(|generator| work(generator, unsafe { &mut *self.draw.get() }))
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
