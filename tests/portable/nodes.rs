//! A database keeps its own node through other databases' DDL and data, and a copy is told of it.

use crate::{NEXT, NOT_READY, node, restored};
use harness::{Server, Session};

const SOURCE: &str = "SELECT worker_id_source FROM snowflake_status";
const IS_COPY: &str = "SELECT severity FROM snowflake_check() WHERE problem ~ 'is a copy'";

/// What a schema diff from that database holds.
fn diff_from(db: &mut Session) -> String {
    db.text("SELECT pg_get_functiondef('snowflake_internal.settings'::regproc)")
}

fn diff_with(db: &mut Session, arguments: &str) -> String {
    db.run(&format!("BEGIN; SELECT snowflake_configure({arguments})"));
    let diff = diff_from(db);
    db.run("ROLLBACK");
    diff
}

#[test]
fn a_schema_diff_changes_no_node_and_a_whole_dump_still_carries_it() {
    let server = Server::portable(None);
    let mut db = server.owner();
    let mut staging = restored(&server, "staging", "");
    server.owner().run("CREATE DATABASE unset");
    let mut unset = server.connect_with("user=app dbname=unset");
    unset.install_portable();
    let diffs = [
        // The same text that this database had before.
        diff_from(&mut staging),
        diff_with(&mut staging, "2, 7"),
        diff_with(&mut staging, "'random'"),
        diff_from(&mut unset),
    ];
    for (turn, diff) in diffs.iter().enumerate() {
        db.run("SELECT snowflake_configure(2, 3)");
        db.run(diff);
        assert_eq!(node(&mut db), 3 * 32 + 2, "{diff}");
        db.gives("SELECT datacenter_id, worker_id FROM snowflake_status", "3|2");
        db.gives("SELECT count(*) FROM snowflake_check()", if turn == 3 { "1" } else { "0" });
        db.run("BEGIN; SELECT snowflake_configure(1, 0), snowflake_next(); ROLLBACK");
        db.holds("bool_and(id >> 12 & 1023 = 98) FROM snowflake_next_batch(20) id");
        if turn < 3 {
            assert_eq!(node(&mut restored(&server, &format!("whole{turn}"), "")), 98);
        }
        db.run("SELECT snowflake_configure(max_drift => '2s')");
        assert_eq!(node(&mut db), 98);

        db.run("SELECT snowflake_configure('random')");
        let drawn = node(&mut db);
        db.run(diff);
        assert_eq!(node(&mut db), drawn);
        db.gives(SOURCE, "random");
    }
}

#[test]
fn a_restored_dump_keeps_its_node_through_a_schema_diff() {
    let server = Server::portable(None);
    let mut db = server.owner();
    db.next_id();
    let diff = diff_with(&mut restored(&server, "staging", ""), "5");
    let mut copy = restored(&server, "copy", "");
    copy.next_id();
    copy.run(&diff);
    assert_eq!(node(&mut copy), 1);
}

#[test]
fn a_restored_dump_stops_rather_than_take_the_node_of_loaded_data() {
    let server = Server::portable(None);
    let mut db = server.owner();
    let mut copy = restored(&server, "copy", "");
    copy.next_id();
    db.run("SELECT snowflake_next() FROM snowflake_configure(2)");
    db.run("SELECT snowflake_configure(2)");
    server.run("sh", &["-ec", "pg_dump -Uapp -a postgres | psql -XUapp -vON_ERROR_STOP=1 copy"]);
    copy.refuses(NEXT, NOT_READY, &["snowflake_configure"]);
}

#[test]
fn the_node_that_a_diff_named_can_be_configured_while_others_generate() {
    let server = Server::portable(None);
    let (mut db, mut other) = (server.owner(), server.owner());
    let diff = diff_from(&mut db);
    db.run(&format!("SELECT snowflake_configure(2); {diff}"));
    db.run("BEGIN; SELECT snowflake_configure(1)");
    assert_eq!(node(&mut other), 2);
    db.run("COMMIT");
    assert_eq!(node(&mut other), 1);
}

#[test]
fn an_old_snapshot_gets_the_committed_node_while_another_change_is_pending() {
    let server = Server::portable(None);
    let (mut db, mut old) = (server.owner(), server.owner());
    old.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT snowflake_next()");
    db.run("SELECT snowflake_configure(2)");
    db.run("BEGIN; SELECT snowflake_configure(3)");
    assert_eq!(node(&mut old), 2);
}

#[test]
fn another_databases_data_changes_no_node() {
    let server = Server::portable(None);
    server.owner().next_id();
    let mut staging = restored(&server, "staging", "--schema-only");
    staging.run("SELECT snowflake_configure(2)");
    server.run("sh", &["-ec", "pg_dump -Uapp -a postgres | psql -XUapp -vON_ERROR_STOP=1 staging"]);
    assert_eq!(node(&mut staging), 2);
}

#[test]
fn a_node_of_over_twenty_bits_is_kept() {
    let server = Server::portable(None);
    let mut db = server.owner();
    db.run("SELECT snowflake_configure(2000000, 5, 'tick=1s time=32 worker=21 datacenter=3 sequence=7')");
    let nodes = "SELECT DISTINCT datacenter_id, worker_id FROM snowflake_next_batch(9) id, snowflake_decode(id)";
    db.gives(nodes, "5|2000000");
}

#[test]
fn the_check_warns_of_a_copy_that_kept_a_number() {
    let mut server = Server::portable(None);
    server.owner().next_id();
    let mut standby = server.standby();
    standby.start();
    standby.owner().gives(IS_COPY, "");
    standby.promote();
    server.restart("fast");
    server.owner().gives(IS_COPY, "");
    let mut whole = restored(&server, "whole", "");
    whole.run("CREATE DATABASE copy TEMPLATE postgres");
    for mut copy in [standby.owner(), whole, server.connect_with("user=app dbname=copy")] {
        copy.run("SELECT snowflake_next(), snowflake_configure(max_drift => '2s')");
        copy.gives(IS_COPY, "warning");
        copy.run("SELECT snowflake_configure(worker_id => 1)");
        copy.gives(IS_COPY, "");
    }
}
