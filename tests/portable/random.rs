//! `worker_id => 'random'`.

use crate::{INVALID, NEXT, NOT_READY, node, restored};
use harness::{Server, Session};
use std::collections::BTreeSet;

/// Three nodes to draw from, so that a draw that ignored the inherited one would soon show.
const FOUR_NODES: &str = "SELECT snowflake_configure('random', layout => '41/2/12')";

fn small_node(db: &mut Session) -> i64 {
    node(db) & 3
}

#[test]
fn each_start_draws_another_node_and_ids_keep_rising() {
    let mut server = Server::portable(Some(0));
    server.owner().run(FOUR_NODES);
    let mut last = server.owner().next_id();
    for minutes in 1..=8 {
        server.set_clock(-60_000 * minutes);
        server.restart("fast");
        let mut db = server.owner();
        let id = db.next_id();
        assert!(id > last && id >> 12 & 3 != last >> 12 & 3);
        db.run("SELECT snowflake_configure(' Random '), snowflake_advance(snowflake_next())");
        last = db.number("SELECT max(id) FROM snowflake_next_batch(5000) id");
        assert_eq!(last >> 12 & 3, id >> 12 & 3);
    }
}

#[test]
fn no_copy_draws_the_node_that_it_inherits() {
    let server = Server::portable(Some(0));
    server.owner().run(FOUR_NODES);
    let source = small_node(&mut server.owner());
    let (mut standby, mut backup) = (server.standby(), server.base_backup());
    // The source's last tick is then still open in the copies.
    for copy in [&mut standby, &mut backup] {
        copy.set_clock(-60_000);
        copy.start();
    }
    standby.owner().gives("SELECT worker_id, worker_id_source FROM snowflake_status", "|random");
    standby.promote();
    server.set_clock(-60_000);
    let mut copies = vec![standby.owner(), backup.owner(), restored(&server, "whole", "")];
    for turn in 0..12 {
        let create = format!("CREATE DATABASE copy{turn} TEMPLATE postgres");
        server.connect_with("user=app dbname=whole").run(&create);
        copies.push(server.connect_with(&format!("user=app dbname=copy{turn}")));
    }
    for copy in &mut copies {
        assert!(![source, 3].contains(&small_node(copy)));
        copy.gives("SELECT * FROM snowflake_check() WHERE problem !~ 'clock'", "");
    }
    assert!(small_node(&mut restored(&server, "schema", "--schema-only")) < 3);
    assert_eq!(small_node(&mut server.owner()), source);
}

#[test]
fn a_datacenter_leaves_only_the_worker_to_draw() {
    let server = Server::portable(None);
    let mut db = server.owner();
    let mut draws = |arguments: &str| -> BTreeSet<i64> {
        let draw = |_| {
            // Generating with a number makes the next call draw.
            db.run("SELECT snowflake_next() FROM snowflake_configure(3, layout => '41/1/2/12')");
            db.run(&format!("SELECT snowflake_configure('random'{arguments})"));
            node(&mut db) & 7
        };
        (0..150).map(draw).collect()
    };
    assert_eq!(draws(""), [0, 1, 2, 4, 5, 6].into());
    assert_eq!(draws(", datacenter_id => 0"), [0, 1, 2].into());
    assert_eq!(draws(", datacenter_id => 1"), [4, 5, 6].into());
}

#[test]
fn fewer_than_three_nodes_are_refused() {
    let server = Server::portable(None);
    let mut db = server.owner();
    for arguments in ["layout => 'mastodon'", "layout => '41/1/12'", "0, '41/9/1/12'"] {
        let configure = format!("SELECT snowflake_configure('random', {arguments})");
        db.refuses(&configure, INVALID, &["needs 3 nodes"]);
    }
    assert_eq!(node(&mut db), 1);
}

#[test]
fn only_generating_draws_and_it_runs_no_ddl() {
    let server = Server::portable(None);
    let mut db = server.owner();
    db.run("SELECT snowflake_configure(worker_id => 'random')");
    server.connect().run(
        "CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''DDL''; END';
         CREATE EVENT TRIGGER refuse ON ddl_command_start EXECUTE FUNCTION refuse()",
    );
    let status = "SELECT datacenter_id * 32 + worker_id, worker_id_source FROM snowflake_status";
    let preview = db.number("BEGIN READ ONLY; SELECT _snowflake_preview(); COMMIT");
    db.gives("SELECT * FROM snowflake_check()", "");
    db.gives(status, "|random");
    let id = db.next_id();
    assert!(preview <= id && id < db.number("SELECT _snowflake_preview()"));
    db.gives(status, &format!("{}|random", id >> 12 & 1023));
}

#[test]
fn an_unset_worker_is_still_refused() {
    let server = crate::managed_server(None);
    let mut db = server.owner();
    db.install_portable();
    db.run("SELECT snowflake_configure(datacenter_id => 1)");
    db.run("BEGIN; SELECT snowflake_configure('random'), snowflake_next(); ROLLBACK");
    db.refuses(NEXT, NOT_READY, &["'random'"]);
}

#[test]
fn copies_start_the_sequence_at_different_places() {
    let server = Server::portable(Some(0));
    let mut copies = [server.owner(), restored(&server, "copy", "")];
    let is_shared = |ms: &i32| {
        server.freeze_clock(&format!("2040-01-03 12:00:00.{ms:03}5"));
        copies[0].next_id() == copies[1].next_id()
    };
    assert!((0..100).filter(is_shared).count() < 10);
}
