//! A server's side of leased nodes.

use super::{NODE, ONE_SECOND, SEVERITIES, leasing_from, nodes_ever_granted, rename, stuck_on};
use crate::{CREATE_ORDERS, INSERT_ORDERS, INVALID, NEXT, NOT_READY};
use harness::{HOUR_MS, Load, Server, Session, Stalled, children_of, eventually};

/// How far the registry has granted the node that made this ID, minus the ID's time.
fn granted_beyond(registry: &Server, db: &mut Session, id: i64) -> i64 {
    let key = db.text(&format!(
        "SELECT format('%s FROM snowflake_registry._nodes WHERE (datacenter_id, worker_id) = (%s, %s)',
                       (extract(epoch FROM created_at) * 1000)::bigint, datacenter_id, worker_id)
         FROM snowflake_decode({id})"
    ));
    registry.connect().number(&format!("SELECT granted_until_ms - {key}"))
}

#[test]
fn it_leases_at_its_first_call_and_starts_with_a_minute() {
    let registry = Server::registry();
    let server = leasing_from(&registry, "");
    let mut db = server.connect();
    db.gives("SELECT datacenter_id, worker_id, lease_until FROM snowflake_status", "||");
    db.gives(SEVERITIES, "");
    assert_eq!(nodes_ever_granted(&registry), 0);

    let node = db.text(NODE);
    db.gives("SELECT datacenter_id, worker_id FROM snowflake_status", &node);
    db.holds("lease_until BETWEEN now() AND now() + '3min' FROM snowflake_status");
    registry.connect().gives(
        "SELECT datacenter_id, worker_id FROM snowflake_registry.nodes WHERE holder IS NOT NULL",
        &node,
    );
}

#[test]
fn clones_with_one_configuration_and_one_clock_share_no_id() {
    // With one node, the registry would have to refuse the clone. With two it can't be luck.
    let registry = Server::registry_of("twitter", "[0,0]", "[0,1]");
    let source = leasing_from(&registry, "");
    let node = source.connect().text(NODE);
    let mut clones = [source.base_backup(), source.base_backup()];
    clones.iter_mut().for_each(Server::start);
    assert_ne!(clones[0].connect().text(NODE), node);
    clones[1].connect().refuses(NEXT, NOT_READY, &["has no lease", "no free node"]);
    assert!(!clones[0].log().contains("is a copy"));
}

#[test]
fn ids_rise_across_changes_of_node_and_stay_inside_their_leases() {
    let registry = Server::registry();
    let mut server = leasing_from(&registry, "");
    let mut last = 0;
    for minutes in [0, -5, 90, -20, 0] {
        server.set_clock(minutes * 60_000);
        for _ in 0..2 {
            let mut db = server.connect();
            let id = db.next_id();
            assert!(id > last && granted_beyond(&registry, &mut db, id) >= 0);
            last = id;
            server.restart("immediate");
        }
    }
    assert!(nodes_ever_granted(&registry) > 1);
}

#[test]
fn an_advance_or_a_restored_mark_takes_the_lease_with_it() {
    let registry = Server::registry();
    let server = leasing_from(&registry, "");
    let mut db = server.connect();
    for jump in [
        "SELECT snowflake_advance(snowflake_min(now() + '1h'))",
        "SELECT setval('snowflake_mark', last_value + 3600000) FROM snowflake_mark",
    ] {
        db.run(jump);
        let id = db.next_id();
        assert!(granted_beyond(&registry, &mut db, id) >= 0);
    }
    db.holds("snowflake_time(snowflake_next()) > now() + '119min'");
}

#[test]
fn a_slow_server_jumps_past_the_nodes_last_holder() {
    let registry = Server::registry_of("twitter", "[0,0]", "[0,0]");
    let mut first = leasing_from(&registry, ONE_SECOND);
    let last = first.connect().next_id();
    first.stop("fast");
    let slow = Server::with_clock(-HOUR_MS / 6, &registry.lease_settings());
    let mut db = slow.connect();
    eventually("the node to be free", || {
        db.attempt(NEXT).inspect(|id| assert!(id.parse::<i64>().unwrap() > last)).is_ok()
    });
}

#[test]
fn it_renews_while_idle_and_under_load_and_replaces_its_worker() {
    let registry = Server::registry();
    let server = leasing_from(&registry, ONE_SECOND);
    let mut db = server.connect();
    db.run(CREATE_ORDERS);
    let mut await_renewal = || {
        let until = db.text("SELECT lease_until FROM snowflake_status");
        db.wait_until(&format!(
            "lease_until > '{until}'::timestamptz + '1s' FROM snowflake_status"
        ));
    };
    server.connect().next_id();
    await_renewal();
    let load = Load::start(&server, INSERT_ORDERS);
    server.end_lease_worker();
    await_renewal();
    load.stop();
}

