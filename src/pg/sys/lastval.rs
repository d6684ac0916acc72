//! Making `lastval()` give a value of ours.

use pgrx::pg_sys::{self, Oid};
use pgrx::{IntoDatum, direct_function_call};

/// `lastval()` reads the session's value of the sequence that `nextval` last used, and `setval`
/// changes that value. Other sessions change only their own.
pub fn set(value: i64) {
    // SAFETY: we are in a transaction. If a call fails, the abort puts the user back.
    unsafe {
        let schema = pg_sys::get_namespace_oid(c"snowflake_internal".as_ptr(), false);
        let sequence = pg_sys::get_relname_relid(c"last_id".as_ptr(), schema);
        if sequence == Oid::INVALID {
            super::report::raise(super::sequence::unusable(c"last_id"));
        }
        // Both calls need rights that callers lack. Neither runs any code of a user's.
        let (mut caller, mut context) = (Oid::INVALID, 0);
        pg_sys::GetUserIdAndSecContext(&mut caller, &mut context);
        pg_sys::SetUserIdAndSecContext(
            pg_sys::BOOTSTRAP_SUPERUSERID.into(),
            context | pg_sys::SECURITY_LOCAL_USERID_CHANGE as i32,
        );
        let arguments = [sequence.into_datum(), value.into_datum()];
        direct_function_call::<i64>(pg_sys::nextval_oid, &arguments[..1]);
        direct_function_call::<i64>(pg_sys::setval_oid, &arguments);
        pg_sys::SetUserIdAndSecContext(caller, context);
    }
}
