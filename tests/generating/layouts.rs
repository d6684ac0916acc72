//! Generating under each kind of layout, and the layout that a database remembers.

use crate::{INVALID, NEXT, NOT_READY, OUT_OF_RANGE};
use harness::{DAY_MS, Server, documented};

fn decoded(count: i32) -> String {
    format!(
        "(SELECT snowflake_next() id FROM generate_series(1, {count})) ids, snowflake_decode(id) d"
    )
}

#[test]
fn the_classic_generators_are_configurations() {
    let [any_epoch, from_zero] =
        documented("docs/reference/layouts.md", "The classic generators", "ini");
    let ten_bit_worker = "pg_snowflake.layout = '41/10/12'\npg_snowflake.worker_id = 1000";
    let not_from_zero = from_zero.replace("zero", "spread");

    Server::with(&any_epoch).connect().holds(
        "abs((id >> 22) + 1596372483166 - extract(epoch FROM now()) * 1000) < 60000
         AND (id >> 17 & 31, id >> 12 & 31) = (3, 7) FROM snowflake_next() id",
    );
    Server::with(ten_bit_worker).connect().holds("snowflake_next() >> 12 & 1023 = 1000");

    let server = Server::with(&from_zero);
    server.connect().holds(
        "bool_and(first = 0 AND last = count - 1 AND NOT is_early) AND count(*) >= 10 FROM (
             SELECT min(id & 4095) first, max(id & 4095) last, count(*),
                    bool_or(snowflake_time(id) > after) is_early
             FROM (SELECT snowflake_next() id, clock_timestamp() after FROM generate_series(1, 40960)) ids
             GROUP BY id >> 22) ticks",
    );
    Server::with(&not_from_zero).connect().holds(
        "count(DISTINCT id % 4) = 4
         FROM (SELECT snowflake_next() id, pg_sleep(0.002) FROM generate_series(1, 100)) ids",
    );
}

#[test]
fn every_preset_generates() {
    let server = Server::new();
    let mut db = server.connect();
    for preset in
        ["twitter", "discord", "instagram", "sonyflake", "sonyflake2", "tsid", "pgedge", "js53"]
    {
        db.run("SELECT snowflake_reset(true)");
        server.reload(&format!("pg_snowflake.layout = {preset}"));
        db.holds(&format!(
            "count(DISTINCT id) = 3000 AND bool_and(worker_id = 1 AND created_at > now() - '1s'::interval
                 AND d = snowflake_decode(id, '{preset}')) FROM {}",
            decoded(3000)
        ));
    }
    db.run("SELECT snowflake_reset(true)");
    server.reload("pg_snowflake.layout = mastodon");
    db.refuses(NEXT, OUT_OF_RANGE, &["pg_snowflake.worker_id 1", "0 worker bits"]);
    server.reload("pg_snowflake.worker_id = 0");
    db.holds("abs((snowflake_next() >> 16) - extract(epoch FROM now()) * 1000) < 60000");
}

#[test]
fn a_remainder_is_even_only_where_the_manual_says_and_a_hash_always_is() {
    let [by_hash] = documented("docs/reference/layouts.md", "Sharding by ID", "sql");
    let server = Server::with_clock(0, "");
    let mut db = server.connect();
    let mut second = 0;
    for (layout, divisor, remainders) in
        [("twitter", 1024, 256), ("js53", 256, 128), ("sonyflake", 32, 1)]
    {
        db.run("SELECT snowflake_reset(true); CREATE TABLE orders (id bigint)");
        server.reload(&format!("pg_snowflake.layout = {layout}"));
        // A quiet server: each ID is the first of its tick.
        for _ in 0..1500 {
            second += 1;
            server.set_clock(second * 1000);
            db.run("INSERT INTO orders VALUES (snowflake_next())");
        }
        let used = db.number(&format!("SELECT count(DISTINCT id % {divisor}) FROM orders"));
        assert!(used <= remainders && used * 10 > remainders * 9, "{layout}: {used}");
        // 1500 random draws from 1024 give 787 values on average.
        db.holds(&format!(
            "count(DISTINCT shard) > 700 FROM ({}) shards",
            by_hash.replace(';', "")
        ));
        db.run("DROP TABLE orders");
    }
}

