//! Help for the planner. Nothing here bears on the IDs that are generated.
//!
//! A query on `snowflake_time(id)` is rewritten into one on `id`, which PostgreSQL then plans as if
//! it had been written so. A support function sees only its own call, and `planner_hook` is too
//! late for the query that loads the library. So [`support`] merely marks the query, and the work
//! is done when the planner first looks at a table: views are flattened by then, and conditions
//! and sort keys have not been read yet.
//!
//! # Safety
//! Every unsafe function in this folder takes the planner's own nodes, and must be called while
//! their query is being planned. The nodes that it makes last as long as those.
#![allow(unsafe_op_in_unsafe_fn)]

mod bound;
mod comparison;
mod conditions;
mod constant_bounds;
mod join_estimates;
mod keyed_on_time;
mod last_answer;
mod nodes;
mod ordering;
mod presorted;
mod setting;
mod support;
mod union_all;
mod writes;

use pgrx::pg_sys::{self, Index, Oid, PlannerInfo, RTEKind, RangeTblEntry, RelOptInfo, RelOptKind};
use std::sync::OnceLock;
use support::Planning;

static NEXT_HOOKS: OnceLock<(
    pg_sys::get_relation_info_hook_type,
    pg_sys::set_rel_pathlist_hook_type,
)> = OnceLock::new();

pub fn install() {
    // SAFETY: plain globals, and a backend has one thread.
    NEXT_HOOKS.get_or_init(|| unsafe {
        (
            (&raw mut pg_sys::get_relation_info_hook).replace(Some(on_table)),
            (&raw mut pg_sys::set_rel_pathlist_hook).replace(Some(on_paths)),
        )
    });
    setting::define();
}

// The hooks have no guard and nothing to drop, so that another extension's error passes through whole.

unsafe extern "C-unwind" fn on_table(
    root: *mut PlannerInfo,
    table: Oid,
    has_children: bool,
    rel: *mut RelOptInfo,
) {
    if support::is_marked(root) {
        rewrite(root, rel);
    }
    if let Some((Some(next), _)) = NEXT_HOOKS.get() {
        next(root, table, has_children, rel);
    }
}

unsafe extern "C-unwind" fn on_paths(
    root: *mut PlannerInfo,
    rel: *mut RelOptInfo,
    number: Index,
    table: *mut RangeTblEntry,
) {
    if support::is_marked(root) {
        join_estimates::discount_implied(&*rel);
        if is_index_scannable(&*table) {
            add_paths(root, rel);
        }
    }
    if let Some((_, Some(next))) = NEXT_HOOKS.get() {
        next(root, rel, number, table);
    }
}

fn is_index_scannable(table: &RangeTblEntry) -> bool {
    table.rtekind == RTEKind::RTE_RELATION && !table.inh && table.tablesample.is_null()
}

#[pgrx::pg_guard]
unsafe extern "C-unwind" fn add_paths(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    presorted::add_paths(&Planning::of(root), &mut *rel);
}

#[pgrx::pg_guard]
unsafe extern "C-unwind" fn rewrite(root: *mut PlannerInfo, rel: *mut RelOptInfo) {
    let planning = Planning::of(root);
    if (*rel).reloptkind != RelOptKind::RELOPT_BASEREL {
        union_all::rewrite(&planning, (*rel).relid);
    } else if is_first_table(root) {
        planning.restore_stand_ins();
        if writes::could_take_what_is_left_out(root) {
            conditions::rewrite_where_of_write(&planning);
        } else {
            conditions::rewrite_all(&planning);
            ordering::rewrite(&planning);
        }
    }
}

unsafe fn is_first_table(root: *mut PlannerInfo) -> bool {
    let count = (*root).simple_rel_array_size as usize;
    let rels = std::slice::from_raw_parts((*root).simple_rel_array, count);
    rels.iter().filter_map(|rel| rel.as_ref()).all(|rel| rel.rtekind != RTEKind::RTE_RELATION)
}
