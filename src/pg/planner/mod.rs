//! Help for the planner. Nothing here bears on the IDs that are generated.
//!
//! A query on `snowflake_time(id)` is rewritten into one on `id`, which PostgreSQL then plans as if
//! it had been written so. A support function sees only its own call, and `planner_hook` is too
//! late for the query that loads the library. So [`support`] merely flags the query, and the work
//! is done when the planner first looks at a table: views are flattened by then, and conditions
//! and sort keys have not been read yet.
#![deny(unsafe_code)]

// What meets PostgreSQL's C.
#[allow(unsafe_code)]
mod bound;
#[allow(unsafe_code)]
mod last_answer;
#[allow(unsafe_code)]
mod setting;
#[allow(unsafe_code)]
mod support;
#[allow(unsafe_code)]
mod tree;

// The rewrites.
mod comparison;
mod conditions;
mod flagged;
mod guards;
mod join_estimates;
mod keyed_on_time;
mod ordering;
mod presorted;
mod stand_in;
mod union_all;
mod writes;

use flagged::Flagged;
use pgrx::pg_sys::{RTEKind, RelOptKind};
use tree::{Rel, Root};

pub fn install() {
    tree::hooks::install(on_table, on_paths);
    setting::define();
}

fn on_table<'p>(root: Root<'p>, rel: Rel<'p>) {
    let Some(query) = &Flagged::of(root) else { return };
    if rel.reloptkind() != RelOptKind::RELOPT_BASEREL {
        union_all::rewrite(query, rel.relid());
    } else if root.rels().all(|other| other.is(rel) || other.rtekind() != RTEKind::RTE_RELATION) {
        stand_in::restore(query);
        if writes::could_take_what_is_left_out(root) {
            conditions::rewrite_where_of_write(query);
        } else {
            conditions::rewrite_all(query);
            ordering::rewrite(query);
        }
    }
}

fn on_paths<'p>(root: Root<'p>, rel: Rel<'p>) {
    let Some(query) = &Flagged::of(root) else { return };
    join_estimates::discount_bounds(query, rel);
    presorted::add_paths(query, rel);
}
