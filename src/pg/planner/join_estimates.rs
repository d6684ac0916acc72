//! A join on equal times keeps its equality, and gains two bounds that say nothing more. Counted as
//! well, they would make the join look nine times smaller than it is.

use super::nodes::{cast, items};
use pgrx::pg_sys::{Node, OpExpr, RelOptInfo, RestrictInfo};

/// A node's place in the query's text is copied along with it, and no real one is below -1.
const IMPLIED: i32 = -2;

pub unsafe fn mark_as_implied(bound: *mut Node) {
    if let Some(bound) = cast::<OpExpr>(bound) {
        bound.location = IMPLIED;
    }
}

/// Fills in the planner's cache of estimates. An index scan's own estimate doesn't come from there.
pub unsafe fn discount_implied(rel: &RelOptInfo) {
    for condition in items::<RestrictInfo>(rel.joininfo).iter().map(|&it| &mut *it) {
        if cast::<OpExpr>(condition.clause.cast()).is_some_and(|it| it.location == IMPLIED) {
            (condition.norm_selec, condition.outer_selec) = (1.0, 1.0);
        }
    }
}
