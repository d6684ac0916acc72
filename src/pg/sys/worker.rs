//! What a background worker needs of PostgreSQL beyond pgrx.

use super::text_at;
use pgrx::bgworkers::BackgroundWorker;
use pgrx::pg_sys;

/// Gives whether there was a reload to do.
pub fn reload_if_told() -> bool {
    let is_told = BackgroundWorker::sighup_received();
    if is_told {
        // SAFETY: what every background process does on SIGHUP.
        unsafe {
            pg_sys::ConfigReloadPending = 0;
            pg_sys::ProcessConfigFile(pg_sys::GucContext::PGC_SIGHUP);
        }
    }
    is_told
}

/// PostgreSQL keeps it in ASCII.
pub fn cluster_name() -> String {
    // SAFETY: the setting's value is a C string until the next reload.
    unsafe { text_at(pg_sys::cluster_name) }
}
