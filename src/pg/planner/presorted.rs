//! Tells the planner that an index on `id` gives rows in the order of their time.
//!
//! This serves the sorts that [`super::ordering`] must leave: with a second key, only the rows of
//! each tick are then sorted. It is the slower way for a lone key, because it merges partitions
//! where that reads them one after another.

use super::flagged::Flagged;
use super::tree::{Order, Rel, Root, Tree};
use super::writes;
use pgrx::pg_sys::{self, Index, RTEKind, ScanDirection};

pub fn add_paths<'p>(query: &Flagged<'p>, rel: Rel<'p>) -> Option<()> {
    let root = query.root;
    let key = *root.parse().sortClause().first()?;
    let is_descending = root.time_strategy(key.sortop())? == pg_sys::BTGreaterStrategyNumber;
    let (time, entry) = (root.sorted_value(key), root.entry(rel.relid())?);
    // The first key has no path key if a condition makes it constant.
    let path_key = *root.sort_pathkeys().first()?;
    if entry.rtekind() != RTEKind::RTE_RELATION
        || entry.inh()
        || entry.tablesample().is_some()
        || rel.is_empty_or_lateral()
        // What an outer join or a grouping set can make NULL is not in the index's order, and it
        // can't be translated for a branch.
        || root.tables_in(time).len() != 1
        || !path_key.pk_eclass().ec_members().iter().any(|it| it.em_expr() == time)
    {
        return None;
    }
    let call = query.time_call(in_terms_of(root, rel.relid(), time))?;
    if call.table() != rel.relid()
        || !call.has_one_layout()
        || is_min_or_max_beside_a_set(root)
        || writes::could_take_what_is_left_out(root)
    {
        return None;
    }
    let is_on_id = |it: &Order| {
        it.column == call.column.varattno() && it.family == pg_sys::INTEGER_BTREE_FAM_OID
    };
    for index in rel.indexlist().into_iter().filter(|it| it.indpred().is_none() || it.predOK()) {
        let Some(order) = index.order().filter(is_on_id) else { continue };
        let direction = match (
            order.is_descending == is_descending,
            order.has_nulls_first == key.nulls_first(),
        ) {
            (true, true) => ScanDirection::ForwardScanDirection,
            (false, false) => ScanDirection::BackwardScanDirection,
            _ => continue,
        };
        root.offer_ordered_scan(index, path_key, direction);
    }
    Some(())
}

/// PostgreSQL can fail on `SELECT max(id), generate_series(...) ... ORDER BY 1` if it reads the
/// maximum from an index, so such a query is not led there.
fn is_min_or_max_beside_a_set(root: Root) -> bool {
    root.parse().hasTargetSRFs() && root.parent_root().is_some_and(|it| it.parse().hasAggs())
}

/// Translates an expression for a partition, or for a branch of a UNION ALL.
fn in_terms_of<'p>(root: Root<'p>, rel: Index, expression: Tree<'p>) -> Tree<'p> {
    root.link(rel).map_or(expression, |link| {
        root.in_child(link, in_terms_of(root, link.parent_relid(), expression))
    })
}
