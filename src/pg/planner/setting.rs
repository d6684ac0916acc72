//! `pg_snowflake.plan_time_queries`.

use crate::pg::guc::ALLOW_IN_PARALLEL;
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, pg_sys};
use std::ffi::c_void;

static IS_ON: GucSetting<bool> = GucSetting::<bool>::new(true);

pub fn define() {
    // SAFETY: the hook has a guard.
    unsafe {
        GucRegistry::define_bool_guc_with_hooks(
            c"pg_snowflake.plan_time_queries",
            c"Plans conditions and sorts on snowflake_time(id) as ones on id.",
            c"",
            &IS_ON,
            GucContext::Userset,
            GucFlags::EXPLAIN | ALLOW_IN_PARALLEL,
            None,
            Some(drop_cached_plans),
            None,
        );
    }
}

pub fn is_on() -> bool {
    IS_ON.get()
}

#[pgrx::pg_guard]
extern "C-unwind" fn drop_cached_plans(will_be_on: bool, _extra: *mut c_void) {
    if will_be_on != is_on() {
        // SAFETY: it only invalidates plans, and may be called at any time.
        unsafe { pg_sys::ResetPlanCache() };
    }
}
