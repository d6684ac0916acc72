//! PostgreSQL's calling convention: arguments, results, and what a call site keeps between rows.
//!
//! The declarations in sql/ fix each function's types, and all that take arguments are STRICT.
//! The accessors here rely on both.

use super::report;
use crate::id::error::Result;
use crate::id::generator::Permit;
use crate::id::layout::Layout;
use crate::id::time::{Instant, POSTGRES_EPOCH_MS};
use pgrx::pg_sys::{self, Datum, FunctionCallInfo, Oid};
use std::ops::RangeInclusive;

/// Exports `pg_snowflake_NAME`. `fast`, if given, runs first and must neither fail nor panic.
macro_rules! export {
    ($name:ident) => {
        export!($name, fast = |_| None);
    };
    ($name:ident, fast = $fast:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!("pg_finfo_pg_snowflake_", stringify!($name)))]
            extern "C" fn info() -> &'static pgrx::pg_sys::Pg_finfo_record {
                &pgrx::pg_sys::Pg_finfo_record { api_version: 1 }
            }

            #[unsafe(export_name = concat!("pg_snowflake_", stringify!($name)))]
            extern "C-unwind" fn entry(mut call: Call) -> pgrx::pg_sys::Datum {
                $fast(&mut call).unwrap_or_else(|| call.guarded($name))
            }
        };
    };
}
pub(super) use export;

/// Only PostgreSQL makes one, by calling an exported function.
#[repr(transparent)]
pub struct Call(FunctionCallInfo);

/// Lives as long as one execution of the expression that holds the call.
#[derive(Default)]
pub struct Site {
    pub permit: Permit,
    pub layout: Option<(Layout, LayoutSource)>,
    row_type: Option<pg_sys::TupleDesc>,
}

/// What must stay the same for a site's layout to stay right.
pub enum LayoutSource {
    Argument(Vec<u8>),
    Statement(pg_sys::TimestampTz),
}

impl Call {
    #[inline(never)]
    pub fn guarded(mut self, function: fn(&mut Self) -> Result<Datum>) -> Datum {
        let run = || function(&mut self).unwrap_or_else(|error| report::raise(error));
        // SAFETY: our caller is the exported function, which has nothing to drop.
        unsafe { pg_sys::panic::pgrx_extern_c_guard(run) }
    }

    #[inline]
    fn info(&self) -> &pg_sys::FunctionCallInfoBaseData {
        // SAFETY: valid for the whole call.
        unsafe { &*self.0 }
    }

    #[inline]
    fn function(&self) -> &pg_sys::FmgrInfo {
        // SAFETY: every call from SQL has one.
        unsafe { &*self.info().flinfo }
    }

    /// The extension's schema.
    pub fn schema(&self) -> Oid {
        // SAFETY: a catalog lookup, inside a transaction.
        unsafe { pg_sys::get_func_namespace(self.function().fn_oid) }
    }

    #[inline]
    fn argument(&self, index: usize) -> Option<Datum> {
        // SAFETY: the array has `nargs` elements.
        let arguments = unsafe { (*self.0).args.as_slice(self.info().nargs as usize) };
        arguments.get(index).map(|argument| argument.value)
    }

    #[inline]
    pub fn bigint(&self, index: usize) -> i64 {
        self.argument(index).map_or(0, |datum| datum.value() as i64)
    }

    pub fn integer(&self, index: usize) -> i32 {
        self.bigint(index) as i32
    }

    pub fn boolean(&self, index: usize) -> bool {
        self.bigint(index) != 0
    }

    pub fn pointer<T>(&self, index: usize) -> *mut T {
        self.argument(index).map_or(std::ptr::null_mut(), Datum::cast_mut_ptr)
    }

    pub fn instant(&self, index: usize) -> Instant {
        to_instant(self.bigint(index))
    }

    /// The instants in a `tstzrange`.
    pub fn period(&self, index: usize) -> RangeInclusive<Instant> {
        let (mut lower, mut upper) = (pg_sys::RangeBound::default(), pg_sys::RangeBound::default());
        let mut is_empty = false;
        // SAFETY: the argument is a tstzrange.
        unsafe {
            let range = pg_sys::pg_detoast_datum(self.pointer(index));
            let flags = pg_sys::TYPECACHE_RANGE_INFO as i32;
            let range_type = pg_sys::lookup_type_cache(pg_sys::TSTZRANGEOID, flags);
            pg_sys::range_deserialize(
                range_type,
                range.cast(),
                &mut lower,
                &mut upper,
                &mut is_empty,
            );
        }
        let instant = |bound: pg_sys::RangeBound, infinity, inward: Instant| match bound {
            _ if is_empty => -to_instant(infinity),
            _ if bound.infinite => to_instant(infinity),
            _ => to_instant(bound.val.value() as i64) + if bound.inclusive { 0 } else { inward },
        };
        instant(lower, i64::MIN, 1)..=instant(upper, i64::MAX, -1)
    }

