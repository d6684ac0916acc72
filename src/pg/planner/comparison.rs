//! One comparison with `snowflake_time(id)`, and the conditions on `id` that take its place.

use super::bound::{DAY, OF_DATE, PAST_ANY_OFFSET, valid_layout};
use super::join_estimates::mark_as_implied;
use super::keyed_on_time::is_keyed_on_time;
use super::nodes::*;
use super::support::{Planning, TimeCall};
use crate::id::layout::Layout;
use crate::id::layout::bounds::Test;
use crate::id::time::{Instant, instant};
use pgrx::pg_sys::{self, Const, FuncExpr, Node, Oid, OpExpr};

pub struct Comparison {
    original: *mut Node,
    pub call: TimeCall,
    /// What the time must pass: two tests for `=`, and otherwise one.
    pub tests: &'static [Test],
    other: *mut Node,
    is_join: bool,
    /// If it is known now, and will hold for as long as the plan.
    layout: Option<Layout>,
    bound_function: Oid,
    /// `_snowflake_day_is_unbroken`, if the time is cast to `date` first.
    day_test: Option<Oid>,
    has_children: bool,
}

impl Comparison {
    pub unsafe fn of(planning: &Planning, node: *mut Node) -> Option<Self> {
        let operation = cast::<OpExpr>(node)?;
        let &mut [left, right] = items(operation.args) else { return None };
        let strategy = time_strategy(operation.opno);
        let mirrored = pg_sys::BTMaxStrategyNumber + 1 - strategy;
        Self::with_time_first(planning, node, left, strategy, right)
            .or_else(|| Self::with_time_first(planning, node, right, mirrored, left))
    }

    unsafe fn with_time_first(
        planning: &Planning,
        original: *mut Node,
        time: *mut Node,
        strategy: u32,
        other: *mut Node,
    ) -> Option<Self> {
        let tests: &[Test] = match strategy {
            pg_sys::BTLessStrategyNumber => &[Test::Before],
            pg_sys::BTLessEqualStrategyNumber => &[Test::AtMost],
            pg_sys::BTEqualStrategyNumber => &[Test::AtLeast, Test::AtMost],
            pg_sys::BTGreaterEqualStrategyNumber => &[Test::AtLeast],
            pg_sys::BTGreaterStrategyNumber => &[Test::After],
            _ => return None,
        };
        let to_date = Oid::from(pg_sys::F_DATE_TIMESTAMPTZ);
        let date = cast::<FuncExpr>(time).filter(|it| it.funcid == to_date);
        let is_of_date = date.is_some();
        let call = planning.time_call(date.map_or(time, |it| items(it.args)[0]))?;
        let is_comparable = match pg_sys::exprType(other) {
            pg_sys::DATEOID => true,
            pg_sys::TIMESTAMPOID | pg_sys::TIMESTAMPTZOID => !is_of_date,
            _ => false,
        };
        let other_tables = pg_sys::pull_varnos(planning.root, other);
        if !is_comparable
            || !is_repeatable(other)
            || pg_sys::bms_is_member((*call.column).varno, other_tables)
            || !call.layout.is_none_or(|layout| is_same_for_all_rows(layout))
            || is_keyed_on_time(planning, call)
        {
            return None;
        }
        let types = [pg_sys::exprType(other), pg_sys::TEXTOID, pg_sys::TEXTOID];
        let types = &types[..2 + usize::from(call.layout.is_some())];
        let bound_function = planning.function(c"_snowflake_bound", types)?;
        let layout = match call.layout {
            None => planning.remembered_layout(),
            Some(text) => value_of(text).and_then(|text| {
                let text = pg_sys::pg_detoast_datum_packed(text.cast_mut_ptr());
                valid_layout(pgrx::varlena_to_byte_slice(text))
            }),
        };
        let is_join = !pg_sys::bms_next_member(other_tables, -1).is_negative();
        let day_test = match is_of_date {
            true => Some(planning.function(c"_snowflake_day_is_unbroken", &[pg_sys::DATEOID])?),
            false => None,
        };
        let table = entry(planning.query, (*call.column).varno as usize);
        let has_children = table.is_some_and(|it| it.inh);
        Some(Self {
            original,
            call,
            tests,
            other,
            is_join,
            layout,
            bound_function,
            day_test,
            has_children,
        })
    }

