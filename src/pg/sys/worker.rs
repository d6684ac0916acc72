//! What a background worker needs of PostgreSQL beyond pgrx.

use super::text_at;
use pgrx::bgworkers::BackgroundWorker;
use pgrx::pg_sys;

/// Connects to no database, which is enough to be in `pg_stat_activity`. A worker that was
/// registered without the right to connect, as 0.2.0 registers it, stays unlisted.
pub fn join_activity_list() {
    // SAFETY: a background worker has its entry for as long as it runs.
    let flags = unsafe { (*pg_sys::MyBgworkerEntry).bgw_flags };
    if flags & pg_sys::BGWORKER_BACKEND_DATABASE_CONNECTION as i32 != 0 {
        BackgroundWorker::connect_worker_to_spi(None, None);
    }
}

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
