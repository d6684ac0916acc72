//! Sorts by `id` where a query asks for `snowflake_time(id)`. PostgreSQL plans `min` and `max` as
//! such a sort too.
//!
//! IDs order the rows within a tick as well, so that is the same order only if the time is the last
//! key, or if the next key is the ID.

use super::comparison::is_same_for_all_rows;
use super::keyed_on_time::is_keyed_on_time;
use super::nodes::*;
use super::support::{Planning, TimeCall};
use pgrx::pg_sys::{self, Index, Node, NullTest, SortGroupClause, TargetEntry};

pub unsafe fn rewrite(planning: &Planning) {
    let query = &mut *planning.query;
    // Each of these treats rows with equal keys as one, or has no `id` left to sort by.
    if query.hasAggs
        || query.hasWindowFuncs
        || query.hasTargetSRFs
        || (*planning.root).hasHavingQual
        || !query.groupClause.is_null()
        || !query.groupingSets.is_null()
        || !query.distinctClause.is_null()
        || query.limitOption == pg_sys::LimitOption::LIMIT_OPTION_WITH_TIES
    {
        return;
    }
    let keys = items::<SortGroupClause>(query.sortClause);
    let value_of = |key| pg_sys::get_sortgroupclause_expr(key, (*planning.root).processed_tlist);
    for index in 0..keys.len() {
        let strategy = time_strategy((*keys[index]).sortop);
        if let Some(call) = planning.time_call(value_of(keys[index]))
            && strategy != 0
            && call.layout.is_none_or(|layout| is_same_for_all_rows(layout))
            && keys.get(index + 1).is_none_or(|&next| {
                (*next).sortop == bigint_operator(strategy)
                    && equal(value_of(next), call.id)
                    && !may_lack_layout(call)
            })
            && !is_keyed_on_time(planning, call)
        {
            let key = copy(keys[index]);
            (*key).tleSortGroupRef = sort_reference(planning, call.id);
            (*key).sortop = bigint_operator(strategy);
            (*key).eqop = bigint_operator(pg_sys::BTEqualStrategyNumber);
            keys[index] = key;
            test_id_for_null(planning, call);
        }
    }
}

/// Finds `id` among the query's outputs, or adds it as a hidden one, and numbers it for sorting.
unsafe fn sort_reference(planning: &Planning, id: *mut Node) -> Index {
    let outputs = &mut (*planning.root).processed_tlist;
    let mut output = pg_sys::tlist_member(id.cast(), *outputs);
    if output.is_null() {
        let position = items::<TargetEntry>(*outputs).len() as i16 + 1;
        output = pg_sys::makeTargetEntry(copy(id).cast(), position, std::ptr::null_mut(), true);
        *outputs = pg_sys::lappend(*outputs, output.cast());
    }
    if (*output).ressortgroupref == 0 {
        let taken = items::<TargetEntry>(*outputs).iter().map(|&it| (*it).ressortgroupref);
        (*output).ressortgroupref = taken.max().unwrap_or(0) + 1;
    }
    (*output).ressortgroupref
}

/// `min` and `max` add `snowflake_time(id) IS NOT NULL`, which an index can answer for `id`. The
/// time stays among the outputs, so an invalid ID that passes is still an error.
unsafe fn test_id_for_null(planning: &Planning, call: TimeCall) {
    // Some releases, such as 17.10, wrongly prune a default partition for `id IS NOT NULL` beside an OR.
    if entry(planning.query, (*call.column).varno as usize).is_some_and(|table| table.inh) {
        return;
    }
    for condition in items::<Node>((*(*planning.query).jointree).quals.cast()) {
        if let Some(test) = cast::<NullTest>(*condition)
            && test.nulltesttype == pg_sys::NullTestType::IS_NOT_NULL
            && equal(test.arg, call.node.cast())
            && !may_lack_layout(call)
        {
            *condition = is_not_null(copy(call.id));
        }
    }
}

/// If the layout turns out to be NULL, so is every time.
unsafe fn may_lack_layout(call: TimeCall) -> bool {
    call.layout.is_some_and(|layout| cast::<pg_sys::Const>(layout).is_none())
}
