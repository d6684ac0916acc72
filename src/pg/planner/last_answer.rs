//! A scan's filter calls the functions of [`super::bound`] for each row, mostly with the same
//! arguments. So each call in a plan keeps its last answer, and gives it again at almost no cost.

use super::bound;
use super::tree::Ref;
use crate::pg::call::export;
use crate::pg::sys::externs::GetCurrentStatementStartTimestamp;
use pgrx::pg_sys::{self, Datum, FmgrInfo, FunctionCallInfo, NullableDatum};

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

export! {
    pg_snowflake_bound => kept_bound;
    pg_snowflake_day_is_unbroken => kept_day_is_unbroken;
}

/// # Safety
/// As for [`answer`].
unsafe fn kept_bound(info: FunctionCallInfo) -> Datum {
    // SAFETY: the caller's promise.
    unsafe { answer(info, bound::snowflake_bound_wrapper) }
}

/// # Safety
/// As for [`answer`].
unsafe fn kept_day_is_unbroken(info: FunctionCallInfo) -> Datum {
    // SAFETY: the caller's promise.
    unsafe { answer(info, bound::snowflake_day_is_unbroken_wrapper) }
}

/// It has no guard and nothing to drop, so that an error passes through whole.
///
/// # Safety
/// `info` is a call from SQL that is in progress, with the one to three arguments of `work_out`.
#[inline]
unsafe fn answer(info: FunctionCallInfo, work_out: Function) -> Datum {
    // SAFETY: the caller's promise. Only `start_keeping` stores anything in `fn_extra`.
    unsafe {
        if (*(*info).flinfo).fn_extra.is_null() {
            start_keeping((*info).flinfo);
        }
        let kept = (*(*info).flinfo).fn_extra.cast::<Kept>();
        let question = Question {
            at: (*(*info).args.as_ptr()).value,
            zone: pg_sys::session_timezone,
            statement: GetCurrentStatementStartTimestamp(),
        };
        let answer = match (*kept).last {
            Some((asked, answer)) if asked == question => answer,
            _ => {
                let answer = call_as(&raw mut (*kept).function, info, work_out);
                (*kept).last = (*kept).has_constant_arguments.then_some((question, answer));
                answer
            }
        };
        (*info).isnull = answer.isnull;
        answer.value
    }
}

#[pgrx::pg_guard]
unsafe extern "C-unwind" fn start_keeping(function: *mut FmgrInfo) {
    // SAFETY: the record of a call in progress, whose expression and memory last as long as it does.
    unsafe {
        let expression = (*function).fn_expr;
        let has_constant_arguments =
            Ref::<pg_sys::FuncExpr>::borrowing(&expression).is_some_and(|call| {
                call.args().iter().skip(1).all(|it| it.cast::<pg_sys::Const>().is_some())
            });
        let kept =
            pg_sys::MemoryContextAlloc((*function).fn_mcxt, size_of::<Kept>()).cast::<Kept>();
        kept.write(Kept { last: None, has_constant_arguments, function: *function });
        (*function).fn_extra = kept.cast();
    }
}

/// Works on a copy of the call, which an error may then leave in any state.
///
/// # Safety
/// As for [`answer`], and `function` is a copy of the call's record.
#[inline(never)]
unsafe fn call_as(function: *mut FmgrInfo, info: FunctionCallInfo, run: Function) -> NullableDatum {
    #[repr(C)]
    struct WithArguments(pg_sys::FunctionCallInfoBaseData, [NullableDatum; 3]);
    // SAFETY: the caller's promise. The arguments follow the call's header, as they do in C.
    unsafe {
        let mut call = WithArguments(info.read(), Default::default());
        let arguments = (*info).args.as_slice((*info).nargs as usize);
        call.1.iter_mut().zip(arguments).for_each(|(copy, argument)| *copy = *argument);
        (call.0.flinfo, call.0.isnull) = (function, false);
        let value = run((&raw mut call).cast());
        NullableDatum { value, isnull: call.0.isnull }
    }
}
