//! The support function of `snowflake_time`, and how the rest recognises a call of it.
//!
//! Only a superuser can give a function a support function, so a function that has this one is
//! ours, whatever other functions are called.

use super::nodes::{any_node, cast, entry, items, list_of};
use super::{constant_bounds, setting};
use crate::id::layout::Layout;
use crate::pg::call::Call;
use parking_lot::Mutex;
use pgrx::pg_sys::{self, Datum, FuncExpr, Node, Oid, PlanInvalItem, PlannerInfo, Query, Var};
use pgrx::{Internal, pg_extern};
use std::cell::OnceCell;
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The support function and its schema, as of its last call. Every marked query has made one.
static SUPPORT: Mutex<(Oid, Oid)> = Mutex::new((Oid::INVALID, Oid::INVALID));

/// A query is marked by making its plan depend on the support function. This is that dependency.
static MARK: AtomicU32 = AtomicU32::new(0);

const STAND_IN: &CStr = c"_snowflake_time_stand_in";

#[pg_extern(sql = false)]
fn snowflake_plan_time(request: Internal, call: Call) -> Internal {
    let request = request.unwrap().map_or(null_mut(), Datum::cast_mut_ptr);
    let mut replacement = null_mut();
    // SAFETY: the planner passes a node, and a root only while it plans.
    unsafe {
        if let Some(request) = cast::<pg_sys::SupportRequestSimplify>(request)
            && let Some(root) = request.root.as_mut()
            && setting::is_on()
            // Once it has begun on tables, the planner only simplifies their conditions again.
            && !root.glob.is_null() && !root.parse.is_null() && root.simple_rel_array.is_null()
        {
            let support = pg_sys::get_func_support((*request.fcall).funcid);
            *SUPPORT.lock() = (support, call.schema());
            pg_sys::record_plan_function_dependency(root, support);
            if let Some(&mark) = items::<PlanInvalItem>((*root.glob).invalItems).last() {
                MARK.store((*mark).hashValue, Relaxed);
            }
            replacement = Planning::of(root).stand_in_for(request.fcall).unwrap_or(null_mut());
        }
    }
    // A null pointer means "no change". SQL's NULL would be an error.
    Some(Datum::from(replacement)).into()
}

/// This is all that a query pays if it doesn't call `snowflake_time`.
#[inline]
pub unsafe fn is_marked(root: *mut PlannerInfo) -> bool {
    let Some(plan) = root.as_ref().and_then(|root| root.glob.as_ref()) else { return false };
    items::<PlanInvalItem>(plan.invalItems).iter().any(|&it| (*it).hashValue == MARK.load(Relaxed))
}

/// `snowflake_time` of a column.
#[derive(Clone, Copy)]
pub struct TimeCall {
    pub node: *mut FuncExpr,
    /// The column as a `bigint`, which differs from `column` if its type is a domain.
    pub id: *mut Node,
    pub column: *mut Var,
    pub layout: Option<*mut Node>,
}

/// One level of a marked query.
pub struct Planning {
    pub root: *mut PlannerInfo,
    pub query: *mut Query,
    support: Oid,
    schema: Oid,
    remembered_layout: OnceCell<Option<Layout>>,
}

impl Planning {
    pub unsafe fn of(root: *mut PlannerInfo) -> Self {
        let (support, schema) = *SUPPORT.lock();
        Self { root, query: (*root).parse, support, schema, remembered_layout: OnceCell::new() }
    }

    pub unsafe fn time_call(&self, node: *mut Node) -> Option<TimeCall> {
        let call = cast::<FuncExpr>(node)?;
        let (&id, rest) = items::<Node>(call.args).split_first()?;
        let bare_id = cast::<pg_sys::RelabelType>(id).map_or(id, |it| it.arg.cast());
        let column = cast::<Var>(bare_id).filter(|it| it.varlevelsup == 0 && it.varattno > 0)?;
        let support = pg_sys::get_func_support(call.funcid);
        let is_ours = support != Oid::INVALID && support == self.support;
        is_ours.then(|| TimeCall { node: call, id, column, layout: rest.first().copied() })
    }

