//! Drives the state machine: gives it the clock and the marks, and does what it answers.

use super::guc;
use super::marks::database::{self, Database};
use super::marks::server;
use super::shared::Shared;
use super::sys::{clock, report};
use crate::id::error::{Code, Result};
use crate::id::generator::{
    Block, Clock, DatabaseMark, Generator, Permit, Request, Reservation, Step,
};
use crate::id::layout::Node;
use crate::id::refusal::Refusal;
use crate::id::rules::Rules;
use crate::id::server_mark::{Issuer, ServerMark};
use crate::id::settings::Settings;
use crate::id::time::{DAY_MS, iso};
use pgrx::pg_sys::{self, Oid};
use std::ffi::CStr;
use std::sync::atomic::{AtomicI64, Ordering};

const CLOCK_WARNING_INTERVAL_MS: i64 = 60_000;
const EXPIRY_WARNING_INTERVAL_MS: i64 = DAY_MS;
const EXPIRY_NOTICE_MS: i64 = 365 * DAY_MS;

/// The fast path. It cannot fail, so it needs no error guard.
#[inline]
pub fn next_with_permit(permit: &Permit) -> Option<i64> {
    let shared = Shared::if_attached().filter(|_| permit.holds_at(clock::wall_us()))?;
    shared.with_generator(|generator| generator.next_with_permit(permit))
}

/// At least one ID and at most `count`. `schema` is the extension's.
pub fn next(function: &CStr, schema: Oid, count: i64) -> Result<(Block, Permit)> {
    require_writable(function);
    let (rules, node) = guc::read_patiently(Settings::for_generating)?;
    let mut request = Request::new(node, count);
    drive(schema, &rules, Some(node), |generator, clock, mark| {
        generator.next(&rules, &mut request, clock, mark)
    })
}

pub fn preview(schema: Oid) -> Result<i64> {
    let (rules, node) = guc::read_patiently(Settings::for_generating)?;
    let shared = resumed()?;
    let mark = database::mark_under(schema, &rules.layout)?;
    let id = shared.with_generator(|generator| generator.preview(&rules, node, clock::now(), mark));
    id.map_err(|refusal| refusal.explain(&rules))
}

pub fn advance(schema: Oid, id: i64) -> Result<()> {
    require_writable(c"snowflake_advance()");
    let rules = guc::read_patiently(|settings| settings.rules.clone())?;
    rules.layout.check_id(id)?;
    drive(schema, &rules, None, |generator, clock, mark| generator.advance(&rules, id, clock, mark))
}

pub fn reset(schema: Oid, forget_layout: bool) -> Result<()> {
    require_writable(c"snowflake_reset()");
    let shared = Shared::get()?;
    Database::open(schema, |database| {
        shared.with_file_lock(|| {
            let issuer = server::read().ok().flatten().and_then(|stored| stored.issuer);
            server::create(ServerMark { reservation: Reservation::NONE, issuer })?;
            database.forget(forget_layout, || shared.with_generator(Generator::reset));
            shared.has_resumed.store(true, Ordering::Release);
            Ok(())
        })
    })?;
    database::invalidate_plans(schema);
    database::flush_at_commit();
    report::warn(
        Code::Warning
            .error("the snowflake marks of this server and this database are forgotten")
            .detail("New IDs may be lower than earlier ones, and may repeat them.")
            .hint(
                "Run snowflake_reset() in every other database whose mark is ahead of the clock.",
            ),
    );
    Ok(())
}

fn require_writable(function: &CStr) {
    // SAFETY: the name is a C string.
    unsafe {
        pg_sys::PreventCommandIfReadOnly(function.as_ptr());
        pg_sys::PreventCommandIfParallelMode(function.as_ptr());
    }
}

