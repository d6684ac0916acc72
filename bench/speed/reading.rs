//! Getting time out of IDs, and rows out of a period.

use crate::measure::{compare, compare_latency, milliseconds};
use crate::server;

pub fn decoding() {
    let server = server("");
    let mut db = server.connect();
    db.run("CREATE TABLE ids AS SELECT snowflake_next_batch(1000000) id");
    db.run("VACUUM ANALYZE ids");
    let contenders = [
        // With float8, which is much faster than the numeric that a plain 1000.0 would give.
        ("shift and to_timestamp", "to_timestamp(((id >> 22) + 1288834974657) / 1000::float8)"),
        ("snowflake_time(id)", "snowflake_time(id)"),
        ("snowflake_time(id, layout)", "snowflake_time(id, 'twitter')"),
    ];
    let contenders = contenders.map(|(name, time)| (name, format!("SELECT max({time}) FROM ids")));
    compare("ms for a million", 21, &contenders, |sql| milliseconds(&mut db, sql));
}

pub fn time_queries() {
    let server = server("");
    let mut db = server.connect();
    db.run(
        "CREATE TABLE events (id bigint PRIMARY KEY, n int) PARTITION BY RANGE (id);
         SELECT snowflake_create_partitions('events', '2030-01-01', '2030-01-31', '1 day');
         INSERT INTO events SELECT snowflake_min('2030-01-01'::timestamptz + n * interval '1s'), n
         FROM generate_series(0, 30 * 86400 - 1) n",
    );
    // As in any database that generates, the layout is remembered.
    db.next_id();
    db.run("VACUUM ANALYZE events");
    let period = "'[2030-01-15 12:00Z, 2030-01-15 13:00Z)'";
    let bounds = db.text(
        "SELECT format('id >= %s AND id < %s', snowflake_min('2030-01-15 12:00Z'), snowflake_min('2030-01-15 13:00Z'))",
    );
    let contenders = [
        ("handwritten bounds", bounds),
        ("snowflake_during(id, period)", format!("snowflake_during(id, {period})")),
        (
            "snowflake_during(id, period, layout)",
            format!("snowflake_during(id, {period}, 'twitter')"),
        ),
    ];
    let contenders = contenders
        .map(|(name, filter)| (name, format!("SELECT sum(n) FROM events WHERE {filter}")));
    for protocol in ["simple", "prepared"] {
        compare_latency(
            &server,
            &format!("one hour of 30 days, {protocol} protocol"),
            protocol,
            &contenders,
        );
    }
}
