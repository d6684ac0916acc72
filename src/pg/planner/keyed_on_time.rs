//! Finds the tables on which PostgreSQL can use `snowflake_time(id, layout)` as it stands: in an
//! index, a partition key or a CHECK constraint, where a user's own function may hide it. Their
//! queries are left alone.

use super::flagged::{Flagged, TimeCall};
use super::tree::{Ref, Tree};
use crate::pg::sys::BackendLocal;
use pgrx::pg_sys::{Oid, RTEKind, Var};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;

/// Those under which a column's time is a key.
type Layouts = BTreeSet<Vec<u8>>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Scope {
    table: u32,
    /// By name, since a child may number it differently.
    column: CString,
    has_children: bool,
    counts_own_checks: bool,
    counts_childrens_checks: bool,
}

/// Kept until the schema changes, so that planning doesn't pay for the partitions that it prunes.
static KNOWN: BackendLocal<(u64, BTreeMap<Scope, Layouts>)> =
    BackendLocal::new((0, BTreeMap::new()));

/// CHECK constraints are of use only to a condition that names no other table.
pub fn is_keyed_on_time<'p>(query: &Flagged<'p>, call: TimeCall<'p>, counts_checks: bool) -> bool {
    let root = query.root;
    // The form without a layout is not IMMUTABLE, so none of them can use it.
    let Some(layout) = call.layout else { return false };
    let entry = root.entry(call.table()).filter(|it| it.rtekind() == RTEKind::RTE_RELATION);
    // A subquery is asked again when the condition reaches its tables.
    let Some(entry) = entry else { return true };
    let column = root.column_name(entry.relid(), call.column.varattno());
    let Some((column, layout)) = column.zip(layout.text_value()) else { return false };
    let is_branch = root.link(call.table()).is_some();
    let scope = Scope {
        table: entry.relid().into(),
        column,
        has_children: entry.inh(),
        counts_own_checks: counts_checks && (is_branch || root.excludes_any_table()),
        counts_childrens_checks: counts_checks,
    };
    let (changes, (read_at, mut known)) = (root.schema_changes(), KNOWN.take());
    if read_at != changes {
        known.clear();
    }
    let is_keyed =
        known.entry(scope).or_insert_with_key(|it| layouts_in(query, it)).contains(&layout);
    KNOWN.set((changes, known));
    is_keyed
}

fn layouts_in(query: &Flagged, scope: &Scope) -> Layouts {
    let (root, mut layouts, mut seen) = (query.root, Layouts::new(), BTreeSet::new());
    let mut waiting = vec![(Oid::from(scope.table), scope.counts_own_checks)];
    while let Some((table, counts_checks)) = waiting.pop() {
        let mut expressions = root.key_expressions(table);
        if counts_checks {
            expressions.extend(root.own_checks(table));
        }
        let is_ours =
            |it: Ref<Var>| root.column_name(table, it.varattno()).as_ref() == Some(&scope.column);
        // What is about other columns is not inlined, since that could fail in a partition that is pruned.
        expressions.retain(|it| it.nodes().filter_map(Tree::cast).any(is_ours));
        let calls = expressions
            .iter()
            .flat_map(|&it| root.inlined(it).nodes())
            .filter_map(|it| query.time_call(it));
        layouts
            .extend(calls.filter(|it| is_ours(it.column)).filter_map(|it| it.layout?.text_value()));
        if scope.has_children {
            let children = root.children(table).into_iter().filter(|it| seen.insert(it.to_u32()));
            waiting.extend(children.map(|child| (child, scope.counts_childrens_checks)));
        }
    }
    layouts
}
