//! The background worker that gets the lease and renews it.

use super::client::{self, Answer};
use super::failure_text;
use crate::id::error::{Code, Error, has_same_words};
use crate::id::layout::Layout;
use crate::id::settings::{Config, DatacenterId, LeaseDuration, NodeSource, Registry, Setting};
use crate::pg::guc;
use crate::pg::shared::{Annex, Shared};
use crate::pg::sys::clock;
use crate::pg::sys::libpq::Libpq;
use crate::pg::sys::report::{self, OrRaise};
use pgrx::bgworkers::{BackgroundWorker, BackgroundWorkerBuilder, SignalWakeFlags};
use pgrx::pg_sys::{self, Datum};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

/// After a failure the pause doubles between these.
const FIRST_RETRY_MS: i64 = 50;
const LAST_RETRY_MS: i64 = 1000;

/// The postmaster doesn't restart it, so after a crash a server leases only if it is called.
pub fn register() -> bool {
    let worker = BackgroundWorkerBuilder::new("pg_snowflake lease");
    worker
        .set_library("pg_snowflake")
        .set_function("pg_snowflake_lease_worker")
        .load_dynamic()
        .is_ok()
}

#[pgrx::pg_guard]
#[unsafe(no_mangle)]
pub extern "C-unwind" fn pg_snowflake_lease_worker(_argument: Datum) {
    BackgroundWorker::attach_signal_handlers(SignalWakeFlags::SIGHUP | SignalWakeFlags::SIGTERM);
    let (shared, annex) = (Shared::get().or_raise(), Annex::get().or_raise());
    // SAFETY: the latch is in shared memory, and the callback cannot fail.
    unsafe {
        if annex.worker_latch.compare_exchange(null_mut(), pg_sys::MyLatch, SeqCst, SeqCst).is_err()
        {
            return;
        }
        pg_sys::before_shmem_exit(Some(give_up_post), std::ptr::from_ref(annex).into());
    }
    let worker = Worker { shared, annex, libpq: Libpq::load() };
    let mut retry_ms = 0;
    while let Some(outcome) = worker.renew().filter(|_| !is_told_to_stop()) {
        let pause_ms = match outcome {
            Ok(renew_after_ms) => {
                retry_ms = 0;
                renew_after_ms
            }
            Err(cause) => {
                worker.record(&cause);
                retry_ms = (retry_ms * 2).clamp(FIRST_RETRY_MS, LAST_RETRY_MS);
                retry_ms
            }
        };
        if !worker.pause(pause_ms, retry_ms == 0) {
            return;
        }
    }
}

extern "C-unwind" fn give_up_post(_exit_code: i32, annex: Datum) {
    // SAFETY: the argument is the annex, and shared memory is still attached.
    unsafe { &*annex.cast_mut_ptr::<Annex>() }.worker_latch.store(null_mut(), SeqCst);
}

fn is_told_to_stop() -> bool {
    // SAFETY: a plain global, which a signal handler sets.
    unsafe { (&raw const pg_sys::ShutdownRequestPending).read_volatile() != 0 }
}

struct Worker {
    shared: &'static Shared,
    annex: &'static Annex,
    libpq: Libpq,
}

impl Worker {
    /// Gives when to renew next or why it failed, or nothing if the server no longer leases.
    fn renew(&self) -> Option<Result<i64, String>> {
        let settings = guc::loaded();
        // A statement that began before a reload goes on leasing. While it waits, it keeps asking.
        if settings.worker() != Ok(None) && !self.annex.is_lease_wanted.swap(false, SeqCst) {
            return None;
        }
        let apply = || {
            let Config { rules, source } = settings.config()?;
            let datacenter = match source {
                NodeSource::Leased { datacenter } => datacenter,
                NodeSource::Fixed(node) => {
                    settings.is_set::<DatacenterId>().then_some(node.datacenter)
                }
            };
            settings.check_registry()?;
            // The names in it may be in any encoding.
            let registry = guc::raw_value_of(Registry::NAME);
            let (registry, longest_ms) =
                (registry.as_bytes().trim_ascii(), settings.get::<LeaseDuration>()?);
            Ok(self.apply(&rules.layout, datacenter, registry, longest_ms))
        };
        Some(apply().unwrap_or_else(|error: Error| Err(error.message)))
    }

    fn apply(
        &self,
        layout: &Layout,
        datacenter: Option<i32>,
        registry: &[u8],
        longest_ms: i64,
    ) -> Result<i64, String> {
        let application = self.annex.with_leasing(self.shared, |generator, leasing| {
            leasing.holding.application(layout, longest_ms, generator.reach_ms(), clock::now())
        });
        match client::apply(&self.libpq, registry, application, datacenter, is_told_to_stop) {
            Answer::Granted { lease, layout } => {
                // Even a grant that is of no use is kept, or each retry would tie up another node.
                let layout = layout.parse::<Layout>();
                let usable = layout.as_ref().ok().copied();
                let is_extension = self.annex.with_leasing(self.shared, |generator, leasing| {
                    generator.revoke_permits();
                    if usable.is_some() {
                        leasing.failure.fill(0);
                    }
                    leasing.holding.accept(lease, usable, clock::now())
                });
                self.annex.is_lease_wanted.store(false, SeqCst);
                if !is_extension {
                    pgrx::log!("pg_snowflake leased {}", lease.node);
                }
                let invalid =
                    |error: Error| format!("the registry's layout is invalid: {}", error.message);
                layout.map(|_| application.renew_after_ms).map_err(invalid)
            }
            Answer::Failed { cause, is_lease_lost } => {
                self.annex.with_leasing(self.shared, |generator, leasing| {
                    generator.revoke_permits();
                    leasing.holding.note_failure(is_lease_lost);
                });
                Err(cause)
            }
        }
    }

    /// For callers and the health check, and once for the log.
    fn record(&self, cause: &str) {
        let failure = failure_text(cause);
        let earlier = self
            .annex
            .with_leasing(self.shared, |_, it| std::mem::replace(&mut it.failure, failure));
        if !has_same_words(earlier, failure) {
            report::warn(
                Code::Warning
                    .error("could not lease a snowflake node")
                    .detail(format!("Cause: {}", cause.trim())),
            );
        }
    }

    /// Ends early for a reload, or for a waiting caller. Gives false if the worker must stop.
    fn pause(&self, milliseconds: i64, heeds_callers: bool) -> bool {
        let deadline_us = clock::monotonic_us() + milliseconds * 1000;
        loop {
            if BackgroundWorker::sighup_received() {
                // SAFETY: what every background process does on SIGHUP.
                unsafe {
                    pg_sys::ConfigReloadPending = 0;
                    pg_sys::ProcessConfigFile(pg_sys::GucContext::PGC_SIGHUP);
                }
                return true;
            }
            let left_us = deadline_us - clock::monotonic_us();
            if left_us <= 0 || (heeds_callers && self.annex.is_lease_wanted.load(SeqCst)) {
                return true;
            }
            if !BackgroundWorker::wait_latch(Some(Duration::from_micros(left_us as u64 + 999))) {
                return false;
            }
        }
    }
}
