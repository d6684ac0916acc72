//! One exchange with the registry, on a connection of its own.

use crate::id::layout::Node;
use crate::id::lease::{Application, Lease};
use crate::id::time::POSTGRES_EPOCH_MS;
use crate::pg::sys::libpq::{Connection, Failure, Libpq};
use crate::pg::sys::{self, child};
use pgrx::pg_sys;
use std::ffi::CStr;

const CONNECTING_SECONDS: u32 = 30;
const ASKING_SECONDS: u32 = 10;

/// These get past a host that is silent or a standby. As arguments, they would override a service file.
const ENVIRONMENT: [(&CStr, &CStr); 2] =
    [(c"PGCONNECT_TIMEOUT", c"2"), (c"PGTARGETSESSIONATTRS", c"read-write")];

const DEFAULTS: [(&CStr, &CStr); 2] =
    [(c"fallback_application_name", c"pg_snowflake"), (c"client_encoding", c"UTF8")];

/// The registry's SQLSTATE for an empty pool, which it reports only if it could not extend.
const NO_FREE_NODE: &str = "53400";

/// Separates the fields of the child's answer. Text from libpq cannot hold it.
const SEPARATOR: &str = "\0";

pub enum Answer {
    Granted { lease: Lease, layout: String },
    Failed { cause: String, is_lease_lost: bool },
}

pub fn apply(
    libpq: &Libpq,
    registry: &[u8],
    application: Application,
    datacenter: Option<i32>,
    should_stop: impl Fn() -> bool,
) -> Answer {
    // The first field is the SQLSTATE of a failure, or "granted".
    let in_child = || match exchange(libpq, registry, application, datacenter) {
        Ok(row) => format!("granted{SEPARATOR}{}", row.join(SEPARATOR)),
        Err(Failure { sqlstate, message }) => format!("{sqlstate}{SEPARATOR}{message}"),
    };
    let failed = |cause: &str| Answer::Failed { cause: cause.into(), is_lease_lost: false };
    let answer = match child::run(c"SnowflakeRegistry", in_child, should_stop) {
        Ok(Some(answer)) => answer,
        Ok(None) => return failed("the registry did not answer in time"),
        Err(cause) => {
            return failed(&format!("could not start a process to reach the registry: {cause}"));
        }
    };
    match answer.split(SEPARATOR).collect::<Vec<_>>()[..] {
        ["granted", ref row @ ..] => {
            parse_grant(row).unwrap_or_else(|| failed("the registry's answer is not a grant"))
        }
        [sqlstate, cause] => {
            Answer::Failed { cause: cause.into(), is_lease_lost: sqlstate == NO_FREE_NODE }
        }
        _ => failed("the registry's answer was cut short"),
    }
}

fn parse_grant(row: &[&str]) -> Option<Answer> {
    let &[datacenter, worker, until_ms, from_ms, layout] = row else { return None };
    let node = Node { datacenter: datacenter.parse().ok()?, worker: worker.parse().ok()? };
    let lease = Lease { node, from_ms: from_ms.parse().ok()?, until_ms: until_ms.parse().ok()? };
    Some(Answer::Granted { lease, layout: layout.into() })
}

fn exchange(
    libpq: &Libpq,
    registry: &[u8],
    application: Application,
    datacenter: Option<i32>,
) -> Result<Vec<String>, Failure> {
    child::limit_to(CONNECTING_SECONDS);
    for (variable, value) in ENVIRONMENT {
        child::default_to(variable, value);
    }
    let connection = libpq.connect(&DEFAULTS, registry)?;
    child::limit_to(ASKING_SECONDS);
    refuse_own_server(&connection)?;

    // SAFETY: a plain global.
    let port = unsafe { pg_sys::PostPortNumber };
    let holder = format!("{}:{port}", sys::hostname().escape_ascii());
    let Application { from_ms, until_ms, held, .. } = application;
    let numbers = [
        Some(from_ms),
        Some(until_ms),
        datacenter.map(i64::from),
        held.map(|held| held.node.datacenter.into()),
        held.map(|held| held.node.worker.into()),
        held.map(|held| held.until_ms),
    ];
    let numbers = numbers.into_iter().map(|number| number.map(|number| number.to_string()));
    let parameters: Vec<_> = std::iter::once(Some(holder)).chain(numbers).collect();
    connection.query_row(c"CALL snowflake_registry.lease($1, $2, $3, $4, $5, $6, $7)", &parameters)
}

/// On a clone, a socket or a loopback address would lead to the clone's own copy of the registry,
/// which would grant the nodes that the original grants.
fn refuse_own_server(connection: &Connection) -> Result<(), Failure> {
    let address = connection.address().map(|address| address.to_canonical());
    if address.is_some_and(|address| !address.is_loopback() && !address.is_unspecified()) {
        return Ok(());
    }
    // SAFETY: a plain global.
    let started_us = unsafe { pg_sys::PgStartTime } + POSTGRES_EPOCH_MS * 1000;
    let is_this_server =
        c"SELECT pg_catalog.round(EXTRACT(epoch FROM pg_catalog.pg_postmaster_start_time()) \
                           OPERATOR(pg_catalog.*) 1000000)";
    match connection.query_row(is_this_server, &[])? == [started_us.to_string()] {
        true => Err("pg_snowflake.registry leads to this very server by a socket or a loopback address, so a \
                     clone would be its own registry. Name an address that a clone would resolve to the original"
            .into()),
        false => Ok(()),
    }
}
