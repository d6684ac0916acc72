//! Making `lastval()` give a value of ours.

use super::report;
use crate::id::error::Code;
use pgrx::{IntoDatum, direct_function_call, pg_sys};

/// `lastval()` reads the session's value of the sequence that `nextval` last used, and `setval`
/// changes that value. Other sessions change only their own.
pub fn set(value: i64) {
    // SAFETY: we are in a transaction, and these are the two functions' arguments.
    unsafe {
        let schema = pg_sys::get_namespace_oid(c"snowflake_internal".as_ptr(), false);
        let sequence = pg_sys::get_relname_relid(c"last_id".as_ptr(), schema);
        if sequence == pg_sys::InvalidOid {
            let missing =
                Code::UndefinedObject.error("the sequence snowflake_internal.last_id is missing");
            report::raise(missing.hint("If it was renamed or moved, undo that."));
        }
        let arguments = [sequence.into_datum(), value.into_datum()];
        direct_function_call::<i64>(pg_sys::nextval_oid, &arguments[..1]);
        direct_function_call::<i64>(pg_sys::setval_oid, &arguments);
    }
}
