//! Reading and making the planner's trees.

use pgrx::pg_sys::{self, List, Node, NodeTag, Oid, PlannerInfo, Query, RangeTblEntry};
use pgrx::{IntoDatum, is_a};
use std::ffi::c_void;
use std::ptr::null_mut;

/// A type of node, which its tag tells from the others.
pub trait Tagged {
    const TAG: NodeTag;
}

macro_rules! tagged {
    ($($type:ident $tag:ident),*) => {$(
        impl Tagged for pg_sys::$type {
            const TAG: NodeTag = NodeTag::$tag;
        }
    )*};
}
tagged!(
    BitmapHeapPath T_BitmapHeapPath, IndexPath T_IndexPath,
    BoolExpr T_BoolExpr, Const T_Const, FromExpr T_FromExpr, FuncExpr T_FuncExpr,
    JoinExpr T_JoinExpr, NullTest T_NullTest, OpExpr T_OpExpr, Query T_Query,
    RangeTblRef T_RangeTblRef, RelabelType T_RelabelType, SubLink T_SubLink,
    SupportRequestSimplify T_SupportRequestSimplify, Var T_Var
);

pub unsafe fn cast<'a, T: Tagged>(node: *mut Node) -> Option<&'a mut T> {
    is_a(node, T::TAG).then(|| &mut *node.cast())
}

/// A node whose other fields are all zero.
pub unsafe fn make<'a, T: Tagged>() -> &'a mut T {
    let node = pg_sys::palloc0(size_of::<T>());
    (*node.cast::<Node>()).type_ = T::TAG;
    &mut *node.cast()
}

pub unsafe fn copy<T>(node: *mut T) -> *mut T {
    pg_sys::copyObjectImpl(node.cast()).cast()
}

pub unsafe fn equal<T>(one: *mut T, other: *mut T) -> bool {
    pg_sys::equal(one.cast(), other.cast())
}

/// The cells of a list of pointers, until the list's length changes.
pub unsafe fn items<'a, T>(list: *mut List) -> &'a mut [*mut T] {
    const { assert!(size_of::<pg_sys::ListCell>() == size_of::<*mut T>()) };
    let Some(list) = list.as_ref() else { return &mut [] };
    std::slice::from_raw_parts_mut(list.elements.cast(), list.length as usize)
}

pub unsafe fn list_of<T>(items: impl IntoIterator<Item = *mut T>) -> *mut List {
    items.into_iter().fold(null_mut(), |list, item| pg_sys::lappend(list, item.cast()))
}

/// The entry of the range table that a `Var` or a join tree refers to by number.
pub unsafe fn entry<'a>(query: *mut Query, number: usize) -> Option<&'a mut RangeTblEntry> {
    items::<RangeTblEntry>((*query).rtable).get(number.checked_sub(1)?)?.as_mut()
}

/// This query, and those that it is a subquery of.
pub unsafe fn levels(root: *mut PlannerInfo) -> impl Iterator<Item = *mut PlannerInfo> + Clone {
    std::iter::successors(Some(root), |&it| Some((*it).parent_root).filter(|it| !it.is_null()))
}

/// `None` gives NULL. The type must be one that has no collation, or `text`.
pub unsafe fn constant<T: IntoDatum>(value: T) -> *mut Node {
    constant_of_type(T::type_oid(), value.into_datum())
}

pub unsafe fn constant_of_type(type_: Oid, datum: Option<pg_sys::Datum>) -> *mut Node {
    let node = pg_sys::makeNullConst(type_, -1, pg_sys::get_typcollation(type_));
    if let Some(datum) = datum {
        ((*node).constvalue, (*node).constisnull) = (datum, false);
    }
    node.cast()
}

/// The built-in operator that compares two `bigint`s in the way of a B-tree strategy.
pub unsafe fn bigint_operator(strategy: u32) -> Oid {
    let family = pg_sys::INTEGER_BTREE_FAM_OID;
    pg_sys::get_opfamily_member(family, pg_sys::INT8OID, pg_sys::INT8OID, strategy as i16)
}

/// The B-tree strategy of an operator that compares dates or times, or else 0.
pub unsafe fn time_strategy(operator: Oid) -> u32 {
    /// `datetime_ops`, for which PostgreSQL has no macro.
    const FAMILY: Oid = Oid::from_u32(434);
    pg_sys::get_op_opfamily_strategy(operator, FAMILY) as u32
}

pub unsafe fn operation(operator: Oid, left: *mut Node, right: *mut Node) -> *mut Node {
    let (left, right, none) = (left.cast(), right.cast(), pg_sys::InvalidOid);
    let node = pg_sys::make_opclause(operator, pg_sys::BOOLOID, false, left, right, none, none);
    pg_sys::set_opfuncid(node.cast());
    node.cast()
}

pub unsafe fn function_call(function: Oid, result: Oid, arguments: Vec<*mut Node>) -> *mut Node {
    let call = make::<pg_sys::FuncExpr>();
    (call.funcid, call.funcresulttype) = (function, result);
    (call.args, call.location) = (list_of(arguments), -1);
    (&raw mut *call).cast()
}

pub unsafe fn is_not_null(value: *mut Node) -> *mut Node {
    let test = make::<pg_sys::NullTest>();
    (test.arg, test.location) = (value.cast(), -1);
    test.nulltesttype = pg_sys::NullTestType::IS_NOT_NULL;
    (&raw mut *test).cast()
}

type Visitor<'a> = &'a dyn Fn(*mut Node) -> bool;

/// Whether `visit` says yes to a child of `node`. It has to recurse by itself.
pub unsafe fn any_child(node: *mut Node, mut visit: Visitor) -> bool {
    #[pgrx::pg_guard]
    unsafe extern "C-unwind" fn walker(node: *mut Node, visit: *mut c_void) -> bool {
        !node.is_null() && (*visit.cast::<Visitor>())(node)
    }
    let visit = (&raw mut visit).cast();
    match cast::<Query>(node) {
        Some(query) => pg_sys::query_tree_walker(query, Some(walker), visit, 0),
        None => pg_sys::expression_tree_walker(node, Some(walker), visit),
    }
}

/// Whether `visit` says yes to `node`, or to any node below it.
pub unsafe fn any_node(node: *mut Node, visit: Visitor) -> bool {
    visit(node) || any_child(node, &|child| any_node(child, visit))
}
