//! The settings: their names, defaults and meaning.

use super::error::{Code, Error, Result, invalid, quoted};
use super::layout::{FieldKind, Layout, Node};
use super::rules::{Policy, Rules};
use super::time::{DAY_MS, parse_duration_ms};
use std::ffi::CStr;

/// Stands in for a server's value that a session has displaced, so that nothing can use it.
pub const DISPLACED: &CStr = c"(displaced by a role, database or connection option)";

const MAX_DURATION_DAYS: i64 = 3650;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    WorkerId,
    DatacenterId,
    Layout,
    MaxDrift,
    OnClockRollback,
    MaxClockRollback,
    SequenceStart,
}

pub struct Definition {
    pub name: &'static CStr,
    pub default: &'static CStr,
    pub description: &'static CStr,
}

impl Setting {
    pub const ALL: [Self; 7] = [
        Self::WorkerId,
        Self::DatacenterId,
        Self::Layout,
        Self::MaxDrift,
        Self::OnClockRollback,
        Self::MaxClockRollback,
        Self::SequenceStart,
    ];

    pub fn definition(self) -> Definition {
        let (name, default, description) = match self {
            Self::WorkerId => (
                c"pg_snowflake.worker_id",
                c"",
                c"This server's worker ID. Generating is refused until it is set.",
            ),
            Self::DatacenterId => {
                (c"pg_snowflake.datacenter_id", c"0", c"This server's datacenter ID.")
            }
            Self::Layout => {
                (c"pg_snowflake.layout", c"twitter", c"The epoch, tick and fields of an ID.")
            }
            Self::MaxDrift => (
                c"pg_snowflake.max_drift",
                c"1s",
                c"How far a burst may run ahead of the clock before it waits.",
            ),
            Self::OnClockRollback => (
                c"pg_snowflake.on_clock_rollback",
                c"continue",
                c"What to do while the clock is behind: continue, wait or error.",
            ),
            Self::MaxClockRollback => (
                c"pg_snowflake.max_clock_rollback",
                c"1d",
                c"How far the clock may be behind before generating is refused.",
            ),
            Self::SequenceStart => (
                c"pg_snowflake.sequence_start",
                c"spread",
                c"Where the sequence starts in a new tick: spread or zero.",
            ),
        };
        Definition { name, default, description }
    }

    pub fn name(self) -> &'static str {
        self.definition().name.to_str().unwrap_or_default()
    }

    /// Checks one value alone. Whether a node ID fits the layout is known only when it is used.
    pub fn check(self, value: &str) -> Result<()> {
        match self {
            Self::WorkerId if value.trim().is_empty() => Ok(()),
            Self::WorkerId | Self::DatacenterId => parse_node_id(value).map(drop),
            Self::Layout => value.parse::<Layout>().map(drop),
            Self::MaxDrift | Self::MaxClockRollback => parse_duration(value).map(drop),
            Self::OnClockRollback => parse_policy(value).map(drop),
            Self::SequenceStart => parse_is_spread(value).map(drop),
        }
    }
}

/// Each part is valid or not by itself, because reading IDs needs no more than the layout.
#[derive(Clone)]
pub struct Settings {
    pub layout: Result<Layout>,
    pub datacenter_id: Result<i32>,
    pub worker_id: Result<i32>,
    pub rules: Result<Rules>,
}

impl Settings {
    pub fn parse(value_of: impl Fn(Setting) -> String) -> Self {
        let layout = read(&value_of, Setting::Layout, str::parse);
        let rules = layout.clone().and_then(|layout| {
            Ok(Rules {
                layout,
                max_drift_ms: read(&value_of, Setting::MaxDrift, parse_duration)?,
                on_clock_rollback: read(&value_of, Setting::OnClockRollback, parse_policy)?,
                max_clock_rollback_ms: read(&value_of, Setting::MaxClockRollback, parse_duration)?,
                spread: read(&value_of, Setting::SequenceStart, parse_is_spread)?,
            })
        });
        let worker_id = match value_of(Setting::WorkerId).trim() {
            "" => Err(worker_id_unset()),
            _ => read(&value_of, Setting::WorkerId, parse_node_id),
        };
        let datacenter_id = read(&value_of, Setting::DatacenterId, parse_node_id);
        Self { layout, datacenter_id, worker_id, rules }
    }