    /// A text argument, if the form that was called has it.
    pub fn text(&self, index: usize) -> Option<&[u8]> {
        let text = self.argument(index)?.cast_mut_ptr();
        // SAFETY: the argument is text, and a detoasted copy lasts until the next row.
        Some(unsafe { pgrx::varlena_to_byte_slice(pg_sys::pg_detoast_datum_packed(text)) })
    }

    /// A text argument, if it is there and can be read without calling PostgreSQL.
    #[inline]
    pub fn plain_text(&self, index: usize) -> Option<&[u8]> {
        let text = self.argument(index)?.cast_mut_ptr();
        // SAFETY: the argument is text, and its header says whether the bytes follow.
        unsafe {
            let is_plain = pgrx::varatt_is_4b_u(text)
                || (pgrx::varatt_is_1b(text) && !pgrx::varatt_is_1b_e(text));
            is_plain.then(|| pgrx::varlena_to_byte_slice(text))
        }
    }

    #[inline]
    pub fn existing_site(&self) -> Option<&Site> {
        // SAFETY: a function that has a site stores nothing else there.
        unsafe { self.function().fn_extra.cast::<Site>().as_ref() }
    }

    pub fn site(&mut self) -> &mut Site {
        // SAFETY: as above. The memory context drops the site along with the function's record.
        unsafe {
            let function = &mut *(*self.0).flinfo;
            if function.fn_extra.is_null() {
                let mut memory = pgrx::PgMemoryContexts::For(function.fn_mcxt);
                function.fn_extra = memory.leak_and_drop_on_delete(Site::default()).cast();
            }
            &mut *function.fn_extra.cast()
        }
    }

    /// The result of a function with OUT parameters.
    pub fn row<const N: usize>(&mut self, columns: [Option<Datum>; N]) -> Datum {
        let (info, memory) = (self.0, self.function().fn_mcxt);
        let mut values = columns.map(|column| column.unwrap_or(Datum::null()));
        let mut nulls = columns.map(|column| column.is_none());
        // SAFETY: the columns are those of the declaration, and the row type lasts as the site does.
        unsafe {
            let row_type = *self.site().row_type.get_or_insert_with(|| {
                pgrx::PgMemoryContexts::For(memory).switch_to(|_| {
                    let mut row_type = std::ptr::null_mut();
                    pg_sys::get_call_result_type(info, std::ptr::null_mut(), &mut row_type);
                    pg_sys::BlessTupleDesc(row_type)
                })
            });
            let row = pg_sys::heap_form_tuple(row_type, values.as_mut_ptr(), nulls.as_mut_ptr());
            pg_sys::HeapTupleHeaderGetDatum((*row).t_data)
        }
    }

    /// The state of a set-returning function, once [`Self::start_set`] has made it.
    #[inline]
    pub fn set_state<T: Copy>(&mut self) -> Option<&mut T> {
        // SAFETY: a set-returning function has no site, and one type of state.
        unsafe {
            let context = self.function().fn_extra.cast::<pg_sys::FuncCallContext>().as_ref()?;
            context.user_fctx.cast::<T>().as_mut()
        }
    }

    pub fn start_set<T: Copy>(&mut self, state: T) {
        // SAFETY: PostgreSQL checks that a set is accepted here, and frees the state at its end.
        unsafe {
            let context = &mut *pg_sys::init_MultiFuncCall(self.0);
            context.user_fctx =
                pg_sys::MemoryContextAlloc(context.multi_call_memory_ctx, size_of::<T>());
            context.user_fctx.cast::<T>().write(state);
        }
    }

    /// The next member of a started set.
    #[inline]
    pub fn set_member(&mut self, member: Datum) -> Datum {
        // SAFETY: the set is started.
        unsafe {
            (*self.info().resultinfo.cast::<pg_sys::ReturnSetInfo>()).isDone =
                pg_sys::ExprDoneCond::ExprMultipleResult;
        }
        member
    }

    pub fn end_set(&mut self) -> Datum {
        // SAFETY: the set is started.
        unsafe {
            pgrx::srf_return_done(self.0, self.function().fn_extra.cast());
            pgrx::pg_return_null(self.0)
        }
    }
}

fn to_instant(timestamptz: i64) -> Instant {
    Instant::from(timestamptz) + Instant::from(POSTGRES_EPOCH_MS) * 1000
}

/// Every time in a layout fits.
#[inline]
pub fn timestamptz(unix_ms: i64) -> Datum {
    ((unix_ms - POSTGRES_EPOCH_MS) * 1000).into()
}

/// Names the client's statement that is running.
#[inline]
pub fn statement() -> pg_sys::TimestampTz {
    // It returns a global and cannot fail, so it can do without pgrx's error guard.
    unsafe extern "C" {
        safe fn GetCurrentStatementStartTimestamp() -> pg_sys::TimestampTz;
    }
    GetCurrentStatementStartTimestamp()
}
