//! PostgreSQL reads `min` and `max` from an index only if their argument is IMMUTABLE, and it
//! decides that before our hook runs. So `snowflake_time(id)` is swapped for a stand-in that claims
//! to be. That is done only for a column of the query's one table, where nothing can evaluate it,
//! or send it to another server, before the hook swaps it back.

use super::flagged::Flagged;
use super::tree::{Ref, Tree};
use pgrx::pg_sys::{FromExpr, FuncExpr, Index, RTEKind, RangeTblRef};
use std::ffi::CStr;

const STAND_IN: &CStr = c"_snowflake_time_stand_in";

pub fn for_call<'p>(query: &Flagged<'p>, call: Ref<'p, FuncExpr>) -> Option<Tree<'p>> {
    let (root, parse) = (query.root, query.root.parse());
    // After it has planned an EXISTS, PostgreSQL simplifies that WHERE again as if it were this
    // query's. A column there can pass for ours, and no hook may come to swap its call back.
    if !parse.hasAggs() || root.has_just_planned_a_subquery() || !parse.groupClause().is_empty() {
        return None;
    }
    let call = query.time_call(call.tree()).filter(|call| call.layout.is_none())?;
    let mut from = parse.jointree().tree();
    while let Some(&[only]) = from.cast::<FromExpr>().map(|it| it.fromlist()).as_deref() {
        from = only;
    }
    let table = from.cast::<RangeTblRef>()?.rtindex() as Index;
    if table != call.table() || root.entry(table)?.rtekind() != RTEKind::RTE_RELATION {
        return None;
    }
    call.node.set_funcid(query.function(STAND_IN, &[call.id])?);
    Some(call.node.tree())
}

pub fn restore(query: &Flagged) -> Option<()> {
    // For `min` and `max`, PostgreSQL plans a copy of the query one level down.
    query.root.levels().take(2).find(|level| level.parse().hasAggs())?;
    let any_id = [query.root.constant(0_i64)];
    let stand_in = query.function(STAND_IN, &any_id)?;
    let original = query.function(c"snowflake_time", &any_id)?;
    let calls = query.root.parse().tree().nodes().filter_map(Tree::cast::<FuncExpr>);
    calls.filter(|it| it.funcid() == stand_in).for_each(|it| it.set_funcid(original));
    Some(())
}
