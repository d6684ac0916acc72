//! The support functions, which PostgreSQL calls while it simplifies a query.

use super::flagged::{Flagged, layout_to_plan_with};
use super::tree::hooks::simplify;
use super::tree::{Ref, Root, Tree};
use super::{setting, stand_in};
use crate::pg::call::{Call, export};
use pgrx::pg_sys::{Const, FuncExpr, Oid};
use pgrx::{Internal, pg_extern};

export! { pg_snowflake_fold => snowflake_fold_wrapper; }

#[pg_extern(sql = false)]
fn snowflake_plan_time(request: Internal, call: Call) -> Internal {
    // SAFETY: this is a support function. Its call lies on the stack, so only a copy is passed on.
    unsafe { simplify(request, |root, node| plan_time(root, node.copy(), call.schema())) }
}

#[pg_extern(sql = false)]
fn snowflake_fold(request: Internal, call: Call) -> Internal {
    // SAFETY: as above.
    unsafe { simplify(request, |root, node| fold(root, node.copy(), call.schema())) }
}

fn plan_time<'p>(root: Root<'p>, call: Ref<'p, FuncExpr>, schema: Oid) -> Option<Tree<'p>> {
    // Once it has begun on tables, the planner only simplifies their conditions again.
    if !setting::is_on() || root.has_begun_on_tables() {
        return None;
    }
    stand_in::for_call(&Flagged::flag(root, root.support_of(call.funcid())?, schema), call)
}

/// Turns a constant time into a constant ID, so that only one partition is planned. The planner
/// would not by itself, because the forms that take no layout are merely STABLE.
fn fold<'p>(root: Root<'p>, call: Ref<'p, FuncExpr>, schema: Oid) -> Option<Tree<'p>> {
    call.args().first()?.cast::<Const>()?;
    layout_to_plan_with(root, schema)?;
    Some(root.evaluated(call.tree()))
}
