//! The functions of PostgreSQL that we declare ourselves.

use pgrx::pg_sys::{LWLock, LWLockMode, TimestampTz};

// pgrx wraps each call in an error guard, which costs more than these do.
unsafe extern "C-unwind" {
    // Each reads a global, and cannot fail.
    pub safe fn GetCurrentStatementStartTimestamp() -> TimestampTz;
    pub safe fn IsInParallelMode() -> bool;

    // These raise an error only if misused. No frame that it would skip may have a destructor.
    pub fn LWLockAcquire(lock: *mut LWLock, mode: LWLockMode::Type) -> bool;
    pub fn LWLockRelease(lock: *mut LWLock);
}
