//! Lets the planner turn a constant time into a constant ID, so that it plans one partition only.
//!
//! It would not by itself, because the forms that take no layout are merely STABLE.

use crate::id::layout::Layout;
use crate::pg::call::{Call, export};
use crate::pg::marks::database;
use crate::pg::sys::report::OrRaise;
use pgrx::pg_sys::{self, Datum, NodeTag, Oid, PlannerGlobal, SupportRequestSimplify};
use pgrx::{Internal, is_a, pg_extern};

// 0.1.0's SQL names this symbol.
export! { pg_snowflake_fold => snowflake_fold_wrapper; }

/// The support function of bigint functions that have one argument.
#[pg_extern(sql = false)]
fn snowflake_fold(request: Internal, call: Call) -> Internal {
    let request: *mut SupportRequestSimplify =
        request.unwrap().map_or(std::ptr::null_mut(), Datum::cast_mut_ptr);
    let mut folded = Datum::null();
    // SAFETY: the planner passes a node, whose tag is checked before anything else is read.
    unsafe {
        if is_a(request.cast(), NodeTag::T_SupportRequestSimplify) {
            let SupportRequestSimplify { root, fcall, .. } = *request;
            let is_constant = is_a(pg_sys::list_nth((*fcall).args, 0).cast(), NodeTag::T_Const);
            // Without a plan to invalidate, don't fold.
            if let Some(plan) = root.as_ref().and_then(|root| root.glob.as_mut())
                && is_constant
                && layout_to_plan_with(plan, call.schema()).is_some()
            {
                let (bigint, no_collation) = (pg_sys::INT8OID, pg_sys::InvalidOid);
                folded = pg_sys::evaluate_expr(fcall.cast(), bigint, -1, no_collation).into();
            }
        }
    }
    // A null pointer means "no change". SQL's NULL would be an error.
    Some(folded).into()
}

/// The remembered layout, on which the plan then depends. A reload can change any other.
pub(super) unsafe fn layout_to_plan_with(plan: &mut PlannerGlobal, schema: Oid) -> Option<Layout> {
    let layout = database::remembered_layout(schema).or_raise()?;
    plan.relationOids = pg_sys::lappend_oid(plan.relationOids, database::layout_relation(schema));
    Some(layout)
}
