//! All that differs between PostgreSQL's versions.

use pgrx::pg_sys::{self, Node, Oid, config_generic};
use std::ffi::CStr;

#[cfg(not(feature = "pg19"))]
pub use before_19::*;
#[cfg(feature = "pg19")]
pub use from_19::*;

/// Extensions can name their wait events from 17.
#[cfg(any(feature = "pg15", feature = "pg16"))]
pub fn wait_event(_name: &CStr) -> u32 {
    pg_sys::PG_WAIT_EXTENSION
}

#[cfg(not(any(feature = "pg15", feature = "pg16")))]
pub fn wait_event(name: &CStr) -> u32 {
    // SAFETY: the name is a C string. A name that is already registered gives the same event.
    unsafe { pg_sys::WaitEventExtensionNew(name.as_ptr()) }
}

/// Copies of PostgreSQL's records of all settings, whose pointers last until the next reload.
pub fn setting_records() -> Vec<config_generic> {
    // SAFETY: the array has that many valid records.
    unsafe {
        #[cfg(feature = "pg15")]
        let (records, count) = (pg_sys::get_guc_variables(), pg_sys::GetNumConfigOptions());
        #[cfg(not(feature = "pg15"))]
        let (records, count) = {
            let mut count = 0;
            (pg_sys::get_guc_variables(&mut count), count)
        };
        std::slice::from_raw_parts(records, count as usize).iter().map(|&record| *record).collect()
    }
}

/// # Safety
/// A transaction is in progress.
pub unsafe fn may_call(role: Oid, function: Oid) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        #[cfg(feature = "pg15")]
        let result = pg_sys::pg_proc_aclcheck(function, role, pg_sys::ACL_EXECUTE);
        #[cfg(not(feature = "pg15"))]
        let result = pg_sys::object_aclcheck(
            pg_sys::ProcedureRelationId,
            function,
            role,
            pg_sys::ACL_EXECUTE.into(),
        );
        result == pg_sys::AclResult::ACLCHECK_OK
    }
}

/// `WHEN NOT MATCHED BY SOURCE`, which came with 17.
#[cfg(any(feature = "pg15", feature = "pg16"))]
pub unsafe fn acts_on_rows_without_a_source(_: *mut Node) -> bool {
    false
}

/// # Safety
/// `node` is a node.
#[cfg(not(any(feature = "pg15", feature = "pg16")))]
pub unsafe fn acts_on_rows_without_a_source(node: *mut Node) -> bool {
    // SAFETY: the caller's promise, and the tag is checked first.
    unsafe {
        pgrx::is_a(node, pg_sys::NodeTag::T_MergeAction)
            && (*node.cast::<pg_sys::MergeAction>()).matchKind
                == pg_sys::MergeMatchKind::MERGE_WHEN_NOT_MATCHED_BY_SOURCE
    }
}

/// Takes the planner's arguments for a table that it has just looked up.
pub type OnTable = unsafe fn(*mut pg_sys::PlannerInfo, *mut pg_sys::RelOptInfo);

#[cfg(not(feature = "pg19"))]
mod before_19 {
    use super::OnTable;
    use crate::pg::sys::BackendLocal;
    use pgrx::pg_sys::{self, DateADT, Oid, PlannerInfo, RelOptInfo, Timestamp, TimestampTz};
    use std::ffi::CStr;

    pub type BufferState = u32;
    pub const BM_LOCKED: BufferState = pg_sys::BM_LOCKED;
    pub const BM_VALID: BufferState = pg_sys::BM_VALID;
    pub use std::sync::atomic::AtomicU32 as AtomicBufferState;

    /// For `LockBuffer`.
    pub type BufferLockMode = i32;

    /// A number for locks, which every process must then give to [`name_tranche`].
    pub fn new_tranche(_name: &CStr) -> i32 {
        // SAFETY: shared memory exists.
        unsafe { pg_sys::LWLockNewTrancheId() }
    }

    pub fn name_tranche(tranche: i32, name: &'static CStr) {
        // SAFETY: the name is static.
        unsafe { pg_sys::LWLockRegisterTranche(tranche, name.as_ptr()) }
    }

    static ON_TABLE: BackendLocal<Option<(OnTable, pg_sys::get_relation_info_hook_type)>> =
        BackendLocal::new(None);

