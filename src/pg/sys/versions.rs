//! What differs between PostgreSQL's versions.

use pgrx::pg_sys::{self, config_generic};
use std::ffi::CStr;

/// Extensions can name their wait events from 17.
#[cfg(any(feature = "pg15", feature = "pg16"))]
pub fn wait_event(_name: &CStr) -> u32 {
    pg_sys::PG_WAIT_EXTENSION
}

#[cfg(not(any(feature = "pg15", feature = "pg16")))]
pub fn wait_event(name: &CStr) -> u32 {
    // SAFETY: the name is a C string. A name that is already registered gives the same event.
    unsafe { pg_sys::WaitEventExtensionNew(name.as_ptr()) }
}

/// Copies of PostgreSQL's records of all settings, whose pointers last until the next reload.
pub fn setting_records() -> Vec<config_generic> {
    // SAFETY: the array has that many valid records.
    unsafe {
        #[cfg(feature = "pg15")]
        let (records, count) = (pg_sys::get_guc_variables(), pg_sys::GetNumConfigOptions());
        #[cfg(not(feature = "pg15"))]
        let (records, count) = {
            let mut count = 0;
            (pg_sys::get_guc_variables(&mut count), count)
        };
        std::slice::from_raw_parts(records, count as usize).iter().map(|&record| *record).collect()
    }
}
