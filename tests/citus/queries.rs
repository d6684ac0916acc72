//! Reading, deleting and moving the rows of distributed tables.

use crate::cluster::{Cluster, LAYOUT, blocks, configure_by_hand};
use harness::HOUR_MS;

const UNSUPPORTED: &str = "0A000";

#[test]
fn delete_and_returning_need_the_layout() {
    let cluster = Cluster::hand_set();
    let mut db = cluster.connect();
    let [insert, by_time, by_bound] = blocks("Passing the layout", "sql");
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
fn a_key_is_converted_before_it_becomes_the_distribution_column() {
    let cluster = Cluster::hand_set();
    let mut db = cluster.connect();
    db.run("CREATE TABLE early (id bigserial PRIMARY KEY); CREATE TABLE late (id bigserial PRIMARY KEY)");
    db.run("SELECT snowflake_convert('early', 'id')");
    db.run(
        "SELECT create_distributed_table(name, 'id') FROM unnest('{early,late}'::regclass[]) name",
    );
    db.run("INSERT INTO early DEFAULT VALUES");
    db.gives("SELECT (snowflake_decode(id)).worker_id FROM early", "1");
    let error = db.attempt("SELECT snowflake_convert('late', 'id')").unwrap_err();
    assert!(error.contains("involving partition column"), "{error}");
}
