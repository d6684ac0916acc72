//! Every public function in both editions, beside the SQL that one would write without it.

use crate::measure::{milliseconds, percentile};
use crate::server;
use harness::Session;

const ROUNDS: usize = 7;
const ROWS: u32 = 100_000;

/// With float8, which is much faster than the numeric that a plain 1000.0 would give.
const TIME: &str = "to_timestamp(((id >> 22) + 1288834974657) / 1000::float8)";
const FIELDS: &str = "ROW(to_timestamp(((id >> 22) + 1288834974657) / 1000::float8),
                          id >> 17 & 31, id >> 12 & 31, id & 4095)";
const BOUND: &str = "floor(extract(epoch FROM at) * 1000 - 1288834974657)::bigint << 22";
const RANGE: &str = "id >= 1212161512043446272 AND id < 2535905584542646272";
const NEXTVAL: &str = "nextval('plain')";

/// An expression on the columns of `ids`, and its handwritten counterpart if it has one.
const FOR_EACH_ROW: [(&str, Option<&str>); 24] = [
    ("snowflake_time(id)", Some(TIME)),
    ("snowflake_time(id, 'twitter')", Some(TIME)),
    ("snowflake_decode(id)", Some(FIELDS)),
    ("snowflake_decode(id, 'twitter')", Some(FIELDS)),
    ("snowflake_decode(id, 'epoch=2020-01-01')", Some(FIELDS)),
    ("snowflake_during(id, '[2020-01-01,2030-01-01)')", Some(RANGE)),
    ("snowflake_during(id, '[2020-01-01,2030-01-01)', 'twitter')", Some(RANGE)),
    ("snowflake_during(id, tstzrange(now(), NULL))", Some(RANGE)),
    ("snowflake_min(at)", Some(BOUND)),
    ("snowflake_min(at, 'twitter')", Some(BOUND)),
    ("snowflake_max(at)", Some(BOUND)),
    ("snowflake_max(at, 'twitter')", Some(BOUND)),
    ("snowflake_compose(at, 1, 1, 1)", Some(BOUND)),
    ("snowflake_compose(at, 1, 1, 1, 'twitter')", Some(BOUND)),
    ("snowflake_to_text(id)", None),
    ("snowflake_to_text(id, 'base32')", None),
    ("snowflake_from_text(base62)", None),
    ("snowflake_from_text(base32, 'base32')", None),
    ("snowflake_next()", Some(NEXTVAL)),
    ("snowflake_nextval()", Some(NEXTVAL)),
    ("snowflake_current()", Some("currval('plain')")),
    ("snowflake_time(snowflake_next())", None),
    ("snowflake_time(snowflake_next(), 'twitter')", None),
    ("snowflake_advance(id)", Some("setval('plain', 1)")),
];

/// A statement that is timed as a whole, and then rolled back.
const FOR_EACH_CALL: [(&str, Option<&str>); 16] = [
    ("SELECT snowflake_time(id) FROM ids LIMIT 1", Some("SELECT at FROM ids LIMIT 1")),
    ("SELECT snowflake_layout_info()", None),
    ("SELECT count(*) FROM snowflake_next_batch(1000)", None),
    ("SELECT * FROM snowflake_tail(NULL::ids, 0, 10)", Some("TABLE ids ORDER BY id LIMIT 10")),
    ("CALL snowflake_horizon('ids')", Some("SELECT max(id) FROM ids")),
    ("SELECT snowflake_create_partitions('events', now(), now(), '1d')", None),
    ("SELECT snowflake_maintain_partitions('events', '1d', '1d')", None),
    ("SELECT snowflake_convert_check('shop.orders', 'id')", None),
    ("SELECT snowflake_convert_plan('shop.orders', 'id')", None),
    ("SELECT snowflake_widen_plan('shop.orders', '{id}')", None),
    (
        "SELECT snowflake_convert('shop.orders', 'id')",
        Some("ALTER TABLE shop.orders ALTER id TYPE int8"),
    ),
    ("SELECT snowflake_convert_schema('shop')", None),
    ("SELECT snowflake_check()", None),
    ("TABLE snowflake_status", None),
    ("SELECT snowflake_reset()", None),
    (CONFIGURE, None),
];

/// Only the portable edition has it.
const CONFIGURE: &str = "SELECT snowflake_configure(worker_id => 1)";

fn prepare(db: &mut Session) {
    db.run(&format!(
        "CREATE SEQUENCE plain; SELECT {NEXTVAL};
         CREATE TABLE ids AS SELECT id, snowflake_time(id) AS at, snowflake_to_text(id) AS base62,
             snowflake_to_text(id, 'base32') AS base32 FROM snowflake_next_batch({ROWS}) id;
         ALTER TABLE ids ADD PRIMARY KEY (id), ALTER id SET DEFAULT snowflake_next();
         CREATE TABLE events (id bigint) PARTITION BY RANGE (id);
         CREATE SCHEMA shop CREATE TABLE orders (id serial PRIMARY KEY)"
    ));
    db.run("VACUUM ANALYZE ids");
    let public = "SELECT DISTINCT proname FROM pg_proc WHERE proname ~ '^snowflake_'";
    for name in db.text(public).lines() {
        let mut cases = FOR_EACH_ROW.iter().chain(&FOR_EACH_CALL);
        assert!(cases.any(|(call, _)| call.contains(&format!("{name}("))), "{name} is not timed");
    }
}

/// Microseconds for each row. A slow expression gets fewer rows, so that no run takes long.
fn for_a_row(db: &mut Session, expression: &str) -> f64 {
    let query = |source| format!("SELECT count({expression}) FROM {source}");
    let for_a_thousand = milliseconds(db, &query("(TABLE ids LIMIT 1000) ids"));
    match for_a_thousand > 10.0 {
        true => for_a_thousand,
        false => milliseconds(db, &query("ids")) * 1000.0 / f64::from(ROWS),
    }
}

fn for_a_call(db: &mut Session, statement: &str) -> f64 {
    db.run("BEGIN");
    let microseconds = milliseconds(db, statement) * 1000.0;
    db.run("ROLLBACK");
    microseconds
}

pub fn in_both_editions() {
    let server = server("search_path = 'public, ids'");
    let mut native = server.connect();
    native.run("CREATE DATABASE portable");
    let mut portable = server.connect_with("dbname=portable");
    portable.install_portable();
    portable.run(CONFIGURE);
    prepare(&mut native);
    prepare(&mut portable);

    type Timer = fn(&mut Session, &str) -> f64;
    let parts: [(&str, &[_], Timer); 2] =
        [("row", &FOR_EACH_ROW, for_a_row), ("call", &FOR_EACH_CALL, for_a_call)];
    for (unit, cases, time) in parts {
        let title = format!("µs for a {unit}, median of {ROUNDS}");
        println!("{title:<68}{:>12}{:>12}{:>12}", "handwritten", "native", "portable");
        for &(sql, handwritten) in cases {
            let mut samples = [Vec::new(), Vec::new(), Vec::new()];
            for _ in 0..ROUNDS {
                samples[0].extend(handwritten.map(|sql| time(&mut native, sql)));
                samples[1].extend((sql != CONFIGURE).then(|| time(&mut native, sql)));
                samples[2].push(time(&mut portable, sql));
            }
            let cells = samples.map(|mut samples| match samples.is_empty() {
                true => " ".repeat(12),
                false => format!("{:>12.3}", percentile(&mut samples, 50)),
            });
            println!("  {sql:<66}{}", cells.concat());
        }
    }
}
