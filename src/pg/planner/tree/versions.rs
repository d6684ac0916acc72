//! All that the planner's code does differently by PostgreSQL's version, or will have to for 19:
//! there the hook for tables is `build_simple_rel_hook`, and the conversions of time are `*_safe`.

use super::Tree;
use super::hooks::{Hook, run};
use crate::pg::sys::BackendLocal;
use pgrx::pg_sys::{self, DateADT, Oid, PlannerInfo, RelOptInfo, Timestamp, TimestampTz};

static ON_TABLE: BackendLocal<Option<(Hook, pg_sys::get_relation_info_hook_type)>> =
    BackendLocal::new(None);

/// `ours` is called for tables, and not for other items of FROM.
pub(super) fn hook_tables(ours: Hook) {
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
        run(ours, root, rel);
        next.inspect(|next| next(root, table, has_children, rel));
    }
}

/// # Safety
/// A transaction is in progress.
pub(super) unsafe fn may_call(role: Oid, function: Oid) -> bool {
    // SAFETY: the caller's promise.
    let result = unsafe {
        #[cfg(feature = "pg15")]
        let result = pg_sys::pg_proc_aclcheck(function, role, pg_sys::ACL_EXECUTE);
        #[cfg(not(feature = "pg15"))]
        let result = pg_sys::object_aclcheck(
            pg_sys::ProcedureRelationId,
            function,
            role,
            pg_sys::ACL_EXECUTE.into(),
        );
        result
    };
    result == pg_sys::AclResult::ACLCHECK_OK
}

/// `WHEN NOT MATCHED BY SOURCE`, which came with 17.
#[cfg(any(feature = "pg15", feature = "pg16"))]
pub fn acts_on_rows_without_a_source(_: Tree) -> bool {
    false
}

#[cfg(not(any(feature = "pg15", feature = "pg16")))]
pub fn acts_on_rows_without_a_source(node: Tree) -> bool {
    // SAFETY: live, and of that type.
    let kind = || unsafe { (*node.raw().cast::<pg_sys::MergeAction>()).matchKind };
    node.tag() == pg_sys::NodeTag::T_MergeAction
        && kind() == pg_sys::MergeMatchKind::MERGE_WHEN_NOT_MATCHED_BY_SOURCE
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
