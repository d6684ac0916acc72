//! Administrators' scripts that touch every sequence.

use crate::{NEXT, NOT_READY};
use harness::{HOUR_MS, Load, Server};

const EVERY: &str = "FROM pg_sequences, format('%I.%I', schemaname, sequencename) name";

/// With a margin of 1, its words are those of another valid layout.
const NARROW: &str = "epoch=2024-01-01 time=41 datacenter=3 worker=3 sequence=8";

#[test]
fn raising_every_sequence_or_restarting_one_changes_neither_order_nor_node() {
    let server = Server::portable(Some(HOUR_MS));
    let mut db = server.owner();
    db.run(&format!("SELECT snowflake_configure(3, 2, '{NARROW}')"));
    let first = db.next_id();
    let decoded = db.text(&format!("SELECT snowflake_decode({first})"));
    server.set_clock(0);
    let mut last = first;
    let mut still_works_after = |script: &str| {
        let mut db = server.owner();
        db.run(script);
        db.gives(&format!("SELECT snowflake_decode({first})"), &decoded);
        let id = db.next_id();
        assert!(id > last, "{script}");
        db.gives(&format!("SELECT datacenter_id, worker_id FROM snowflake_decode({id})"), "2|3");
        last = id;
    };
    for raise in [
        "format('SELECT nextval(%L);', name)",
        "format('SELECT setval(%L, %s);', name, last_value + 1)",
        "format('SELECT setval(%L, %s);', name, last_value + 1000000)",
        "format('SELECT setval(%L, %s, false);', name, last_value + 1000)",
        "format('ALTER SEQUENCE %s RESTART WITH %s;', name, snowflake_internal.value_of(name) + 1000)",
    ] {
        still_works_after(&db.text(&format!("SELECT {raise} {EVERY}")));
    }
    let names = db.text(&format!("SELECT name {EVERY}"));
    assert_eq!(names.lines().count(), 9);
    for name in names.lines() {
        still_works_after(&format!("ALTER SEQUENCE {name} RESTART"));
        still_works_after(&format!("SELECT setval('{name}', 1, false)"));
    }

    db.run(&format!("SELECT setval(name, last_value + 1000000000) {EVERY}"));
    db.refuses(NEXT, NOT_READY, &["adds a margin", "snowflake_reset()"]);
    db.run(&format!("SELECT snowflake_reset(); SELECT snowflake_advance({last})"));
    assert!(db.next_id() > last);

    for restart in ["RESTART", "RESTART WITH 1"] {
        let script =
            db.text(&format!("SELECT format('ALTER SEQUENCE %s {restart};', name) {EVERY}"));
        db.run(&script);
        db.run(&format!(
            "SELECT snowflake_configure(layout => '{NARROW}'), snowflake_advance({last})"
        ));
        db.holds(&format!(
            "id > {last} AND (snowflake_decode(id)).worker_id = 3 FROM snowflake_next() id"
        ));
    }
}

#[test]
fn only_a_committed_configure_gives_a_copy_of_the_schema_a_node() {
    let server = Server::portable(None);
    server.owner().run("CREATE DATABASE copy");
    server.run("sh", &["-ec", "pg_dump -Uapp -s postgres | psql -XUapp -vON_ERROR_STOP=1 copy"]);
    let mut copy = server.connect_with("user=app dbname=copy");
    for step in [
        &format!("SELECT setval(name, coalesce(last_value, 0) + 1000000) {EVERY}"),
        "SELECT snowflake_reset(true)",
        "SELECT snowflake_advance(snowflake_min(now() + '1h'))",
        "BEGIN; SELECT snowflake_configure(worker_id => 2); ROLLBACK",
        "BEGIN; SELECT snowflake_configure(worker_id => 2); SELECT snowflake_next(); ROLLBACK",
        "BEGIN; SELECT snowflake_configure(worker_id => 1); SELECT snowflake_next(); ROLLBACK",
        "SELECT snowflake_configure(max_drift => '2s')",
    ] {
        copy.run(step);
        // A refused call may draw from the count.
        for _ in 0..3 {
            copy.refuses(NEXT, NOT_READY, &["worker_id is not set"]);
        }
    }
    copy.run("SELECT snowflake_configure(worker_id => 2)");
    copy.gives("SELECT worker_id FROM snowflake_decode(snowflake_next())", "2");
}

#[test]
fn a_script_can_run_under_load_one_sequence_at_a_time() {
    let server = Server::portable(None);
    let mut db = server.owner();
    db.run(&format!("SELECT snowflake_configure(layout => '{NARROW}')"));
    let load = Load::start(&server, NEXT);
    let by_name = ["layout_epoch", "layout_shape", "mark"];
    let by_age = ["mark", "layout_epoch", "layout_shape"];
    for name in by_name.iter().chain(&by_age) {
        db.run(&format!(
            "SELECT setval('snowflake_{name}', last_value + 500) FROM snowflake_{name}"
        ));
        // Enough to need a new tick.
        db.run("SELECT snowflake_next_batch(300)");
    }
    load.stop();
    db.holds(&format!("snowflake_layout_info() = snowflake_layout_info('{NARROW}')"));
    db.gives("SELECT last_value FROM snowflake_layout_epoch", "1704067200000");
}

#[test]
fn data_of_another_layout_stops_the_generator() {
    let server = Server::portable(None);
    let mut db = server.owner();
    db.next_id();
    // What a restore of the data alone does.
    db.run(
        "SELECT setval('snowflake_layout_epoch', 1577836800000);
            SELECT setval('snowflake_mark', last_value - 5000) FROM snowflake_mark",
    );
    db.refuses(NEXT, NOT_READY, &["epoch=2020-01-01", "snowflake_configure(layout"]);
    db.refuses("SELECT snowflake_configure(layout => 'twitter')", NOT_READY, &["epoch=2020-01-01"]);
    db.run("SELECT snowflake_configure(layout => 'epoch=2020-01-01')");
    db.holds("snowflake_time(snowflake_next(), 'epoch=2020-01-01') < now() + '1min'");

    db.run("SELECT setval('snowflake_layout_shape', 1)");
    db.refuses("SELECT snowflake_time(1)", "XX001", &["damaged", "snowflake_reset(true)"]);
    db.gives("SELECT severity FROM snowflake_check()", "error");
    db.gives("SELECT worker_id, layout FROM snowflake_status", "1|");
    db.run("SELECT snowflake_reset(true); SELECT snowflake_configure(layout => 'js53')");
    assert!(db.next_id() < 1 << 53);
}

#[test]
fn the_check_reports_a_cache_on_the_count() {
    let server = Server::portable(None);
    let mut db = server.owner();
    db.run("ALTER SEQUENCE snowflake_internal.count CACHE 100");
    db.gives("SELECT severity, problem ~ 'CACHE 100' FROM snowflake_check()", "error|t");
    let remedy = db.text("SELECT substr(hint, 6) FROM snowflake_check()");
    db.run(&remedy);
    db.gives("SELECT * FROM snowflake_check()", "");
}
