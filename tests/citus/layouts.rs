//! Workers that were not given the coordinator's layout.

use crate::cluster::{Cluster, LAYOUT, configure_by_hand};
use harness::Server;

/// In a subquery, Citus lets the workers run the STABLE form.
const DELETE_OLD: &str = "
    DELETE FROM orders
    WHERE id IN (SELECT id FROM orders WHERE snowflake_time(id) < now() - interval '1 year')";
const ON_WORKERS: &str = "INSERT INTO orders (customer_id) SELECT customer_id FROM orders";
const COUNT_OLD: &str = "SELECT count(*) FROM orders WHERE (snowflake_decode(id)).created_at < now() - interval '1 year'";

fn layout_on_the_coordinator_alone(index: usize, server: &Server) {
    match index {
        0 => configure_by_hand(index, server),
        _ => server.configure(&format!("pg_snowflake.worker_id = {}", index + 1)),
    }
}

fn assert_problems(cluster: &Cluster, beginnings: &[&str]) {
    let problems = cluster.problems();
    let has = |beginning: &&str| problems.iter().any(|it| it.starts_with(beginning));
    assert!(problems.len() == beginnings.len() && beginnings.iter().all(has), "{problems:#?}");
}

#[test]
fn the_copied_layout_saves_fresh_rows_from_a_worker_without_the_setting() {
    let cluster = Cluster::without_copied_layout(layout_on_the_coordinator_alone);
    cluster.add_customers();
    let mut db = cluster.connect();
    db.gives(COUNT_OLD, "100");
    db.gives(&format!("BEGIN; {DELETE_OLD}; SELECT count(*) FROM orders; ROLLBACK"), "0");
    let twitter = ["worker-1", "worker-2"].map(|it| format!("{it}|has another layout: epoch=2010"));
    assert_problems(&cluster, &[&twitter[0], &twitter[1]]);

    cluster.copy_layout();
    db.gives(COUNT_OLD, "0");
    db.run(DELETE_OLD);
    db.gives("SELECT count(*) FROM orders", "100");

    db.refuses(ON_WORKERS, "55000", &["this database's IDs have layout"]);
    assert_problems(&cluster, &["worker-1|cannot generate: ", "worker-2|cannot generate: "]);
    for worker in &cluster.workers {
        worker.reload(&format!("pg_snowflake.layout = '{LAYOUT}'"));
    }
    cluster.connect().run(ON_WORKERS);
    assert_problems(&cluster, &[]);
}

#[test]
fn the_registry_keeps_a_worker_from_generating_under_another_layout() {
    let registry = Server::registry_of(LAYOUT, "[0,0]", "[0,31]");
    let cluster = Cluster::without_copied_layout(|index, server| {
        server.configure(&registry.lease_settings());
        if index < 2 {
            server.configure(&format!("pg_snowflake.layout = '{LAYOUT}'"));
        }
    });
    cluster.add_customers();
    cluster.connect().refuses(ON_WORKERS, "55000", &["layout"]);
    assert_problems(&cluster, &["worker-2|has another layout: ", "worker-2|cannot generate: "]);
}

#[test]
fn copying_does_not_hide_a_worker_that_generated_under_another_layout() {
    let cluster = Cluster::without_copied_layout(layout_on_the_coordinator_alone);
    cluster.workers[0].connect().next_id();
    cluster.workers[1].reload(&format!("pg_snowflake.layout = '{LAYOUT}'"));
    cluster.copy_layout();
    assert_problems(&cluster, &["worker-1|has another layout: epoch=2010"]);
}