/// Repeats `attempt` until it is done or refused. Between attempts no lock is held.
fn drive<T>(
    schema: Oid,
    rules: &Rules,
    node: Option<Node>,
    mut attempt: impl FnMut(
        &mut Generator,
        Clock,
        DatabaseMark,
    ) -> std::result::Result<Step<T>, Refusal>,
) -> Result<T> {
    let shared = resumed()?;
    loop {
        let mut seen = None;
        let step = database::step(schema, &rules.layout, |mark| {
            let step = shared.with_generator(|generator| {
                let clock = clock::now();
                let step = attempt(generator, clock, mark);
                seen = Some((*generator, clock));
                step
            });
            step.map_err(|refusal| refusal.explain(rules))
        })?;
        let mut is_renewal_due = false;
        if let Some((generator, clock)) = seen {
            log_warnings(shared, rules, &generator, clock);
            is_renewal_due = generator.due_reservation().is_some();
        }
        match step {
            Step::Done { result, .. } => {
                if is_renewal_due {
                    shared.try_with_file_lock(|| renew(shared, node)).transpose()?;
                }
                return Ok(result);
            }
            Step::Reserve => shared.with_file_lock(|| renew(shared, node))?,
            Step::Wait(microseconds) => clock::nap(microseconds),
        }
    }
}

/// The shared state, once it has taken up from the server's mark.
fn resumed() -> Result<&'static Shared> {
    let shared = Shared::get()?;
    let has_resumed = || shared.has_resumed.load(Ordering::Acquire);
    if has_resumed() {
        return Ok(shared);
    }
    shared.with_file_lock(|| {
        if !has_resumed() {
            if let Some(stored) = server::read()? {
                shared
                    .with_generator(|generator| generator.resume(stored.reservation, clock::now()));
            }
            shared.has_resumed.store(true, Ordering::Release);
        }
        Ok(shared)
    })
}

/// Stores the reservation that is due, unless another backend just has. Needs the file lock.
fn renew(shared: &Shared, node: Option<Node>) -> Result<()> {
    let Some(reservation) = shared.with_generator(|generator| generator.due_reservation()) else {
        return Ok(());
    };
    let stored = server::read()?;
    let previous = stored.and_then(|stored| stored.issuer);
    let home_fingerprint = server::home_fingerprint()?;
    let current = node.map(|node| Issuer { node, home_fingerprint });
    let mark = ServerMark { reservation, issuer: current.or(previous) };
    if stored.is_some() { server::overwrite(mark) } else { server::create(mark) }?;
    shared.with_generator(|generator| generator.confirm(reservation));

    if let Some(Issuer { node, .. }) =
        previous.filter(|it| Some(it.node) == node && it.home_fingerprint != home_fingerprint)
    {
        report::warn_in_log(
            Code::Warning
                .error(format!(
                    "this server is a copy of one that also generated snowflake IDs as datacenter {}, worker {}",
                    node.datacenter, node.worker
                ))
                .detail("If both take writes, they will issue the same IDs.")
                .hint("Unless the original is gone for good, change pg_snowflake.worker_id."),
        );
    }
    Ok(())
}

fn log_warnings(shared: &Shared, rules: &Rules, generator: &Generator, clock: Clock) {
    let is_due = |next_us: &AtomicI64, interval_ms: i64| {
        let postpone =
            |due| (due <= clock.monotonic_us).then(|| clock.monotonic_us + interval_ms * 1000);
        next_us.fetch_update(Ordering::Relaxed, Ordering::Relaxed, postpone).is_ok()
    };
    if generator.is_behind() && is_due(&shared.next_clock_warning_us, CLOCK_WARNING_INTERVAL_MS) {
        let by_ms = generator.ahead_of_clock_ms(clock);
        report::warn_in_log(
            Code::Warning
                .error(format!("the clock is {by_ms} milliseconds behind the snowflake generator"))
                .detail("pg_snowflake.on_clock_rollback applies until it has caught up.")
                .hint("Check the clock."),
        );
    }
    let expires_at_ms = rules.layout.expires_at_ms();
    if expires_at_ms - clock.wall_ms() <= EXPIRY_NOTICE_MS
        && is_due(&shared.next_expiry_warning_us, EXPIRY_WARNING_INTERVAL_MS)
    {
        report::warn_in_log(
            Code::Warning
                .error(format!("the snowflake layout runs out of IDs at {}", iso(expires_at_ms)))
                .hint("Move to a pg_snowflake.layout that lasts longer before then."),
        );
    }
}
