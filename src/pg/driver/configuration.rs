//! Which settings a call goes by.

use super::authority::Authority;
use crate::id::error::{Code, Error, Result};
use crate::id::settings::{DatacenterId, Layout, Settings, WorkerChoice::Number, WorkerId};
use crate::pg::guc::{self, on_disk::OnDisk};
use crate::pg::shared::Shared;
use crate::pg::sys::config_files::is_reload_pending;
use crate::pg::sys::{clock, wait};
use std::sync::Arc;

const RELOAD_GRACE_US: i64 = 1_000_000;

pub fn for_generating() -> Result<Arc<Settings>> {
    settle(RELOAD_GRACE_US)
}

pub fn without_waiting() -> Result<Arc<Settings>> {
    settle(0)
}

fn settle(grace_us: i64) -> Result<Arc<Settings>> {
    let loaded = guc::loaded();
    // A fault in the configuration files stops a server's first ID, but not a server that is
    // generating. PostgreSQL treats its own settings the same way, at a start and at a reload.
    if has_begun_with(&loaded, Shared::get()?) {
        return Ok(loaded);
    }
    let on_disk = || OnDisk::read().map(|files| files.settings());
    let Some(name) = loaded.missing_from(&on_disk()?) else { return Ok(loaded) };

    // `pg_reload_conf()` only sends a signal, which the quick start's next statement can outrun.
    // Once it has come, this call goes by the files. The backend reloads between statements.
    let deadline_us = clock::monotonic_us() + grace_us;
    while !is_reload_pending() {
        match deadline_us - clock::monotonic_us() {
            ..=0 => return Err(not_loaded(name)),
            left_us => wait::nap(c"SnowflakeReload", left_us),
        }
    }
    on_disk().map(Arc::new)
}

/// Whether the server is already generating under these settings.
///
/// If someone misspells the name in an existing line, a reload puts that setting back to its default,
/// which could give this server another's node. So when a default would change the node or the layout
/// from the last ID's, the server counts as not generating, and the files are checked again.
fn has_begun_with(settings: &Settings, shared: &Shared) -> bool {
    let generator = shared.with_generator(|generator| *generator);
    let layout = generator.layout();
    let Some(Ok(last)) = generator.last_id().map(|id| layout.decode(id)) else { return false };
    let authority = settings.config().and_then(|config| Authority::of(config.source));
    let next = authority.ok().and_then(|it| it.own_node(shared)).unwrap_or(last.node);
    let has_new_default = (!settings.is_set::<DatacenterId>()
        && next.datacenter != last.node.datacenter)
        || (settings.goes_by_number_of_host() && settings.worker() != Ok(Number(last.node.worker)))
        || (!settings.is_set::<Layout>() && settings.get::<Layout>() != Ok(layout));
    generator.counters().ids_issued > 0
        && !settings.text::<WorkerId>().trim().is_empty()
        && !has_new_default
}

fn not_loaded(name: &str) -> Error {
    Code::ObjectNotInPrerequisiteState
        .error(format!("{name} is not set"))
        .detail("The configuration files set it, but the server has not loaded them.")
        .hint("Run SELECT pg_reload_conf(). If that has been done, see pg_file_settings for an error.")
}
