//! Where PostgreSQL's planner calls in, and so where every [`Ref`] comes from.

use super::fields::Field;
use super::{Ref, Rel, Root, Tree};
use crate::pg::sys::{BackendLocal, versions};
use pgrx::Internal;
use pgrx::pg_sys::{self, Datum, FuncExpr, Index, NodeTag, PlannerInfo, RangeTblEntry, RelOptInfo};
use std::ptr::null_mut;

pub type Hook = for<'p> fn(Root<'p>, Rel<'p>);

static ON_TABLE: BackendLocal<Option<Hook>> = BackendLocal::new(None);
static ON_PATHS: BackendLocal<Option<(Hook, pg_sys::set_rel_pathlist_hook_type)>> =
    BackendLocal::new(None);

/// `on_table` is called as the planner begins on each table, before it has read any conditions for
/// it. `on_paths` is called once it has made the paths of an item of FROM.
pub fn install(on_table: Hook, on_paths: Hook) {
    if ON_PATHS.get().is_none() {
        ON_TABLE.set(Some(on_table));
        versions::hook_tables(table_hook);
        // SAFETY: a plain global.
        let next = unsafe { (&raw mut pg_sys::set_rel_pathlist_hook).replace(Some(paths_hook)) };
        ON_PATHS.set(Some((on_paths, next)));
    }
}

unsafe fn table_hook(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: these are the planner's arguments.
    ON_TABLE.get().inspect(|&ours| unsafe { run(ours, root, rel) });
}

unsafe extern "C-unwind" fn paths_hook(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    number: Index,
    entry: *mut RangeTblEntry,
) {
    let Some((ours, next)) = ON_PATHS.get() else { return };
    // SAFETY: these are the planner's arguments.
    unsafe {
        run(ours, root, rel);
        next.inspect(|next| next(root, rel, number, entry));
    }
}

/// Only our own hook is guarded, so that another extension's error passes through whole.
///
/// # Safety
/// The planner has passed these to a hook, whose frame has nothing to drop.
#[inline]
unsafe fn run(hook: Hook, root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    // SAFETY: the caller's promise.
    unsafe {
        pg_sys::panic::pgrx_extern_c_guard(|| {
            if let (Some(root), Some(rel)) = (planning(&root), Ref::borrowing(&rel)) {
                hook(root, rel);
            }
        });
    }
}

/// Expressions are also simplified outside any plan, with no root or with a partial one.
///
/// # Safety
/// `root` is null or the planner's.
#[inline]
unsafe fn planning(root: &*mut PlannerInfo) -> Option<Root<'_>> {
    // SAFETY: the caller's promise.
    unsafe {
        let checked = Root::borrowing(root)?;
        let is_whole = pgrx::is_a((**root).glob.cast(), NodeTag::T_PlannerGlobal)
            && pgrx::is_a((**root).parse.cast(), NodeTag::T_Query);
        is_whole.then_some(checked)
    }
}

/// Answers a request to simplify a call in a query that is being planned, and no other.
///
/// # Safety
/// `request` is the argument of a support function.
pub unsafe fn simplify(
    request: Internal,
    replace: impl for<'p> FnOnce(Root<'p>, Ref<'p, FuncExpr>) -> Option<Tree<'p>>,
) -> Internal {
    let request: *mut pg_sys::SupportRequestSimplify =
        request.unwrap().map_or(null_mut(), Datum::cast_mut_ptr);
    let mut replacement: *mut pg_sys::Node = null_mut();
    // SAFETY: the caller's promise. A request is a node.
    unsafe {
        if pgrx::is_a(request.cast(), NodeTag::T_SupportRequestSimplify) {
            let (root, call) = ((*request).root, (*request).fcall);
            if let (Some(root), Some(call)) = (planning(&root), Ref::borrowing(&call)) {
                replacement = replace(root, call).into_raw();
            }
        }
    }
    // A null pointer means "no change". SQL's NULL would be an error.
    Some(Datum::from(replacement)).into()
}
