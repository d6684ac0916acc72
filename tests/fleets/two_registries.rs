//! A server with two independent registries, whose nodes are in datacenters 1 and 2.

use super::{NODE, SEVERITIES, leasing_from, nodes_ever_granted, renew};
use crate::{NEXT, NOT_READY};
use harness::{HOUR_MS, Load, Server, Session, eventually};

const DATACENTER: &str = "SELECT datacenter_id FROM snowflake_decode(snowflake_next())";
const IS_WELL: &str = "count(*) = 0 FROM snowflake_check()";

fn registries() -> [Server; 2] {
    ["[1,1]", "[2,2]"].map(|datacenter| Server::registry_of("twitter", datacenter, "(,)"))
}

fn leasing_from_both(first: &Server, second: &Server, settings: &str) -> Server {
    leasing_from(first, &(second.named_in("second_registry") + settings))
}

/// Leaves less than half of a new lease, with no call waiting.
fn age_the_lease(server: &Server, db: &mut Session) {
    server.set_clock(31_000);
    // PostgreSQL 15 starts the worker where libfaketime is off, so it learns the time from an ID.
    db.next_id();
    server.reload("");
}

#[track_caller]
fn await_setback(db: &mut Session, setting: &str) {
    db.wait_until(&format!(
        "bool_and(problem ~ 'one of the two' AND hint ~ 'pg_snowflake.{setting}:') FROM snowflake_check()"
    ));
}

#[test]
fn a_new_primary_gets_a_lease_however_one_registry_fails() {
    let [mut first, second] = registries();
    // Left to itself, a connection would outlast the call's patience.
    let patient = first.named_in("registry").replace("user=", "connect_timeout=100 user=");
    let mut server = leasing_from_both(&first, &second, &patient);
    let mut standby = server.standby();
    standby.start();
    let mut restarts_in = |datacenter| {
        server.restart("immediate");
        server.connect().gives(DATACENTER, datacenter);
    };
    let stalled = second.stall();
    restarts_in("1");
    drop(stalled);
    let stalled = first.stall();
    restarts_in("2");
    standby.promote();
    standby.connect().gives(DATACENTER, "2");
    drop(stalled);
    first.require_standby("nobody");
    restarts_in("2");
    first.require_standby("");
    first.connect().run("SELECT snowflake_registry.withhold_nodes('1 day')");
    restarts_in("2");
    first.stop("immediate");
    restarts_in("2");
}

#[test]
fn it_keeps_its_node_while_either_registry_comes_and_goes() {
    let [mut first, mut second] = registries();
    let server = leasing_from_both(&first, &second, "");
    let mut db = server.connect();
    first.stop("fast");
    let node = db.text(NODE);
    first.start();
    renew(&server, &mut db);
    db.wait_until(IS_WELL);

    second.stop("fast");
    server.reload("");
    await_setback(&mut db, "second_registry");
    db.gives(NODE, &node);
    second.start();
    db.wait_until(IS_WELL);

    // A new worker knows whose lease it is, and so does one whose settings change places.
    server.end_lease_worker();
    // A check starts none within a quarter of a second of the last start.
    eventually("a new worker", || {
        db.text(SEVERITIES);
        server.lease_worker().is_some()
    });
    renew(&server, &mut db);
    server.configure(&(first.named_in("second_registry") + &second.named_in("registry")));
    (0..2).for_each(|_| renew(&server, &mut db));
    db.gives(NODE, &node);
    assert_eq!([&first, &second].map(nodes_ever_granted), [0, 1]);
}

#[test]
fn a_dead_first_registry_can_be_left_out_of_the_settings() {
    let [mut first, second] = registries();
    let server = leasing_from_both(&first, &second, "");
    let mut db = server.connect();
    first.stop("fast");
    let node = db.text(NODE);
    server.configure("pg_snowflake.registry = ''");
    renew(&server, &mut db);
    db.gives(NODE, &node);
    db.wait_until(IS_WELL);
}

#[test]
fn it_moves_before_its_lease_ends_and_no_call_fails() {
    let [mut first, mut second] = registries();
    let server = leasing_from_both(&first, &second, "");
    let mut db = server.connect();
    let is_in = |datacenter| format!("datacenter_id = {datacenter} FROM snowflake_status");
    second.stop("fast");
    db.gives(DATACENTER, "1");
    second.start();
    first.stop("immediate");
    age_the_lease(&server, &mut db);
    db.wait_until(&is_in(2));

    let load = Load::start(&server, NEXT);
    first.start();
    server.reload("");
    db.wait_until(IS_WELL);
    let _stalled = second.stall();
    server.set_clock(HOUR_MS);
    db.wait_until(&is_in(1));
    load.wait_for_progress();
    load.stop();
}

#[test]
fn a_registry_that_does_not_know_the_lease_cannot_end_it() {
    let [mut first, mut second] = registries();
    let server = leasing_from_both(&first, &second, "");
    let mut db = server.connect();
    second.stop("fast");
    let node = db.text(NODE);
    first.stop("fast");
    second.start();
    second.connect().run("SELECT snowflake_registry.withhold_nodes('1 day')");
    age_the_lease(&server, &mut db);
    db.wait_until("problem ~ 'cannot be renewed' AND hint ~ 'add more' FROM snowflake_check()");
    db.gives(NODE, &node);
}

#[test]
fn it_takes_nothing_from_a_second_that_overlaps_or_has_another_layout() {
    for (layout, cause) in
        [("twitter", "overlap, first at datacenter 1, worker 30"), ("discord", "layouts")]
    {
        let mut first = Server::registry_of("twitter", "[1,1]", "(,)");
        let second = Server::registry_of(layout, "[1,2]", "[30,31]");
        let server = leasing_from_both(&first, &second, "");
        let mut db = server.connect();
        db.wait_until(&format!("severity = 'error' AND hint ~ '{cause}' FROM snowflake_check()"));
        db.next_id();
        first.stop("fast");
        server.set_clock(HOUR_MS);
        db.refuses(NEXT, NOT_READY, &["has no lease", cause]);
        assert_eq!(nodes_ever_granted(&second), 0);
    }
}

#[test]
fn it_leaves_a_second_that_turns_out_to_overlap_until_that_is_fixed() {
    let [mut first, second] = registries();
    let server = leasing_from_both(&first, &second, "");
    let mut db = server.connect();
    first.stop("fast");
    db.gives(DATACENTER, "2");
    second.connect().run("SELECT snowflake_registry.add_nodes('twitter', '[1,1]', '[0,0]')");
    first.start();
    server.reload("");
    db.wait_until("datacenter_id = 1 FROM snowflake_status");
    db.gives(SEVERITIES, "error");
    second.connect().run("SELECT snowflake_registry.remove_nodes('[1,1]', '(,)')");
    server.reload("");
    db.wait_until(IS_WELL);
}

#[test]
fn a_first_that_comes_up_with_another_layout_is_passed_over() {
    let mut first = Server::registry_of("discord", "[1,1]", "(,)");
    let second = Server::registry_of("twitter", "[2,2]", "(,)");
    let mut server = leasing_from_both(&first, &second, "");
    let mut db = server.connect();
    first.stop("fast");
    let node = db.text(NODE);
    first.start();
    server.reload("");
    db.wait_until("severity = 'error' AND hint ~ 'layouts' FROM snowflake_check()");
    renew(&server, &mut db);
    db.gives(NODE, &node);
    server.restart("immediate");
    server.connect().gives(DATACENTER, "2");
    assert_eq!(nodes_ever_granted(&first), 0);
}
