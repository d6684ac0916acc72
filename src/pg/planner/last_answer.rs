//! A scan's filter calls the functions of [`super::bound`] for each row, mostly with the same
//! arguments. So each call in a plan keeps its last answer, and gives it again at almost no cost.

use super::bound;
use super::nodes::{cast, items};
use crate::pg::sys::externs::GetCurrentStatementStartTimestamp;
use pgrx::pg_sys::{self, Datum, FmgrInfo, FunctionCallInfo, NullableDatum, Pg_finfo_record};

/// All that an answer depends on, if the arguments after the first are constants.
#[derive(Clone, Copy, PartialEq)]
struct Question {
    at: Datum,
    /// A zone keeps its address for as long as the session.
    zone: *mut pg_sys::pg_tz,
    /// The layout in use is read once a statement.
    statement: pg_sys::TimestampTz,
}

struct Kept {
    last: Option<(Question, NullableDatum)>,
    has_constant_arguments: bool,
    /// A copy, in which the function that works answers out has a cache of its own.
    function: FmgrInfo,
}

type Function = unsafe extern "C-unwind" fn(FunctionCallInfo) -> Datum;

// These have no guard and nothing to drop, so that an error passes through whole.

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn pg_snowflake_bound(info: FunctionCallInfo) -> Datum {
    match (*info).nargs {
        2 => answer(info, bound::snowflake_bound_wrapper),
        _ => answer(info, bound::snowflake_bound_in_wrapper),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn pg_snowflake_day_is_unbroken(info: FunctionCallInfo) -> Datum {
    answer(info, bound::snowflake_day_is_unbroken_wrapper)
}

#[unsafe(no_mangle)]
extern "C" fn pg_finfo_pg_snowflake_bound() -> &'static Pg_finfo_record {
    &Pg_finfo_record { api_version: 1 }
}

#[unsafe(no_mangle)]
extern "C" fn pg_finfo_pg_snowflake_day_is_unbroken() -> &'static Pg_finfo_record {
    pg_finfo_pg_snowflake_bound()
}

#[inline]
unsafe fn answer(info: FunctionCallInfo, work_out: Function) -> Datum {
    if (*(*info).flinfo).fn_extra.is_null() {
        start_keeping((*info).flinfo);
    }
    let kept = &mut *(*(*info).flinfo).fn_extra.cast::<Kept>();
    let question = Question {
        at: (*(*info).args.as_ptr()).value,
        zone: pg_sys::session_timezone,
        statement: GetCurrentStatementStartTimestamp(),
    };
    let answer = match kept.last {
        Some((asked, answer)) if asked == question => answer,
        _ => {
            let answer = call_as(&raw mut kept.function, info, work_out);
            kept.last = kept.has_constant_arguments.then_some((question, answer));
            answer
        }
    };
    (*info).isnull = answer.isnull;
    answer.value
}

#[pgrx::pg_guard]
unsafe extern "C-unwind" fn start_keeping(function: *mut FmgrInfo) {
    let is_constant = |&argument: &_| cast::<pg_sys::Const>(argument).is_some();
    let has_constant_arguments = cast::<pg_sys::FuncExpr>((*function).fn_expr)
        .is_some_and(|call| items(call.args).iter().skip(1).all(is_constant));
    let kept = pg_sys::MemoryContextAlloc((*function).fn_mcxt, size_of::<Kept>()).cast::<Kept>();
    kept.write(Kept { last: None, has_constant_arguments, function: *function });
    (*function).fn_extra = kept.cast();
}

/// Works on a copy of the call, which an error may then leave in any state.
#[inline(never)]
unsafe fn call_as(function: *mut FmgrInfo, info: FunctionCallInfo, run: Function) -> NullableDatum {
    #[repr(C)]
    struct WithArguments(pg_sys::FunctionCallInfoBaseData, [NullableDatum; 3]);
    let mut call = WithArguments(info.read(), Default::default());
    let arguments = (*info).args.as_slice((*info).nargs as usize);
    call.1.iter_mut().zip(arguments).for_each(|(copy, argument)| *copy = *argument);
    (call.0.flinfo, call.0.isnull) = (function, false);
    let value = run((&raw mut call).cast());
    NullableDatum { value, isnull: call.0.isnull }
}
