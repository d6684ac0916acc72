//! Filling and emptying the pool.

use super::{FULL, MINUTE_MS, Request, minute_from_now, now_ms};
use crate::{INVALID, OUT_OF_RANGE};
use harness::{HOUR_MS, Server, Session};

fn add(arguments: &str) -> String {
    format!("SELECT snowflake_registry.add_nodes({arguments})")
}

fn remove(arguments: &str) -> String {
    format!("SELECT snowflake_registry.remove_nodes({arguments})")
}

fn start_afresh(db: &mut Session) {
    db.run(
        "DROP EXTENSION IF EXISTS pg_snowflake_registry; CREATE EXTENSION pg_snowflake_registry",
    );
}

#[test]
fn ranges_mean_what_they_say() {
    let registry = Server::new();
    let mut db = registry.connect();
    for (workers, added) in [
        ("'[1,3]'", "3|1|3"),
        ("' [ 1 , 3 ) '", "2|1|2"),
        ("'(1,3]'", "2|2|3"),
        ("int4range(0, 32)", "32|0|31"),
        ("int4range(5, 5, '[]')", "1|5|5"),
        ("'[8,)'", "24|8|31"),
        ("'(,3]'", "4|0|3"),
        ("'(,)'", "32|0|31"),
    ] {
        start_afresh(&mut db);
        db.run(&add(&format!("'twitter', '[0,0]', {workers}")));
        let pool = "SELECT count(*), min(worker_id), max(worker_id) FROM snowflake_registry.nodes";
        db.gives(pool, added);
    }

    start_afresh(&mut db);
    db.refuses(&minute_from_now(&mut registry.connect()).sql(), FULL, &["add_nodes"]);
    for ranges in ["int4range(0, 0), '(,)'", "'(,)', 'empty'", "NULL, '(,)'", "'(,)', NULL"] {
        db.refuses(&add(&format!("'twitter', {ranges}")), INVALID, &["null or empty", "[0,0]"]);
        db.refuses(&remove(ranges), INVALID, &["null or empty"]);
    }
    for range in ["[0,32]", "[-1,3]", "[32,)", "(,0)", "[-2147483648,2147483647)"] {
        db.refuses(&add(&format!("'twitter', '(,)', '{range}'")), OUT_OF_RANGE, &["workers"]);
        db.refuses(&add(&format!("'twitter', '{range}', '(,)'")), OUT_OF_RANGE, &["[0,31]"]);
    }
    let wide = "'time=1 datacenter=30 worker=31 sequence=1'";
    for ranges in ["'(,)', '(,)'", "'[0,0]', '[0,65536]'"] {
        db.refuses(&add(&format!("{wide}, {ranges}")), "54000", &["65536"]);
    }
    db.gives(&add(&format!("{wide}, '[0,0]', '[2147483646,)'")), "2");
    db.gives(&remove("'(,)', '(,)'"), "2");
}

#[test]
fn the_first_call_fixes_the_layout() {
    let layout = "Discord, epoch=2025-01-01";
    let registry = Server::registry_of(layout, "[0,0]", "[0,0]");
    let mut db = registry.connect();
    for same in [layout, " DISCORD  Epoch = 2025-01-01\n", "discord,\tepoch=2025-01-01,"] {
        db.gives(&add(&format!("'{same}', '[0,0]', '[0,0]'")), "0");
    }
    for other in ["discord", "discord epoch=2025-01-02"] {
        db.refuses(&add(&format!("'{other}', '[0,0]', '[1,1]'")), INVALID, &[layout, other]);
    }
    let request = minute_from_now(&mut db);
    assert!(db.text(&request.sql()).ends_with(layout));

    start_afresh(&mut db);
    for bad in ["'twiter'", "''", "NULL", "'twitter' || repeat(' ', 1024)"] {
        db.refuses(&add(&format!("{bad}, '[0,0]', '[0,0]'")), INVALID, &["layout"]);
    }
}

#[test]
fn the_registry_and_the_library_agree_on_which_nodes_fit() {
    let server = Server::new();
    let mut db = server.connect();
    start_afresh(&mut db);
    let refusal = db.refuses("SELECT snowflake_decode(0, 'nothing')", INVALID, &[]);
    let presets = refusal.split("one of ").nth(1).unwrap().split(", then").next().unwrap();
    let custom = [
        "epoch=2025-01-01 12:00",
        " JS53, tick = 1 s",
        "41 / 3 / 7 / 12, epoch=2025-01-01",
        "discord 42/3/7/12",
        "1/41/9/13",
        "sonyflake2 39/9/15",
        "sonyflake 41/2/8/12",
        "epoch=2025-01-01 47/16",
        "sonyflake time=41 sequence=10",
        "Time=41,Worker = 07,sequence=12,DATACENTER=+3",
    ];
    for layout in presets.split(", ").chain(custom) {
        db.holds(&format!(
            "(datacenter_id, worker_id) = ((1 << datacenter) - 1, (1 << worker) - 1)
             FROM snowflake_decode((1::bigint << 50) - 1, '{layout}'),
                  snowflake_registry._node_bits('{layout}')"
        ));
    }
}

#[test]
fn a_removed_node_remembers_what_it_was_granted() {
    let registry = Server::registry_of("twitter", "[0,0]", "[1,1]");
    let mut db = registry.connect();
    let request = Request::minute_from(now_ms(&mut db) - HOUR_MS);
    let held = request.send(&mut db);
    db.gives(&remove("'[0,0]', '[0,9]'"), "1");
    db.gives(&remove("'[0,0]', '[0,9]'"), "0");
    db.gives("SELECT state, holder FROM snowflake_registry.nodes", "removed|tester");
    db.refuses(&request.extending(held).sql(), FULL, &[]);

    db.gives(&add("'twitter', '[0,0]', '[1,1]'"), "1");
    let next = request.send(&mut db);
    assert_eq!((next.from, next.until), (held.until + 1, held.until + 1 + MINUTE_MS));
}

#[test]
fn withholding_spares_removed_nodes_and_lowers_nothing() {
    let registry = Server::registry_of("twitter", "[0,0]", "[1,3]");
    let mut db = registry.connect();
    let withhold = |duration| format!("SELECT snowflake_registry.withhold_nodes({duration})");
    for bad in ["NULL", "'0'", "'-1 hour'", "'1 year'"] {
        db.refuses(&withhold(bad), INVALID, &["32 days"]);
    }
    db.run(&remove("'[0,0]', '[3,3]'"));
    let request = minute_from_now(&mut db);
    let long = Request { until: request.from + 9 * HOUR_MS, ..request }.send(&mut db);
    db.gives(&withhold("'7 hours'"), "1");
    db.gives("SELECT count(*) FROM snowflake_registry.nodes WHERE state = 'withheld'", "1");
    db.refuses(&request.sql(), FULL, &[]);
    db.run(&add("'twitter', '[0,0]', '[3,3]'"));
    assert_eq!(request.send(&mut db).node, (0, 3));
    assert_eq!(request.extending(long).send(&mut db).from, long.until + 1);
}
