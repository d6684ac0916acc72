//! Finds the comparisons in WHERE, ON and row-level security policies.
//!
//! A replacement is true exactly where its original is, but may be NULL for false or false for
//! NULL. So only AND and OR are looked into. The planner has pushed NOT into comparisons by now.

use super::comparison::Comparison;
use super::flagged::Flagged;
use super::tree::Tree;
use pgrx::pg_sys::{BoolExpr, BoolExprType, CmdType, FromExpr, JoinExpr, JoinType};

/// PostgreSQL's work on conditions that an index can serve grows with the square of their number.
const MOST_CALLS: usize = 100;

/// ORs that lie within this many others stay as they are, so that the stack can't run out.
const MOST_LEVELS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// EXISTS or IN. PostgreSQL can begin with that side only if all that joins it is equalities.
    SemiJoin,
    Elsewhere,
}

pub fn rewrite_all(query: &Flagged) {
    let parse = query.root.parse();
    rewrite_joins(query, parse.jointree().tree(), Place::Elsewhere);
    for table in parse.rtable() {
        let levels = table.securityQuals().into_iter();
        table.set_securityQuals(levels.map(|it| rewritten(query, it, Place::Elsewhere)).collect());
    }
}

/// A row that fails the WHERE of the UPDATE or DELETE itself is left alone, whatever else it holds.
pub fn rewrite_where_of_write(query: &Flagged) {
    let parse = query.root.parse();
    if matches!(parse.commandType(), CmdType::CMD_UPDATE | CmdType::CMD_DELETE) {
        parse.jointree().set_quals(rewritten(query, parse.jointree().quals(), Place::Elsewhere));
    }
}

fn rewrite_joins<'p>(query: &Flagged<'p>, node: Tree<'p>, place: Place) {
    if let Some(from) = node.cast::<FromExpr>() {
        from.set_quals(rewritten(query, from.quals(), place));
        from.fromlist().into_iter().for_each(|item| rewrite_joins(query, item, place));
    } else if let Some(join) = node.cast::<JoinExpr>() {
        // A condition on the right that names the left becomes part of the join.
        let inside = if join.jointype() == JoinType::JOIN_SEMI { Place::SemiJoin } else { place };
        // A full join reads both sides whole anyway.
        if join.jointype() != JoinType::JOIN_FULL {
            join.set_quals(rewritten(query, join.quals(), inside));
        }
        rewrite_joins(query, join.larg(), place);
        rewrite_joins(query, join.rarg(), inside);
    }
}

/// Takes and gives conditions that must all be true.
pub fn rewritten<'p>(
    query: &Flagged<'p>,
    conditions: Vec<Tree<'p>>,
    place: Place,
) -> Vec<Tree<'p>> {
    let calls = conditions.iter().flat_map(|it| it.nodes()).filter_map(|it| query.time_call(it));
    match calls.take(MOST_CALLS + 1).count() {
        1..=MOST_CALLS => all_rewritten(query, conditions, place, 0),
        _ => conditions,
    }
}

fn all_rewritten<'p>(
    query: &Flagged<'p>,
    conditions: Vec<Tree<'p>>,
    place: Place,
    level: usize,
) -> Vec<Tree<'p>> {
    let is_welcome = |it: &Comparison| place != Place::SemiJoin || !it.is_join_on_equality();
    let comparisons =
        Vec::from_iter(conditions.iter().map(|&it| Comparison::of(query, it).filter(is_welcome)));
    // A bound with an opposite one needs no check for invalid IDs, even if that is not rewritten.
    let is_closed = |one| comparisons.iter().flatten().any(|other| other.closes(one));
    let replacements = conditions.into_iter().zip(&comparisons).flat_map(|(condition, found)| {
        let replacement = found.as_ref().and_then(|it| it.replacement(is_closed(it)));
        replacement
            .unwrap_or_else(|| vec![with_alternatives_rewritten(query, condition, place, level)])
    });
    replacements.collect()
}

fn with_alternatives_rewritten<'p>(
    query: &Flagged<'p>,
    node: Tree<'p>,
    place: Place,
    level: usize,
) -> Tree<'p> {
    let or = node.cast::<BoolExpr>().filter(|it| it.boolop() == BoolExprType::OR_EXPR);
    let Some(or) = or.filter(|_| level < MOST_LEVELS) else { return node };
    let rewrite =
        |it: Tree<'p>| query.root.all_of(all_rewritten(query, it.conjuncts(), place, level + 1));
    query.root.any_of(or.args().into_iter().map(rewrite).collect())
}
