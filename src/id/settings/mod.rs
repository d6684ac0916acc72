//! The server's settings: their names, defaults and meaning.

mod hosts;
mod parse;
pub mod unknown;

pub use parse::WorkerChoice;

use super::draw::Pool;
use super::error::{Code, Error, Result};
use super::layout::{FieldKind, Node};
use super::rules::{Policy, Rules};
use std::collections::BTreeMap;
use std::sync::OnceLock;

/// Stands in for a server's value that a session has displaced, so that nothing can use it.
pub const DISPLACED: &str = "(displaced by a role, database or connection option)";

pub trait Setting {
    type Value;
    const NAME: &str;
    const DEFAULT: &str;
    const DESCRIPTION: &str;

    /// Checks the value alone. Whether a node ID fits the layout is known only when it is used.
    fn parse(text: &str) -> Result<Self::Value>;
}

pub trait ForEachSetting {
    fn visit<S: Setting>(&mut self);
}

macro_rules! settings {
    ($($type:ident($name:literal, $default:literal): $value:ty = $parse:expr, $description:literal;)*) => {
        $(pub struct $type;
        impl Setting for $type {
            type Value = $value;
            const NAME: &str = concat!("pg_snowflake.", $name);
            const DEFAULT: &str = $default;
            const DESCRIPTION: &str = $description;
            fn parse(text: &str) -> Result<$value> {
                $parse(text)
            }
        })*

        pub const NAMES: &[&str] = &[$($type::NAME),*];

        pub fn for_each(action: &mut impl ForEachSetting) {
            $(action.visit::<$type>();)*
        }
    };
}

settings! {
    WorkerId("worker_id", ""): Option<WorkerChoice> = parse::worker,
        "This server's worker ID, or random, lease or hostname. Generating is refused until it is set.";
    Hosts("hosts", ""): hosts::HostList = str::parse,
        "With worker_id = hostname, the worker of each host, as in db-a=1, db-b=2.";
    DatacenterId("datacenter_id", "0"): i32 = parse::node_id,
        "This server's datacenter ID.";
    Layout("layout", "twitter"): super::layout::Layout = str::parse,
        "The epoch, tick and fields of an ID.";
    MaxDrift("max_drift", "1s"): i64 = parse::duration,
        "How far a burst may run ahead of the clock before it waits.";
    OnClockRollback("on_clock_rollback", "continue"): Policy = parse::policy,
        "What to do while the clock is behind: continue, wait or error.";
    MaxClockRollback("max_clock_rollback", "1d"): i64 = parse::duration,
        "How far the clock may be behind before generating is refused.";
    SequenceStart("sequence_start", "spread"): bool = parse::is_spread,
        "Where the sequence starts in a new tick: spread or zero.";
    Registry("registry", ""): Option<String> = parse::connection_string,
        "The connection string of the database that leases node IDs.";
    SecondRegistry("second_registry", ""): Option<String> = parse::connection_string,
        "The connection string of an independent registry, whose pool has other nodes.";
    LeaseDuration("lease_duration", "6h"): i64 = parse::lease_duration,
        "The longest lease to ask for, and so the longest outage of the registry to ride out.";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeSource {
    Fixed(Node),
    Drawn(Pool),
    Leased { datacenter: Option<i32> },
}

/// All that generating needs, found valid.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub rules: Rules,
    pub source: NodeSource,
}

/// The settings as text. Each is valid or not by itself, because reading IDs needs only the layout.
pub struct Settings {
    texts: Texts,
    hostname: String,
    config: OnceLock<Result<Config>>,
}

/// By name, and only those settings that were given a value.
pub type Texts = BTreeMap<&'static str, String>;

impl Settings {
    pub fn new(texts: Texts, hostname: String) -> Self {
        Self { texts, hostname, config: OnceLock::new() }
    }

    pub fn changed_by(&self, change: impl FnOnce(&mut Texts)) -> Self {
        let mut texts = self.texts.clone();
        change(&mut texts);
        Self::new(texts, self.hostname.clone())
    }

    pub fn is_set<S: Setting>(&self) -> bool {
        self.texts.contains_key(S::NAME)
    }

    pub fn text<S: Setting>(&self) -> &str {
        self.texts.get(S::NAME).map_or(S::DEFAULT, |text| text)
    }

    pub fn get<S: Setting>(&self) -> Result<S::Value> {
        let name = S::NAME;
        if self.text::<S>() == DISPLACED {
            return Err(
                displaced(name).detail("Such a value has displaced the server's in this session.")
            );
        }
        S::parse(self.text::<S>()).map_err(|cause| invalid_setting(name, cause))
    }

    pub fn rules(&self) -> Result<Rules> {
        Ok(Rules {
            layout: self.get::<Layout>()?,
            max_drift_ms: self.get::<MaxDrift>()?,
            on_clock_rollback: self.get::<OnClockRollback>()?,
            max_clock_rollback_ms: self.get::<MaxClockRollback>()?,
            spread: self.get::<SequenceStart>()?,
        })
    }

    /// With `hostname` turned into its number.
    pub fn worker(&self) -> Result<WorkerChoice> {
        match self.get::<WorkerId>()?.ok_or_else(worker_id_unset)? {
            WorkerChoice::Hostname => {
                self.get::<Hosts>()?.worker_of(&self.hostname).map(WorkerChoice::Number)
            }
            choice => Ok(choice),
        }
    }

