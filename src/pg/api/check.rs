//! The generator's part of `snowflake_check()`.

use crate::pg::driver::health::{self, Problem};
use pgrx::pg_sys::{self, FunctionCallInfo};
use pgrx::prelude::{TableIterator, name, pg_extern};

#[pg_extern(sql = false)]
fn snowflake_problems(
    info: FunctionCallInfo,
) -> TableIterator<
    'static,
    (name!(severity, &'static str), name!(problem, String), name!(hint, Option<String>)),
> {
    // SAFETY: a catalog lookup, for the call that is in progress.
    let schema = unsafe { pg_sys::get_func_namespace((*(*info).flinfo).fn_oid) };
    TableIterator::new(health::problems(schema).into_iter().map(|Problem { is_error, report }| {
        let advice: Vec<_> = [report.detail, report.hint].into_iter().flatten().collect();
        (if is_error { "error" } else { "warning" }, report.message, Some(advice.join(" ")))
    }))
}
