//! Lets the planner turn a constant time into a constant ID, so that it plans one partition only.
//!
//! It would not by itself, because the forms that take no layout are merely STABLE.

use crate::id::error::Result;
use crate::pg::call::{Call, export};
use crate::pg::database;
use pgrx::is_a;
use pgrx::pg_sys::{self, Datum, NodeTag, SupportRequestSimplify};

// The support function of bigint functions that have one argument.
export!(fold);
fn fold(call: &mut Call) -> Result<Datum> {
    let request: *mut SupportRequestSimplify = call.pointer(0);
    // SAFETY: the planner passes a node, whose tag is checked before anything else is read.
    unsafe {
        if !is_a(request.cast(), NodeTag::T_SupportRequestSimplify) {
            return Ok(Datum::null());
        }
        let SupportRequestSimplify { root, fcall, .. } = *request;
        let is_constant = is_a(pg_sys::list_nth((*fcall).args, 0).cast(), NodeTag::T_Const);
        // Without a plan to invalidate, or with a layout that a reload can change, don't fold.
        if let Some(plan) = root.as_ref().and_then(|root| root.glob.as_mut())
            && is_constant
            && database::remembered_layout(call.schema())?.is_some()
        {
            let dependency = database::layout_relation(call.schema());
            plan.relationOids = pg_sys::lappend_oid(plan.relationOids, dependency);
            let id = pg_sys::evaluate_expr(fcall.cast(), pg_sys::INT8OID, -1, pg_sys::InvalidOid);
            return Ok(id.into());
        }
    }
    Ok(Datum::null())
}