    pub fn for_generating(&self) -> Result<(Rules, Node)> {
        let rules = self.rules.clone()?;
        let node =
            Node { worker: self.worker_id.clone()?, datacenter: self.datacenter_id.clone()? };
        rules.layout.check_fits(FieldKind::Worker, Setting::WorkerId.name(), node.worker)?;
        let name = Setting::DatacenterId.name();
        rules.layout.check_fits(FieldKind::Datacenter, name, node.datacenter)?;
        Ok((rules, node))
    }
}

/// Before PostgreSQL 17, ALTER SYSTEM knows only the settings of libraries that are loaded.
fn how_to_set(name: &str) -> String {
    format!(
        "LOAD 'pg_snowflake'; ALTER SYSTEM SET {name} = ...; SELECT pg_reload_conf(); \
         or set it in a configuration file and reload"
    )
}

fn worker_id_unset() -> Error {
    let name = Setting::WorkerId.name();
    Code::ObjectNotInPrerequisiteState
        .error(format!("{name} is not set"))
        .detail("Each server needs its own, so there is no default.")
        .hint(format!("Choose a number that no other server has, and run: {}.", how_to_set(name)))
}

fn read<T>(
    value_of: impl Fn(Setting) -> String,
    setting: Setting,
    parse: impl Fn(&str) -> Result<T>,
) -> Result<T> {
    let (name, value) = (setting.name(), value_of(setting));
    if value.as_bytes() == DISPLACED.to_bytes() {
        return Err(Code::ObjectNotInPrerequisiteState
            .error(format!("{name} cannot be set for a role, database or connection"))
            .detail("Such a value has displaced the server's in this session.")
            .hint("Remove it from the connection options, or with ALTER ROLE or ALTER DATABASE ... RESET, and reconnect."));
    }
    parse(&value).map_err(|mut cause| {
        cause.message = format!("invalid setting {name}: {}", cause.message);
        let advice = cause.hint.take().unwrap_or_default();
        cause.hint(format!("{advice} To correct it, run: {}.", how_to_set(name)))
    })
}

fn parse_node_id(value: &str) -> Result<i32> {
    value.trim().parse().ok().filter(|&id| id >= 0).ok_or_else(|| {
        invalid(format!("{} is not a node ID", quoted(value)))
            .hint("Give a whole number from 0 to the most that the layout's field holds.")
    })
}

/// A bare number is milliseconds, as for PostgreSQL's own timeouts.
fn parse_duration(value: &str) -> Result<i64> {
    let milliseconds = value.trim().parse().ok().or_else(|| parse_duration_ms(value.trim()));
    milliseconds.filter(|ms| (0..=MAX_DURATION_DAYS * DAY_MS).contains(ms)).ok_or_else(|| {
        invalid(format!("{} is not a duration from 0 to {MAX_DURATION_DAYS}d", quoted(value)))
            .hint("Give whole milliseconds, with one of the units ms, s, min, h and d.")
    })
}

fn parse_policy(value: &str) -> Result<Policy> {
    let choices =
        [("continue", Policy::Continue), ("wait", Policy::Wait), ("error", Policy::Error)];
    choose(value, &choices)
}

fn parse_is_spread(value: &str) -> Result<bool> {
    choose(value, &[("spread", true), ("zero", false)])
}

fn choose<T: Copy>(value: &str, choices: &[(&str, T)]) -> Result<T> {
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(value.trim()));
    chosen.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        invalid(format!("{} is not one of the choices", quoted(value)))
            .hint(format!("Use one of {}.", names.join(", ")))
    })
}
