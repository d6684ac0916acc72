//! Keeps an UPDATE, DELETE or MERGE from taking a row because its ID is invalid.
//!
//! Such a row fails every rewritten comparison, where the original would have raised an error. That
//! leaves it alone, unless the statement takes what a comparison leaves out, as
//! `DELETE ... WHERE id NOT IN (SELECT ...)` does.

use super::nodes::{any_child, cast, levels};
use pgrx::pg_sys::{self, CmdType, JoinType, Node, NodeTag, PlannerInfo, SubLinkType};

pub unsafe fn could_take_what_is_left_out(root: *mut PlannerInfo) -> bool {
    let mut queries = levels(root).map(|level| (*level).parse);
    let is_write = |query: *mut pg_sys::Query| {
        (*query).hasModifyingCTE
            || !matches!((*query).commandType, CmdType::CMD_SELECT | CmdType::CMD_INSERT)
    };
    queries.clone().any(is_write) && queries.any(|query| may_invert(query.cast(), false))
}

/// Whether fewer rows in one place could mean more in another. In doubt, they could.
/// `is_required` says that rows are kept only for this node's being true.
unsafe fn may_invert(node: *mut Node, is_required: bool) -> bool {
    let (inverts, requires_children) = match (*node).type_ {
        NodeTag::T_Aggref | NodeTag::T_WindowFunc | NodeTag::T_SetOperationStmt => (true, false),
        // The outer join that this stands for is made only after the WITH queries are planned.
        #[cfg(not(any(feature = "pg15", feature = "pg16")))]
        NodeTag::T_MergeAction => {
            let kind = (*node.cast::<pg_sys::MergeAction>()).matchKind;
            (kind == pg_sys::MergeMatchKind::MERGE_WHEN_NOT_MATCHED_BY_SOURCE, false)
        }
        NodeTag::T_FromExpr => (false, true),
        NodeTag::T_List => (false, is_required),
        _ => {
            if let Some(join) = cast::<pg_sys::JoinExpr>(node) {
                (!matches!(join.jointype, JoinType::JOIN_INNER | JoinType::JOIN_SEMI), true)
            } else if let Some(logic) = cast::<pg_sys::BoolExpr>(node) {
                (false, is_required && logic.boolop != pg_sys::BoolExprType::NOT_EXPR)
            } else if let Some(subquery) = cast::<pg_sys::SubLink>(node) {
                let finds_rows = [SubLinkType::EXISTS_SUBLINK, SubLinkType::ANY_SUBLINK];
                (!is_required || !finds_rows.contains(&subquery.subLinkType), false)
            } else {
                (false, false)
            }
        }
    };
    inverts || any_child(node, &|child| may_invert(child, requires_children))
}
