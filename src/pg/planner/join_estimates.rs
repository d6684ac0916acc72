//! A join on time keeps its comparison, and gains bounds that say nothing more. Counted as well,
//! each would make the join look three times smaller than it is.

use super::bound::BOUND;
use super::marked::Marked;
use super::tree::{Rel, Tree};
use pgrx::pg_sys::{BoolExpr, OpExpr, RestrictInfo};

/// Fills in the planner's cache of estimates. An index scan's own estimate doesn't come from there.
pub fn discount_bounds<'p>(query: &Marked<'p>, rel: Rel<'p>) {
    rel.joininfo().into_iter().for_each(|condition| discount(query, condition.tree()));
}

fn discount<'p>(query: &Marked<'p>, node: Tree<'p>) {
    if let Some(logic) = node.cast::<BoolExpr>() {
        query.root.check_stack_and_interrupts();
        logic.args().into_iter().for_each(|it| discount(query, it));
    } else if let Some(condition) = node.cast::<RestrictInfo>()
        && [condition.norm_selec(), condition.outer_selec()] != [1.0; 2]
    {
        let limit = condition.clause().cast::<OpExpr>().and_then(|it| it.args().pop());
        if let Some(alternatives) = condition.orclause() {
            discount(query, alternatives);
        } else if limit.is_some_and(|it| query.is_call_of(BOUND, it) && it.has_columns()) {
            condition.set_norm_selec(1.0);
            condition.set_outer_selec(1.0);
        }
    }
}
