//! What only the portable edition has, or does in a way of its own. `make test-portable` runs these, and
//! the tests of the native edition that `shared.txt` names.

mod clock;
mod comparing;
mod files;
mod installing;
mod moves;
mod nodes;
mod placeholders;
mod plans;
mod races;
mod random;
mod scripts;
mod sessions;

use harness::{Installation, Server, Session};

const NEXT: &str = "SELECT snowflake_next()";
const PAGE: &str = "docs/guides/portable.md";
const UNINSTALL: &str = "DROP SCHEMA IF EXISTS ids, snowflake_internal CASCADE";

/// Half a millisecond into a tick, so that every figure is exact.
const NOON: &str = "2040-01-03 12:00:00.0005";
const NEXT_TICK: &str = "2040-01-03 12:00:00.0015";
const AN_HOUR_BACK: &str = "2040-01-03 11:00:00.0005";

// SQLSTATEs.
const NOT_READY: &str = "55000";
const INVALID: &str = "22023";
const DENIED: &str = "42501";

/// A copy of PostgreSQL where `make install-portable` has been run.
fn with_portable_extension() -> Installation {
    Installation::named_by("SNOWFLAKE_PORTABLE_BINDIR")
}

/// A new database that `pg_dump` has filled with these options from `postgres`.
fn restored(server: &Server, name: &str, options: &str) -> Session {
    server.owner().run(&format!("CREATE DATABASE {name}"));
    let restore =
        format!("pg_dump -Uapp {options} postgres | psql -XUapp -vON_ERROR_STOP=1 {name}");
    server.run("sh", &["-ec", &restore]);
    server.connect_with(&format!("user=app dbname={name}"))
}

/// The number of the node of a new ID, in the default layout.
#[track_caller]
fn node(db: &mut Session) -> i64 {
    db.next_id() >> 12 & 1023
}

/// With nothing installed.
fn managed_server(clock_offset_ms: Option<i64>) -> Server {
    Server::managed(Installation::under_test(), clock_offset_ms)
}
