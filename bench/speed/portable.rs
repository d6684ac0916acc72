//! The portable edition, beside the function that people run where they can't install an extension.

use crate::generators::{count_of, in_a_loop, microseconds_a_turn};
use crate::measure::{compare, milliseconds};
use harness::Server;
use std::time::{Duration, Instant};

/// Instagram's method in its usual form.
const INSTAGRAM: &str = "
    CREATE FUNCTION instagram() RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE
        place bigint;
        now_ms bigint;
    BEGIN
        SELECT nextval('plain') % 1024 INTO place;
        SELECT floor(extract(epoch FROM clock_timestamp()) * 1000) INTO now_ms;
        RETURN (now_ms - 1314220021721) << 23 | (5 << 10) | place;
    END $$";

/// A name, a call and a table.
const GENERATORS: [[&str; 3]; 3] = [
    ["nextval", "nextval('plain')", "by_nextval"],
    ["Instagram's method", "instagram()", "by_instagram"],
    ["portable snowflake_next", "snowflake_next()", "by_snowflake"],
];

pub fn beside_instagrams_method() {
    let server = Server::portable(None);
    server.reload("fsync = on\nautovacuum = off\nmax_parallel_workers_per_gather = 0");
    let mut db = server.owner();
    db.run(&format!("CREATE SEQUENCE plain; {INSTAGRAM}"));
    for [_, call, table] in GENERATORS {
        db.run(&format!(
            "CREATE TABLE {table} (id bigint DEFAULT {call} PRIMARY KEY, n int);
             PREPARE {table} AS INSERT INTO {table} (n) VALUES (1) RETURNING id"
        ));
    }
    let each = |sql: fn(&str, &str) -> String| {
        GENERATORS.map(|[name, call, table]| (name, sql(call, table)))
    };

    let bursts = each(|call, _| count_of(call, 100_000));
    compare("ms for 100,000 in one query", 15, &bursts, |sql| milliseconds(&mut db, sql));
    let loops = each(|call, _| in_a_loop(&format!("PERFORM {call}")));
    compare("µs for PERFORM f() in a PL/pgSQL loop", 101, &loops, |sql| {
        microseconds_a_turn(&mut db, sql)
    });

    for commit in ["on", "off"] {
        db.run(&format!("SET synchronous_commit = {commit}"));
        let title =
            format!("µs for a client's insert, 2 ms after the last, synchronous_commit = {commit}");
        compare(&title, 1001, &each(|_, table| format!("EXECUTE {table}")), |sql| {
            std::thread::sleep(Duration::from_millis(2));
            let start = Instant::now();
            db.run(sql);
            start.elapsed().as_secs_f64() * 1e6
        });
    }
    let loops = each(|_, table| in_a_loop(&format!("INSERT INTO {table} (n) VALUES (1)")));
    compare("µs for a single-row INSERT in a loop", 31, &loops, |sql| {
        microseconds_a_turn(&mut db, sql)
    });
}

/// The loads under which opening a tick, or planning the call, could be most of the work.
pub fn under_hard_loads() {
    let server = Server::portable(None);
    server.reload("fsync = on\nsynchronous_commit = off\nautovacuum = off");
    let mut db = server.owner();
    db.run(
        "CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
         CREATE TABLE child (parent int REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
         CREATE TABLE by_serial (id bigserial PRIMARY KEY, n int);
         CREATE TABLE plain (id bigint DEFAULT snowflake_next() PRIMARY KEY, n int);
         CREATE TABLE audited (LIKE plain INCLUDING ALL);
         CREATE TABLE audit (LIKE plain INCLUDING ALL);
         CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql SET search_path = public
             AS 'BEGIN INSERT INTO audit (n) VALUES (1); RETURN NULL; END';
         CREATE TRIGGER audit AFTER INSERT ON audited FOR EACH ROW EXECUTE FUNCTION audit()",
    );

    let pending = [("none pending", "0".into()), ("600,000 pending", "600000".into())];
    compare("ms for 20,000 IDs beside deferred checks", 5, &pending, |count| {
        db.run(&format!("BEGIN; INSERT INTO child SELECT 1 FROM generate_series(1, {count})"));
        let time = milliseconds(&mut db, &count_of("snowflake_next()", 20_000));
        db.run("ROLLBACK; TRUNCATE child");
        time
    });

    let insert = |table: &str| format!("INSERT INTO {table} (n) VALUES (1)");
    let loops = ["plain", "audited"].map(|table| (table, in_a_loop(&insert(table))));
    compare("µs for an INSERT whose trigger sets search_path and generates", 11, &loops, |sql| {
        microseconds_a_turn(&mut db, sql)
    });

    let inserts = [("bigserial", insert("by_serial")), ("snowflake_next", insert("plain"))];
    compare("inserts a second from 64 clients", 3, &inserts, |sql| {
        server.write("insert.sql", sql);
        let report = server.run("pgbench", &["-n", "-c64", "-j2", "-T10", "-finsert.sql"]);
        report.split("tps = ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
    });
}
