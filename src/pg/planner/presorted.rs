//! Tells the planner that an index on `id` gives rows in the order of their time.
//!
//! This serves the sorts that [`super::ordering`] must leave: with a second key, only the rows of
//! each tick are then sorted. It is the slower way for a lone key, because it merges partitions
//! where that reads them one after another.

use super::comparison::is_same_for_all_rows;
use super::nodes::{cast, equal, items, list_of, time_strategy};
use super::support::Planning;
use super::writes;
use pgrx::pg_sys::{
    self, EquivalenceMember, Index, IndexClause, IndexOptInfo, IndexPath, List, Node, PathKey,
    RelOptInfo, ScanDirection, SortGroupClause,
};
use std::ptr::null_mut;

pub unsafe fn add_paths(planning: &Planning, rel: &mut RelOptInfo) -> Option<()> {
    let root = planning.root;
    let key = &mut **items::<SortGroupClause>((*planning.query).sortClause).first()?;
    let is_descending = match time_strategy(key.sortop) {
        0 => return None,
        strategy => strategy == pg_sys::BTGreaterStrategyNumber,
    };
    let time = pg_sys::get_sortgroupclause_expr(key, (*root).processed_tlist);
    let call = planning.time_call(in_terms_of(planning, rel.relid, time))?;
    // The first key has no path key if a condition makes it constant.
    let path_key = *items::<PathKey>((*root).sort_pathkeys).first()?;
    let members = items::<EquivalenceMember>((*(*path_key).pk_eclass).ec_members);
    if (*call.column).varno as Index != rel.relid
        || !members.iter().any(|&it| equal((*it).em_expr.cast(), time))
        || !call.layout.is_none_or(|layout| is_same_for_all_rows(layout))
        // From 16 on, an outer join that can make the time NULL counts as a second table.
        || pg_sys::bms_num_members(pg_sys::pull_varnos(root, time)) != 1
        || pg_sys::bms_num_members(rel.lateral_relids) != 0
        || pg_sys::is_dummy_rel(rel)
        || is_min_or_max_beside_a_set(planning)
        || writes::could_take_what_is_left_out(root)
    {
        return None;
    }
    for index in items::<IndexOptInfo>(rel.indexlist).iter().map(|&it| &mut *it) {
        if index.sortopfamily.as_ref() != Some(&pg_sys::INTEGER_BTREE_FAM_OID)
            || *index.indexkeys != i32::from((*call.column).varattno)
            || !(index.indpred.is_null() || index.predOK)
        {
            continue;
        }
        let direction =
            match (*index.reverse_sort == is_descending, *index.nulls_first == key.nulls_first) {
                (true, true) => ScanDirection::ForwardScanDirection,
                (false, false) => ScanDirection::BackwardScanDirection,
                _ => continue,
            };
        let (conditions, order) = (conditions_on_first_column(rel, index), list_of([path_key]));
        let (none, no_outer_table) = (null_mut(), null_mut());
        let path = pg_sys::create_index_path(
            root,
            index,
            conditions,
            none,
            none,
            order,
            direction,
            false,
            no_outer_table,
            1.0,
            false,
        );
        pg_sys::add_path(rel, path.cast());
    }
    Some(())
}

/// PostgreSQL can fail on `SELECT max(id), generate_series(...) ... ORDER BY 1` if it reads the
/// maximum from an index, so such a query is not led there.
unsafe fn is_min_or_max_beside_a_set(planning: &Planning) -> bool {
    let parent = (*planning.root).parent_root.as_ref();
    (*planning.query).hasTargetSRFs && parent.is_some_and(|it| (*it.parse).hasAggs)
}

/// Translates an expression for a partition, or for a branch of a UNION ALL.
unsafe fn in_terms_of(planning: &Planning, rel: Index, expression: *mut Node) -> *mut Node {
    let links = (*planning.root).append_rel_array;
    if links.is_null() || (*links.add(rel as usize)).is_null() {
        return expression;
    }
    let link = links.add(rel as usize);
    let in_parent = in_terms_of(planning, (**link).parent_relid, expression);
    pg_sys::adjust_appendrel_attrs(planning.root, in_parent, 1, link)
}

/// Borrowed from a path that the planner has made. A list of values for a later column could
/// restart the scan, and so spoil the order.
unsafe fn conditions_on_first_column(rel: &RelOptInfo, index: *mut IndexOptInfo) -> *mut List {
    let scan = items::<Node>(rel.pathlist).iter().find_map(|&path| {
        let path = cast::<pg_sys::BitmapHeapPath>(path).map_or(path, |it| it.bitmapqual.cast());
        cast::<IndexPath>(path).filter(|it| it.indexinfo == index && it.path.param_info.is_null())
    });
    let conditions = items::<IndexClause>(scan.map_or(null_mut(), |it| it.indexclauses));
    list_of(conditions.iter().copied().filter(|&it| (*it).indexcol == 0))
}
