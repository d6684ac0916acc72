//! Processes with either library, at work on the same things.

use crate::files::Machine;
use crate::{holds_replaced_library, loaded};
use harness::{HOUR_MS, Server, documented};

#[test]
fn each_library_follows_the_others_advance_and_reset() {
    for machine in Machine::of_each_release() {
        let server = machine.server("");
        let mut old = loaded(&server);
        machine.install_new_version();
        let mut new = loaded(&server);
        let (mut one, mut other) = (&mut old, &mut new);
        for _ in 0..2 {
            other.next_id();
            let ahead = one.number("SELECT snowflake_min(now() + '2h')");
            one.run(&format!("SELECT snowflake_advance({ahead})"));
            assert!(other.next_id() > ahead);
            one.run("SELECT snowflake_reset(true)");
            let id = other.next_id();
            assert!(id < ahead);
            one.holds(&format!(
                "snowflake_min(to_timestamp(last_value / 1000 + 1)) > {id} FROM snowflake_mark"
            ));
            server.set_clock(-HOUR_MS);
            assert!([id, one.next_id(), other.next_id()].is_sorted_by(|a, b| a < b));
            server.set_clock(0);
            (one, other) = (other, one);
        }
    }
}

#[test]
fn the_new_library_fixes_for_the_old_what_a_script_has_shifted() {
    let [script] =
        documented("docs/guides/administration.md", "Scripts that change every sequence", "sql");
    let machine = Machine::of("0.1.0");
    let server = machine.server("pg_snowflake.layout = 'epoch=2020-01-01'");
    let mut old = loaded(&server);
    let first = old.next_id();
    let decode = format!("SELECT snowflake_decode({first})");
    let fields = old.text(&decode);
    machine.install_new_version();
    let mut new = loaded(&server);
    old.run(&script);
    new.gives(&decode, &fields);
    assert!([first, new.next_id(), old.next_id()].is_sorted_by(|a, b| a < b));
    old.gives(&decode, &fields);
}

#[test]
fn an_old_leader_gets_right_answers_from_new_parallel_workers() {
    for machine in Machine::of_each_release() {
        let server = machine.server("pg_snowflake.layout = discord");
        let mut leader = loaded(&server);
        leader.run("CREATE TABLE ids AS SELECT snowflake_next_batch(2000) id");
        let query = "SELECT min(snowflake_time(id)), sum((snowflake_decode(id)).sequence) FROM ids";
        let wanted = leader.text(query);
        machine.install_new_version();
        leader.run(
            "SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;
         SET parallel_leader_participation = off",
        );
        assert!(leader.text(&format!("EXPLAIN ANALYZE {query}")).contains("Workers Launched: 2"));
        leader.gives(query, &wanted);
        assert!(holds_replaced_library(&mut leader));
    }
}

#[test]
fn the_documented_query_finds_a_setting_that_would_stop_the_next_start() {
    let [unknown] = documented("CHANGELOG.md", "0.2.0", "sql");
    let machine = Machine::of("0.1.0");
    let mut server = machine.server("pg_snowflake.maxdrift = 2s\npg_snowflake.Max_Drift = 2s");
    let last = server.connect().next_id();
    let found = server.connect().text(&unknown);
    assert!(found.lines().count() == 1 && found.starts_with("pg_snowflake.maxdrift|"), "{found}");
    machine.install_new_version();
    assert!(server.connect().next_id() > last);
    server.restart("fast");
    server.connect().refuses(crate::NEXT, "42704", &["maxdrift"]);
}

#[test]
fn sessions_with_either_library_share_a_lease_whichever_runs_the_worker() {
    const NODE: &str = "SELECT datacenter_id FROM snowflake_decode(snowflake_next())";
    let machine = Machine::of("0.3.0");
    let [mut first, mut second] =
        ["[1,1]", "[2,2]"].map(|it| Server::registry_of("twitter", it, "(,)"));
    let server = machine.server(&first.lease_settings());
    let mut old = loaded(&server);
    old.next_id();
    machine.install_new_version();
    let mut new = loaded(&server);

    // The old worker ends an outage that a new session has established.
    first.stop("fast");
    server.set_clock(HOUR_MS);
    new.refuses(crate::NEXT, "55000", &["connection to server"]);
    first.start();
    new.wait_until("count(*) = 0 FROM snowflake_check()");
    server.set_clock(2 * HOUR_MS);
    assert!([new.next_id(), old.next_id()].is_sorted_by(|a, b| a < b));

    server.reload(&second.named_in("second_registry"));
    // The old session starts the new worker.
    server.end_lease_worker();
    first.stop("fast");
    server.set_clock(3 * HOUR_MS);
    old.gives(NODE, "2");
    new.gives(NODE, "2");
    new.holds("problem ~ 'one of the two' FROM snowflake_check()");

    second.stop("fast");
    server.set_clock(4 * HOUR_MS);
    old.refuses(crate::NEXT, "55000", &["pg_snowflake.second_registry: connection to server"]);
    assert!(holds_replaced_library(&mut old));
}

#[test]
fn an_old_session_keeps_its_number_while_new_ones_draw_and_neither_pushes_the_other_ahead() {
    let machine = Machine::of("0.3.0");
    let server = machine.server("pg_snowflake.max_drift = 1h");
    server.freeze_clock("2040-01-01 00:00:00");
    let mut old = loaded(&server);
    let mut ids = vec![old.next_id()];
    machine.install_new_version();
    server.reload("pg_snowflake.worker_id = random");
    let mut new = loaded(&server);
    for _ in 0..20 {
        ids.extend([new.next_id(), old.next_id()]);
    }
    assert!(ids.is_sorted_by(|a, b| a < b));
    let nodes = Vec::from_iter(ids.iter().map(|id| id >> 12 & 1023));
    assert!(nodes[1] != 1 && nodes[1..] == [nodes[1], 1].repeat(20), "{nodes:?}");
    new.holds("ahead_of_clock < '100ms' FROM snowflake_status");
}
