//! Reading the catalogs. No table is opened or locked, so a partition that is pruned stays so.

use super::fields::Field;
use super::{Root, Tree};
use crate::pg::sys::BackendLocal;
use pgrx::pg_sys::{self, AttrNumber, Datum, Oid, SysCacheIdentifier as Cache};
use std::ffi::{CStr, CString};
use std::ptr::null_mut;

/// A catalog, and an index of it whose first column holds a table's OID. pgrx names few of them.
struct ByTable {
    catalog: u32,
    index: u32,
    column: &'static CStr,
}

const PG_CONSTRAINT: ByTable = ByTable { catalog: 2606, index: 2665, column: c"conrelid" };
const PG_INDEX: ByTable = ByTable { catalog: 2610, index: 2678, column: c"indrelid" };
const PG_INHERITS: ByTable = ByTable { catalog: 2611, index: 2187, column: c"inhparent" };
const PG_PARTITIONED_TABLE: ByTable = ByTable { catalog: 3350, index: 3351, column: c"partrelid" };

/// Reads a column of a catalog's row by its name, since the numbers vary by version.
type Row<'a> = &'a dyn Fn(&CStr) -> Option<Datum>;

impl<'p> Root<'p> {
    fn scan(self, by: ByTable, table: Oid, mut visit: impl FnMut(Row)) {
        pgrx::check_for_interrupts!();
        let (lock, latest) = (pg_sys::AccessShareLock as i32, null_mut());
        let (mut key, strategy) = (Default::default(), pg_sys::BTEqualStrategyNumber as u16);
        // SAFETY: live. A row is read only until the next is fetched.
        unsafe {
            let catalog = pg_sys::table_open(by.catalog.into(), lock);
            let number = |column: &CStr| pg_sys::SPI_fnumber((*catalog).rd_att, column.as_ptr());
            let (column, equal) = (number(by.column) as AttrNumber, pg_sys::F_OIDEQ.into());
            pg_sys::ScanKeyInit(&mut key, column, strategy, equal, table.into());
            let scan =
                pg_sys::systable_beginscan(catalog, by.index.into(), true, latest, 1, &mut key);
            while let row = pg_sys::systable_getnext(scan)
                && !row.is_null()
            {
                visit(&|column| {
                    let mut is_null = true;
                    let value =
                        pg_sys::SPI_getbinval(row, (*catalog).rd_att, number(column), &mut is_null);
                    (!is_null).then_some(value)
                });
            }
            pg_sys::systable_endscan(scan);
            pg_sys::table_close(catalog, lock);
        }
    }

