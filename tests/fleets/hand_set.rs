//! The examples of docs/guides/fleets.md, and the warning on a copy.

use super::rename;
use crate::{CREATE_ORDERS, INSERT_ORDER, INSERT_ORDERS, NEXT, NOT_READY};
use harness::{HOUR_MS, Installation, Load, Server, documented};

const PAGE: &str = "docs/guides/fleets.md";
const WORKER: &str = "SELECT worker_id FROM snowflake_decode(snowflake_next())";

const COPIES: &str =
    "SELECT count(*) FROM snowflake_check() WHERE severity = 'warning' AND problem ~ 'is a copy'";

#[test]
fn a_copy_with_the_same_node_says_so_at_each_start_and_in_the_check() {
    let mut source = Server::new();
    source.connect().next_id();
    let warnings_in_two_runs = |server: &mut Server| {
        let mut in_check = 0;
        for _ in 0..2 {
            server.restart("fast");
            let mut db = server.connect();
            in_check += db.number(COPIES);
            db.next_id();
            in_check += db.number(COPIES);
        }
        let in_log = "is a copy of one that also generated snowflake IDs as datacenter 0, worker 1";
        (server.log().matches(in_log).count(), in_check)
    };
    let (mut twin, mut renumbered) = (source.base_backup(), source.base_backup());
    renumbered.configure("pg_snowflake.worker_id = 2");
    assert_eq!(
        [&mut source, &mut twin, &mut renumbered].map(warnings_in_two_runs),
        [(0, 0), (2, 4), (0, 0)]
    );

    // The documented way to end the warning.
    std::fs::remove_file(twin.path("data/pg_snowflake.mark")).unwrap();
    let mut db = twin.connect();
    harness::eventually("a new mark", || {
        db.next_id();
        std::fs::exists(twin.path("data/pg_snowflake.mark")).unwrap()
    });
    twin.restart("fast");
    twin.connect().gives(COPIES, "0");
}

#[test]
fn a_standby_from_before_the_first_id_knows_that_it_shares_the_node() {
    let primary = Server::new();
    let mut standby = primary.standby();
    standby.start();
    primary.connect().next_id();
    standby.catch_up_with(&primary);
    let mut db = standby.connect();
    db.gives(COPIES, "1");
    standby.promote();
    db.next_id();
    db.gives(COPIES, "1");
    standby.reload("pg_snowflake.worker_id = random");
    db.gives(COPIES, "0");
}

#[test]
fn a_node_file_is_not_copied() {
    let [include, node] = documented(PAGE, "A node ID for each host", "ini");
    let [undo_quick_start] = documented(PAGE, "A node ID for each host", "sql");
    let [quick_start, _] = documented("README.md", "Quick start", "sql");
    let mut source = Server::initialized(Installation::under_test());
    source.configure(&include.replace("/etc/", "../"));
    source.configure("search_path = 'public, ids'");
    source.write("pg_snowflake.conf", &node);
    source.start();
    source.psql(&quick_start);
    source.connect().holds("worker_id_source ~ 'postgresql.auto.conf' FROM snowflake_status");
    source.psql(&undo_quick_start);
    source.reload("");
    source.connect().gives(WORKER, "2");

    let mut clone = source.base_backup();
    clone.start();
    let mut db = clone.connect();
    db.refuses(NEXT, NOT_READY, &["is not set"]);
    clone.write("pg_snowflake.conf", node.replace('2', "3"));
    clone.reload("");
    db.gives(WORKER, "3");
    db.gives("SELECT worker_id_source FROM snowflake_status", &clone.path("pg_snowflake.conf"));
}

#[test]
fn the_host_name_recipe_needs_a_datacenter_for_each_group() {
    let [recipe] = documented(PAGE, "A node from the host name", "ini");
    let mut server = Server::with(&recipe);
    let mut node_of = |hostname, settings| {
        server.configure(settings);
        rename(&mut server, hostname);
        server
            .connect()
            .text("SELECT datacenter_id, worker_id FROM snowflake_decode(snowflake_next())")
    };
    assert_eq!([node_of("a-1", ""), node_of("b-1", "")], ["0|1", "0|1"]);
    assert_eq!(node_of("b-1", "pg_snowflake.datacenter_id = 2"), "2|1");
}

