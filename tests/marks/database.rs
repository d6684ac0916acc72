//! A database's mark, when something else writes, locks or replaces it.

use crate::{
    CREATE_ORDERS, DENIED, INSERT_ORDER, INSERT_ORDERS, INVALID, NEXT, NOT_READY, OUT_OF_RANGE,
};
use harness::{HOUR_MS, Load, Server, Session};

const NOON: &str = "2040-01-01 12:00:00";

#[track_caller]
fn assert_mark_covers(db: &mut Session, id: i64) {
    db.holds(&format!(
        "last_value >= extract(epoch FROM snowflake_time({id})) * 1000 FROM snowflake_mark"
    ));
}

fn set_mark(ahead: &str) -> String {
    format!(
        "SELECT setval('snowflake_mark', (extract(epoch FROM now() + '{ahead}') * 1000)::bigint)"
    )
}

#[test]
fn our_own_mark_does_not_push_ids_ahead() {
    // With less drift, a push would wait for the frozen clock for ever.
    let server = Server::with_clock(0, "pg_snowflake.max_drift = 1h");
    server.freeze_clock(NOON);
    let first = server.connect().next_id();
    for offset in 1..20 {
        assert_eq!(server.connect().next_id(), first + offset);
    }
}

#[test]
fn a_foreign_mark_counts_even_inside_our_own_reservation() {
    let [source, target] =
        [(); 2].map(|()| Server::with_clock(0, "pg_snowflake.sequence_start = zero"));
    let mut db = target.connect();
    for server in [&source, &target] {
        server.freeze_clock(NOON);
        server.connect().run(CREATE_ORDERS);
    }
    db.next_id();
    // Both servers have now made the very same reservation.
    let last = source.connect().number(INSERT_ORDERS);
    target.psql(&source.run("pg_dump", &["--data-only"]));
    target.reload("pg_snowflake.max_drift = 2s");
    assert!(db.number(INSERT_ORDER) > last);
}

#[test]
fn an_open_session_writes_a_mark_that_was_replaced() {
    let server = Server::with_clock(0, "");
    server.freeze_clock(NOON);
    let mut db = server.connect();
    let create = "CREATE EXTENSION pg_snowflake";
    for change in [
        format!("DROP EXTENSION pg_snowflake; {create}"),
        format!("DROP EXTENSION pg_snowflake; COMMIT; BEGIN; {create}; {NEXT}; ROLLBACK; {create}"),
        format!(
            "SELECT setval('snowflake_mark', 5); BEGIN; ALTER SEQUENCE snowflake_mark RESTART; {NEXT}; ROLLBACK"
        ),
        // As an old data-only dump does.
        "SELECT setval('snowflake_mark', 5)".into(),
    ] {
        let before = db.next_id();
        db.run(&change);
        let id = db.next_id();
        assert!(id > before);
        assert_mark_covers(&mut db, id);
    }
}

#[test]
fn a_running_statement_notices_a_restored_mark() {
    let server = Server::new();
    let mut db = server.connect();
    db.holds(&format!(
        "snowflake_time(max(id)) > now() + '59min' FROM (
             SELECT snowflake_next() id, CASE n WHEN 1 THEN ({}) END, pg_sleep(0.002)
             FROM generate_series(1, 2) n) calls",
        set_mark("1h")
    ));
}

#[test]
fn a_locked_mark_stalls_only_its_own_database() {
    let server = Server::new();
    let (mut holder, mut other) = (server.connect(), server.add_database("other"));
    let mut blocked = server.connect();
    let pid = blocked.pid();
    holder.run("BEGIN; ALTER SEQUENCE snowflake_mark CACHE 1");
    let call = std::thread::spawn(move || blocked.attempt(NEXT));
    other.wait_until(&format!("wait_event_type = 'Lock' FROM pg_stat_activity WHERE pid = {pid}"));
    other.next_id();
    other.run(&format!("SELECT pg_cancel_backend({pid})"));
    assert!(call.join().unwrap().unwrap_err().contains("due to user request"));
}