    /// # Safety
    /// `stored` is a `pg_node_tree`.
    unsafe fn stored_expression(self, stored: Datum) -> Tree<'p> {
        // SAFETY: live, and the caller's promise.
        unsafe { Field::read(pg_sys::stringToNode(pg_sys::text_to_cstring(stored.cast_mut_ptr()))) }
    }

    /// Simplifies an expression that is no part of the query, as the planner does before it uses
    /// one. That inlines SQL functions, which can raise an error.
    pub fn inlined(self, stored: Tree<'p>) -> Tree<'p> {
        // SAFETY: live.
        unsafe { Field::read(pg_sys::eval_const_expressions(null_mut(), stored.raw())) }
    }

    /// Those of the table's indexes, their predicates and its partition key.
    pub fn key_expressions(self, table: Oid) -> Vec<Tree<'p>> {
        let mut found = Vec::new();
        // SAFETY: the three columns have that type.
        let mut add =
            |it: Option<_>| found.extend(it.map(|it| unsafe { self.stored_expression(it) }));
        self.scan(PG_INDEX, table, |row| {
            [c"indexprs", c"indpred"].map(row).into_iter().for_each(&mut add)
        });
        self.scan(PG_PARTITIONED_TABLE, table, |row| add(row(c"partexprs")));
        found
    }

    pub fn own_checks(self, table: Oid) -> Vec<Tree<'p>> {
        let mut found = Vec::new();
        self.scan(PG_CONSTRAINT, table, |row| {
            let is_own = row(c"conislocal").is_some_and(|it| it.value() != 0);
            // SAFETY: the column has that type.
            found.extend(
                row(c"conbin").filter(|_| is_own).map(|it| unsafe { self.stored_expression(it) }),
            );
        });
        found
    }

    pub fn children(self, table: Oid) -> Vec<Oid> {
        let mut found = Vec::new();
        self.scan(PG_INHERITS, table, |row| {
            found.extend(row(c"inhrelid").map(|it| Oid::from(it.value() as u32)));
        });
        found
    }

    pub fn column_name(self, table: Oid, column: AttrNumber) -> Option<CString> {
        // SAFETY: live. The result is null or a C string.
        unsafe {
            let name = pg_sys::get_attname(table, column, true);
            (!name.is_null()).then(|| CStr::from_ptr(name).into())
        }
    }

    /// Rises whenever a table, an index or a constraint is made, dropped, attached or detached.
    pub fn schema_changes(self) -> u64 {
        static COUNT: BackendLocal<u64> = BackendLocal::new(0);
        extern "C-unwind" fn count(_: Datum, _: i32, _: u32) {
            COUNT.set(COUNT.get() + 1);
        }
        if COUNT.get() == 0 {
            COUNT.set(1);
            // Each such change touches one of these. A callback for the relation cache would be more
            // exact, but a backend has room for only ten, and ends if it is given more.
            for cache in [Cache::ATTNUM, Cache::CONSTROID] {
                // SAFETY: the callback cannot fail.
                unsafe {
                    pg_sys::CacheRegisterSyscacheCallback(cache as _, Some(count), Datum::null())
                };
            }
        }
        COUNT.get()
    }

    pub fn function_named(self, schema: Oid, name: &CStr, types: &[Oid]) -> Option<Oid> {
        // SAFETY: live, and these are the cache's keys.
        let oid = unsafe {
            pg_sys::GetSysCacheOid(
                Cache::PROCNAMEARGSNSP as _,
                pg_sys::Anum_pg_proc_oid as AttrNumber,
                name.as_ptr().into(),
                pg_sys::buildoidvector(types.as_ptr(), types.len() as i32).into(),
                schema.into(),
                Datum::null(),
            )
        };
        (oid != Oid::INVALID).then_some(oid)
    }

    pub fn support_of(self, function: Oid) -> Option<Oid> {
        // SAFETY: live.
        Some(unsafe { pg_sys::get_func_support(function) }).filter(|&it| it != Oid::INVALID)
    }

    /// The built-in operator that compares two `bigint`s in the way of a B-tree strategy.
    pub fn bigint_operator(self, strategy: u32) -> Oid {
        let (family, bigint) = (pg_sys::INTEGER_BTREE_FAM_OID, pg_sys::INT8OID);
        // SAFETY: live.
        unsafe { pg_sys::get_opfamily_member(family, bigint, bigint, strategy as i16) }
    }

    /// The B-tree strategy of an operator that compares dates or times.
    pub fn time_strategy(self, operator: Oid) -> Option<u32> {
        /// `datetime_ops`, for which PostgreSQL has no macro.
        const FAMILY: Oid = Oid::from_u32(434);
        // SAFETY: live.
        Some(unsafe { pg_sys::get_op_opfamily_strategy(operator, FAMILY) } as u32)
            .filter(|&it| it != 0)
    }

    /// Whether CHECK constraints can rule out a table that is nobody's child or branch.
    pub fn excludes_any_table(self) -> bool {
        let on = pg_sys::ConstraintExclusionType::CONSTRAINT_EXCLUSION_ON as i32;
        // SAFETY: a plain global.
        unsafe { pg_sys::constraint_exclusion == on }
    }
}
