//! Many callers at once, other roles, and a pooler.

use crate::{DENIED, NEXT, NOT_READY, managed_server};
use harness::{Server, Session, eventually};
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

const NO_LOCKS: &str = "count(*) = 0 FROM pg_locks WHERE pid <> pg_backend_pid()
                        AND (locktype = 'advisory' OR relation::regclass::text ~ 'snowflake')";

/// Clients of every isolation level, some of whose calls are cut short, while the node keeps changing.
fn generate_together(connect: impl Fn() -> Session + Sync) {
    let greatest_returned = AtomicI64::new(0);
    let client = |level: &str| {
        let (mut db, mut all) = (connect(), Vec::new());
        for (turn, count) in [1, 10, 1000, 3000].repeat(6).into_iter().enumerate() {
            db.run(&format!("BEGIN ISOLATION LEVEL {level}; SELECT 1"));
            let before_call = greatest_returned.load(SeqCst);
            let ids = db.text(&format!("SELECT snowflake_next_batch({count})"));
            let ids: Vec<i64> = ids.lines().map(|id| id.parse().unwrap()).collect();
            assert!(ids[0] > before_call);
            greatest_returned.fetch_max(ids[count - 1], SeqCst);
            all.extend(ids);
            let endless = "SET LOCAL statement_timeout = 3; SELECT count(*) FROM (SELECT snowflake_next_batch(1000000000)) ids";
            db.refuses(endless, "57014", &[]);
            // The timeout may come again for the statement that ends the transaction.
            while db.attempt("ROLLBACK").is_err() {}
            db.run(&format!("SELECT snowflake_configure(worker_id => {})", 31 - turn));
        }
        assert!(all.is_sorted());
        all
    };
    let mut ids: Vec<_> = std::thread::scope(|scope| {
        let levels = ["READ COMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"];
        let clients = levels.map(|level| scope.spawn(move || client(level)));
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    ids.sort_unstable();
    ids.dedup();
    assert_eq!(ids.len(), 4 * 6 * 4011);
}

#[test]
fn concurrent_callers_get_ordered_unique_ids() {
    let server = Server::portable(None);
    server.owner().run("SELECT snowflake_configure(layout => '41/10/6')");
    generate_together(|| server.owner());
}

#[test]
fn it_installs_and_generates_through_a_pooler_in_transaction_mode() {
    let server = managed_server(None);
    let host = server.host();
    server.write(
        "pgbouncer.ini",
        format!(
            "[databases]\npostgres = host={host} user=app\n[pgbouncer]\nunix_socket_dir = {host}
listen_port = 6432\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n"
        ),
    );
    let program = std::env::var("SNOWFLAKE_PGBOUNCER").expect("run this through make");
    let mut pooler = server.command(&program).args(["--quiet", "pgbouncer.ini"]).spawn().unwrap();
    let outcome = std::panic::catch_unwind(|| {
        let connect = || Session::open(&format!("host={host} port=6432 user=app dbname=postgres"));
        eventually("the pooler", || connect().is_ok());
        let mut db = connect().unwrap();
        db.install_portable();
        db.run("SELECT snowflake_configure(worker_id => 1)");
        generate_together(|| connect().unwrap());
        db.holds(NO_LOCKS);
    });
    pooler.kill().unwrap();
    pooler.wait().unwrap();
    outcome.unwrap();
}

#[test]
fn every_role_generates_and_only_the_owner_moves_the_generator() {
    let server = managed_server(None);
    server.connect().run("CREATE ROLE clerk LOGIN");
    let mut db = server.owner();
    for kind in ["FUNCTIONS", "SEQUENCES", "TABLES", "SCHEMAS"] {
        db.run(&format!("ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO clerk"));
    }
    db.install_portable();
    let mut clerk = server.connect_with("user=clerk");
    clerk.refuses(NEXT, NOT_READY, &["snowflake_configure(worker_id => 'random')"]);
    db.run("SELECT snowflake_configure(worker_id => 1)");
    for attempt in [
        "SELECT snowflake_configure(worker_id => 2)",
        "SELECT snowflake_reset()",
        "SELECT snowflake_advance(1)",
        "SELECT setval('snowflake_mark', 1)",
        "SELECT nextval('snowflake_internal.count')",
        "SELECT snowflake_internal.open_tick(NULL)",
        "BEGIN; LOCK snowflake_internal.turnstile IN SHARE MODE",
        "CREATE TABLE snowflake_internal.mine ()",
    ] {
        server.connect_with("user=clerk").refuses(attempt, DENIED, &[]);
    }
    clerk.run("SET pg_snowflake.worker_id = 2");
    clerk.refuses("SELECT snowflake_current()", NOT_READY, &["not yet defined", "RETURNING"]);
    let id = clerk.number("BEGIN; SELECT snowflake_next(); ROLLBACK");
    db.next_id();
    clerk.gives(
        "SELECT snowflake_current(), lastval(), (snowflake_decode(lastval())).worker_id",
        &format!("{id}|{id}|1"),
    );
    db.run("REVOKE ALL ON snowflake_layout_epoch FROM PUBLIC");
    clerk.gives("SELECT worker_id FROM snowflake_decode(lastval())", "1");
    clerk.run("CREATE TEMP TABLE other (id serial); INSERT INTO other DEFAULT VALUES");
    let id = clerk.number("SELECT snowflake_nextval()");
    clerk.gives("SELECT lastval(), snowflake_current()", &format!("{id}|{id}"));
    clerk.refuses("BEGIN READ ONLY; SELECT snowflake_next()", "25006", &["read-only"]);
}

#[test]
fn no_caller_waits_for_an_open_transaction() {
    let server = Server::portable(None);
    let (mut open, mut db) = (server.owner(), server.owner());
    open.run("BEGIN; SELECT snowflake_next(), snowflake_configure(worker_id => 2), snowflake_advance(1); ANALYZE");
    open.install_portable();
    let workers =
        "SELECT DISTINCT (snowflake_decode(id)).worker_id FROM snowflake_next_batch(5000) id";
    db.run("SET lock_timeout = '1ms'");
    db.gives(workers, "1");
    open.run("ROLLBACK");
    db.gives(workers, "1");
}

#[test]
fn the_definers_rights_run_nothing_that_a_role_has_planted() {
    let mut server = managed_server(None);
    server.configure(Server::ROOM_FOR_TRAPS);
    server.restart("fast");
    let script = harness::portable_script("public");
    server.plant_traps_for(&script);
    let mut db = server.owner();
    db.run("SET search_path = public, pg_catalog");
    assert_eq!(db.attempt(&script), Ok(String::new()));
    db.gives("SHOW search_path", "public, pg_catalog");
    let (number, text) = (
        |value| format!("{value}::pg_catalog.int4"),
        |value| format!("'{value}'::pg_catalog.text"),
    );
    for call in [
        format!(
            "snowflake_configure(worker_id => {}, layout => {}, max_drift => '1s')",
            number(1),
            text("41/10/3 epoch=2020-01-01")
        ),
        "snowflake_next()".into(),
        format!("snowflake_next_batch({})", number(100)),
        "snowflake_decode(public.snowflake_current())".into(),
        "snowflake_advance(public.snowflake_max(pg_catalog.now()))".into(),
        format!(
            "snowflake_from_text(public.snowflake_to_text(public.snowflake_next(), {0}), {0})",
            text("Base32")
        ),
        "snowflake_during(public.snowflake_next(), '(,)'::pg_catalog.tstzrange)".into(),
        "snowflake_layout_info()".into(),
        "snowflake_status".into(),
        "snowflake_check()".into(),
        "snowflake_reset(true)".into(),
    ] {
        db.run(&format!("SELECT * FROM public.{call}"));
    }
    server.assert_no_trap_ran();
}
