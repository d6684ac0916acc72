//! The planner's state: its tables, its sort, its paths, and what the plan depends on.

use super::fields::{Field, Tagged, nodes, with_list};
use super::{Ref, Rel, Root, Tree, versions};
use pgrx::pg_sys::{
    self, AppendRelInfo, AttrNumber, BitmapHeapPath, Index, IndexClause, IndexOptInfo, IndexPath,
    NodeTag, Oid, PathKey, PlanInvalItem, RangeTblEntry, ScanDirection, SortGroupClause,
    TargetEntry,
};
use std::ptr::null_mut;

// These stay in this file, because the planner frees the paths that it rejects.
nodes! {
    BitmapHeapPath T_BitmapHeapPath { bitmapqual: Tree<'p> }
    IndexPath T_IndexPath {
        indexinfo: Ref<'p, IndexOptInfo>,
        indexclauses: Vec<Ref<'p, IndexClause>>,
    }
    IndexClause T_IndexClause { indexcol: AttrNumber }
    TargetEntry T_TargetEntry { ressortgroupref / set_ressortgroupref: Index }
}

/// How a B-tree index sorts its first column.
pub struct Order {
    pub column: AttrNumber,
    pub family: Oid,
    pub is_descending: bool,
    pub has_nulls_first: bool,
}

/// Tables, by the numbers that `Var`s have for them.
impl<'p> Root<'p> {
    /// This query, and those that it is a subquery of.
    pub fn levels(self) -> impl Iterator<Item = Self> + Clone {
        std::iter::successors(Some(self), |level| level.parent_root())
    }

    pub fn entry(self, number: Index) -> Option<Ref<'p, RangeTblEntry>> {
        let index = (number as usize).checked_sub(1)?;
        // SAFETY: live.
        unsafe { with_list((*self.parse().raw()).rtable, |list| Field::read(*list.get(index)?)) }
    }

    /// Those that the planner has begun on.
    pub fn rels(self) -> impl Iterator<Item = Rel<'p>> {
        // SAFETY: live.
        let count = unsafe { (*self.raw()).simple_rel_array_size };
        (1..count as Index).filter_map(move |number| self.rel(number))
    }

    pub fn rel(self, number: Index) -> Option<Rel<'p>> {
        // SAFETY: live.
        unsafe { self.element((*self.raw()).simple_rel_array, number) }
    }

    /// What ties a partition, a child or a branch of a UNION ALL to its parent.
    pub fn link(self, child: Index) -> Option<Ref<'p, AppendRelInfo>> {
        // SAFETY: live.
        unsafe { self.element((*self.raw()).append_rel_array, child) }
    }

    /// # Safety
    /// `array` is null, or one of this root's that have an element for each table.
    unsafe fn element<T: Tagged>(self, array: *mut *mut T, number: Index) -> Option<Ref<'p, T>> {
        // SAFETY: live, and the caller's promise.
        unsafe {
            let is_there =
                !array.is_null() && number < (*self.raw()).simple_rel_array_size as Index;
            is_there.then(|| Field::read(*array.add(number as usize)))?
        }
    }

    /// From 16 on, an outer join or a grouping set that can make a column NULL counts as a table.
    pub fn tables_in(self, expression: Tree<'p>) -> Vec<Index> {
        // SAFETY: live.
        let set = unsafe { pg_sys::pull_varnos(self.raw(), expression.raw()) };
        // SAFETY: the set has just been made.
        let after =
            |number| Some(unsafe { pg_sys::bms_next_member(set, number) }).filter(|&it| it >= 0);
        std::iter::successors(after(-1), |&number| after(number)).map(|it| it as Index).collect()
    }

    /// A copy that names the child's columns. It is an error if it names a column that an outer
    /// join or a grouping set can make NULL, and the child has an expression there.
    pub fn in_child(self, link: Ref<'p, AppendRelInfo>, expression: Tree<'p>) -> Tree<'p> {
        let (root, node) = (self.raw(), expression.raw());
        // SAFETY: live.
        unsafe { Field::read(pg_sys::adjust_appendrel_attrs(root, node, 1, &mut link.raw())) }
    }

    /// It evaluates what is constant, which can raise an error.
    pub fn simplified(self, expression: Tree<'p>) -> Tree<'p> {
        // SAFETY: live.
        unsafe { Field::read(pg_sys::eval_const_expressions(self.raw(), expression.raw())) }
    }

    pub fn evaluated(self, call: Tree<'p>) -> Tree<'p> {
        let (node, type_) = (call.raw().cast(), call.type_());
        // SAFETY: live.
        unsafe { Field::read(pg_sys::evaluate_expr(node, type_, -1, pg_sys::InvalidOid)) }
    }

    pub fn has_begun_on_tables(self) -> bool {
        // SAFETY: live.
        unsafe { !(*self.raw()).simple_rel_array.is_null() }
    }

    pub fn has_just_planned_a_subquery(self) -> bool {
        // SAFETY: live.
        let last: Option<Self> = unsafe {
            let subroots = (*self.glob().raw()).subroots;
            with_list(subroots, |list| Field::read(*list.get(list.len().checked_sub(1)?)?))
        };
        last.and_then(|it| it.parent_root()).is_some_and(|parent| parent.is(self))
    }
}

/// What makes a cached plan be made again.
impl Root<'_> {
    pub fn depend_on_relation(self, relation: Oid) {
        let plan = self.glob().raw();
        // SAFETY: live.
        unsafe { (*plan).relationOids = pg_sys::lappend_oid((*plan).relationOids, relation) };
    }

    /// Gives the hash by which the plan knows the function, which must not be built in.
    pub fn depend_on_function(self, function: Oid) -> u32 {
        let (cache, none) = (pg_sys::SysCacheIdentifier::PROCOID as _, pg_sys::Datum::null());
        // SAFETY: live.
        unsafe {
            pg_sys::record_plan_function_dependency(self.raw(), function);
            pg_sys::GetSysCacheHashValue(cache, function.into(), none, none, none)
        }
    }

    #[inline]
    pub fn depends_on_function(self, hash: u32) -> bool {
        // SAFETY: live, and the list is of such items.
        unsafe {
            let items = (*self.glob().raw()).invalItems;
            let is_it = |&item: &*mut _| (*<*mut _>::cast::<PlanInvalItem>(item)).hashValue == hash;
            !items.is_null() && with_list(items, |list| list.iter().any(is_it))
        }
    }

    /// Whether whoever runs this plan may call the function. The plan then depends on the answer.
    pub fn may_call(self, function: Oid) -> bool {
        self.depend_on_function(function);
        // SAFETY: live.
        unsafe {
            versions::may_call(pg_sys::ACL_ID_PUBLIC.into(), function) || {
                (*self.glob().raw()).dependsOnRole = true;
                versions::may_call(pg_sys::GetUserId(), function)
            }
        }
    }
}

