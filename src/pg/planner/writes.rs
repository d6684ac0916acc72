//! Keeps an UPDATE, DELETE or MERGE from taking a row because its ID is invalid.
//!
//! Such a row fails every rewritten comparison, where the original would have raised an error. That
//! leaves it alone, unless the statement takes what a comparison leaves out, as
//! `DELETE ... WHERE id NOT IN (SELECT ...)` does.

use super::tree::{Ref, Root, Tree};
use pgrx::pg_sys::{
    BoolExpr, BoolExprType, CmdType, JoinExpr, JoinType, NodeTag, Query, SubLink, SubLinkType,
};

pub fn could_take_what_is_left_out(root: Root) -> bool {
    let mut queries = root.levels().map(|level| level.parse());
    let is_write = |query: Ref<Query>| {
        query.hasModifyingCTE()
            || !matches!(query.commandType(), CmdType::CMD_SELECT | CmdType::CMD_INSERT)
    };
    queries.clone().any(is_write) && queries.any(|query| may_invert(query.tree()))
}

/// Whether fewer rows in one place could mean more in another. In doubt, they could.
fn may_invert(query: Tree) -> bool {
    let mut waiting = vec![(query, false)];
    while let Some((node, is_required)) = waiting.pop() {
        let (inverts, requires_children) = effect_of(node, is_required);
        if inverts {
            return true;
        }
        waiting.extend(node.children().into_iter().map(|child| (child, requires_children)));
    }
    false
}

/// Whether the node itself inverts, and whether its children are required. A node is required if
/// rows are kept only for its being true.
fn effect_of(node: Tree, is_required: bool) -> (bool, bool) {
    if let Some(join) = node.cast::<JoinExpr>() {
        (!matches!(join.jointype(), JoinType::JOIN_INNER | JoinType::JOIN_SEMI), true)
    } else if let Some(logic) = node.cast::<BoolExpr>() {
        (false, is_required && logic.boolop() != BoolExprType::NOT_EXPR)
    } else if let Some(subquery) = node.cast::<SubLink>() {
        let finds_rows = [SubLinkType::EXISTS_SUBLINK, SubLinkType::ANY_SUBLINK];
        (!is_required || !finds_rows.contains(&subquery.subLinkType()), false)
    } else {
        match node.tag() {
            NodeTag::T_Aggref | NodeTag::T_WindowFunc | NodeTag::T_SetOperationStmt => {
                (true, false)
            }
            NodeTag::T_FromExpr => (false, true),
            NodeTag::T_List => (false, is_required),
            // The outer join that this stands for is made only after the WITH queries are planned.
            _ => (node.acts_on_rows_without_a_source(), false),
        }
    }
}
