//! One comparison with `snowflake_time(id)`, and the conditions on `id` that take its place.

use super::bound::{BOUND, DAY, OF_DATE, PAST_ANY_OFFSET, valid_layout};
use super::flagged::{Flagged, TimeCall};
use super::guards::is_guarded;
use super::keyed_on_time::is_keyed_on_time;
use super::tree::Tree;
use crate::id::layout::Layout;
use crate::id::layout::bounds::Test;
use crate::id::time::{Instant, instant};
use pgrx::pg_sys::{self, FuncExpr, Oid, OpExpr};

pub struct Comparison<'a, 'p> {
    query: &'a Flagged<'p>,
    original: Tree<'p>,
    call: TimeCall<'p>,
    /// Whether the time is cast to `date` first.
    is_of_date: bool,
    /// What the time must pass: two tests for `=`, and otherwise one.
    tests: &'static [Test],
    other: Tree<'p>,
    is_join: bool,
    /// If it is known now, and will hold for as long as the plan.
    layout: Option<Layout>,
}

impl<'a, 'p> Comparison<'a, 'p> {
    pub fn of(query: &'a Flagged<'p>, node: Tree<'p>) -> Option<Self> {
        let operation = node.cast::<OpExpr>()?;
        let [left, right] = operation.args()[..] else { return None };
        let strategy = query.root.time_strategy(operation.opno())?;
        let mirrored = pg_sys::BTMaxStrategyNumber + 1 - strategy;
        Self::with_time_first(query, node, left, strategy, right)
            .or_else(|| Self::with_time_first(query, node, right, mirrored, left))
    }

    fn with_time_first(
        query: &'a Flagged<'p>,
        original: Tree<'p>,
        time: Tree<'p>,
        strategy: u32,
        other: Tree<'p>,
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
        let date = time.cast::<FuncExpr>().filter(|it| it.funcid() == to_date);
        let is_of_date = date.is_some();
        let call = query.time_call(date.map_or(time, |it| it.args()[0]))?;
        let is_comparable = match other.type_() {
            pg_sys::DATEOID => true,
            pg_sys::TIMESTAMPOID | pg_sys::TIMESTAMPTZOID => !is_of_date,
            _ => false,
        };
        let other_tables = query.root.tables_in(other);
        let is_join = !other_tables.is_empty();
        if !is_comparable
            || !other.is_repeatable()
            || other_tables.contains(&call.table())
            || !call.has_one_layout()
            || is_guarded(query.root, other)
            // Whoever may not call it is refused, as without the rewriting.
            || !query.root.may_call(call.node.funcid())
            || is_keyed_on_time(query, call, !is_join)
        {
            return None;
        }
        let layout = match call.layout {
            None => query.remembered_layout(),
            Some(text) => text.text_value().and_then(|text| valid_layout(&text)),
        };
        Some(Self { query, original, call, is_of_date, tests, other, is_join, layout })
    }

    pub fn is_join_on_equality(&self) -> bool {
        self.is_join && self.tests.len() == 2
    }

    /// Whether the two bound the same time from opposite sides.
    pub fn closes(&self, other: &Self) -> bool {
        self.tests.iter().any(|test| test.is_lower_bound() != other.tests[0].is_lower_bound())
            && self.call.node.tree() == other.call.node.tree()
    }

