//! Finds the tables on which PostgreSQL can use `snowflake_time(id, layout)` as it stands: in an
//! index, a partition key or a CHECK constraint, where a user's own function may hide it. Their
//! queries are left alone.

use super::marked::{Marked, TimeCall};
use crate::pg::sys::BackendLocal;
use pgrx::pg_sys::{Oid, RTEKind};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;

/// Columns, by name since a child's numbers may differ, each with a layout.
type Keys = BTreeSet<(CString, Vec<u8>)>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Scope {
    table: u32,
    has_children: bool,
    counts_own_checks: bool,
    counts_childrens_checks: bool,
}

/// Kept until the schema changes, so that planning doesn't pay for the partitions that it prunes.
static KNOWN: BackendLocal<(u64, BTreeMap<Scope, Keys>)> = BackendLocal::new((0, BTreeMap::new()));

/// CHECK constraints are of use only to a condition that names no other table.
pub fn is_keyed_on_time<'p>(query: &Marked<'p>, call: TimeCall<'p>, counts_checks: bool) -> bool {
    let root = query.root;
    // The form without a layout is not IMMUTABLE, so none of them can use it.
    let Some(layout) = call.layout else { return false };
    let entry = root.entry(call.table()).filter(|it| it.rtekind() == RTEKind::RTE_RELATION);
    // A subquery is asked again when the condition reaches its tables.
    let Some(entry) = entry else { return true };
    let key = root.column_name(entry.relid(), call.column.varattno()).zip(layout.text_value());
    let Some(key) = key else { return false };
    let is_branch = root.link(call.table()).is_some();
    let scope = Scope {
        table: entry.relid().into(),
        has_children: entry.inh(),
        counts_own_checks: counts_checks && (is_branch || root.excludes_any_table()),
        counts_childrens_checks: counts_checks,
    };
    let (changes, (read_at, mut known)) = (root.schema_changes(), KNOWN.take());
    if read_at != changes {
        known.clear();
    }
    let is_keyed = known.entry(scope).or_insert_with(|| keys_in(query, scope)).contains(&key);
    KNOWN.set((changes, known));
    is_keyed
}

fn keys_in(query: &Marked, scope: Scope) -> Keys {
    let (root, mut keys, mut seen) = (query.root, Keys::new(), BTreeSet::new());
    let mut waiting = vec![(Oid::from(scope.table), scope.counts_own_checks)];
    while let Some((table, counts_checks)) = waiting.pop() {
        let mut expressions = root.key_expressions(table);
        if counts_checks {
            expressions.extend(root.own_checks(table));
        }
        let calls = expressions.iter().flat_map(|it| it.find_all(|node| query.time_call(node)));
        keys.extend(calls.filter_map(|call| {
            root.column_name(table, call.column.varattno()).zip(call.layout?.text_value())
        }));
        if scope.has_children {
            let children = root.children(table).into_iter().filter(|it| seen.insert(it.to_u32()));
            waiting.extend(children.map(|child| (child, scope.counts_childrens_checks)));
        }
    }
    keys
}
