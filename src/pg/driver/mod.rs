//! Drives the state machine: gives it the clock, the lease and the marks, and does what it answers.

pub mod authority;
mod configuration;
pub mod health;
mod log_warnings;
mod reserving;
pub mod shortcut;
mod waiting;

use super::lease;
use super::marks::database::{self, Database};
use super::shared::Shared;
use super::sys::sequence::Access;
use super::sys::watch::Watch;
use super::sys::{clock, report};
use crate::id::error::{Code, Result};
use crate::id::generator::{Block, DatabaseMark, Generator, Request, Step};
use crate::id::layout::Node;
use crate::id::lease::Lease;
use crate::id::refusal::Refusal;
use crate::id::rules::Rules;
use crate::id::settings::{Config, NodeSource};
use crate::id::time::Clock;
use authority::Authority;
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
    if let Authority::Leased { state, .. } = authority {
        lease::start_worker_if_due(Shared::get()?, state);
    }
    let mut request = Request::new(count);
    let ((block, permit), watch) =
        drive(schema, &rules, Some(authority), |generator, lease, clock, mark| {
            generator.next(&rules, lease, &mut request, clock, mark)
        })?;
    shortcut::open(rules, authority, watch, permit);
    Ok(block)
}

/// A lower bound on the next ID. It draws no node.
pub fn preview(schema: Oid) -> Result<i64> {
    let config = configuration::for_generating()?.config()?;
    reserving::resumed(&mut Waiting::new())?;
    let mark = database::mark_under(schema, &config.rules.layout, Access::Read)?;
    health::forecast(&config, mark, None).map(|forecast| forecast.least_id)
}

pub fn advance(schema: Oid, id: i64) -> Result<()> {
    require_writable(c"snowflake_advance()");
    let settings = configuration::for_generating()?;
    let rules = settings.rules()?;
    rules.layout.check_id(id)?;
    // It needs no node, but it overwrites the marks, from which a copy learns its source's.
    let source = settings.config().ok().map(|config| config.source);
    let source = source.filter(|it| !matches!(it, NodeSource::Leased { .. }));
    drive(schema, &rules, source.map(Authority::of).transpose()?, |generator, _, clock, mark| {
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
            .error("this server and this database have forgotten their latest snowflake ID")
            .detail("New IDs may be lower than earlier ones, and may repeat them.")
            .hint(
                "Run snowflake_reset() in every other database whose IDs are ahead of the clock.",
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
    authority.map_or(Ok(()), |it| it.prepare_draw(shared))?;
    loop {
        let ((step, (generator, clock, mark)), watch) =
            database::step(schema, &rules.layout, |mark| {
                authority.inspect(|it| it.draw_if_needed(shared, mark));
                let authority = authority.unwrap_or(Authority::Fixed(Node::default()));
                let outcome =
                    authority.with_generator(shared, &rules.layout, |generator, lease| {
                        let clock = clock::now();
                        Ok((attempt(generator, lease?, clock, mark)?, (*generator, clock, mark)))
                    });
                outcome.map_err(|refusal: Refusal| refusal.explain(rules))
            })?;
        log_warnings::if_due(shared, rules, &generator, clock);
        let try_renew =
            || reserving::try_renew(shared, authority.and_then(|it| it.own_node(shared)), mark);
        match step {
            Step::Done { result, .. } => {
                if generator.due_reservation().is_some() {
                    try_renew()?;
                }
                return Ok((result, watch));
            }
            Step::Reserve if try_renew()? => {}
            Step::Reserve => waiting.for_mark(),
            Step::Wait(microseconds) => {
                waiting.for_clock(microseconds, rules, generator.is_behind())
            }
            Step::Lease => waiting.for_lease(shared)?,
        }
    }
}
