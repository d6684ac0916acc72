//! The server comes back with its clock an hour behind.

use crate::{CREATE_ORDERS, INSERT_ORDERS};
use harness::{HOUR_MS, Load, Server};

#[test]
fn ids_rise_across_a_clean_or_an_immediate_stop() {
    let mut server = Server::with_clock(0, "");
    let mut last = server.connect().next_id();
    for (hours, mode) in [(1, "fast"), (2, "immediate"), (3, "fast")] {
        server.stop(mode);
        server.set_clock(-hours * HOUR_MS);
        server.start();
        let id = server.connect().next_id();
        assert!(id > last);
        last = id;
    }
}

#[test]
fn ids_rise_across_a_killed_backend_under_load() {
    let server = Server::with_clock(0, "");
    server.connect().run(CREATE_ORDERS);
    for hours in 1..=3 {
        let loads = [(); 3].map(|()| Load::start(&server, INSERT_ORDERS));
        server.set_clock(-hours * HOUR_MS);
        loads[0].wait_for_progress();
        server.kill_backend(loads[0].pid);
        let last = loads.map(Load::crashed).into_iter().max().unwrap();
        assert!(server.connect().next_id() > last);
    }
}

#[test]
fn uncommitted_ids_are_not_issued_again() {
    let mut server = Server::with_clock(0, "wal_writer_delay = 10s");
    let mut db = server.connect();
    let uncommitted = db.number("BEGIN; SELECT max(id) FROM snowflake_next_batch(100000) id");
    server.stop("immediate");
    server.set_clock(-HOUR_MS);
    server.start();
    assert!(server.connect().next_id() > uncommitted);
}

#[test]
fn another_database_may_generate_first() {
    let mut server = Server::with_clock(0, "fsync = on");
    server.add_database("other");
    let last = server.connect().next_id();
    server.stop("immediate");
    server.set_clock(-HOUR_MS);
    server.start();
    assert!(server.connect_with("dbname=other").next_id() > last);
}

#[test]
fn restarts_neither_count_as_a_rollback_nor_push_ids_ahead() {
    for max_drift in ["0", "1s"] {
        let mut server = Server::with(&format!(
            "pg_snowflake.on_clock_rollback = error\npg_snowflake.max_drift = {max_drift}"
        ));
        for mode in ["fast", "immediate"].repeat(if max_drift == "0" { 2 } else { 10 }) {
            server.restart(mode);
            let mut db = server.connect();
            db.holds(&format!(
                "snowflake_time(snowflake_next()) <= clock_timestamp() + '{max_drift}'"
            ));
            db.gives("SELECT clock_rollbacks FROM snowflake_status", "0");
        }
    }
}