    /// `ours` is called for tables, and not for other items of FROM.
    pub fn hook_tables(ours: OnTable) {
        // SAFETY: a plain global.
        let next = unsafe { (&raw mut pg_sys::get_relation_info_hook).replace(Some(table_hook)) };
        ON_TABLE.set(Some((ours, next)));
    }

    unsafe extern "C-unwind" fn table_hook(
        root: *mut PlannerInfo,
        table: Oid,
        has_children: bool,
        rel: *mut RelOptInfo,
    ) {
        let Some((ours, next)) = ON_TABLE.get() else { return };
        // SAFETY: these are the planner's arguments.
        unsafe {
            ours(root, rel);
            next.inspect(|next| next(root, table, has_children, rel));
        }
    }

    // These are what PostgreSQL's own comparisons convert with. What is out of range gives an infinity.

    pub fn date_in_session_zone(date: DateADT) -> TimestampTz {
        // SAFETY: it takes a plain number.
        unsafe { pg_sys::date2timestamptz_opt_overflow(date, &mut 0) }
    }

    pub fn timestamp_in_session_zone(timestamp: Timestamp) -> TimestampTz {
        // SAFETY: it takes a plain number.
        unsafe { pg_sys::timestamp2timestamptz_opt_overflow(timestamp, &mut 0) }
    }
}

/// The same items, with the same meanings.
#[cfg(feature = "pg19")]
mod from_19 {
    use super::OnTable;
    use crate::pg::sys::BackendLocal;
    use pgrx::pg_sys::{self, DateADT, PlannerInfo, RelOptInfo, Timestamp, TimestampTz};
    use std::ffi::CStr;

    /// The upper half is the lock on the page's contents. `BM_LOCKED` still means the header's.
    pub type BufferState = u64;
    // The bindings lack these, which buf_internals.h makes with a macro.
    pub const BM_LOCKED: BufferState = 1 << pg_sys::BUF_FLAG_SHIFT;
    pub const BM_VALID: BufferState = 1 << (pg_sys::BUF_FLAG_SHIFT + 2);
    pub use std::sync::atomic::AtomicU64 as AtomicBufferState;

    pub type BufferLockMode = pg_sys::BufferLockMode::Type;

    pub fn new_tranche(name: &CStr) -> i32 {
        // SAFETY: shared memory exists, and the name is copied.
        unsafe { pg_sys::LWLockNewTrancheId(name.as_ptr()) }
    }

    /// The name is already in shared memory.
    pub fn name_tranche(_tranche: i32, _name: &'static CStr) {}

    static ON_TABLE: BackendLocal<Option<(OnTable, pg_sys::build_simple_rel_hook_type)>> =
        BackendLocal::new(None);

    pub fn hook_tables(ours: OnTable) {
        // SAFETY: a plain global.
        let next = unsafe { (&raw mut pg_sys::build_simple_rel_hook).replace(Some(item_hook)) };
        ON_TABLE.set(Some((ours, next)));
    }

    /// For a table, this comes just where the earlier hook did. It is called for every other item too.
    unsafe extern "C-unwind" fn item_hook(
        root: *mut PlannerInfo,
        rel: *mut RelOptInfo,
        entry: *mut pg_sys::RangeTblEntry,
    ) {
        let Some((ours, next)) = ON_TABLE.get() else { return };
        // SAFETY: these are the planner's arguments.
        unsafe {
            if (*entry).rtekind == pg_sys::RTEKind::RTE_RELATION {
                ours(root, rel);
            }
            next.inspect(|next| next(root, rel, entry));
        }
    }

    pub fn date_in_session_zone(date: DateADT) -> TimestampTz {
        let mut context = ignoring_errors();
        // SAFETY: it takes a plain number, and the context outlives the call.
        unsafe { pg_sys::date2timestamptz_safe(date, (&raw mut context).cast()) }
    }

    pub fn timestamp_in_session_zone(timestamp: Timestamp) -> TimestampTz {
        let mut context = ignoring_errors();
        // SAFETY: it takes a plain number, and the context outlives the call.
        unsafe { pg_sys::timestamp2timestamptz_safe(timestamp, (&raw mut context).cast()) }
    }

    fn ignoring_errors() -> pg_sys::ErrorSaveContext {
        let type_ = pg_sys::NodeTag::T_ErrorSaveContext;
        pg_sys::ErrorSaveContext { type_, ..Default::default() }
    }
}
