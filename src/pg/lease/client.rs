//! One exchange with a registry, in a process and on a connection of its own.

use crate::id::layout::Node;
use crate::id::lease::{Application, Lease};
use crate::id::survey::Survey;
use crate::id::time::POSTGRES_EPOCH_MS;
use crate::pg::sys::child::{self, Child};
use crate::pg::sys::libpq::{Connection, Failure, Libpq};
use crate::pg::sys::{self, worker};
use pgrx::pg_sys;
use std::ffi::CStr;

const CONNECTING_SECONDS: u32 = 30;
const ASKING_SECONDS: u32 = 10;

/// Defaults that make libpq skip a host that is silent or a standby. They are environment variables
/// because connection parameters would override the user's service file.
const ENVIRONMENT: [(&CStr, &CStr); 2] =
    [(c"PGCONNECT_TIMEOUT", c"2"), (c"PGTARGETSESSIONATTRS", c"read-write")];

const DEFAULTS: [(&CStr, &CStr); 2] =
    [(c"fallback_application_name", c"pg_snowflake"), (c"client_encoding", c"UTF8")];

/// The SQLSTATEs that mean that no node is free. The first also means that our lease is lost.
const NO_FREE_NODE: [&str; 2] = ["53400", "53000"];

/// Separates the fields of the child's answer. Text from libpq cannot hold it.
const SEPARATOR: &str = "\0";

#[derive(Clone, Copy)]
pub struct Question {
    pub application: Application,
    pub datacenter: Option<i32>,
    /// Identifies a request for a lease. Without one, the registry is only surveyed.
    pub token: Option<u128>,
    pub wants_survey: bool,
}

pub struct Answer {
    /// If it was wanted and the registry was reached.
    pub survey: Option<Survey>,
    pub outcome: Outcome,
}

pub enum Outcome {
    Surveyed,
    Granted {
        lease: Lease,
        layout: String,
    },
    Refused {
        cause: String,
        is_lease_lost: bool,
    },
    /// The registry may or may not have made a grant.
    Failed {
        cause: String,
    },
}

impl Answer {
    pub fn failed(cause: impl Into<String>) -> Self {
        Self { survey: None, outcome: Outcome::Failed { cause: cause.into() } }
    }
}

/// The child answers with the survey's three columns, and then with "ok" and any grant, or with a
/// failure's SQLSTATE and message.
pub fn ask(libpq: &Libpq, registry: &[u8], question: Question) -> std::io::Result<Child> {
    Child::start(CONNECTING_SECONDS + ASKING_SECONDS, || {
        let mut survey = vec![String::new(); 3];
        let outcome = match exchange(libpq, registry, question, &mut survey) {
            Ok(grant) => [vec!["ok".into()], grant].concat(),
            Err(Failure { sqlstate, message }) => vec![sqlstate, message],
        };
        [survey, outcome].concat().join(SEPARATOR)
    })
}

pub fn answer_of(child: &mut Child) -> Option<Answer> {
    Some(match child.poll()? {
        Ok(text) => parse(&text).unwrap_or(Answer::failed("the registry's answer is not a grant")),
        Err(fate) => Answer::failed(format!("the process that talks to the registry {fate}")),
    })
}

fn parse(text: &str) -> Option<Answer> {
    let fields: Vec<_> = text.split(SEPARATOR).collect();
    let (survey, outcome) = fields.split_first_chunk()?;
    let survey = match *survey {
        [_, "", _] => None,
        [layout, free_nodes, pool] => Some(Survey::new(layout, free_nodes, pool)),
    };
    let outcome = match *outcome {
        ["ok"] => Outcome::Surveyed,
        ["ok", datacenter, worker, until_ms, from_ms, layout] => {
            let node = Node { datacenter: datacenter.parse().ok()?, worker: worker.parse().ok()? };
            let (from_ms, until_ms) = (from_ms.parse().ok()?, until_ms.parse().ok()?);
            Outcome::Granted { lease: Lease { node, from_ms, until_ms }, layout: layout.into() }
        }
        [sqlstate, cause] if NO_FREE_NODE.contains(&sqlstate) => {
            Outcome::Refused { cause: cause.into(), is_lease_lost: sqlstate == NO_FREE_NODE[0] }
        }
        ["", cause] => Outcome::Failed { cause: cause.into() },
        // The registry may speak a language that the reader, or its encoding, doesn't.
        [sqlstate, cause] => Outcome::Failed { cause: format!("SQLSTATE {sqlstate}: {cause}") },
        _ => return None,
    };
    Some(Answer { survey, outcome })
}

fn exchange(
    libpq: &Libpq,
    registry: &[u8],
    Question { application, datacenter, token, wants_survey }: Question,
    survey: &mut Vec<String>,
) -> Result<Vec<String>, Failure> {
    child::limit_to(CONNECTING_SECONDS);
    child::leave_messages_untranslated();
    for (variable, value) in ENVIRONMENT {
        child::default_to(variable, value);
    }
    let connection = libpq.connect(&DEFAULTS, registry)?;
    child::limit_to(ASKING_SECONDS);
    refuse_own_server(&connection)?;
    refuse_old_registry(&connection)?;

    let Application { from_ms, until_ms, held, .. } = application;
    let [from, until, datacenter, held @ ..] = [
        Some(from_ms),
        Some(until_ms),
        datacenter.map(i64::from),
        held.map(|held| held.node.datacenter.into()),
        held.map(|held| held.node.worker.into()),
        held.map(|held| held.until_ms),
    ]
    .map(|number| number.map(|number| number.to_string()));
    if wants_survey {
        let sql = c"SELECT layout, free_nodes, pool FROM snowflake_registry._survey($1, $2)";
        *survey = connection.query_row(sql, &[from.clone(), datacenter.clone()])?;
    }
    let Some(token) = token else { return Ok(Vec::new()) };

    // SAFETY: a plain global.
    let port = unsafe { pg_sys::PostPortNumber };
    let holder = Some(format!("{}:{port}", sys::hostname().escape_ascii()));
    let cluster_name = Some(worker::cluster_name()).filter(|name| !name.is_empty());
    let request = [Some(format!("{token:032x}")), holder, cluster_name, from, until, datacenter];
    let sql = c"CALL snowflake_registry.lease_with_token($1, $2, $3, $4, $5, $6, $7, $8, $9)";
    connection.query_row(sql, &[&request[..], &held].concat())
}

fn refuse_old_registry(connection: &Connection) -> Result<(), Failure> {
    let is_old = c"SELECT pg_catalog.to_regproc('snowflake_registry.lease_with_token') IS NULL \
                   AND pg_catalog.to_regproc('snowflake_registry.lease') IS NOT NULL";
    match connection.query_row(is_old, &[])? == ["t"] {
        true => Err("the registry is older than version 0.3.0. Upgrade it".into()),
        false => Ok(()),
    }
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
        true => Err("the connection string leads to this very server by a socket or a loopback address, so a \
                     clone would be its own registry. Name an address that a clone would resolve to the original"
            .into()),
        false => Ok(()),
    }
}