    /// `has_opposite` says that another condition bounds the ID from the other side.
    pub unsafe fn replacement(&self, has_opposite: bool) -> Vec<*mut Node> {
        let prefix = if self.day_test.is_some() { OF_DATE } else { "" };
        let mut conditions = Vec::from_iter(self.layout_check());
        let bounds =
            Vec::from_iter(self.tests.iter().map(|&it| self.bound(prefix, it, self.other)));
        conditions.extend(&bounds);
        conditions.extend(self.tests.iter().filter_map(|&test| self.bound_in_any_zone(test)));
        if let (&[test], false) = (self.tests, has_opposite) {
            conditions.extend(self.validity_check(test));
        }
        if self.is_join && self.tests.len() == 2 {
            // Hash and merge joins need the equality.
            conditions.push(self.original);
            bounds.into_iter().for_each(|it| mark_as_implied(it));
        } else if let Some(day_test) = self.day_test {
            let is_exact = function_call(day_test, pg_sys::BOOLOID, vec![copy(self.other)]);
            let either = list_of([is_exact, without_estimate(self.original)]);
            conditions.push(pg_sys::make_orclause(either).cast());
        }
        conditions
    }

    /// The exact bound of a constant `date` or `timestamp` has to wait for the session's zone. This
    /// looser one is a constant, so partitions that are far from it are not even planned.
    unsafe fn bound_in_any_zone(&self, test: Test) -> Option<*mut Node> {
        let layout = self.layout.filter(|_| self.has_children)?;
        let value = value_of(self.other)?.value() as i64;
        let local = instant(match pg_sys::exprType(self.other) {
            pg_sys::DATEOID => i64::try_from(Instant::from(value as i32) * DAY).ok()?,
            pg_sys::TIMESTAMPOID => value,
            _ => return None,
        });
        let id = match test.is_lower_bound() {
            true => layout.bound(Test::AtLeast, local - PAST_ANY_OFFSET),
            false => layout.bound(Test::AtMost, local + DAY + PAST_ANY_OFFSET),
        };
        Some(id.map_or_else(|| constant(false), |id| self.limit(test, constant(id))))
    }

    /// Closes the open side of a bound, beyond which lie values that are not IDs.
    unsafe fn validity_check(&self, test: Test) -> Option<*mut Node> {
        if !test.is_lower_bound() {
            return Some(self.limit(Test::AtLeast, constant(0_i64)));
        }
        let Some(last_id) = self.layout.map(|layout| layout.max_id()) else {
            let type_ = pg_sys::exprType(self.other);
            let infinity = if type_ == pg_sys::DATEOID { i32::MAX.into() } else { i64::MAX };
            return Some(self.bound(
                "",
                Test::AtMost,
                constant_of_type(type_, Some(infinity.into())),
            ));
        };
        (last_id < i64::MAX).then(|| self.limit(Test::AtMost, constant(last_id)))
    }

    /// `_snowflake_bound` may not complain of a bad layout, so the time of ID 0 is asked for once.
    unsafe fn layout_check(&self) -> Option<*mut Node> {
        self.call.layout.filter(|_| self.layout.is_none())?;
        let call = copy(self.call.node);
        items((*call).args)[0] = constant(0_i64);
        Some(is_not_null(call.cast()))
    }

    unsafe fn bound(&self, prefix: &str, test: Test, at: *mut Node) -> *mut Node {
        // The other types depend on the session's zone, which may change under a cached plan.
        if let (Some(layout), Some(value)) = (self.layout, value_of(at))
            && pg_sys::exprType(at) == pg_sys::TIMESTAMPTZOID
        {
            let id = layout.bound(test, instant(value.value() as i64));
            return id.map_or_else(|| constant(false), |id| self.limit(test, constant(id)));
        }
        let mut arguments = vec![copy(at), constant(format!("{prefix}{}", test.symbol()))];
        arguments.extend(self.call.layout.map(|it| copy(it)));
        self.limit(test, function_call(self.bound_function, pg_sys::INT8OID, arguments))
    }

    /// Bounds are inclusive, because `id > x - 1` would not prune a partition that ends at x.
    unsafe fn limit(&self, test: Test, id: *mut Node) -> *mut Node {
        let strategy = if test.is_lower_bound() {
            pg_sys::BTGreaterEqualStrategyNumber
        } else {
            pg_sys::BTLessEqualStrategyNumber
        };
        operation(bigint_operator(strategy), copy(self.call.id), id)
    }
}

unsafe fn value_of(node: *mut Node) -> Option<pg_sys::Datum> {
    cast::<Const>(node).filter(|it| !it.constisnull).map(|it| it.constvalue)
}

unsafe fn is_repeatable(node: *mut Node) -> bool {
    !pg_sys::contain_volatile_functions(node) && !pg_sys::contain_subplans(node)
}

/// Times rise with IDs only under one layout.
pub unsafe fn is_same_for_all_rows(layout: *mut Node) -> bool {
    is_repeatable(layout) && !pg_sys::contain_var_clause(layout)
}

/// `NULLIF(condition, false) IS NOT NULL`. The planner expects nearly every row to pass that, so it
/// doesn't count again what the bounds have left out.
unsafe fn without_estimate(condition: *mut Node) -> *mut Node {
    let null_if = operation(pg_sys::BooleanEqualOperator.into(), condition, constant(false));
    (*null_if).type_ = pg_sys::NodeTag::T_NullIfExpr;
    is_not_null(null_if)
}