#[test]
fn concurrent_renewals_never_lower_the_mark() {
    let server = Server::with_clock(0, "");
    let loads = [(); 4].map(|()| Load::start(&server, NEXT));
    let mut db = server.connect();
    let mut mark = 0;
    for seconds in 0..200 {
        server.set_clock(seconds * 1000);
        let id = db.next_id();
        assert_mark_covers(&mut db, id);
        let raised = db.number("SELECT last_value FROM snowflake_mark");
        assert!(raised >= mark);
        mark = raised;
    }
    for load in loads {
        load.stop();
    }
}

#[test]
fn a_mark_too_far_ahead_refuses_its_database_alone() {
    let server = Server::new();
    let mut other = server.add_database("other");
    server
        .connect()
        .run("CREATE ROLE clerk LOGIN; CREATE ROLE writer LOGIN IN ROLE pg_write_all_data");
    server.connect_with("user=clerk").refuses(&set_mark("2d"), DENIED, &[]);
    server.connect_with("user=writer").run(&set_mark("2d"));
    server.connect().refuses(
        NEXT,
        NOT_READY,
        &["this database's sequence snowflake_mark", "max_clock_rollback"],
    );
    other.holds("snowflake_time(snowflake_next()) < clock_timestamp() + '1s'");
}

#[test]
fn advance_is_exact_durable_and_limited() {
    let mut server = Server::with_clock(0, "");
    let mut db = server.connect();
    let foreign = db.number("SELECT snowflake_compose(now() + '1h', 31, 31, 4095)");
    db.run(&format!(
        "BEGIN; SELECT snowflake_advance({foreign}); ROLLBACK; SELECT snowflake_advance(1)"
    ));
    assert_mark_covers(&mut db, foreign);
    db.refuses(
        "SELECT snowflake_advance(snowflake_min(now() + '2d'))",
        INVALID,
        &["max_clock_rollback"],
    );
    db.refuses("SELECT snowflake_advance(-1)", OUT_OF_RANGE, &["negative"]);

    server.stop("immediate");
    server.set_clock(-HOUR_MS);
    server.start();
    let mut db = server.connect();
    assert!(db.next_id() > foreign);
    let near = db.number("SELECT snowflake_max(snowflake_time(snowflake_next()) + '5ms')");
    db.run(&format!("SELECT snowflake_advance({near})"));
    assert_eq!(db.next_id() >> 22, (near >> 22) + 1);
}

#[test]
fn advance_and_reset_need_a_grant() {
    let server = Server::new();
    server.connect().run("CREATE ROLE clerk LOGIN");
    let mut clerk = server.connect_with("user=clerk");
    for (function, call) in [("snowflake_advance", "(1)"), ("snowflake_reset", "()")] {
        clerk.refuses(&format!("SELECT {function}{call}"), DENIED, &[function]);
        server.connect().run(&format!("GRANT EXECUTE ON FUNCTION {function} TO clerk"));
        clerk.run(&format!("SELECT {function}{call}"));
    }
}

#[test]
fn a_sequence_that_was_tampered_with_is_refused() {
    let server = Server::new();
    let mut db = server.connect();
    db.next_id();
    for (change, sqlstate, phrase) in [
        ("ALTER SEQUENCE snowflake_mark RENAME TO other", NOT_READY, "snowflake_mark"),
        ("ALTER SEQUENCE snowflake_mark SET UNLOGGED", NOT_READY, "unlogged"),
        ("SELECT setval('snowflake_layout_shape', 1), snowflake_reset()", "XX001", "damaged"),
    ] {
        db.run(&format!("BEGIN; {change}"));
        db.refuses(NEXT, sqlstate, &[phrase]);
        db.run("ROLLBACK");
    }
    db.run("SELECT snowflake_reset(true)");
    db.next_id();
}
