//! The nodes that can be read, and their fields, under PostgreSQL's names.

use super::{Ref, Root, Tree};
use pgrx::list::List;
use pgrx::pg_sys::{self, *};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};

/// # Safety
/// A node for whose tag `has` is true is a `Self`.
pub unsafe trait Tagged {
    fn has(tag: NodeTag) -> bool;
}

// SAFETY: every node begins as this does.
unsafe impl Tagged for Node {
    fn has(_: NodeTag) -> bool {
        true
    }
}

/// What safe code sees of a field whose type in C is `Raw`.
pub(super) trait Field<Raw> {
    /// # Safety
    /// A pointer is null, or a node or list that is live for as long as the result.
    unsafe fn read(raw: Raw) -> Self;

    fn into_raw(self) -> Raw;
}

impl<T: Copy> Field<T> for T {
    unsafe fn read(raw: T) -> T {
        raw
    }

    fn into_raw(self) -> T {
        self
    }
}

impl<R, T: Tagged> Field<*mut R> for Option<Ref<'_, T>> {
    unsafe fn read(raw: *mut R) -> Self {
        Ref::<Node>(NonNull::new(raw.cast())?, PhantomData).cast()
    }

    fn into_raw(self) -> *mut R {
        self.map_or(null_mut(), Field::into_raw)
    }
}

impl<R, T: Tagged> Field<*mut R> for Ref<'_, T> {
    unsafe fn read(raw: *mut R) -> Self {
        // SAFETY: the caller's promise.
        unsafe { <Option<Self>>::read(raw) }.expect("a node has the type that its place requires")
    }

    fn into_raw(self) -> *mut R {
        self.raw().cast()
    }
}

impl<R, T: Field<*mut c_void>> Field<*mut R> for Vec<T> {
    unsafe fn read(raw: *mut R) -> Self {
        // SAFETY: the caller's promise.
        unsafe { with_list(raw.cast(), |list| list.iter().map(|&item| T::read(item)).collect()) }
    }

    fn into_raw(self) -> *mut R {
        // SAFETY: it only allocates.
        let append = |list, item: T| unsafe { lappend(list, item.into_raw()) };
        self.into_iter().fold(null_mut(), append).cast()
    }
}

/// # Safety
/// `list` is null or a live node, which `read` doesn't change.
pub(super) unsafe fn with_list<T>(
    list: *mut pg_sys::List,
    read: impl FnOnce(List<*mut c_void>) -> T,
) -> T {
    pgrx::memcx::current_context(|context| {
        // SAFETY: the caller's promise.
        read(unsafe { List::downcast_ptr_in_memcx(list, context) }.expect("a list of nodes"))
    })
}

/// `field / setter` can be written as well as read.
macro_rules! nodes {
    ($($type:ident $tag:ident { $($field:ident $(/ $setter:ident)?: $seen_as:ty),* $(,)? })*) => {$(
        // SAFETY: the tag is the one that is named after the type.
        unsafe impl Tagged for pg_sys::$type {
            fn has(tag: NodeTag) -> bool {
                tag == NodeTag::$tag
            }
        }

        #[allow(non_snake_case, clippy::extra_unused_lifetimes)]
        impl<'p> Ref<'p, pg_sys::$type> {$(
            #[inline]
            pub fn $field(self) -> $seen_as {
                // SAFETY: live, as are the nodes that it points to.
                unsafe { Field::read((*self.raw()).$field) }
            }

            $(pub fn $setter(self, value: $seen_as) {
                // SAFETY: live, and nothing holds a reference to it.
                unsafe { (*self.raw()).$field = value.into_raw() }
            })?
        )*}
    )*};
}
pub(super) use nodes;

type Refs<'p, T> = Vec<Ref<'p, T>>;
type Trees<'p> = Vec<Tree<'p>>;

// Expressions.
nodes! {
    BoolExpr T_BoolExpr { boolop: BoolExprType::Type, args: Trees<'p> }
    Const T_Const {}
    FuncExpr T_FuncExpr { funcid / set_funcid: Oid, args: Trees<'p> }
    NullTest T_NullTest { arg: Tree<'p>, nulltesttype: NullTestType::Type }
    OpExpr T_OpExpr { opno: Oid, args: Trees<'p> }
    RelabelType T_RelabelType { arg: Tree<'p> }
    SubLink T_SubLink { subLinkType: SubLinkType::Type }
    Var T_Var { varno: i32, varattno: AttrNumber, varlevelsup: Index }
}

// Queries. Conditions are lists once the planner has simplified them.
nodes! {
    Query T_Query {
        commandType: CmdType::Type,
        hasAggs: bool,
        hasModifyingCTE: bool,
        hasTargetSRFs: bool,
        hasWindowFuncs: bool,
        rtable: Refs<'p, RangeTblEntry>,
        jointree: Ref<'p, FromExpr>,
        groupClause: Trees<'p>,
        groupingSets: Option<Tree<'p>>,
        distinctClause: Trees<'p>,
        sortClause / set_sortClause: Refs<'p, SortGroupClause>,
        limitOption: LimitOption::Type,
    }
    FromExpr T_FromExpr { fromlist: Trees<'p>, quals / set_quals: Trees<'p> }
    JoinExpr T_JoinExpr {
        jointype: JoinType::Type,
        larg: Tree<'p>,
        rarg: Tree<'p>,
        quals / set_quals: Trees<'p>,
    }
    RangeTblRef T_RangeTblRef { rtindex: i32 }
    RangeTblEntry T_RangeTblEntry {
        rtekind: RTEKind::Type,
        relid: Oid,
        inh: bool,
        tablesample: Option<Tree<'p>>,
        securityQuals / set_securityQuals: Vec<Trees<'p>>,
    }
    SortGroupClause T_SortGroupClause { sortop: Oid, nulls_first: bool }
}

// The planner's own.
nodes! {
    PlannerInfo T_PlannerInfo {
        parse: Ref<'p, Query>,
        glob: Ref<'p, PlannerGlobal>,
        parent_root: Option<Root<'p>>,
        hasHavingQual: bool,
        sort_pathkeys: Refs<'p, PathKey>,
        append_rel_list: Refs<'p, AppendRelInfo>,
        qual_security_level / set_qual_security_level: Index,
    }
    PlannerGlobal T_PlannerGlobal {}
    RelOptInfo T_RelOptInfo {
        reloptkind: RelOptKind::Type,
        relid: Index,
        rtekind: RTEKind::Type,
        indexlist: Refs<'p, IndexOptInfo>,
        baserestrictinfo / set_baserestrictinfo: Refs<'p, RestrictInfo>,
        joininfo: Refs<'p, RestrictInfo>,
    }
    AppendRelInfo T_AppendRelInfo { parent_relid: Index, child_relid: Index }
    RestrictInfo T_RestrictInfo {
        clause: Tree<'p>,
        orclause: Option<Tree<'p>>,
        security_level: Index,
        norm_selec / set_norm_selec: f64,
        outer_selec / set_outer_selec: f64,
    }
    IndexOptInfo T_IndexOptInfo { indpred: Option<Tree<'p>>, predOK: bool }
    PathKey T_PathKey { pk_eclass: Ref<'p, EquivalenceClass> }
    EquivalenceClass T_EquivalenceClass { ec_members: Refs<'p, EquivalenceMember> }
    EquivalenceMember T_EquivalenceMember { em_expr: Tree<'p> }
}
