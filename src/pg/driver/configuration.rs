//! Which settings a call goes by.

use crate::id::error::{Code, Error, Result};
use crate::id::generator::Generator;
use crate::id::layout::FieldKind;
use crate::id::settings::{DatacenterId, Layout, Settings, WorkerId};
use crate::pg::guc::{self, on_disk::OnDisk};
use crate::pg::shared::Shared;
use crate::pg::sys::config_files::is_reload_pending;
use crate::pg::sys::{clock, wait};
use std::sync::Arc;

/// How long to wait for a reload that may be on its way.
const RELOAD_GRACE_US: i64 = 1_000_000;

pub fn for_generating() -> Result<Arc<Settings>> {
    settle(RELOAD_GRACE_US)
}

pub fn without_waiting() -> Result<Arc<Settings>> {
    settle(0)
}

fn settle(grace_us: i64) -> Result<Arc<Settings>> {
    let loaded = guc::loaded();
    // As PostgreSQL does with faults in its own settings, we refuse to begin, but don't stop once begun.
    if has_begun_with(&loaded, &Shared::get()?.with_generator(|generator| *generator)) {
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

/// A reload puts a setting back to its default if its line is gone, or has got a misspelt name. To
/// go on under a default that the last ID didn't have is therefore to begin anew.
fn has_begun_with(settings: &Settings, generator: &Generator) -> bool {
    let (Some(id), layout) = (generator.last_id(), generator.layout()) else { return false };
    let was_elsewhere = layout.field(FieldKind::Datacenter).get(id) != 0;
    let worker = layout.field(FieldKind::Worker).get(id) as i32;
    let has_new_default =
        (was_elsewhere && !settings.is_set::<DatacenterId>() && settings.worker() != Ok(None))
            || (settings.goes_by_number_of_host() && settings.worker() != Ok(Some(worker)))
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
