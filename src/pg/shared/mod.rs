//! The server's one generator, in shared memory, and its locks.
//!
//! Locks are taken in this order, and none but the first is ever held while sleeping:
//! 1. relation locks on the database's sequences,
//! 2. the file lock, which makes reading, writing and confirming the server's mark one step,
//! 3. the buffer locks of those sequences, the mark's first,
//! 4. the generator's lock, under which nothing is done but arithmetic and reading the clock.
//!
//! They are released by hand and not by `Drop`: after an error, PostgreSQL releases them itself.

mod node_state;
mod preload;
mod throttle;

pub use node_state::{FailureText, NodeState};
pub use preload::reserve_if_preloading;
pub use throttle::Throttle;

use super::sys::externs::{LWLockAcquire, LWLockRelease};
use super::sys::{BackendLocal, shared_memory, versions};
use crate::id::error::{Code, Result};
use crate::id::generator::Generator;
use pgrx::pg_sys::{self, LWLock, LWLockMode::LW_EXCLUSIVE};
use std::cell::UnsafeCell;
use std::ffi::CStr;
use std::sync::atomic::AtomicBool;

/// Never to change: under another name, an upgraded library would start a second generator.
const NAME: &CStr = c"pg_snowflake";

/// Never to change either, nor the fields of [`Shared`] or their meaning: during an upgrade, sessions
/// with the old library and the new use it together. New state goes in the [`NodeState`].
const VERSION: u32 = 1;
const _: () = assert!(size_of::<Shared>() == 232);

/// PostgreSQL starts this on a cache line, which the lock shares with the generator's busy fields.
#[repr(C)]
pub struct Shared {
    version: u32,
    generator_lock: UnsafeCell<LWLock>,
    generator: UnsafeCell<Generator>,
    file_lock: UnsafeCell<LWLock>,
    /// Whether the generator has read the server's mark. Set under the file lock, with a
    /// release that follows the change to the generator, so whoever acquires `true` finds that change.
    pub has_resumed: AtomicBool,
    pub clock_warning: Throttle,
    pub expiry_warning: Throttle,
}

static ATTACHED: BackendLocal<Option<&Shared>> = BackendLocal::new(None);

impl Shared {
    #[inline]
    pub fn if_attached() -> Option<&'static Self> {
        ATTACHED.get()
    }

    pub fn get() -> Result<&'static Self> {
        Self::if_attached().map_or_else(Self::attach, Ok)
    }

    fn attach() -> Result<&'static Self> {
        let seed = getrandom::u64().map_err(|cause| {
            Code::IoError.error(format!("could not get a random seed for pg_snowflake: {cause}"))
        })?;
        // SAFETY: only the first step can fail, which leaves no version, and so a struct that is refused.
        let shared = unsafe {
            shared_memory::find_or_create(NAME, |shared: *mut Self| {
                let tranche = versions::new_tranche(NAME);
                shared.write(Self::new(seed));
                pg_sys::LWLockInitialize((*shared).generator_lock.get(), tranche);
                pg_sys::LWLockInitialize((*shared).file_lock.get(), tranche);
            })
        }?;
        if shared.version != VERSION {
            return Err(Code::ObjectNotInPrerequisiteState
                .error("another version of pg_snowflake is running on this server")
                .hint("Restart the server to finish the upgrade."));
        }
        // SAFETY: the tranche never changes.
        versions::name_tranche(unsafe { (*shared.file_lock.get()).tranche.into() }, NAME);
        ATTACHED.set(Some(shared));
        Ok(shared)
    }

    fn new(seed: u64) -> Self {
        Self {
            version: VERSION,
            generator_lock: UnsafeCell::default(),
            generator: Generator::new(seed).into(),
            file_lock: UnsafeCell::default(),
            has_resumed: false.into(),
            clock_warning: Throttle::default(),
            expiry_warning: Throttle::default(),
        }
    }

    #[inline]
    pub fn with_generator<T>(&self, work: impl FnOnce(&mut Generator) -> T) -> T {
        // SAFETY: the lock is initialised, and makes the reference exclusive.
        unsafe {
            LWLockAcquire(self.generator_lock.get(), LW_EXCLUSIVE);
            let result = work(&mut *self.generator.get());
            LWLockRelease(self.generator_lock.get());
            result
        }
    }

    /// Does nothing if someone else has the lock.
    pub fn try_with_file_lock<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        // SAFETY: the lock is initialised.
        unsafe {
            pg_sys::LWLockConditionalAcquire(self.file_lock.get(), LW_EXCLUSIVE).then(|| {
                let result = work();
                pg_sys::LWLockRelease(self.file_lock.get());
                result
            })
        }
    }
}
