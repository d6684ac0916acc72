//! `worker_id = random`.

use super::{NODE, SEVERITIES};
use crate::{INVALID, NEXT};
use harness::{Server, documented};
use std::collections::BTreeSet;

const RANDOM: &str = "pg_snowflake.worker_id = random";
const STATUS: &str = "SELECT datacenter_id, worker_id FROM snowflake_status";

/// The fewest nodes that will do, so that a draw that avoids too little soon shows. Its drift lets
/// the first ID after a restart come at once.
fn with_three_nodes() -> Server {
    Server::with(&format!(
        "{RANDOM}\npg_snowflake.layout = 'time=41 worker=2 sequence=12'\npg_snowflake.max_drift = 1h"
    ))
}

#[test]
fn each_start_and_each_crash_draws_anew_and_ids_keep_rising() {
    let mut server = with_three_nodes();
    server.add_database("other");
    let (mut last_id, mut last_node) = (0, String::new());
    for round in 0..12 {
        // By turns, so that only the server's mark knows the last node.
        let mut db = server.connect_with(["", "dbname=other"][round % 2]);
        let (id, node) = (db.next_id(), db.text(NODE));
        assert!(id > last_id && node != last_node && node != "0|3", "{node} after {last_node}");
        server.reload("");
        db.gives(NODE, &node);
        db.gives(STATUS, &node);
        (last_id, last_node) = (db.next_id(), node);
        match round % 3 {
            0 => server.kill_backend(db.pid()),
            _ => server.restart("fast"),
        }
    }
}

#[test]
fn a_promoted_standby_never_has_the_node_that_last_generated_in_a_database() {
    let mut primary = with_three_nodes();
    primary.add_database("unused");
    for first_call in [NEXT, "SELECT snowflake_advance(1)", "in another database"].repeat(3) {
        let mut standby = primary.standby();
        // Now the standby's copy of the server's mark is out of date.
        primary.restart("fast");
        standby.start();
        let inherited = primary.connect().text(NODE);
        standby.catch_up_with(&primary);
        standby.promote();
        match first_call {
            "in another database" => standby.connect_with("dbname=unused").run(NEXT),
            call => standby.connect().run(call),
        }
        let node = standby.connect().text(NODE);
        assert_ne!(node, inherited, "{first_call}");
        standby.connect_with("dbname=unused").gives(NODE, &node);
        standby.connect().gives(SEVERITIES, "");
    }
}

#[test]
fn a_reload_between_a_number_and_random_keeps_ids_rising_and_tells_copies_the_node() {
    let server = with_three_nodes();
    let mut db = server.connect();
    let mut ids = Vec::new();
    for worker in ["2", " Random ", "0", "random", "3", "1"] {
        server.reload(&format!("pg_snowflake.worker_id = '{worker}'"));
        ids.push(db.next_id());
    }
    assert!(ids.is_sorted_by(|a, b| a < b));
    let workers = Vec::from_iter(ids.iter().map(|id| id >> 12 & 3));
    assert!(workers[1] != 2 && workers[1] == workers[3], "{workers:?}");

    // All of that may have fallen within one reservation.
    db.run("CREATE TABLE flushed ()");
    for _ in 0..4 {
        let mut backup = server.base_backup();
        backup.configure(RANDOM);
        backup.start();
        assert_ne!(backup.connect().text(NODE), "0|1");
    }
}

#[test]
fn only_generating_draws() {
    let [recipe] = documented("docs/guides/fleets.md", "A random node", "ini");
    let mut server = Server::with(&recipe);
    for _ in 0..2 {
        let mut db = server.connect();
        db.run(
            "CREATE TABLE IF NOT EXISTS orders (id bigint PRIMARY KEY DEFAULT snowflake_next())",
        );
        db.gives(SEVERITIES, "");
        let last = db.number("SELECT coalesce(max(id), 0) FROM orders");
        db.holds(&format!("_snowflake_preview() > {last}"));
        db.holds(&format!("count(*) = 0 FROM snowflake_tail(NULL::orders, {last})"));
        db.gives(STATUS, "|");
        db.run("INSERT INTO orders DEFAULT VALUES");
        server.restart("fast");
    }
}

#[test]
fn a_datacenter_is_kept_and_needs_three_nodes() {
    let mut server = Server::with(&format!(
        "{RANDOM}\npg_snowflake.max_drift = 1h\ninclude_if_exists = '../node.conf'"
    ));
    server.write("node.conf", "pg_snowflake.datacenter_id = 7");
    let nodes = BTreeSet::from([(); 4].map(|()| {
        server.restart("fast");
        server.connect().gives(STATUS, "7|");
        server.connect().text(NODE)
    }));
    assert!(nodes.len() > 1 && nodes.iter().all(|node| node.starts_with("7|")), "{nodes:?}");

    server.write("node.conf", "pg_snowflake.datacenter = 7");
    server.reload("");
    // Unless the node that is drawn from all datacenters happens to be in the same one.
    match server.connect().attempt(NODE) {
        Ok(node) => assert!(node.starts_with("7|")),
        Err(error) => assert!(error.ends_with("(42704)"), "{error}"),
    }

    for settings in [
        "layout = mastodon",
        "layout = 'time=41 worker=1 sequence=12'",
        "layout = 'time=41 datacenter=5 worker=1 sequence=12'\npg_snowflake.datacenter_id = 0",
    ] {
        server.write("node.conf", format!("pg_snowflake.{settings}"));
        server.reload("");
        server.connect().refuses(NEXT, INVALID, &["fewer than 3 nodes"]);
    }
}

#[test]
fn the_check_reports_an_alter_system_that_hides_a_fleets_setting() {
    let server = Server::new();
    let mut db = server.connect();
    db.run("LOAD 'pg_snowflake'");
    let overrides =
        "SELECT severity FROM snowflake_check() WHERE problem ~ 'ALTER SYSTEM.*postgresql.conf'";
    for (altered, in_file, severity) in [
        ("2", "lease", "error"),
        ("random", "lease", "error"),
        ("random", "HostName", "error"),
        ("hostname", "lease", "error"),
        ("random", "2", "warning"),
        ("3", "2", ""),
        ("3", "random", ""),
        ("random", "random", ""),
        ("lease", "hostname", ""),
    ] {
        db.run(&format!("ALTER SYSTEM SET pg_snowflake.worker_id = {altered}"));
        server.reload(&format!("pg_snowflake.worker_id = {in_file}"));
        assert_eq!(db.text(overrides), severity, "{altered} over {in_file}");
    }
}
