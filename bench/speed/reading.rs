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

/// Each query on `snowflake_time(id)` beside the same on `id`. Both show the time, as users' would.
pub fn rewritten_queries() {
    let server = server("timezone = UTC");
    let mut db = server.connect();
    db.run(
        "CREATE TABLE plain (id bigint PRIMARY KEY, n int);
         CREATE TABLE partitioned (LIKE plain INCLUDING ALL) PARTITION BY RANGE (id);
         SELECT snowflake_create_partitions('partitioned', '2030-01-01', '2030-01-31', '1 day');
         INSERT INTO plain SELECT snowflake_min('2030-01-30 23:59:55'::timestamptz - n * interval '5s'), n
         FROM generate_series(499999, 0, -1) n;
         INSERT INTO partitioned TABLE plain; SELECT snowflake_next()",
    );
    db.run("VACUUM ANALYZE");
    let [recent, day] = ["2030-01-30 23:30", "2030-01-30"]
        .map(|time| db.number(&format!("SELECT snowflake_min('{time}')")));
    let filter = "SELECT sum(n) FROM # WHERE";
    let queries = [
        (
            "the last half hour",
            format!("{filter} id >= {recent}"),
            format!("{filter} snowflake_time(id) >= '2030-01-30 23:30'"),
        ),
        (
            "the last day, by ::date",
            format!("{filter} id >= {day}"),
            format!("{filter} snowflake_time(id)::date >= '2030-01-30'"),
        ),
        (
            "the last day, by a timestamp",
            format!("{filter} id >= {day}"),
            format!("{filter} snowflake_time(id) >= timestamp '2030-01-30'"),
        ),
        (
            "the newest ten",
            "SELECT n, snowflake_time(id) FROM # ORDER BY id DESC LIMIT 10".into(),
            "SELECT n, snowflake_time(id) FROM # ORDER BY snowflake_time(id) DESC LIMIT 10".into(),
        ),
        (
            "the latest time",
            "SELECT snowflake_time(max(id)) FROM #".into(),
            "SELECT max(snowflake_time(id)) FROM #".into(),
        ),
    ];
    for (title, on_id, on_time) in queries {
        for table in ["plain", "partitioned"] {
            let contenders = [("handwritten on id", &on_id), ("on snowflake_time(id)", &on_time)];
            let contenders = contenders.map(|(name, sql)| (name, sql.replace('#', table)));
            compare_latency(&server, &format!("{title}, {table}"), "simple", &contenders);
        }
    }
}
