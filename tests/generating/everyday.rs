//! `snowflake_next()` in everyday use.

use crate::{CREATE_ORDERS, INSERT_ORDER, NEXT, NOT_READY};
use harness::{HOUR_MS, Installation, Server, documented};
use std::io::Write;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

#[test]
fn the_quick_start_works_every_time() {
    let quick_start = documented::<2>("README.md", "Quick start", "sql").concat();
    let mut server = Server::initialized(Installation::under_test());
    server.start();
    for _ in 0..10 {
        let rows = server.psql(&quick_start);
        let fields: Vec<_> = rows.lines().last().unwrap().split('|').collect();
        let status = server.psql("SELECT datacenter_id, worker_id FROM ids.snowflake_status");
        assert_eq!(fields[2..4].join("|"), status, "{rows}");
        server.psql("DROP SCHEMA ids CASCADE; DROP TABLE orders; ALTER SYSTEM RESET ALL");
        server.reload("");
    }
}

#[test]
fn preloading_works() {
    let mut server = Server::with_clock(0, "shared_preload_libraries = pg_snowflake");
    server.add_database("other");
    let before = server.connect().next_id();
    server.stop("immediate");
    // With the clock back, and in a database that has no mark, only the server's keeps the order.
    server.set_clock(-HOUR_MS);
    server.start();
    assert!(server.connect_with("dbname=other").next_id() > before);
    server.connect().refuses("SET pg_snowflake.worker_id = 2", "55P02", &[]);
}

#[test]
fn eight_backends_in_two_databases_get_ordered_unique_ids() {
    let server = Server::new();
    server.add_database("other");
    let greatest_returned = AtomicI64::new(0);
    let take_ids = |database| {
        let mut session = server.connect_with(&format!("dbname={database}"));
        let mut all = Vec::new();
        for count in [1, 10, 1000, 12_000].repeat(10) {
            let before_call = greatest_returned.load(SeqCst);
            let sql = "SELECT array_agg(snowflake_next()) FROM generate_series(1, $1)";
            let ids: Vec<i64> = session.client.query_one(sql, &[&count]).unwrap().get(0);
            assert!(ids[0] > before_call);
            greatest_returned.fetch_max(ids[ids.len() - 1], SeqCst);
            all.extend(ids);
        }
        assert!(all.is_sorted());
        all
    };
    let mut ids: Vec<_> = std::thread::scope(|scope| {
        let databases = ["postgres", "other"].repeat(4).into_iter();
        let backends: Vec<_> = databases.map(|name| scope.spawn(move || take_ids(name))).collect();
        backends.into_iter().flat_map(|backend| backend.join().unwrap()).collect()
    });
    ids.sort_unstable();
    ids.dedup();
    assert_eq!(ids.len(), 8 * 130_110);
}

#[test]
fn copy_and_add_column_use_the_default() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(CREATE_ORDERS);
    let mut copy = db.client.copy_in("COPY orders (item) FROM STDIN").unwrap();
    copy.write_all("tea\n".repeat(10_000).as_bytes()).unwrap();
    copy.finish().unwrap();
    db.run("ALTER TABLE orders ADD COLUMN second bigint UNIQUE DEFAULT snowflake_next()");
    db.holds("count(second) = 10000 AND min(second) > max(id) FROM orders");
}

#[test]
fn a_role_with_no_grants_can_insert() {
    let server = Server::new();
    server.connect().run(&format!(
        "{CREATE_ORDERS}; CREATE ROLE clerk LOGIN; ALTER TABLE orders OWNER TO clerk"
    ));
    assert!(server.connect_with("user=clerk").number(INSERT_ORDER) > 0);
}

#[test]
fn nextval_sets_lastval_for_its_own_session_and_needs_no_grants() {
    let mut server = Server::new();
    server.restart("immediate");
    let mut db = server.connect();
    db.holds("last_value IS NOT NULL FROM pg_sequences WHERE sequencename = 'last_id'");
    db.run("CREATE ROLE clerk LOGIN; REVOKE ALL ON ALL SEQUENCES IN SCHEMA public FROM PUBLIC");
    let mut clerk = server.connect_with("user=clerk");
    // A script that adds a margin to every sequence can leave this one at its end.
    for before in ["", "SELECT setval('snowflake_internal.last_id', 9223372036854775807)"] {
        db.run(before);
        let id = clerk.number("SELECT max(snowflake_nextval()) FROM generate_series(1, 100)");
        assert!(db.number("SELECT snowflake_nextval()") > id);
        clerk.gives("SELECT lastval(), snowflake_current()", &format!("{id}|{id}"));
    }
    clerk.refuses("BEGIN READ ONLY; SELECT snowflake_nextval()", "25006", &["snowflake_nextval()"]);
}

#[test]
fn it_behaves_like_nextval() {
    let server = Server::new();
    let mut db = server.connect();
    db.refuses("SELECT snowflake_current()", NOT_READY, &["not yet defined", "RETURNING"]);
    let id = db.number("BEGIN; SELECT snowflake_next(); ROLLBACK");
    server.connect().next_id();
    db.refuses("BEGIN; DISCARD ALL", "25001", &[]);
    db.gives("ROLLBACK; DISCARD PLANS; RESET ALL; SELECT snowflake_current()", &id.to_string());
    for discard in ["DISCARD ALL", "DISCARD SEQUENCES"] {
        db.next_id();
        db.run(discard);
        db.refuses("SELECT snowflake_current()", NOT_READY, &["not yet defined"]);
    }

    db.run("SET default_transaction_read_only = on");
    db.refuses(NEXT, "25006", &["snowflake_next()", "read-only"]);
    db.refuses("SELECT snowflake_next_batch(1)", "25006", &[]);
}

#[test]
fn ids_keep_to_the_clock() {
    let server = Server::with("pg_snowflake.layout = js53\npg_snowflake.max_drift = 20ms");
    let mut db = server.connect();
    // A trickle must not lag behind the clock, nor a burst run too far ahead of it.
    for (pause, count) in [("pg_sleep(0.001)", 100), ("NULL", 200_000)] {
        db.holds(&format!(
            "bool_and(snowflake_time(id) BETWEEN date_trunc('milliseconds', before) AND after + '20ms')
             FROM (SELECT clock_timestamp() before, snowflake_next() id, clock_timestamp() after, {pause}
                   FROM generate_series(1, {count})) calls"
        ));
    }
}
