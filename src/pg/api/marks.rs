//! The functions with which an administrator moves the marks.

use crate::pg::call::Call;
use crate::pg::driver;
use crate::pg::sys::report::OrRaise;
use pgrx::pg_extern;

#[pg_extern(sql = false)]
fn snowflake_advance(id: i64, call: Call) {
    driver::advance(call.schema(), id).or_raise();
}

#[pg_extern(sql = false)]
fn snowflake_reset(forget_layout: bool, call: Call) {
    driver::reset(call.schema(), forget_layout).or_raise();
}