#[test]
fn it_rides_out_an_outage_until_the_lease_ends_and_recovers_by_itself() {
    let mut registry = Server::registry();
    let server = leasing_from(&registry, "");
    let mut db = server.connect();
    db.next_id();
    registry.stop("immediate");
    // A reload makes the worker try at once.
    server.reload("");
    db.wait_until("count(*) = 1 FROM snowflake_check() WHERE severity = 'warning' AND problem ~ 'cannot be renewed'");
    let last = db.next_id();

    server.set_clock(HOUR_MS);
    db.refuses(NEXT, NOT_READY, &["has no lease", "connection to server", "recovers by itself"]);
    db.gives(SEVERITIES, "error");

    registry.start();
    db.wait_until("count(*) = 0 FROM snowflake_check()");
    assert!(db.next_id() > last);
    assert_eq!(nodes_ever_granted(&registry), 1);
}

#[test]
fn a_killed_worker_leaves_no_process_that_would_prevent_a_start() {
    let registry = Server::registry();
    let server = stuck_on(&registry);
    let worker = server.lease_worker().unwrap();
    let child = children_of(&worker).remove(0);
    // So that neither the worker nor its own alarm ends the child.
    let _stalled = [Stalled::process(&worker).unwrap(), Stalled::process(&child).unwrap()];
    server.run("pg_ctl", &["kill", "KILL", &worker]);
    eventually("the worker's child to let go of shared memory", || {
        std::fs::read(format!("/proc/{child}/maps")).unwrap_or_default().is_empty()
    });
}

#[test]
fn a_locked_registry_collects_no_requests_that_would_each_take_a_node() {
    let registry = Server::registry();
    let server = leasing_from(&registry, "");
    let (mut db, mut blocker) = (server.connect(), registry.connect());
    db.next_id();
    blocker.run("BEGIN; LOCK snowflake_registry._nodes");
    server.reload("");
    db.wait_until("count(*) = 1 FROM snowflake_check() WHERE hint ~ 'lock timeout'");
    blocker.run("COMMIT");
    db.wait_until("count(*) = 0 FROM snowflake_check()");
    assert_eq!(nodes_ever_granted(&registry), 1);
}

#[test]
fn a_standby_among_the_registrys_hosts_is_passed_over() {
    let registry = Server::registry();
    let mut standby = registry.standby();
    standby.start();
    let hosts = format!("host={},{} user=fleet dbname=postgres", standby.host(), registry.host());
    leasing_from(&registry, &format!("pg_snowflake.registry = '{hosts}'")).connect().next_id();
}

#[test]
fn a_service_file_overrides_the_defaults() {
    let registry = Server::registry();
    let mut server = leasing_from(&registry, "pg_snowflake.registry = 'service=ids'");
    let service = format!("[ids]\nhost={}\nconnect_timeout=soon\n", registry.host());
    server.write("services", service);
    server.environment.push(("PGSERVICEFILE", server.path("services").leak()));
    server.restart("fast");
    let mut db = server.connect();
    db.refuses(&format!("SET statement_timeout = '100ms'; {NEXT}"), "57014", &[]);
    db.wait_until("count(*) = 1 FROM snowflake_check() WHERE hint ~ 'soon.*connect_timeout'");
}

#[test]
fn the_check_replaces_the_worker_and_forgets_the_last_ones_failure() {
    let mut registry = Server::registry();
    let server = leasing_from(&registry, "");
    let mut db = server.connect();
    db.next_id();
    registry.stop("fast");
    server.reload("");
    db.wait_until("count(*) = 1 FROM snowflake_check()");
    server.end_lease_worker();
    registry.start();
    let until = db.text("SELECT lease_until FROM snowflake_status");
    db.wait_until(&format!(
        "NOT EXISTS (SELECT FROM snowflake_check()) AND lease_until > '{until}' FROM snowflake_status"
    ));
}

