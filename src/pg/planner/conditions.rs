//! Finds the comparisons in WHERE, ON and row-level security policies.
//!
//! A replacement is true exactly where its original is, but may be NULL for false or false for
//! NULL. So only AND and OR are looked into. The planner has pushed NOT into comparisons by now.

use super::comparison::Comparison;
use super::nodes::{cast, equal, items, list_of};
use super::support::Planning;
use pgrx::pg_sys::{self, BoolExpr, BoolExprType, CmdType, JoinType, List, Node, RangeTblEntry};

pub unsafe fn rewrite_all(planning: &Planning) {
    rewrite_joins(planning, (*planning.query).jointree.cast());
    for &mut table in items::<RangeTblEntry>((*planning.query).rtable) {
        for policies in items::<List>((*table).securityQuals) {
            *policies = rewritten(planning, *policies);
        }
    }
}

/// A row that fails the WHERE of the UPDATE or DELETE itself is left alone, whatever else it holds.
pub unsafe fn rewrite_where_of_write(planning: &Planning) {
    if matches!((*planning.query).commandType, CmdType::CMD_UPDATE | CmdType::CMD_DELETE) {
        let from = (*planning.query).jointree;
        (*from).quals = rewritten(planning, (*from).quals.cast()).cast();
    }
}

unsafe fn rewrite_joins(planning: &Planning, node: *mut Node) {
    if let Some(from) = cast::<pg_sys::FromExpr>(node) {
        from.quals = rewritten(planning, from.quals.cast()).cast();
        items(from.fromlist).iter().for_each(|&item| rewrite_joins(planning, item));
    } else if let Some(join) = cast::<pg_sys::JoinExpr>(node) {
        // A full join reads both sides whole anyway.
        if join.jointype != JoinType::JOIN_FULL {
            join.quals = rewritten(planning, join.quals.cast()).cast();
        }
        rewrite_joins(planning, join.larg);
        rewrite_joins(planning, join.rarg);
    }
}

/// Takes and gives a list of conditions that must all be true.
pub unsafe fn rewritten(planning: &Planning, conditions: *mut List) -> *mut List {
    let conditions = items::<Node>(conditions);
    let comparisons = Vec::from_iter(conditions.iter().map(|&it| Comparison::of(planning, it)));
    let has_opposite = |one: &Comparison| {
        let mut of_same_time =
            comparisons.iter().flatten().filter(|other| equal(one.call.node, other.call.node));
        let is_lower = one.tests[0].is_lower_bound();
        of_same_time.any(|other| other.tests.iter().any(|test| test.is_lower_bound() != is_lower))
    };
    list_of(conditions.iter().zip(&comparisons).flat_map(|(&condition, found)| match found {
        Some(comparison) => comparison.replacement(has_opposite(comparison)),
        None => vec![with_alternatives_rewritten(planning, condition)],
    }))
}

unsafe fn with_alternatives_rewritten(planning: &Planning, condition: *mut Node) -> *mut Node {
    let or = cast::<BoolExpr>(condition).filter(|it| it.boolop == BoolExprType::OR_EXPR);
    let Some(or) = or else { return condition };
    pg_sys::check_stack_depth();
    let alternatives = items(or.args).iter().map(|&alternative| {
        pg_sys::make_ands_explicit(rewritten(planning, pg_sys::make_ands_implicit(alternative)))
    });
    pg_sys::make_orclause(list_of(alternatives)).cast()
}