    pub fn leases(&self) -> bool {
        self.worker() == Ok(WorkerChoice::Lease)
    }

    /// None if it is not set, which lets a drawn or leased node be in any.
    pub fn datacenter(&self) -> Result<Option<i32>> {
        Ok(self.is_set::<DatacenterId>().then_some(self.get::<DatacenterId>()?))
    }

    /// Whether the worker is the number in the host's name, for want of a list.
    pub fn goes_by_number_of_host(&self) -> bool {
        self.get::<WorkerId>() == Ok(Some(WorkerChoice::Hostname)) && !self.is_set::<Hosts>()
    }

    /// For the health check: a list of hosts that protects less than it seems to.
    pub fn doubt_about_hosts(&self) -> Option<Error> {
        match self.get::<WorkerId>().ok()?? {
            WorkerChoice::Hostname => self.get::<Hosts>().ok()?.loose_match(&self.hostname),
            WorkerChoice::Number(_) | WorkerChoice::Random if !self.text::<Hosts>().trim().is_empty() => Some(
                Code::Warning
                    .error(format!("{} is ignored, because {} is not hostname", Hosts::NAME, WorkerId::NAME))
                    .hint("Set it to hostname. worker_id_source in snowflake_status shows which file sets it."),
            ),
            _ => None,
        }
    }

    pub fn check_registry(&self) -> Result<()> {
        self.get::<Registry>()?.or(self.get::<SecondRegistry>()?).map(drop).ok_or_else(|| {
            Code::ObjectNotInPrerequisiteState
                .error(format!("{} is not set", Registry::NAME))
                .detail(format!("{} is \"lease\".", WorkerId::NAME))
                .hint("Set it to the connection string of the database that has the extension pg_snowflake_registry, and reload.")
        })
    }

    pub fn config(&self) -> Result<Config> {
        self.config.get_or_init(|| self.parse_config()).clone()
    }

    fn parse_config(&self) -> Result<Config> {
        let rules = self.rules()?;
        let (worker, datacenter) = (self.worker()?, self.datacenter()?);
        let source = match worker {
            WorkerChoice::Number(worker) => {
                let name = match self.get::<WorkerId>()? {
                    Some(WorkerChoice::Hostname) => "the host name's number",
                    _ => WorkerId::NAME,
                };
                rules.layout.check_fits(FieldKind::Worker, name, worker)?;
                NodeSource::Fixed(Node { datacenter: datacenter.unwrap_or(0), worker })
            }
            WorkerChoice::Random => NodeSource::Drawn(Pool::new(&rules.layout, datacenter)?),
            _ => {
                self.check_registry()?;
                self.get::<LeaseDuration>()?;
                NodeSource::Leased { datacenter }
            }
        };
        rules.layout.check_fits(
            FieldKind::Datacenter,
            DatacenterId::NAME,
            datacenter.unwrap_or(0),
        )?;
        Ok(Config { rules, source })
    }

    /// A setting that makes up the node or the layout, which `other` gives and these lack.
    pub fn missing_from(&self, other: &Self) -> Option<&'static str> {
        fn lacks<S: Setting>(own: &Settings, other: &Settings) -> Option<&'static str> {
            let is_blank = !own.is_set::<S>() || own.text::<S>().trim().is_empty();
            (is_blank && own.text::<S>().trim() != other.text::<S>().trim()).then_some(S::NAME)
        }
        lacks::<WorkerId>(self, other)
            .or(lacks::<Hosts>(self, other))
            .or(lacks::<DatacenterId>(self, other))
            .or(lacks::<Layout>(self, other))
    }
}

/// Before PostgreSQL 17, ALTER SYSTEM knows only the settings of libraries that are loaded.
fn how_to_set(name: &str, value: &str) -> String {
    format!(
        "LOAD 'pg_snowflake'; ALTER SYSTEM SET {name} = {value}; SELECT pg_reload_conf(); \
         or set it in a configuration file and reload"
    )
}

pub fn how_to_set_layout(layout: &super::layout::Layout) -> String {
    let text = layout.preset_name().map_or(layout.to_string(), String::from);
    how_to_set(Layout::NAME, &format!("'{text}'"))
}

fn worker_id_unset() -> Error {
    Code::ObjectNotInPrerequisiteState
        .error(format!("{} is not set", WorkerId::NAME))
        .detail(
            "It can be random, or, for servers that all take writes, a number, hostname or lease.",
        )
        .hint(format!("Run: {}.", how_to_set(WorkerId::NAME, "random")))
}

fn displaced(name: &str) -> Error {
    Code::ObjectNotInPrerequisiteState
        .error(format!("{name} cannot be set for a role, database or connection"))
        .hint("Remove it from the connection options, or with ALTER ROLE or ALTER DATABASE ... RESET, and reconnect.")
}

fn invalid_setting(name: &str, mut cause: Error) -> Error {
    cause.message = format!("invalid setting {name}: {}", cause.message);
    let advice = cause.hint.take().unwrap_or_default();
    cause.hint(format!("{advice} To correct it, run: {}.", how_to_set(name, "...")))
}
