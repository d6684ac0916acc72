//! Finds the tables on which PostgreSQL can use `snowflake_time(id, layout)` as it stands: in an
//! index, a partition key, or the CHECK constraint of a child table. Their queries are left alone.
//!
//! `pg_depend` lists every such use, so there is no need to open and lock each partition.

use super::nodes::{any_node, cast, entry, equal};
use super::support::{Planning, TimeCall};
use pgrx::pg_sys::{self, Datum, Node, Oid, SysCacheIdentifier as Cache};
use std::ffi::CStr;

// pgrx has no names for these.
const PG_DEPEND: Oid = Oid::from_u32(2608);
const PG_DEPEND_BY_REFERENCE: Oid = Oid::from_u32(2674);
const PG_CONSTRAINT: Oid = Oid::from_u32(2606);
const PG_PARTITIONED_TABLE: Oid = Oid::from_u32(3350);

/// The first two columns of `pg_depend`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Dependent {
    catalog: Oid,
    object: Oid,
}

pub unsafe fn is_keyed_on_time(planning: &Planning, call: TimeCall) -> bool {
    // The form without a layout is not IMMUTABLE, so none of them can use it.
    let Some(layout) = call.layout else { return false };
    let queried = entry(planning.query, (*call.column).varno as usize);
    let Some(queried) = queried.filter(|it| it.rtekind == pg_sys::RTEKind::RTE_RELATION) else {
        // A subquery is asked again when the condition reaches its tables.
        return true;
    };
    let column = pg_sys::get_attname(queried.relid, (*call.column).varattno, false);
    let holds_call = |table: Oid, expression: Datum| {
        let text = pg_sys::text_to_cstring(expression.cast_mut_ptr());
        any_node(pg_sys::stringToNode(text).cast(), &|node| {
            planning.time_call(node).is_some_and(|it| {
                (*it.column).varattno == pg_sys::get_attnum(table, column)
                    && it.layout.is_some_and(|other| may_be_equal(layout, other))
            })
        })
    };
    let is_child = |table| queried.inh && table != queried.relid && inherits(table, queried.relid);
    let is_scanned = |table| table == queried.relid || is_child(table);
    dependents((*call.node).funcid).into_iter().any(|Dependent { catalog, object }| {
        let serves =
            |cache, catalog, owner, expressions: &[&CStr], counts: &dyn Fn(Oid) -> bool| {
                with_row(cache, catalog, object, |column| {
                    let table = Oid::from(column(owner)?.value() as u32);
                    let mut expressions = expressions.iter().filter_map(|name| column(name));
                    Some(counts(table) && expressions.any(|it| holds_call(table, it)))
                })
            };
        if catalog == PG_CONSTRAINT {
            let is_partitioned = queried.relkind as u8 == pg_sys::RELKIND_PARTITIONED_TABLE;
            !is_partitioned
                && serves(Cache::CONSTROID, catalog, c"conrelid", &[c"conbin"], &is_child)
        } else if catalog == pg_sys::RelationRelationId {
            let (indexes, keys) = (pg_sys::IndexRelationId, PG_PARTITIONED_TABLE);
            serves(Cache::INDEXRELID, indexes, c"indrelid", &[c"indexprs", c"indpred"], &is_scanned)
                || serves(Cache::PARTRELID, keys, c"partrelid", &[c"partexprs"], &is_scanned)
        } else {
            false
        }
    })
}

/// A stored expression has not been simplified, so it may yet turn into the query's constant.
unsafe fn may_be_equal(in_query: *mut Node, stored: *mut Node) -> bool {
    cast::<pg_sys::Const>(stored).is_none() || equal(in_query, stored)
}

unsafe fn inherits(table: Oid, ancestor: Oid) -> bool {
    let [child, parent] = [table, ancestor].map(|it| pg_sys::get_rel_type_id(it));
    crate::pg::sys::externs::type_inherits_from(child, parent)
}

unsafe fn dependents(function: Oid) -> Vec<Dependent> {
    let mut keys = [pg_sys::ScanKeyData::default(); 2];
    let wanted = [(c"refclassid", pg_sys::ProcedureRelationId), (c"refobjid", function)];
    for (key, (column, value)) in keys.iter_mut().zip(wanted) {
        let column = pg_sys::get_attnum(PG_DEPEND, column.as_ptr());
        let strategy = pg_sys::BTEqualStrategyNumber as u16;
        pg_sys::ScanKeyInit(key, column, strategy, pg_sys::F_OIDEQ.into(), value.into());
    }
    let (lock, latest) = (pg_sys::AccessShareLock as i32, std::ptr::null_mut());
    let catalog = pg_sys::table_open(PG_DEPEND, lock);
    let scan = pg_sys::systable_beginscan(
        catalog,
        PG_DEPEND_BY_REFERENCE,
        true,
        latest,
        2,
        keys.as_mut_ptr(),
    );
    let next = || {
        pg_sys::heap_tuple_get_struct::<Dependent>(pg_sys::systable_getnext(scan)).as_ref().copied()
    };
    let dependents = std::iter::from_fn(next).collect();
    pg_sys::systable_endscan(scan);
    pg_sys::table_close(catalog, lock);
    dependents
}

/// Lets `test` read a catalog's row by the names of its columns, whose numbers vary by version.
unsafe fn with_row(
    cache: Cache::Type,
    catalog: Oid,
    key: Oid,
    test: impl FnOnce(&dyn Fn(&CStr) -> Option<Datum>) -> Option<bool>,
) -> bool {
    let row = pg_sys::SearchSysCache1(cache as i32, key.into());
    if row.is_null() {
        return false;
    }
    let passes = test(&|name| {
        let (column, mut is_null) = (pg_sys::get_attnum(catalog, name.as_ptr()), false);
        let value = pg_sys::SysCacheGetAttr(cache as i32, row, column, &mut is_null);
        (!is_null).then_some(value)
    });
    pg_sys::ReleaseSysCache(row);
    passes == Some(true)
}
