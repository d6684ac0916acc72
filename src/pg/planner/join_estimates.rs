//! A join on time keeps its comparison, and gains bounds that say nothing more. Counted as well,
//! each would make the join look three times smaller than it is.

use super::bound::BOUND;
use super::flagged::Flagged;
use super::tree::Rel;
use pgrx::pg_sys::{BoolExpr, OpExpr, RestrictInfo};

/// Fills in the planner's cache of estimates. An index scan's own estimate doesn't come from there.
pub fn discount_bounds<'p>(query: &Flagged<'p>, rel: Rel<'p>) {
    let mut waiting = Vec::from_iter(rel.joininfo().into_iter().map(|it| it.tree()));
    while let Some(node) = waiting.pop() {
        if let Some(logic) = node.cast::<BoolExpr>() {
            waiting.extend(logic.args());
        } else if let Some(condition) = node.cast::<RestrictInfo>()
            && [condition.norm_selec(), condition.outer_selec()] != [1.0; 2]
        {
            waiting.extend(condition.orclause());
            let limit = condition.clause().cast::<OpExpr>().and_then(|it| it.args().pop());
            if limit.is_some_and(|it| query.is_call_of(BOUND, it) && it.has_columns()) {
                condition.set_norm_selec(1.0);
                condition.set_outer_selec(1.0);
            }
        }
    }
}