#[test]
fn two_writers_replicate_to_each_other() {
    let [publish, mut subscribe] = documented(PAGE, "Two writers", "sql");
    let servers =
        [1, 2].map(|n| Server::with(&format!("wal_level = logical\npg_snowflake.worker_id = {n}")));
    let mut sessions = servers.each_ref().map(Server::connect);
    for (worker, db) in (1..).zip(&mut sessions) {
        db.run(&publish);
        // 15 has no origin option, so there a row filter keeps each side's rows from coming back.
        if db.major_version() < 16 {
            db.run(&format!(
                "ALTER PUBLICATION orders SET TABLE orders WHERE (((id >> 12) & 31) = {worker})"
            ));
            subscribe = subscribe.replace("origin = none, ", "");
        }
    }
    for (db, peer) in sessions.iter_mut().zip(servers.iter().rev()) {
        db.run(&subscribe.replace("the-other-server", peer.host()));
    }

    let loads = [0, 0, 1, 1].map(|n| Load::start(&servers[n], INSERT_ORDERS));
    for db in &mut sessions {
        db.wait_until("ids_issued > 50000 FROM snowflake_status");
    }
    for load in loads {
        load.stop();
    }
    let issued: i64 =
        sessions.iter_mut().map(|db| db.number("SELECT ids_issued FROM snowflake_status")).sum();
    for db in &mut sessions {
        db.wait_until(&format!("count(*) = {issued} FROM orders"));
        db.holds("apply_error_count = 0 FROM pg_stat_subscription_stats");
    }
}

#[test]
fn an_id_finds_its_shard() {
    let [set_up, find, insert] = documented(PAGE, "Shards", "sql");
    let [settings] = documented(PAGE, "Shards", "ini");
    let mut shards = ["1", "2"].map(|n| Server::with(&settings.replace('1', n)));
    let coordinator = Server::with("pg_snowflake.worker_id = ''");
    let mut db = coordinator.connect();
    db.run(
        &set_up.replace("first-shard", shards[0].host()).replace("second-shard", shards[1].host()),
    );
    for shard in &shards {
        shard.connect().run(&format!("{CREATE_ORDERS}; {INSERT_ORDERS}"));
    }
    // The last row is made after a failover, by another worker.
    shards[1] = shards[1].standby();
    shards[1].start();
    shards[1].promote();
    db.run(&format!("ALTER SERVER shard_2 OPTIONS (SET host '{}')", shards[1].host()));
    db.run(&format!("{find} {insert}"));
    db.gives(
        "SELECT tableoid::regclass, shard_of(id), count(*) FROM orders GROUP BY 1, 2 ORDER BY 2",
        "orders_1|1|200\norders_2|2|201",
    );

    let id = shards[1].connect().number("SELECT id FROM orders WHERE item = 'coffee'");
    db.gives(&format!("EXECUTE find({id})"), "coffee");
    let plan = db.text(&format!("EXPLAIN EXECUTE find({id})"));
    assert!(plan.contains("orders_2") && !plan.contains("orders_1"), "{plan}");
}

#[test]
fn a_subscriber_with_a_slow_clock_takes_over() {
    let [cut_over] = documented(PAGE, "Moving to a logical subscriber", "sql");
    let (publisher, subscriber) =
        (Server::with("wal_level = logical"), Server::with_clock(-HOUR_MS, ""));
    let (mut old, mut new) = (publisher.connect(), subscriber.connect());
    old.run(&format!(
        "{CREATE_ORDERS}; {INSERT_ORDERS}; CREATE PUBLICATION everything FOR ALL TABLES"
    ));
    new.run(CREATE_ORDERS);
    new.run(&format!(
        "CREATE SUBSCRIPTION move CONNECTION '{}' PUBLICATION everything",
        publisher.conninfo()
    ));
    let last = old.number(INSERT_ORDERS);
    new.wait_until("count(*) = 400 FROM orders");

    assert!(new.next_id() < last);
    new.run(&cut_over);
    assert!(new.number(INSERT_ORDER) > last);
}
