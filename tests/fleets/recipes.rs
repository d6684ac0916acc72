//! The recipes of docs/guides/leases.md.

use crate::{CREATE_ORDERS, INSERT_ORDERS, NEXT, NOT_READY};
use harness::{Installation, Load, Server, documented, pointed_at};

const PAGE: &str = "docs/guides/leases.md";
const WORKER: &str = "worker_id FROM snowflake_decode(snowflake_next())";

fn documented_registries() -> [Server; 2] {
    let [set_up, _, _] = documented(PAGE, "Setting up", "sql");
    ["[8,13]", "[14,19]"].map(|workers| {
        let mut registry = Server::initialized(Installation::under_test());
        registry.start();
        registry.psql(&set_up.replace("[8,13]", workers));
        registry
    })
}

fn settings_for(registries: [&Server; 2]) -> String {
    let [settings] = documented(PAGE, "Setting up", "ini");
    pointed_at(registries, &settings)
}

#[test]
fn the_set_up_gives_a_node_that_both_sides_show() {
    let [_, status, nodes] = documented(PAGE, "Setting up", "sql");
    let registries = documented_registries();
    let server = Server::with(&(settings_for(registries.each_ref()) + "cluster_name = shop"));
    let status = server.psql(&status);
    let nodes = registries.each_ref().map(|registry| registry.psql(&nodes)).concat();
    let node = |row: &str| row.split('|').take(2).map(|n| n.parse().unwrap()).collect::<Vec<i32>>();
    assert_eq!(node(status.lines().last().unwrap()), node(&nodes));
    assert!(nodes.ends_with(":5432|shop"), "{nodes}");
    registries[1].connect().gives("SELECT count(*) FROM snowflake_registry.nodes", "192");
    server.connect().wait_until("count(*) = 0 FROM snowflake_check()");
}

#[test]
fn a_number_outside_the_pool_bridges_an_outage() {
    let [error] = documented(PAGE, "Outages", "text");
    // The registries are gone by the end of this statement.
    let server = Server::with(&settings_for(documented_registries().each_ref()));
    let mut db = server.connect();
    db.refuses(NEXT, NOT_READY, &[error.lines().next().unwrap().trim_start_matches("ERROR:  ")]);
    server.reload("pg_snowflake.worker_id = 3");
    db.gives(&format!("SELECT {WORKER}"), "3");
}

#[test]
fn a_restored_registry_repeats_no_grant_that_it_forgot() {
    let [remedy] = documented(PAGE, "After a restore of the registry", "sql");
    let [mut lost, mut other] = documented_registries();
    other.stop("fast");
    let mut restored = lost.base_backup();
    let server = Server::with(&settings_for([&lost, &other]));
    let mut db = server.connect();
    db.run(CREATE_ORDERS);
    let load = Load::start(&server, INSERT_ORDERS);
    lost.stop("immediate");

    restored.start();
    restored.psql(&remedy);
    server.reload(&settings_for([&restored, &other]));
    db.wait_until(&format!("20 <= {WORKER}"));
    load.wait_for_progress();
    load.stop();

    // Even if the old pool is put back too soon, it stays out of use.
    let mut admin = restored.connect();
    admin.run("SELECT snowflake_registry.add_nodes('twitter', '[0,31]', '[8,13]')");
    admin.gives(
        "SELECT DISTINCT state FROM snowflake_registry.nodes WHERE worker_id < 20",
        "withheld",
    );
}

#[test]
fn hand_set_servers_change_to_leases_under_load() {
    let [keep_out, change] = documented(PAGE, "From hand-set nodes to leases", "sql");
    let [registry, mut other] = documented_registries();
    other.stop("fast");
    // Two of the four nodes that are left have been set by hand.
    registry.psql(
        "SELECT snowflake_registry.remove_nodes('[1,)', '(,)'), snowflake_registry.remove_nodes('(,)', '[12,)')",
    );
    let servers = [8, 9].map(|n| Server::with(&format!("pg_snowflake.worker_id = {n}")));
    let loads = servers.each_ref().map(|server| {
        server.connect().run(CREATE_ORDERS);
        Load::start(server, INSERT_ORDERS)
    });

    assert_eq!(registry.psql(&keep_out), "2");
    for server in &servers {
        server.psql(&pointed_at([&registry, &other], &change));
        server.connect().wait_until("lease_until IS NOT NULL FROM snowflake_status");
    }
    for load in loads {
        load.wait_for_progress();
        load.stop();
    }
    let mut workers = servers.map(|server| server.connect().number(&format!("SELECT {WORKER}")));
    workers.sort();
    assert_eq!(workers, [10, 11]);
}
