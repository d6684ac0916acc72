//! Arguments and results for which pgrx's own types won't do.

use crate::id::error::Code;
use crate::id::time::{self, Instant, POSTGRES_EPOCH_MS};
use crate::pg::call::{Call, no_sql_type};
use crate::pg::sys::report;
use pgrx::callconv::{BoxRet, FcInfo};
use pgrx::datum::{Datum, Range, RangeBound, TimestampWithTimeZone};
use pgrx::pg_sys::{self, Oid};
use pgrx::{IntoDatum, PgTupleDesc};
use std::ops::RangeInclusive;

/// The result of a function with OUT parameters, as a tuple. pgrx has that only for sets.
pub struct Record<T>(pub T);

no_sql_type!(Record<T>, T);

macro_rules! record_of {
    ($($type:ident $index:tt),*) => {
        // SAFETY: `form` checks the columns against the function's declaration.
        unsafe impl<$($type: IntoDatum),*> BoxRet for Record<($($type,)*)> {
            unsafe fn box_into<'fcx>(self, info: &mut FcInfo<'fcx>) -> Datum<'fcx> {
                let types = [$($type::type_oid()),*];
                // SAFETY: pgrx passes the call that is in progress.
                unsafe { form(info, types, [$(self.0.$index.into_datum()),*]) }
            }
        }
    };
}
record_of!(A 0, B 1, C 2, D 3);
record_of!(A 0, B 1, C 2, D 3, E 4);
record_of!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9);

/// # Safety
/// `info` is a call that is in progress, of a function that returns no set.
unsafe fn form<'fcx, const N: usize>(
    info: &mut FcInfo<'fcx>,
    types: [Oid; N],
    columns: [Option<pg_sys::Datum>; N],
) -> Datum<'fcx> {
    let mut values = columns.map(|column| column.unwrap_or(pg_sys::Datum::null()));
    let mut nulls = columns.map(|column| column.is_none());
    // SAFETY: the row type has these columns, and lasts as the cache does.
    unsafe {
        let call = Call::from_raw(info.as_mut_ptr());
        let row_type = call.cache().row_type.get().unwrap_or_else(|| {
            call.memory().switch_to(|_| declared_row_type(info.as_mut_ptr(), &types))
        });
        call.cache().row_type.set(Some(row_type));
        let row = pg_sys::heap_form_tuple(row_type, values.as_mut_ptr(), nulls.as_mut_ptr());
        info.return_raw_datum(pg_sys::HeapTupleHeaderGetDatum((*row).t_data))
    }
}

/// # Safety
/// `info` is a call that is in progress.
unsafe fn declared_row_type(info: pg_sys::FunctionCallInfo, types: &[Oid]) -> pg_sys::TupleDesc {
    let mut row_type = std::ptr::null_mut();
    // SAFETY: the caller's promise. The result is null unless the function returns a row.
    unsafe {
        pg_sys::get_call_result_type(info, std::ptr::null_mut(), &mut row_type);
        let matches = !row_type.is_null() && {
            let declared = PgTupleDesc::from_pg_unchecked(row_type);
            declared.iter().map(|column| column.atttypid).eq(types.iter().copied())
        };
        if !matches {
            report::raise(
                Code::DatatypeMismatch
                    .error("the declared result of a pg_snowflake function is not the library's")
                    .hint("Install the library and the SQL scripts of one version."),
            );
        }
        pg_sys::BlessTupleDesc(row_type)
    }
}

/// Text in the server's encoding, which need not be UTF-8.
pub struct RawText(pub Vec<u8>);

impl IntoDatum for RawText {
    fn into_datum(self) -> Option<pg_sys::Datum> {
        // Text and bytea are stored alike.
        self.0.into_datum()
    }

    fn type_oid() -> Oid {
        pg_sys::TEXTOID
    }
}

pub fn instant(at: TimestampWithTimeZone) -> Instant {
    time::instant(at.into_inner())
}

pub fn instants(period: Range<TimestampWithTimeZone>) -> RangeInclusive<Instant> {
    let (earliest, latest) = (Instant::from(i64::MIN) * 2, Instant::from(i64::MAX) * 2);
    let Some((lower, upper)) = period.into_inner() else { return latest..=earliest };
    let last_inside = |bound, unbounded, inward: Instant| match bound {
        RangeBound::Infinite => unbounded,
        RangeBound::Inclusive(at) => instant(at),
        RangeBound::Exclusive(at) => instant(at) + inward,
    };
    last_inside(lower, earliest, 1)..=last_inside(upper, latest, -1)
}

/// As PostgreSQL counts. Every time in a layout fits.
#[inline]
pub fn postgres_us(unix_ms: i64) -> pg_sys::TimestampTz {
    (unix_ms - POSTGRES_EPOCH_MS) * 1000
}

pub fn timestamptz(unix_ms: i64) -> TimestampWithTimeZone {
    TimestampWithTimeZone::try_from(postgres_us(unix_ms)).expect("a layout fits timestamptz")
}