    /// One of the extension's functions. Nobody else can have one of the same name and arguments
    /// in its schema.
    pub unsafe fn function(&self, name: &CStr, types: &[Oid]) -> Option<Oid> {
        let oid = pg_sys::GetSysCacheOid(
            pg_sys::SysCacheIdentifier::PROCNAMEARGSNSP as i32,
            pg_sys::Anum_pg_proc_oid as i16,
            name.as_ptr().into(),
            pg_sys::buildoidvector(types.as_ptr(), types.len() as i32).into(),
            self.schema.into(),
            Datum::null(),
        );
        (oid != Oid::INVALID).then_some(oid)
    }

    pub unsafe fn remembered_layout(&self) -> Option<Layout> {
        let read = || constant_bounds::layout_to_plan_with(&mut *(*self.root).glob, self.schema);
        *self.remembered_layout.get_or_init(read)
    }

    /// PostgreSQL reads `min` and `max` from an index only if their argument is IMMUTABLE, and it
    /// decides that before our hook runs. So `snowflake_time(id)` is swapped for a stand-in that
    /// claims to be. That is done only for a column of the query's one table, where nothing can
    /// evaluate it, or send it to another server, before the hook swaps it back.
    unsafe fn stand_in_for(&self, node: *mut FuncExpr) -> Option<*mut FuncExpr> {
        if !(*self.query).hasAggs || !(*self.query).groupClause.is_null() {
            return None;
        }
        let call = self.time_call(node.cast()).filter(|call| call.layout.is_none())?;
        let mut from: *mut Node = (*self.query).jointree.cast();
        while let Some(&mut [only]) = cast::<pg_sys::FromExpr>(from).map(|it| items(it.fromlist)) {
            from = only;
        }
        let table = cast::<pg_sys::RangeTblRef>(from)?.rtindex;
        let is_table = entry(self.query, table as usize)?.rtekind == pg_sys::RTEKind::RTE_RELATION;
        if !is_table || table != (*call.column).varno || self.may_be_column_of_subquery(table) {
            return None;
        }
        let funcid = self.function(STAND_IN, &[pg_sys::INT8OID])?;
        let stand_in = super::nodes::make::<FuncExpr>();
        *stand_in = FuncExpr { funcid, args: list_of([call.id]), ..*node };
        Some(stand_in)
    }

    /// PostgreSQL simplifies the WHERE of an EXISTS as if it were this query's, so a column of that
    /// subquery can pass for ours. If it is not a table's, no hook may come to swap its call back.
    unsafe fn may_be_column_of_subquery(&self, number: i32) -> bool {
        any_node(self.query.cast(), &|node| {
            cast::<pg_sys::SubLink>(node)
                .filter(|it| it.subLinkType == pg_sys::SubLinkType::EXISTS_SUBLINK)
                .and_then(|it| entry(cast::<Query>(it.subselect)?, number as usize))
                .is_some_and(|it| it.rtekind != pg_sys::RTEKind::RTE_RELATION)
        })
    }

    pub unsafe fn restore_stand_ins(&self) {
        // For `min` and `max`, PostgreSQL plans a copy of the query one level down.
        if super::nodes::levels(self.root).take(2).any(|root| (*(*root).parse).hasAggs)
            && let Some(stand_in) = self.function(STAND_IN, &[pg_sys::INT8OID])
            && let Some(original) = self.function(c"snowflake_time", &[pg_sys::INT8OID])
        {
            any_node(self.query.cast(), &|node| {
                if let Some(call) = cast::<FuncExpr>(node).filter(|it| it.funcid == stand_in) {
                    call.funcid = original;
                }
                false
            });
        }
    }
}
