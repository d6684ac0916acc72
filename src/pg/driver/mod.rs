//! Drives the state machine: gives it the clock, the lease and the marks, and does what it answers.

mod configuration;
pub mod health;
mod log_warnings;
mod reserving;
pub mod shortcut;
mod waiting;

use super::lease::{self, Authority};
use super::marks::database::{self, Database};
use super::shared::Shared;
use super::sys::sequence::Access;
use super::sys::watch::Watch;
use super::sys::{clock, report};
use crate::id::error::{Code, Result};
use crate::id::generator::{Block, DatabaseMark, Generator, Request, Step};
use crate::id::lease::Lease;
use crate::id::refusal::Refusal;
use crate::id::rules::Rules;
use crate::id::settings::Config;
use crate::id::time::Clock;
use pgrx::pg_sys::{self, Oid};
use std::ffi::CStr;
use waiting::Waiting;

/// At least one ID and at most `count`. `schema` looks up the extension's.
#[inline]
pub fn next(function: &CStr, schema: impl FnOnce() -> Oid, count: i64) -> Result<Block> {
    shortcut::next_if_routine(count).map_or_else(|| next_in_full(function, schema(), count), Ok)
}

#[inline(never)]
fn next_in_full(function: &CStr, schema: Oid, count: i64) -> Result<Block> {
    require_writable(function);
    let Config { rules, source } = configuration::for_generating()?.config()?;
    let authority = Authority::of(source)?;
    lease::keep_worker_running(Shared::get()?, authority);
    let mut request = Request::new(count);
    let ((block, permit), watch) =
        drive(schema, &rules, Some(authority), |generator, lease, clock, mark| {
            generator.next(&rules, lease, &mut request, clock, mark)
        })?;
    shortcut::open(rules, authority, watch, permit);
    Ok(block)
}

/// About what the next ID would be.
pub fn preview(schema: Oid) -> Result<i64> {
    let config = configuration::for_generating()?.config()?;
    reserving::resumed(&mut Waiting::new())?;
    let mark = database::mark_under(schema, &config.rules.layout, Access::Read)?;
    health::forecast(&config, mark, None).map(|forecast| forecast.id)
}

pub fn advance(schema: Oid, id: i64) -> Result<()> {
    require_writable(c"snowflake_advance()");
    let rules = configuration::for_generating()?.rules()?;
    rules.layout.check_id(id)?;
    drive(schema, &rules, None, |generator, _, clock, mark| {
        generator.advance(&rules, id, clock, mark)
    })
    .map(drop)
}

pub fn reset(schema: Oid, forget_layout: bool) -> Result<()> {
    require_writable(c"snowflake_reset()");
    let shared = Shared::get()?;
    Database::open(schema, Access::Write, |database| {
        reserving::start_afresh(shared, || {
            database.forget(forget_layout, || shared.with_generator(Generator::reset));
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
    authority: Option<Authority>,
    mut attempt: impl FnMut(
        &mut Generator,
        Lease,
        Clock,
        DatabaseMark,
    ) -> std::result::Result<Step<T>, Refusal>,
) -> Result<(T, Watch)> {
    let mut waiting = Waiting::new();
    let shared = reserving::resumed(&mut waiting)?;
    let hand_set_node = authority.and_then(Authority::fixed_node);
    let authority = authority.unwrap_or(Authority::Fixed(Lease::NONE));
    loop {
        let mut seen = None;
        let (step, watch) = database::step(schema, &rules.layout, |mark| {
            let step = authority.with_generator(shared, &rules.layout, |generator, lease| {
                let clock = clock::now();
                let step = attempt(generator, lease?, clock, mark);
                seen = Some((*generator, clock));
                step
            });
            step.map_err(|refusal| refusal.explain(rules))
        })?;
        if let Some((generator, clock)) = &seen {
            log_warnings::if_due(shared, rules, generator, *clock);
        }
        let has = |property: fn(&Generator) -> bool| seen.is_some_and(|(it, _)| property(&it));
        match step {
            Step::Done { result, .. } => {
                if has(|generator| generator.due_reservation().is_some()) {
                    reserving::try_renew(shared, hand_set_node)?;
                }
                return Ok((result, watch));
            }
            Step::Reserve if reserving::try_renew(shared, hand_set_node)? => {}
            Step::Reserve => waiting.for_mark(),
            Step::Wait(microseconds) => {
                waiting.for_clock(microseconds, rules, has(Generator::is_behind))
            }
            Step::Lease => waiting.for_lease(shared)?,
        }
    }
}
