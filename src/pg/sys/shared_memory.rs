//! Named structs in shared memory.

use crate::id::error::{Code, Result};
use pgrx::pg_sys::{self, LWLockMode::LW_EXCLUSIVE};
use pgrx::{PgSqlErrorCode, PgTryBuilder};
use std::ffi::CStr;

/// The place of AddinShmemInitLock among PostgreSQL's locks, which only a C macro names.
const ADDIN_SHMEM_INIT_LOCK: usize = 21;

/// Finds the struct, or allocates it and has `fill` write it. Unless the library is preloaded, the
/// memory comes from the spare room that PostgreSQL leaves.
///
/// # Safety
/// The name always stands for a `T`. `fill` writes a whole one. No LWLock is held.
pub unsafe fn find_or_create<T>(name: &CStr, fill: impl FnOnce(*mut T)) -> Result<&'static T> {
    // SAFETY: the init lock keeps others out until the struct is whole.
    let memory = unsafe {
        let init_lock = &raw mut (*pg_sys::MainLWLockArray.add(ADDIN_SHMEM_INIT_LOCK)).lock;
        let holdoffs = pg_sys::InterruptHoldoffCount;
        pg_sys::LWLockAcquire(init_lock, LW_EXCLUSIVE);
        let allocate = || {
            let mut was_found = false;
            let memory = pg_sys::ShmemInitStruct(name.as_ptr(), size_of::<T>(), &mut was_found);
            Some((memory.cast::<T>(), was_found))
        };
        // When memory is short, PostgreSQL undoes its work before it raises the error.
        let allocated = PgTryBuilder::new(allocate)
            .catch_when(PgSqlErrorCode::ERRCODE_OUT_OF_MEMORY, |_| None)
            .execute();
        if let Some((memory, false)) = allocated {
            fill(memory);
        }
        match allocated {
            Some(_) => pg_sys::LWLockRelease(init_lock),
            // From 19, the error leaves the lock of shared memory's index held too.
            None => pg_sys::LWLockReleaseAll(),
        }
        // An error zeroes this count.
        pg_sys::InterruptHoldoffCount = holdoffs;
        allocated.map(|(memory, _)| &*memory)
    };
    memory.ok_or_else(|| {
        Code::OutOfMemory
            .error("no shared memory is left for pg_snowflake")
            .detail("An overflow of the lock table can use up the spare room, which only a restart frees.")
            .hint("Add pg_snowflake to shared_preload_libraries, which reserves its memory, and restart the server.")
    })
}