/// Sorting.
impl<'p> Root<'p> {
    pub fn sorted_value(self, key: Ref<'p, SortGroupClause>) -> Tree<'p> {
        // SAFETY: live.
        unsafe {
            Field::read(pg_sys::get_sortgroupclause_expr(key.raw(), (*self.raw()).processed_tlist))
        }
    }

    /// A key in the direction of `key` that sorts by `value`, with these operators. The value is
    /// added to the query's outputs, as a hidden one, unless it is among them.
    pub fn sort_key_like(
        self,
        key: Ref<'p, SortGroupClause>,
        value: Tree<'p>,
        [sortop, eqop]: [Oid; 2],
    ) -> Ref<'p, SortGroupClause> {
        let (root, key) = (self.raw(), key.copy());
        // SAFETY: live.
        unsafe {
            let outputs: Vec<Ref<TargetEntry>> = Field::read((*root).processed_tlist);
            let mut output = pg_sys::tlist_member(value.into_raw(), (*root).processed_tlist);
            if output.is_null() {
                let position = outputs.len() as AttrNumber + 1;
                output =
                    pg_sys::makeTargetEntry(value.copy().into_raw(), position, null_mut(), true);
                (*root).processed_tlist = pg_sys::lappend((*root).processed_tlist, output.cast());
            }
            let output: Ref<TargetEntry> = Field::read(output);
            if output.ressortgroupref() == 0 {
                let last = outputs.iter().map(|it| it.ressortgroupref()).max();
                output.set_ressortgroupref(last.unwrap_or(0) + 1);
            }
            (*key.raw()).tleSortGroupRef = output.ressortgroupref();
            ((*key.raw()).sortop, (*key.raw()).eqop) = (sortop, eqop);
        }
        key
    }

    /// Offers a scan of the index, and claims that its rows come in the order of `key`.
    pub fn offer_ordered_scan(
        self,
        index: Ref<'p, IndexOptInfo>,
        key: Ref<'p, PathKey>,
        direction: ScanDirection::Type,
    ) {
        // SAFETY: live. The paths are looked at before `add_path` can free any.
        unsafe {
            let rel = (*index.raw()).rel;
            let paths: Vec<Tree> = Field::read((*rel).pathlist);
            let scan = paths.into_iter().find_map(|path| {
                let path = path.cast::<BitmapHeapPath>().map_or(path, |it| it.bitmapqual());
                let scan = path.cast::<IndexPath>()?;
                (scan.indexinfo().is(index) && (*scan.raw()).path.param_info.is_null())
                    .then_some(scan)
            });
            // A list of values for a later column could restart the scan, and so spoil the order.
            let mut conditions = scan.map_or(Vec::new(), |it| it.indexclauses());
            conditions.retain(|it| it.indexcol() == 0);
            let (none, no_outer_table) = (null_mut(), null_mut());
            let path = pg_sys::create_index_path(
                self.raw(),
                index.raw(),
                conditions.into_raw(),
                none,
                none,
                vec![key].into_raw(),
                direction,
                false,
                no_outer_table,
                1.0,
                false,
            );
            pg_sys::add_path(rel, path.cast());
        }
    }
}

impl Rel<'_> {
    /// Whether it has been proved empty, or can only be read for each row of another table.
    pub fn is_empty_or_lateral(self) -> bool {
        // SAFETY: live.
        unsafe {
            pg_sys::is_dummy_rel(self.raw())
                || pg_sys::bms_num_members((*self.raw()).lateral_relids) > 0
        }
    }
}

impl Ref<'_, IndexOptInfo> {
    pub fn order(self) -> Option<Order> {
        // SAFETY: live. An index that has an order has these arrays, and a column.
        unsafe {
            let index = self.raw();
            (!(*index).sortopfamily.is_null()).then(|| Order {
                column: *(*index).indexkeys as AttrNumber,
                family: *(*index).sortopfamily,
                is_descending: *(*index).reverse_sort,
                has_nulls_first: *(*index).nulls_first,
            })
        }
    }
}
