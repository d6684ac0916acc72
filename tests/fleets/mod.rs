//! Several servers.

mod hand_set;
mod hosts;
mod leases;
mod lost_replies;
mod random;
mod recipes;
mod registry;
mod stalls;
mod two_registries;

use crate::NEXT;
use harness::{Server, Session};

const NODE: &str = "SELECT datacenter_id, worker_id FROM snowflake_decode(snowflake_next())";
const SEVERITIES: &str = "SELECT string_agg(severity, ',') FROM snowflake_check()";
const ONE_SECOND: &str = "pg_snowflake.lease_duration = 1s";
const WAITS_FOR_STANDBY: &str = "count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'SyncRep'";

fn leasing_from(registry: &Server, settings: &str) -> Server {
    Server::with_clock(0, &(registry.lease_settings() + settings))
}

/// Restarts it on a host of that name.
fn rename(server: &mut Server, hostname: &'static str) {
    server.environment =
        vec![("LD_PRELOAD", "libnss_wrapper.so"), ("NSS_WRAPPER_HOSTNAME", hostname)];
    server.restart("fast");
}

fn nodes_ever_granted(registry: &Server) -> i64 {
    registry.connect().number("SELECT count(holder) FROM snowflake_registry.nodes")
}

/// A server whose first request waits for the registry's synchronous standby.
fn stuck_on(registry: &Server) -> Server {
    registry.require_standby("nobody");
    let server = leasing_from(registry, "");
    let (mut db, mut admin) = (server.connect(), registry.connect());
    harness::eventually("a request", || {
        db.refuses(&format!("SET statement_timeout = '100ms'; {NEXT}"), "57014", &[]);
        admin.text(&format!("SELECT {WAITS_FOR_STANDBY}")) == "t"
    });
    server
}

/// Returns when a reload, which makes the worker ask at once, has moved the lease's end.
#[track_caller]
fn renew(server: &Server, db: &mut Session) {
    let until = db.text("SELECT lease_until FROM snowflake_status");
    server.reload("");
    db.wait_until(&format!("lease_until <> '{until}' FROM snowflake_status"));
}
