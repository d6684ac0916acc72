//! Sorts by `id` where a query asks for `snowflake_time(id)`. PostgreSQL plans `min` and `max` as
//! such a sort too.
//!
//! IDs order the rows within a tick as well, so that is the same order only if the time is the last
//! key, or if the next key is the ID.

use super::flagged::{Flagged, TimeCall};
use super::keyed_on_time::is_keyed_on_time;
use pgrx::pg_sys::{self, Const, LimitOption, NullTest, NullTestType};

pub fn rewrite(query: &Flagged) {
    let (root, parse) = (query.root, query.root.parse());
    // Each of these treats rows with equal keys as one, or has no `id` left to sort by.
    if parse.hasAggs()
        || parse.hasWindowFuncs()
        || parse.hasTargetSRFs()
        || root.hasHavingQual()
        || !parse.groupClause().is_empty()
        || parse.groupingSets().is_some()
        || !parse.distinctClause().is_empty()
        || parse.limitOption() == LimitOption::LIMIT_OPTION_WITH_TIES
    {
        return;
    }
    let mut keys = parse.sortClause();
    for index in 0..keys.len() {
        if let Some(call) = query.time_call(root.sorted_value(keys[index]))
            && let Some(strategy) = root.time_strategy(keys[index].sortop())
            && call.has_one_layout()
            && keys.get(index + 1).is_none_or(|&next| {
                next.sortop() == root.bigint_operator(strategy)
                    && root.sorted_value(next) == call.id
                    && !may_lack_layout(call)
            })
            && !is_keyed_on_time(query, call, false)
        {
            let operators =
                [strategy, pg_sys::BTEqualStrategyNumber].map(|it| root.bigint_operator(it));
            keys[index] = root.sort_key_like(keys[index], call.id, operators);
            parse.set_sortClause(keys.clone());
            test_id_for_null(query, call);
        }
    }
}

/// `min` and `max` add `snowflake_time(id) IS NOT NULL`, which an index can answer for `id`. The
/// time stays among the outputs, so an invalid ID that passes is still an error.
fn test_id_for_null<'p>(query: &Flagged<'p>, call: TimeCall<'p>) {
    // Some releases, such as 17.10, wrongly prune a default partition for `id IS NOT NULL` beside an OR.
    if query.root.entry(call.table()).is_some_and(|table| table.inh()) || may_lack_layout(call) {
        return;
    }
    let from = query.root.parse().jointree();
    let conditions = from.quals().into_iter().map(|condition| {
        let is_the_test = condition.cast::<NullTest>().is_some_and(|test| {
            test.nulltesttype() == NullTestType::IS_NOT_NULL && test.arg() == call.node.tree()
        });
        if is_the_test { query.root.is_not_null(call.id) } else { condition }
    });
    from.set_quals(conditions.collect());
}

/// If the layout turns out to be NULL, so is every time.
fn may_lack_layout(call: TimeCall) -> bool {
    call.layout.is_some_and(|layout| layout.cast::<Const>().is_none())
}
