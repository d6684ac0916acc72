//! What a session keeps from one call to the next, and what it must not.

use crate::NEXT;
use harness::{HOUR_MS, Server};

const WRAPPER: &str = "CREATE FUNCTION wrapped() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN snowflake_next(); END'";

/// With the clock stopped, nothing that a session has cached can expire.
fn frozen(settings: &str) -> Server {
    let server = Server::with_clock(0, settings);
    server.freeze_clock("2040-01-01 12:00:00.0005");
    server
}

#[test]
fn no_kept_expression_generates_once_the_transaction_is_read_only() {
    let server = frozen("");
    let mut db = server.connect();
    db.run(WRAPPER);
    for call in [NEXT, "SELECT wrapped()", "FETCH ids"] {
        db.run(&format!("BEGIN; DECLARE ids CURSOR FOR {NEXT} FROM generate_series(1, 9); {call}; {call}; SET TRANSACTION READ ONLY"));
        db.refuses(call, "25006", &["read-only"]);
        db.run("ROLLBACK");
    }
}

#[test]
fn the_next_call_sees_a_mark_that_another_session_has_changed() {
    // Tiny, so that the mark's page can be pushed out to another buffer.
    let server = frozen("shared_buffers = 1MB");
    let (mut db, mut other) = (server.connect(), server.connect());
    db.run(&format!("{WRAPPER}; CREATE TABLE filler (n int, pad char(1000))"));
    let evict = "INSERT INTO filler SELECT generate_series(1, 10000), '';";
    for (hours, before) in (1..).zip(["", evict, "ALTER SEQUENCE snowflake_mark RESTART;"]) {
        // In one transaction, whose locks are all taken, so that it hears of no invalidation.
        db.run("BEGIN; SELECT wrapped(); SELECT wrapped()");
        other.run(&format!(
            "{before} SELECT setval('snowflake_mark', (extract(epoch FROM now() + '{hours}h') * 1000)::bigint)"
        ));
        let id = db.number("SELECT wrapped()");
        db.holds(&format!("snowflake_time({id}) > now() + '{hours}h'"));
        db.run("COMMIT");
    }
}

#[test]
fn the_next_call_sees_a_restored_mark_that_equals_its_own() {
    let server = frozen("pg_snowflake.max_drift = 2s");
    let mut db = server.connect();
    db.run(&format!("{NEXT}; {NEXT}"));
    let mark_ms =
        server.connect().number("SELECT setval('snowflake_mark', last_value) FROM snowflake_mark");
    db.holds(&format!("extract(epoch FROM snowflake_time(snowflake_next())) * 1000 > {mark_ms}"));
}

#[test]
fn the_next_call_sees_a_sequence_that_its_own_transaction_has_replaced() {
    let server = frozen("");
    let mut db = server.connect();
    // Until the commit, the old page stays in its buffer, unchanged.
    db.run(&format!("BEGIN; {NEXT}; {NEXT}"));
    let ahead_ms = db.number("SELECT last_value FROM snowflake_mark") + HOUR_MS;
    db.run(&format!("ALTER SEQUENCE snowflake_mark RESTART WITH {ahead_ms}"));
    db.holds("snowflake_time(snowflake_next()) > now() + '1h'");
    db.run(&format!("DROP EXTENSION pg_snowflake; CREATE EXTENSION pg_snowflake; {NEXT}"));
    db.holds("m.is_called AND s.is_called FROM snowflake_mark m, snowflake_layout_shape s");
}

#[test]
fn a_cancel_during_a_log_warning_leaves_the_sessions_messages_on() {
    let server = Server::with_clock(0, "");
    let mut db = server.connect();
    db.next_id();
    server.set_clock(-HOUR_MS);
    // Nothing looks for a cancel between the two calls, so it is pending when the warning is logged.
    db.refuses(
        "SELECT pg_cancel_backend(pg_backend_pid()), snowflake_next(), pg_sleep(60)",
        "57014",
        &[],
    );
    assert!(server.log().contains("behind the snowflake generator"));
    db.run("DO $$ BEGIN RAISE NOTICE 'heard'; END $$");
    assert!(db.notices().contains("heard"));
}

#[test]
fn no_error_carries_a_backtrace() {
    let mut server = Server::with_clock(0, "pg_snowflake.on_clock_rollback = wait");
    server.environment = vec![("RUST_BACKTRACE", "1")];
    server.restart("fast");
    let mut db = server.connect();
    db.next_id();
    server.set_clock(-HOUR_MS);
    for _ in 0..2 {
        let error =
            db.refuses(&format!("SET LOCAL statement_timeout = '200ms'; {NEXT}"), "57014", &[]);
        assert_eq!(error, "ERROR: canceling statement due to statement timeout (57014)");
        assert!(!db.refuses("SELECT snowflake_time(-1)", "22003", &[]).contains("0: "));
    }
}

#[test]
fn preloading_reserves_the_memory_that_others_would_take() {
    let mut server =
        Server::with("pg_snowflake.worker_id = lease\npg_snowflake.registry = 'host=/nonexistent'");
    // Before 19, an overflow of the lock table does the same.
    server.write("other.so", harness::built_mock("hook"));
    server.connect().run(&format!(
        "LOAD 'plpgsql'; CREATE FUNCTION use_up_shared_memory() RETURNS void LANGUAGE c AS '{}'",
        server.path("other.so")
    ));
    let use_up = "LOAD 'plpgsql'; SELECT use_up_shared_memory()";
    server.restart("fast");
    let mut db = server.connect();
    db.run(use_up);
    // The check goes on after the failure, so it must have left no lock held.
    for _ in 0..2 {
        db.holds("bool_or(hint ~ 'shared_preload_libraries') FROM snowflake_check()");
    }
    server.connect().refuses(
        NEXT,
        "53200",
        &["no shared memory is left", "shared_preload_libraries"],
    );

    server.configure("shared_preload_libraries = pg_snowflake");
    server.restart("fast");
    let mut db = server.connect();
    db.gives("SELECT count(*) FROM pg_shmem_allocations WHERE name LIKE 'pg_snowflake%'", "2");
    db.run(use_up);
    db.gives("SELECT * FROM snowflake_check()", "");
    server.reload("pg_snowflake.worker_id = 1");
    db.next_id();
    server.kill_backend(db.pid());
    server.connect().next_id();
}
