//! The server's one generator, in shared memory, and its locks.
//!
//! Locks are taken in this order, and none but the first is ever held while sleeping:
//! 1. relation locks on the database's sequences,
//! 2. the file lock, which makes reading, writing and confirming the server's mark one step,
//! 3. the buffer locks of those sequences, the mark's first,
//! 4. the generator's lock, under which nothing is done but arithmetic and reading the clock.
//!
//! They are released by hand and not by `Drop`: after an error, PostgreSQL releases them itself.

use crate::id::error::{Code, Result};
use crate::id::generator::Generator;
use pgrx::pg_sys::{self, LWLock, LWLockMode::LW_EXCLUSIVE};
use std::cell::UnsafeCell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, Ordering::Relaxed};

/// Never to change: under another name, an upgraded library would start a second generator.
const NAME: &CStr = c"pg_snowflake";

/// To be raised with any change to the fields of [`Shared`] or to their meaning.
const VERSION: u32 = 1;

/// The place of AddinShmemInitLock among PostgreSQL's locks, which only a C macro names.
const ADDIN_SHMEM_INIT_LOCK: usize = 21;

/// PostgreSQL starts this on a cache line, which the lock shares with the generator's busy fields.
#[repr(C)]
pub struct Shared {
    version: u32,
    generator_lock: UnsafeCell<LWLock>,
    generator: UnsafeCell<Generator>,
    file_lock: UnsafeCell<LWLock>,
    /// Whether the generator has taken up from the server's mark. Set under the file lock.
    pub has_resumed: AtomicBool,
    /// The monotonic times before which these warnings are not repeated.
    pub next_clock_warning_us: AtomicI64,
    pub next_expiry_warning_us: AtomicI64,
}

static ATTACHED: AtomicPtr<Shared> = AtomicPtr::new(std::ptr::null_mut());

// pgrx's bindings wrap each call in an error guard, which costs more than the lock does. These two
// raise an error only if misused, and no frame that such an error would skip has a destructor.
unsafe extern "C-unwind" {
    fn LWLockAcquire(lock: *mut LWLock, mode: pg_sys::LWLockMode::Type) -> bool;
    fn LWLockRelease(lock: *mut LWLock);
}

impl Shared {
    #[inline]
    pub fn if_attached() -> Option<&'static Self> {
        // SAFETY: only `attach` stores a pointer, and shared memory outlives the backend.
        unsafe { ATTACHED.load(Relaxed).as_ref() }
    }

    pub fn get() -> Result<&'static Self> {
        Self::if_attached().map_or_else(Self::attach, Ok)
    }

    /// Allocates from the spare room that PostgreSQL leaves, which is why no preloading is needed.
    fn attach() -> Result<&'static Self> {
        let mut seed = 0_u64;
        // SAFETY: the buffer has the stated size.
        if !unsafe { pg_sys::pg_strong_random((&raw mut seed).cast(), size_of_val(&seed)) } {
            return Err(Code::IoError.error("could not generate a random seed for pg_snowflake"));
        }
        // SAFETY: the init lock keeps others out until the struct is whole, and nothing between
        // allocating it and filling it can fail.
        let shared = unsafe {
            let init_lock = &raw mut (*pg_sys::MainLWLockArray.add(ADDIN_SHMEM_INIT_LOCK)).lock;
            pg_sys::LWLockAcquire(init_lock, LW_EXCLUSIVE);
            let mut found = false;
            let shared: *mut Self =
                pg_sys::ShmemInitStruct(NAME.as_ptr(), size_of::<Self>(), &mut found).cast();
            if !found {
                shared.write(Self::new(seed));
                let tranche = pg_sys::LWLockNewTrancheId();
                pg_sys::LWLockInitialize((*shared).generator_lock.get(), tranche);
                pg_sys::LWLockInitialize((*shared).file_lock.get(), tranche);
            }
            pg_sys::LWLockRelease(init_lock);
            &*shared
        };
        if shared.version != VERSION {
            return Err(Code::ObjectNotInPrerequisiteState
                .error("another version of pg_snowflake is running on this server")
                .hint("Restart the server to finish the upgrade."));
        }
        // SAFETY: the tranche never changes, and the name is static.
        unsafe {
            pg_sys::LWLockRegisterTranche((*shared.file_lock.get()).tranche.into(), NAME.as_ptr());
        }
        ATTACHED.store(std::ptr::from_ref(shared).cast_mut(), Relaxed);
        Ok(shared)
    }

    fn new(seed: u64) -> Self {
        Self {
            version: VERSION,
            generator_lock: UnsafeCell::default(),
            generator: Generator::new(seed).into(),
            file_lock: UnsafeCell::default(),
            has_resumed: false.into(),
            next_clock_warning_us: 0.into(),
            next_expiry_warning_us: 0.into(),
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

    pub fn with_file_lock<T>(&self, work: impl FnOnce() -> T) -> T {
        // SAFETY: the lock is initialised.
        unsafe { pg_sys::LWLockAcquire(self.file_lock.get(), LW_EXCLUSIVE) };
        self.then_unlock_file(work())
    }

    /// Does nothing if someone else has the lock.
    pub fn try_with_file_lock<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        // SAFETY: the lock is initialised.
        let locked =
            unsafe { pg_sys::LWLockConditionalAcquire(self.file_lock.get(), LW_EXCLUSIVE) };
        locked.then(|| self.then_unlock_file(work()))
    }

    fn then_unlock_file<T>(&self, result: T) -> T {
        // SAFETY: both callers hold the lock.
        unsafe { pg_sys::LWLockRelease(self.file_lock.get()) };
        result
    }
}
