//! The functions of PostgreSQL that we declare ourselves.

use pgrx::pg_sys::{self, LWLock, LWLockMode, TimestampTz};

// pgrx wraps each call in an error guard, which costs more than these do.
unsafe extern "C-unwind" {
    // Each reads a global, and cannot fail.
    pub safe fn GetCurrentStatementStartTimestamp() -> TimestampTz;
    pub safe fn IsInParallelMode() -> bool;

    // These raise an error only if misused. No frame that it would skip may have a destructor.
    pub fn LWLockAcquire(lock: *mut LWLock, mode: LWLockMode::Type) -> bool;
    pub fn LWLockRelease(lock: *mut LWLock);

    // The guard would turn a user's error into a panic and back, and lose some of its fields.
    pub fn standard_ProcessUtility(
        plan: *mut pg_sys::PlannedStmt,
        text: *const std::ffi::c_char,
        is_read_only: bool,
        context: pg_sys::ProcessUtilityContext::Type,
        parameters: pg_sys::ParamListInfo,
        environment: *mut pg_sys::QueryEnvironment,
        receiver: *mut pg_sys::DestReceiver,
        completion: *mut pg_sys::QueryCompletion,
    );
}
