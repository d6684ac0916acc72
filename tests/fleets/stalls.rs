//! A worker that stalls, calls in an outage, and what the operator is told of each.

use super::{NODE, ONE_SECOND, SEVERITIES, leasing_from, nodes_ever_granted, renew, stuck_on};
use crate::{NEXT, NOT_READY};
use harness::{HOUR_MS, Server, Session, Stalled, children_of};

/// Shorter than a call's wait for a lease, so a call that waited would be cancelled.
fn fails_without_waiting(db: &mut Session, cause: &str) {
    db.refuses(&format!("SET LOCAL statement_timeout = '4s'; {NEXT}"), NOT_READY, &[cause]);
}

#[test]
fn a_stopped_worker_is_reported_before_and_after_the_lease_ends() {
    let registry = Server::registry();
    let server = leasing_from(&registry, "");
    let mut db = server.connect();
    db.next_id();
    let stalled = Stalled::process(&server.lease_worker().unwrap());
    db.wait_until("problem ~ 'cannot be renewed' AND hint ~ 'done nothing' FROM snowflake_check()");
    server.set_clock(HOUR_MS);
    db.gives(SEVERITIES, "error");
    db.refuses(NEXT, NOT_READY, &["stalled"]);
    fails_without_waiting(&mut db, "stalled");
    drop(stalled);
    db.wait_until("count(*) = 0 FROM snowflake_check()");
    db.next_id();
}

#[test]
fn a_renewal_that_hangs_is_reported_by_the_leases_age() {
    let registry = Server::registry();
    let patient = registry.named_in("registry").replace("user=", "connect_timeout=100 user=");
    let server = leasing_from(&registry, &(patient + ONE_SECOND));
    let mut db = server.connect();
    db.next_id();
    let _stalled = registry.stall();
    db.wait_until("severity = 'error' AND hint ~ 'last renewed' FROM snowflake_check()");
}

#[test]
fn a_child_that_is_stopped_or_killed_is_named_and_replaced() {
    for (signal, cause) in [("STOP", "was stopped"), ("KILL", "was ended by signal 9")] {
        let registry = Server::registry();
        let server = stuck_on(&registry);
        let child = children_of(&server.lease_worker().unwrap()).remove(0);
        server.run("sh", &["-c", &format!("kill -{signal} {child}")]);
        harness::eventually(cause, || server.log().contains(cause));
        registry.require_standby("");
        server.connect().wait_until("lease_until IS NOT NULL FROM snowflake_status");
        assert_eq!(nodes_ever_granted(&registry), 1);
    }
}

#[test]
fn calls_fail_at_once_in_an_established_outage_and_work_again_after_it() {
    let mut registry = Server::registry();
    let server = leasing_from(&registry, "");
    registry.stop("fast");
    server.connect().refuses(NEXT, NOT_READY, &["connection to server"]);
    fails_without_waiting(&mut server.connect(), "connection to server");
    registry.start();
    let mut db = server.connect();
    db.wait_until("lease_until IS NOT NULL FROM snowflake_status");
    // This call needs a longer lease, and must wait for it again.
    server.set_clock(HOUR_MS);
    db.next_id();
}

#[test]
fn the_worker_is_listed_and_is_in_nobodys_way() {
    let registry = Server::registry();
    let server = leasing_from(&registry, "");
    let mut db = server.connect();
    let node = db.text(NODE);
    let worker = "FROM pg_stat_activity WHERE backend_type = 'pg_snowflake lease'";
    db.wait_until(&format!("wait_event_type = 'Extension' AND pg_cancel_backend(pid) {worker}"));
    let pid = db.text(&format!("SELECT pid {worker}"));
    // This waits until every process has taken note.
    server.psql("CREATE DATABASE other; DROP DATABASE other");
    renew(&server, &mut db);
    db.gives(&format!("SELECT pid {worker}"), &pid);
    db.gives(NODE, &node);
}

#[test]
fn a_cause_can_be_read_under_russian_messages() {
    let mut registry = Server::registry();
    let mut server = leasing_from(&registry, "");
    server.run("localedef", &["-iru_RU", "-fUTF-8", &server.path("ru_RU.UTF-8")]);
    let locales = &*server.host().to_string().leak();
    for server in [&mut registry, &mut server] {
        server.environment = vec![("LOCPATH", locales), ("LC_CTYPE", "ru_RU.UTF-8")];
        server.configure("lc_messages = 'ru_RU.UTF-8'");
        server.restart("fast");
    }
    let mut db = server.connect();
    registry.connect().run("ALTER ROLE fleet NOLOGIN");
    // A build of PostgreSQL without translations answers in English.
    let refusal = Session::open(&registry.conninfo().replace("user=postgres", "user=fleet"));
    let refusal = refusal.err().unwrap().as_db_error().unwrap().message().to_string();
    db.wait_until(&format!("strpos(hint, '{refusal}') > 0 FROM snowflake_check()"));
    db.run("SET client_encoding = LATIN1");
    db.holds("octet_length(hint) = length(hint) FROM snowflake_check()");

    registry.stop("fast");
    db.run("SELECT pg_reload_conf()");
    db.wait_until("hint ~ 'connection to server .* No such file' FROM snowflake_check()");
}
