//! Every server that generates has a node of its own.

use crate::cluster::{Cluster, LAYOUT, blocks, configure_by_hand, set_node_by_hand};
use harness::Server;
use std::io::Write;

const COPY_ON_WORKERS: &str = "
    INSERT INTO orders (customer_id, item)
    SELECT customer_id, 'copy' FROM orders, generate_series(1, 500) WHERE item IS NULL";

/// Has the workers generate at once, and gives how many nodes they used.
#[track_caller]
fn nodes_in_unique_copies(cluster: &Cluster) -> i64 {
    let mut db = cluster.connect();
    db.run("DELETE FROM orders WHERE item = 'copy'");
    db.run(COPY_ON_WORKERS);
    db.gives("SELECT count(*), count(DISTINCT id) FROM orders", "50100|50100");
    db.number("SELECT count(DISTINCT id >> 12 & 1023) FROM orders WHERE item = 'copy'")
}

#[test]
fn leases_give_every_worker_and_a_clone_its_own_node() {
    let registry = Server::registry_of(LAYOUT, "[0,0]", "[0,31]");
    let [settings] = blocks("Configuring with leases", "ini");
    let settings = settings.replace("registry.internal", registry.host());
    let cluster = Cluster::with(|_, server| server.configure(&settings));
    assert_eq!(cluster.problems(), [""; 0]);
    cluster.add_customers();
    assert_eq!(nodes_in_unique_copies(&cluster), 2);

    let _clone = cluster.add_clone(|_| ());
    assert_eq!(nodes_in_unique_copies(&cluster), 3);
    assert_eq!(cluster.problems(), [""; 0]);
}

#[test]
fn a_hand_set_clone_refuses_until_it_has_a_node() {
    let cluster = Cluster::hand_set();
    assert_eq!(cluster.problems(), [""; 0]);
    cluster.add_customers();
    assert_eq!(nodes_in_unique_copies(&cluster), 2);

    let clone = cluster.add_clone(|_| ());
    cluster.connect().refuses(COPY_ON_WORKERS, "55000", &["worker_id", "is not set"]);
    set_node_by_hand(&clone, 4);
    clone.reload("");
    assert_eq!(nodes_in_unique_copies(&cluster), 3);
    assert_eq!(cluster.problems(), [""; 0]);
}

#[test]
fn the_check_reports_a_shared_node_and_a_silent_worker() {
    let mut cluster = Cluster::with(|index, server| configure_by_hand(index.min(1), server));
    assert_eq!(
        cluster.problems(),
        [
            "worker-1|shares datacenter 0, worker 2 with worker-2",
            "worker-2|shares datacenter 0, worker 2 with worker-1"
        ]
    );
    cluster.workers[1].reload("pg_snowflake.datacenter_id = 1");
    assert_eq!(cluster.problems(), [""; 0]);

    cluster.workers[1].stop("fast");
    let [problem] = &cluster.problems()[..] else { panic!("{:?}", cluster.problems()) };
    assert!(problem.starts_with("worker-2|gave no status: "), "{problem}");
}

#[test]
fn each_kind_of_insert_generates_where_the_manual_says() {
    let cluster = Cluster::hand_set();
    let mut db = cluster.connect();
    cluster.add_customers();
    db.run("INSERT INTO orders (customer_id, item) VALUES (1, 'one')");
    db.run("INSERT INTO orders (customer_id, item) VALUES (1, 'several'), (2, 'several')");
    let mut copy = db.client.copy_in("COPY orders (customer_id, item) FROM STDIN").unwrap();
    copy.write_all(b"1\tcopied\n2\tcopied\n").unwrap();
    copy.finish().unwrap();
    for (customer, item) in [("customer_id", "kept"), ("customer_id + 1", "moved")] {
        db.run(&format!(
            "INSERT INTO orders (customer_id, item)
             SELECT {customer}, '{item}' FROM orders WHERE item IS NULL"
        ));
    }
    cluster.workers[1].connect().run(
        "INSERT INTO orders (customer_id, item) SELECT generate_series(1, 9), 'sent to a worker'",
    );
    db.gives(
        "SELECT DISTINCT item, (snowflake_decode(id)).worker_id FROM orders ORDER BY 1, 2",
        "copied|1\nkept|2\nkept|3\nmoved|2\nmoved|3\none|1\nsent to a worker|3\nseveral|1\n|1",
    );
}