#[test]
fn a_statement_that_began_with_a_lease_outlasts_a_change_to_a_number() {
    let registry = Server::registry();
    let server = leasing_from(&registry, "");
    let (mut db, mut gate) = (server.connect(), server.connect());
    db.next_id();
    gate.run("SELECT pg_advisory_lock(1)");
    let statement = std::thread::spawn(move || {
        db.run("DO $$ BEGIN PERFORM pg_advisory_lock(1); PERFORM snowflake_next(); END $$")
    });
    gate.wait_until("count(*) = 1 FROM pg_locks WHERE NOT granted");
    server.reload("pg_snowflake.worker_id = 3");
    eventually("the worker to leave", || server.lease_worker().is_none());
    server.set_clock(HOUR_MS);
    gate.run("SELECT pg_advisory_unlock(1)");
    statement.join().unwrap();
    server.reload("");
    eventually("the worker to leave again", || server.lease_worker().is_none());
}

#[test]
fn a_registry_that_hangs_does_not_hold_up_a_shutdown() {
    let registry = Server::registry();
    let server = stuck_on(&registry);
    server.run("pg_ctl", &["stop", "--no-wait", "--mode=smart"]);
    eventually("the shutdown", || server.log().contains("database system is shut down"));
}

#[test]
fn a_grant_whose_wait_for_a_standby_was_cancelled_is_discarded() {
    let registry = Server::registry();
    let server = stuck_on(&registry);
    let (mut db, mut admin) = (server.connect(), registry.connect());
    admin.wait_until(
        "bool_or(pg_cancel_backend(pid)) FROM pg_stat_activity WHERE wait_event = 'SyncRep'",
    );
    db.wait_until("count(*) = 1 FROM snowflake_check() WHERE hint ~ 'came with a warning'");
    db.gives("SELECT lease_until FROM snowflake_status", "");
}

#[test]
fn a_lease_that_someone_else_extended_is_dropped_at_the_next_renewal() {
    let registry = Server::registry_of("twitter", "[0,0]", "[0,0]");
    let server = leasing_from(&registry, "");
    let mut db = server.connect();
    db.next_id();
    // As a copy of the server's memory would.
    registry
        .connect()
        .run("UPDATE snowflake_registry._nodes SET granted_until_ms = granted_until_ms + 600000");
    server.reload("");
    db.wait_until("lease_until IS NULL FROM snowflake_status");
    registry.connect().run("SELECT snowflake_registry.add_nodes('twitter', '[0,0]', '[1,1]')");
    db.gives(NODE, "0|1");
}

#[test]
fn it_keeps_to_its_datacenter_and_to_the_registrys_layout() {
    let registry = Server::registry();
    let server =
        leasing_from(&registry, "pg_snowflake.layout = discord\npg_snowflake.datacenter_id = 0");
    let mut db = server.connect();
    db.refuses(NEXT, NOT_READY, &["\"discord\"", "the registry's layout is \"twitter\""]);
    db.gives(SEVERITIES, "error");
    server.reload("pg_snowflake.layout = 'epoch=1288834974657'");
    assert!(db.text(NODE).starts_with("0|"));
    assert_eq!(nodes_ever_granted(&registry), 1);
    server.reload("pg_snowflake.datacenter_id = 7");
    assert!(db.text(NODE).starts_with("7|"));

    server.reload("pg_snowflake.worker_id = 3");
    db.gives(NODE, "7|3");
    db.gives("SELECT lease_until FROM snowflake_status", "");
    eventually("the worker to leave", || server.lease_worker().is_none());
}

#[test]
fn a_password_or_the_server_itself_is_refused_as_registry() {
    let mut server = Server::registry();
    server.configure(&server.lease_settings());
    server.restart("fast");
    let mut db = server.connect();
    db.run("CREATE EXTENSION pg_snowflake");
    db.refuses(NEXT, NOT_READY, &["this very server", "clone"]);
    assert_eq!(nodes_ever_granted(&server), 0);

    let with_password = "pg_snowflake.registry = 'host=a password=sesame'";
    let error = db.refuses(&format!("ALTER SYSTEM SET {with_password}"), INVALID, &["passfile"]);
    server.reload(with_password);
    assert!(!(error + &server.connect().refuses(NEXT, INVALID, &["passfile"])).contains("sesame"));
}

#[test]
fn a_lack_of_worker_slots_is_named() {
    let registry = Server::registry();
    let server = leasing_from(&registry, "max_worker_processes = 0");
    server.connect().holds(
        "hint ~ 'raise max_worker_processes' FROM snowflake_check() WHERE severity = 'error'",
    );
}

#[test]
fn a_host_name_gives_the_worker() {
    for (hostname, outcome) in
        [("orders-db-12.svc.local", "0|12"), ("ip-10-0-3-7", "is an address")]
    {
        let mut server = Server::with("pg_snowflake.worker_id = hostname");
        rename(&mut server, hostname);
        assert!(server.connect().attempt(NODE).unwrap_or_else(|error| error).contains(outcome));
    }
}
