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

    let readings = [
        "snowflake_time(id, 'twitter')",
        "snowflake_time(id)",
        "snowflake_decode(id, 'twitter')",
        "snowflake_decode(id, 'epoch=2020-01-01')",
    ];
    let readings = readings
        .map(|call| (call, format!("SELECT count({call}) FROM generate_series(1, 1000) id")));
    compare("µs to read an ID", 11, &readings, |sql| milliseconds(&mut db, sql));
}
