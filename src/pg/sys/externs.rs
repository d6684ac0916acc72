//! The functions of PostgreSQL that we declare ourselves.

use pgrx::pg_sys::{self, LWLock, LWLockMode, Oid, TimestampTz};

// pgrx wraps each call in an error guard, which costs more than these do.
unsafe extern "C-unwind" {
    // Each reads a global, and cannot fail.
    pub safe fn GetCurrentStatementStartTimestamp() -> TimestampTz;
    pub safe fn IsInParallelMode() -> bool;

    // These raise an error only if misused. No frame that it would skip may have a destructor.
    pub fn LWLockAcquire(lock: *mut LWLock, mode: LWLockMode::Type) -> bool;
    pub fn LWLockRelease(lock: *mut LWLock);
}

// pgrx has no binding for this.
unsafe extern "C-unwind" {
    fn typeInheritsFrom(subclass: Oid, superclass: Oid) -> bool;
}

/// # Safety
/// A transaction is in progress.
pub unsafe fn type_inherits_from(subclass: Oid, superclass: Oid) -> bool {
    // SAFETY: the caller's promise, and the closure has nothing to drop.
    unsafe { pg_sys::ffi::pg_guard_ffi_boundary(|| typeInheritsFrom(subclass, superclass)) }
}
