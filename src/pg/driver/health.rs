//! Runs the checks of a call on a copy of the generator, as it is and as a restart would leave it.

use super::authority::Authority;
use super::waiting::{LONGEST_SILENCE_US, long_wait_for_clock};
use super::{configuration, log_warnings};
use crate::id::error::{Code, Error, Result, has_same_words};
use crate::id::generator::{DatabaseMark, Forecast, Generator};
use crate::id::settings::{Config, NodeSource};
use crate::pg::guc::on_disk::OnDisk;
use crate::pg::lease;
use crate::pg::marks::{database, server};
use crate::pg::shared::Shared;
use crate::pg::sys::clock;
use crate::pg::sys::sequence::Access;
use pgrx::pg_sys::Oid;
use std::sync::atomic::Ordering::Acquire;

pub struct Problem {
    /// Whether calls fail or would, or could repeat another server's IDs.
    pub is_error: bool,
    pub report: Error,
}

#[derive(Clone, Copy, PartialEq)]
enum When {
    Now,
    AfterRestart,
}

pub fn problems(schema: Oid) -> Vec<Problem> {
    let mut problems: Vec<Problem> = Vec::new();
    for when in [When::Now, When::AfterRestart] {
        let mut warnings = Vec::new();
        let failure = examine(schema, when, &mut warnings).err();
        let found = warnings.into_iter().map(|report| Problem { is_error: false, report });
        // A locked mark makes calls wait, not fail.
        let failure =
            failure.map(|it| Problem { is_error: it.code != Code::LockNotAvailable, report: it });
        let earlier = problems.len();
        for mut problem in failure.into_iter().chain(found) {
            if when == When::AfterRestart {
                let message = &problem.report.message;
                if problems[..earlier].iter().any(|it| has_same_words(&it.report.message, message))
                {
                    continue;
                }
                problem.report.message.insert_str(0, "after a restart: ");
            }
            problems.push(problem);
        }
    }
    let overriding = OnDisk::read().ok().and_then(|files| files.overriding_worker());
    problems.extend(
        overriding.map(|report| Problem { is_error: report.code != Code::Warning, report }),
    );
    problems
}

fn examine(schema: Oid, when: When, warnings: &mut Vec<Error>) -> Result<()> {
    let (settings, is_running) = match when {
        When::Now => (configuration::without_waiting()?, Shared::get()?.has_resumed.load(Acquire)),
        When::AfterRestart => (OnDisk::read()?.settings().into(), false),
    };
    let config = settings.config()?;
    warnings.extend(settings.doubt_about_hosts());
    let (rules, layout) = (&config.rules, &config.rules.layout);
    let stored = server::read()?;
    server::check_writable(stored.is_some())?;
    let restarted = (!is_running).then(|| {
        let mut generator = Generator::new(0);
        stored.inspect(|stored| generator.resume(stored.reservation, clock::now()));
        generator
    });
    let mark = database::mark_under(schema, layout, Access::Probe)?;
    let forecast = forecast(&config, mark, restarted)?;

    let clock = clock::now();
    if forecast.is_behind {
        warnings.push(log_warnings::clock_behind(
            layout.time_ms_of(forecast.least_id) - clock.wall_ms(),
        ));
    }
    if forecast.wait_us > LONGEST_SILENCE_US {
        warnings.push(long_wait_for_clock(
            "would wait",
            forecast.wait_us,
            rules,
            forecast.is_behind,
        ));
    }
    if log_warnings::ends_soon(layout, clock) {
        warnings.push(log_warnings::end_of(layout));
    }
    let shared = Shared::get()?;
    match (when, config.source) {
        (When::Now, NodeSource::Fixed(node)) => {
            let has_reserved = shared.with_generator(|generator| generator.has_reservation());
            let twin = server::issuer_here(node)?.twin(stored, (!has_reserved).then_some(mark));
            warnings.extend(twin.map(|_| log_warnings::copy_of(node)));
        }
        (When::Now, NodeSource::Leased { .. }) => {
            lease::examine(shared, &settings, forecast.is_leased, warnings)?;
        }
        _ => {}
    }
    Ok(())
}

/// What the next call would do, on the server's generator or on `instead`.
pub(super) fn forecast(
    config: &Config,
    mark: DatabaseMark,
    instead: Option<Generator>,
) -> Result<Forecast> {
    let (rules, authority) = (&config.rules, Authority::of(config.source)?);
    let (generator, lease, clock) =
        authority.with_generator(Shared::get()?, &rules.layout, |generator, lease| {
            (*generator, lease, clock::now())
        });
    lease
        .and_then(|lease| instead.unwrap_or(generator).forecast(rules, lease, clock, mark))
        .map_err(|refusal| refusal.explain(rules))
}
