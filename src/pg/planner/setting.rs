//! `pg_snowflake.plan_time_queries`.

use pgrx::pg_sys::{self, GucContext};
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_ON: AtomicBool = AtomicBool::new(true);

pub fn define() {
    // SAFETY: the strings and the value's slot are static.
    unsafe {
        pg_sys::DefineCustomBoolVariable(
            c"pg_snowflake.plan_time_queries".as_ptr(),
            c"Plans conditions and sorts on snowflake_time(id) as ones on id.".as_ptr(),
            std::ptr::null(),
            IS_ON.as_ptr(),
            true,
            GucContext::PGC_USERSET,
            // The library may be loaded in the middle of a parallel query.
            (pg_sys::GUC_EXPLAIN | pg_sys::GUC_ALLOW_IN_PARALLEL) as i32,
            None,
            Some(drop_cached_plans),
            None,
        );
    }
}

pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

#[pgrx::pg_guard]
unsafe extern "C-unwind" fn drop_cached_plans(will_be_on: bool, _extra: *mut c_void) {
    if will_be_on != is_on() {
        pg_sys::ResetPlanCache();
    }
}
