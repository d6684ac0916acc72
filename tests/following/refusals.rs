//! Where the promise can't be kept.

use super::*;
use crate::{DENIED, INVALID, NOT_READY};

const UNSUPPORTED: &str = "0A000";

#[track_caller]
fn both_refuse(db: &mut Session, table: &str, sqlstate: &str, phrases: &[&str]) {
    db.refuses(&tail(table, "0"), sqlstate, phrases);
    db.refuses(&format!("CALL snowflake_horizon('{table}')"), sqlstate, phrases);
}

#[test]
fn bad_arguments_and_old_snapshots_are_refused() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(&format!(
        "{CREATE_EVENTS}; CREATE VIEW front AS TABLE events; CREATE MATERIALIZED VIEW stored AS TABLE events"
    ));
    for (argument, sqlstate, phrase) in [
        ("wait => '-1 s'", INVALID, "wait"),
        ("wait => NULL", INVALID, "wait"),
        ("col => NULL", INVALID, "col"),
        ("col => 'key'", "42703", "\"key\""),
        ("col => 'body'", "42804", "events.body is not a bigint"),
    ] {
        db.refuses(&tail("events", &format!("0, {argument}")), sqlstate, &[phrase]);
        db.refuses(&format!("CALL snowflake_horizon('events', {argument})"), sqlstate, &[phrase]);
    }
    for view in ["front", "stored"] {
        both_refuse(&mut db, view, "42809", &[&format!("{view} is not a table")]);
    }
    db.refuses(&tail("events", "0, max_rows => 0"), INVALID, &["max_rows"]);
    db.refuses("CALL snowflake_horizon(NULL)", INVALID, &["tbl"]);
    db.refuses("CALL snowflake_horizon(1)", "42809", &["1 is not a table"]);
    db.refuses("SELECT snowflake_tail('events'::regclass, 0)", "42809", &["NULL::events"]);
    both_refuse(&mut reader(&server, "front"), "events", DENIED, &["events"]);
    for level in ["repeatable read", "serializable"] {
        for call in [tail("events", "0"), HORIZON.into(), up_to_horizon("events")] {
            db.refuses(&format!("BEGIN ISOLATION LEVEL {level}; {call}"), UNSUPPORTED, &[level]);
            db.run("ROLLBACK");
        }
        db.run(&format!("SET default_transaction_isolation = '{level}'"));
        both_refuse(&mut db, "events", UNSUPPORTED, &[level]);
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
        both_refuse(&mut db, "t", NOT_READY, &["public.t.id is not snowflake_next()"]);
    }
    db.run(&format!("{CREATE_TREE}; ALTER TABLE leaf ALTER id DROP DEFAULT"));
    db.gives(&tail("events", "0"), "");
    db.run("ALTER TABLE ONLY branch ALTER id SET DEFAULT 1");
    for table in ["events", "other_leaf"] {
        both_refuse(&mut db, table, NOT_READY, &["public.branch.id"]);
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
        both_refuse(&mut db, table, UNSUPPORTED, &["public.remote is a foreign table"]);
    }
    db.run("DROP FOREIGN TABLE remote; CREATE PUBLICATION feed FOR TABLE leaf");
    db.gives(&tail("events", "0"), "");

    let mut subscriber = server.add_database("subscriber");
    subscriber.run(CREATE_TREE);
    subscriber.run(&format!(
        "CREATE SUBSCRIPTION feed CONNECTION '{}' PUBLICATION feed WITH (create_slot = false, enabled = false)",
        server.conninfo()
    ));
    both_refuse(&mut subscriber, "events", UNSUPPORTED, &["leaf is written by a subscription"]);

    // What we read of Citus's catalog.
    db.run("CREATE TABLE pg_catalog.pg_dist_partition AS SELECT 'events'::regclass logicalrelid, text '' partkey");
    both_refuse(&mut db, "events", UNSUPPORTED, &["Citus"]);
}

#[test]
fn a_standby_is_refused_until_its_promotion() {
    let primary = Server::new();
    primary.connect().run(&format!("{CREATE_EVENTS}; {}", insert("events", "a")));
    let mut standby = primary.standby();
    standby.start();
    both_refuse(&mut standby.connect(), "events", NOT_READY, &["standby"]);
    standby.promote();
    standby.connect().gives(&tail("events", "0"), "a");
}

#[test]
fn a_partition_that_holds_a_range_of_ids_is_refused() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE events (id bigint DEFAULT snowflake_next(), shop bigint DEFAULT 1, body text)
             PARTITION BY RANGE (shop);
         CREATE TABLE shop PARTITION OF events DEFAULT PARTITION BY RANGE (id);
         CREATE TABLE day PARTITION OF shop DEFAULT PARTITION BY LIST (body);
         CREATE TABLE kind PARTITION OF day DEFAULT;
         INSERT INTO events (body) VALUES ('a')",
    );
    for table in ["events", "shop"] {
        db.gives(&tail(table, "0"), "a");
    }
    for table in ["day", "kind"] {
        both_refuse(&mut db, table, NOT_READY, &["other partitions of public.shop"]);
    }
}