#[test]
fn a_clock_outside_the_layout_is_refused() {
    let server = Server::with("pg_snowflake.layout = 'epoch=2999-01-01'");
    let mut db = server.connect();
    db.refuses(NEXT, "22008", &["2999-01-01", "in the future", "pg_snowflake.layout"]);
    server.reload("pg_snowflake.layout = 'epoch=2020-01-01 time=30 worker=5 sequence=12'");
    db.refuses(NEXT, "2200H", &["no IDs left", "2020-01-13"]);
    // Neither attempt made the database remember its layout.
    server.reload("pg_snowflake.layout = twitter");
    db.next_id();
}

#[test]
fn the_log_warns_during_the_last_year() {
    let server = Server::with_clock(0, "");
    let mut db = server.connect();
    let left_ms = db.number(
        "SELECT extract(epoch FROM expires_at - now())::bigint * 1000 FROM snowflake_status",
    );
    for (days_left, warnings) in [(366, 0), (364, 1), (364, 1)] {
        server.set_clock(left_ms - days_left * DAY_MS);
        db.next_id();
        assert_eq!(server.log().matches("runs out of IDs at 2080-07-10").count(), warnings);
    }
    assert_eq!(db.notices(), "");
}

#[test]
fn a_database_remembers_the_layout_of_its_first_id() {
    let server = Server::with("pg_snowflake.layout = sonyflake");
    let mut db = server.connect();
    let id = db.number("BEGIN; SELECT snowflake_next(); ROLLBACK");
    server.reload("pg_snowflake.layout = discord");
    db.refuses(NEXT, NOT_READY, &["\"discord\"", "\"sonyflake\"", "snowflake_reset"]);
    db.holds(&format!("snowflake_time({id}) = snowflake_time({id}, 'sonyflake')"));

    // Another way to write the same layout is the same layout.
    server
        .reload("pg_snowflake.layout = 'EPOCH=2014-09-01, tick=10ms time=39 sequence=8 worker=16'");
    assert!(db.next_id() > id);

    server.reload("pg_snowflake.layout = discord");
    db.run("SELECT snowflake_reset()");
    db.refuses(NEXT, NOT_READY, &["\"sonyflake\""]);
    db.run("SELECT snowflake_reset(forget_layout => true)");
    db.holds("snowflake_time(id) = snowflake_time(id, 'discord') FROM snowflake_next() id");
}

#[test]
fn the_hint_for_another_layout_gives_the_statements_that_set_it() {
    for (layout, named) in [("js53", "= 'js53';"), ("js53 epoch=2020-01-01", "= 'epoch=2020-")] {
        let server = Server::with(&format!("pg_snowflake.layout = '{layout}'"));
        let mut db = server.connect();
        let id = db.next_id();
        server.reload("pg_snowflake.layout = twitter");
        let error = db.refuses(NEXT, NOT_READY, &[named]);
        let (statements, _) = error.split_once("Run: ").unwrap().1.rsplit_once(';').unwrap();
        for statement in statements.split(';') {
            db.run(statement);
        }
        db.wait_until("current_setting('pg_snowflake.layout') <> 'twitter'");
        assert!(db.next_id() > id);
    }
}

#[test]
fn bad_layout_text_is_refused() {
    let server = Server::new();
    let mut db = server.connect();
    for (text, phrases) in [
        ("twiter", ["\"twiter\"", "twitter, discord"]),
        ("tick=1ms tick=2ms", ["\"tick\" is repeated", "once"]),
        ("time=43 worker=10 sequence=12", ["65 bits", "63 bits at most"]),
        ("1288834974657", ["unknown layout preset", "epoch=1288834974657"]),
        ("10/41/12", ["must begin with time", "Seata"]),
        ("tick=1us", ["not supported", "under a millisecond"]),
        ("epoch=1735689600", ["Unix seconds", "epoch=1735689600000"]),
        ("epoch=03/04/2025", ["03/04/2025", "ISO 8601"]),
    ] {
        db.refuses(&format!("SELECT snowflake_layout_info('{text}')"), INVALID, &phrases);
        db.run("LOAD 'pg_snowflake'");
        db.refuses(&format!("ALTER SYSTEM SET pg_snowflake.layout = '{text}'"), INVALID, &phrases);
    }
    db.refuses("SELECT snowflake_time(1, repeat(' ', 1025))", "54000", &["1025 bytes", "1024"]);
}