    /// `None` if it needs a function that the user may not call.
    pub fn replacement(&self, is_closed: bool) -> Option<Vec<Tree<'p>>> {
        let prefix = if self.is_of_date { OF_DATE } else { "" };
        let mut conditions = Vec::from_iter(self.layout_check());
        for &test in self.tests {
            conditions.push(self.bound(prefix, test, self.other)?);
            conditions.extend(self.bound_in_any_zone(test));
        }
        if self.is_join {
            // Hash and merge joins need it, and so does an index on the other table.
            conditions.push(self.original);
            return Some(conditions);
        }
        if let (&[test], false) = (self.tests, is_closed) {
            conditions.extend(self.validity_check(test)?.map(|it| self.without_estimate(it)));
        }
        if self.is_of_date {
            let is_exact = self.query.call(c"_snowflake_day_is_unbroken", &[self.other])?;
            let recheck = self.without_estimate(self.original);
            conditions.push(self.query.root.any_of(vec![is_exact, recheck]));
        }
        Some(conditions)
    }

    /// The exact bound of a constant `date` or `timestamp` has to wait for the session's zone. This
    /// looser one is a constant, so partitions that are far from it are not even planned.
    fn bound_in_any_zone(&self, test: Test) -> Option<Tree<'p>> {
        let has_children = self.query.root.entry(self.call.table())?.inh();
        let (layout, value) = self.layout.zip(self.other.time_value()).filter(|_| has_children)?;
        let local = instant(match self.other.type_() {
            pg_sys::DATEOID => i64::try_from(Instant::from(value) * DAY).ok()?,
            pg_sys::TIMESTAMPOID => value,
            _ => return None,
        });
        let id = match test.is_lower_bound() {
            true => layout.bound(Test::AtLeast, local - PAST_ANY_OFFSET),
            false => layout.bound(Test::AtMost, local + DAY + PAST_ANY_OFFSET),
        };
        Some(self.constant_limit(test, id))
    }

    /// Closes the open side of a bound, if values that are not IDs lie beyond it.
    fn validity_check(&self, test: Test) -> Option<Option<Tree<'p>>> {
        Some(match self.layout.map(|layout| layout.max_id()) {
            _ if !test.is_lower_bound() => Some(self.constant_limit(Test::AtLeast, Some(0))),
            Some(i64::MAX) => None,
            Some(last_id) => Some(self.constant_limit(Test::AtMost, Some(last_id))),
            None => {
                Some(self.bound("", Test::AtMost, self.query.root.infinity(self.other.type_()))?)
            }
        })
    }

    /// `_snowflake_bound` may not complain of a bad layout, so the time of ID 0 is asked for once.
    fn layout_check(&self) -> Option<Tree<'p>> {
        let (root, layout) = (self.query.root, self.call.layout.filter(|_| self.layout.is_none())?);
        Some(root.is_not_null(root.call(self.call.node.funcid(), &[root.constant(0_i64), layout])))
    }

    fn bound(&self, prefix: &str, test: Test, at: Tree<'p>) -> Option<Tree<'p>> {
        // The other types depend on the session's zone, which may change under a cached plan.
        if let (Some(layout), Some(value)) = (self.layout, at.time_value())
            && at.type_() == pg_sys::TIMESTAMPTZOID
        {
            return Some(self.constant_limit(test, layout.bound(test, instant(value))));
        }
        let mut arguments =
            vec![at, self.query.root.constant(format!("{prefix}{}", test.symbol()))];
        arguments.extend(self.call.layout);
        Some(self.limit(test, self.query.call(BOUND, &arguments)?))
    }

    /// `None` means that no ID passes.
    fn constant_limit(&self, test: Test, id: Option<i64>) -> Tree<'p> {
        let root = self.query.root;
        id.map_or_else(|| root.constant(false), |id| self.limit(test, root.constant(id)))
    }

    /// Bounds are inclusive, because `id > x - 1` would not prune a partition that ends at x.
    fn limit(&self, test: Test, id: Tree<'p>) -> Tree<'p> {
        let strategy = match test.is_lower_bound() {
            true => pg_sys::BTGreaterEqualStrategyNumber,
            false => pg_sys::BTLessEqualStrategyNumber,
        };
        self.query.root.compare(self.call.id, self.query.root.bigint_operator(strategy), id)
    }

    /// A form that the planner expects nearly every row to pass. So it doesn't count again what the
    /// bounds have left out, nor take an open range for a narrow one, as it does when `id` has a
    /// limit on each side and it can't tell where one of them lies.
    fn without_estimate(&self, condition: Tree<'p>) -> Tree<'p> {
        self.query.root.is_not_null(self.query.root.true_or_null(condition))
    }
}
