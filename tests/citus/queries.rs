//! Reading, deleting and moving the rows of distributed tables.

use crate::cluster::{Cluster, LAYOUT, blocks, configure_by_hand};
use harness::HOUR_MS;

const UNSUPPORTED: &str = "0A000";

#[test]
fn delete_and_returning_need_the_layout() {
    let cluster = Cluster::hand_set();
    let mut db = cluster.connect();
    let [insert, by_bound] = blocks("Passing the layout", "sql");
    let by_time = format!(
        "DELETE FROM orders WHERE snowflake_time(id, '{LAYOUT}') < now() - interval '1 year'"
    );
    let without_layout = |sql: &str| sql.replace(&format!(", '{LAYOUT}'"), "");
    db.refuses(&without_layout(&insert), UNSUPPORTED, &["not allowed in the RETURNING clause"]);
    db.refuses(&without_layout(&by_time), UNSUPPORTED, &["STABLE functions used in UPDATE"]);

    let row = db.text(&insert);
    for delete in [by_time, by_bound] {
        db.run(
            "INSERT INTO orders SELECT n, snowflake_min('2025-02-01') FROM generate_series(1, 9) n",
        );
        db.run(&delete);
        db.gives("SELECT id, snowflake_time(id) FROM orders", &row);
    }
}

#[test]
fn a_moved_shard_leaves_its_mark_behind_until_the_workers_advance() {
    let cluster = Cluster::with(|index, server| {
        configure_by_hand(index, server);
        if index == 2 {
            server.set_clock(-HOUR_MS);
        }
    });
    let mut db = cluster.connect();
    let [from, to] = cluster.workers.each_ref().map(|it| it.host());
    let customer = db.number(&format!(
        "SELECT min(n) FROM generate_series(1, 100) n, pg_dist_shard_placement
         WHERE shardid = get_shard_id_for_distribution_column('orders', n) AND nodename = '{from}'"
    ));
    db.run(&format!("INSERT INTO orders (customer_id) VALUES ({customer})"));
    let insert_on_its_worker = "
        INSERT INTO orders (customer_id, item) SELECT customer_id, 'copy' FROM orders
        WHERE item IS NULL RETURNING id";
    let before = db.number(insert_on_its_worker);
    db.run(&format!(
        "SELECT citus_move_shard_placement(get_shard_id_for_distribution_column('orders', {customer}),
             '{from}', 5432, '{to}', 5432, 'block_writes')"
    ));
    assert!(db.number(insert_on_its_worker) < before);

    let [advance] = blocks("Moving shards", "sql");
    db.gives(&advance, "");
    assert!(db.number(insert_on_its_worker) > before);
}

#[test]
fn time_queries_read_each_shards_index_and_give_the_rows_of_a_plain_table() {
    let cluster = Cluster::hand_set();
    let mut db = cluster.connect();
    db.run(
        "INSERT INTO orders
         SELECT n % 50, snowflake_min(date_trunc('hour', now()) - n * interval '1 hour')
         FROM generate_series(1, 2000) n",
    );
    db.run("CREATE INDEX ON orders (id)");
    db.run("CREATE TABLE plain AS SELECT *, snowflake_time(id) AS at FROM orders");
    // A new connection, which has not loaded the library.
    let mut db = cluster.connect();
    db.run("BEGIN; SET citus.propagate_set_commands = local; SET LOCAL enable_seqscan = off");
    let day = db.text("SELECT current_date - 9");
    for query in [
        &format!("SELECT count(*) FROM plain WHERE at < '{day}'"),
        &format!("SELECT count(*) FROM plain WHERE at::date = '{day}'"),
        &format!("SELECT count(*) FROM plain WHERE at > '{day}'::date - interval '1 day'"),
        "SELECT id FROM plain ORDER BY at DESC LIMIT 3",
        "SELECT min(at), max(at) FROM plain",
    ] {
        let distributed = query
            .replace("plain", "orders")
            .replace(" at", " snowflake_time(id)")
            .replace("(at)", "(snowflake_time(id))");
        let rows = db.text(query);
        db.gives(&distributed, &rows);
        let plan = db.text(&format!("EXPLAIN {distributed}"));
        let is_on_id = plan.contains("Index Cond") || plan.contains("Scan Backward");
        assert!(is_on_id, "{distributed}\n{plan}");
    }
}

#[test]
fn partitions_are_created_and_dropped_on_the_workers_too() {
    let cluster = Cluster::hand_set();
    let mut db = cluster.connect();
    db.run("CREATE TABLE events (customer_id int, id bigint DEFAULT snowflake_next()) PARTITION BY RANGE (id)");
    db.run("SELECT create_distributed_table('events', 'customer_id')");
    db.run(
        "SELECT snowflake_create_partitions('events', now() - interval '4 days', now(), '1 day')",
    );
    db.run("INSERT INTO events VALUES (1, snowflake_min(now() - interval '3 days'))");
    db.run("SELECT snowflake_maintain_partitions('events', '1 day', '1 day', keep => '1 day')");
    let mut worker = cluster.workers[0].connect();
    worker.run("INSERT INTO events (customer_id) VALUES (2)");
    worker.gives("SELECT customer_id FROM events", "2");
}
