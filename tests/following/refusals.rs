//! Where the promise can't be kept.

use super::*;
use crate::{DENIED, INVALID, NOT_READY};

const UNSUPPORTED: &str = "0A000";

#[test]
fn bad_arguments_and_old_snapshots_are_refused() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(&format!(
        "{CREATE_EVENTS}; CREATE VIEW front AS TABLE events; CREATE MATERIALIZED VIEW stored AS TABLE events"
    ));
    for (table, arguments, sqlstate, phrase) in [
        ("events", "0, max_rows => 0", INVALID, "max_rows"),
        ("events", "0, wait => '-1 s'", INVALID, "wait"),
        ("events", "0, wait => NULL", INVALID, "wait"),
        ("events", "0, col => NULL", INVALID, "col"),
        ("events", "0, col => 'key'", "42703", "\"key\""),
        ("events", "0, col => 'body'", "42804", "events.body is not a bigint"),
        ("front", "0", "42809", "front is not a table"),
        ("stored", "0", "42809", "stored is not a table"),
    ] {
        db.refuses(&tail(table, arguments), sqlstate, &[phrase]);
    }
    db.refuses("SELECT snowflake_tail('events'::regclass, 0)", "42809", &["NULL::events"]);
    reader(&server, "front").refuses(&tail("events", "0"), DENIED, &["events"]);
    for level in ["repeatable read", "serializable"] {
        db.run(&format!("BEGIN ISOLATION LEVEL {level}"));
        db.refuses(&tail("events", "0"), UNSUPPORTED, &[level]);
        db.run("ROLLBACK");
    }
}

#[test]
fn a_key_with_another_source_is_refused() {
    let server = Server::new();
    let mut db = server.connect();
    for key in [
        "bigint",
        "bigserial",
        "bigint GENERATED ALWAYS AS IDENTITY",
        "bigint GENERATED ALWAYS AS (length(body)) STORED",
        "bigint DEFAULT snowflake_next() / 2",
    ] {
        db.run(&format!("DROP TABLE IF EXISTS t; CREATE TABLE t (id {key}, body text)"));
        db.refuses(&tail("t", "0"), NOT_READY, &["public.t.id is not snowflake_next()"]);
    }
    db.run(&format!("{CREATE_TREE}; ALTER TABLE leaf ALTER id DROP DEFAULT"));
    db.gives(&tail("events", "0"), "");
    db.run("ALTER TABLE ONLY branch ALTER id SET DEFAULT 1");
    for table in ["events", "other_leaf"] {
        db.refuses(&tail(table, "0"), NOT_READY, &["public.branch.id"]);
    }
}

#[test]
fn rows_from_another_server_are_refused() {
    let server = Server::with("wal_level = logical\nallow_system_table_mods = on");
    let mut db = server.connect();
    db.run(&format!(
        "{CREATE_TREE}; CREATE FOREIGN DATA WRAPPER none; CREATE SERVER far FOREIGN DATA WRAPPER none;
         CREATE FOREIGN TABLE remote PARTITION OF events FOR VALUES FROM ('x') TO ('y') SERVER far"
    ));
    for table in ["events", "remote"] {
        db.refuses(&tail(table, "0"), UNSUPPORTED, &["public.remote is a foreign table"]);
    }
    db.run("DROP FOREIGN TABLE remote; CREATE PUBLICATION feed FOR TABLE leaf");
    db.gives(&tail("events", "0"), "");

    let mut subscriber = server.add_database("subscriber");
    subscriber.run(CREATE_TREE);
    subscriber.run(&format!(
        "CREATE SUBSCRIPTION feed CONNECTION '{}' PUBLICATION feed WITH (create_slot = false, enabled = false)",
        server.conninfo()
    ));
    subscriber.refuses(&tail("events", "0"), UNSUPPORTED, &["leaf is written by a subscription"]);

    // What we read of Citus's catalog.
    db.run("CREATE TABLE pg_catalog.pg_dist_partition AS SELECT 'events'::regclass logicalrelid, text '' partkey");
    db.refuses(&tail("events", "0"), UNSUPPORTED, &["Citus"]);
}

#[test]
fn a_standby_is_refused_until_its_promotion() {
    let primary = Server::new();
    primary.connect().run(&format!("{CREATE_EVENTS}; {}", insert("events", "a")));
    let mut standby = primary.standby();
    standby.start();
    standby.connect().refuses(&tail("events", "0"), NOT_READY, &["standby"]);
    standby.promote();
    standby.connect().gives(&tail("events", "0"), "a");
}

#[test]
fn an_id_from_the_future_is_refused_until_either_hint_is_followed() {
    let server = Server::new();
    let mut db = server.connect();
    let future = db.number("SELECT snowflake_min(now() + '1 hour')");
    let plant = format!("INSERT INTO events VALUES ({future}, 'early')");
    db.run(CREATE_EVENTS);
    db.refuses(&tail("events", &future.to_string()), "22000", &["\"after\" is from the future"]);
    db.run(&plant);
    db.refuses(&tail("events", "0"), "22000", &[&format!("{future} in public.events.id")]);
    db.run("UPDATE events SET id = DEFAULT, body = 'a'");
    db.gives(&tail("events", "0"), "a");
    db.run(&format!("{plant}; SELECT snowflake_advance({future}); {}", insert("events", "b")));
    db.gives(&tail("events", "0"), "a early b");
}
