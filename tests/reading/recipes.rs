//! The recipes of the page on time.

use crate::CREATE_ORDERS;
use harness::{Server, Session, documented};

const PAGE: &str = "docs/guides/time.md";
/// A thousand rows share each of three ticks.
const OLD_ORDERS: &str = "
    CREATE TABLE old_orders AS
    SELECT n AS id, timestamptz '2020-01-01' + n % 3 * interval '1 day' + (3000 - n) / 4 * interval '1 us' AS created_at,
           n::text AS item
    FROM generate_series(1, 3000) n";
const IDS: &str = "SELECT md5(string_agg(old_id || ':' || id, ',' ORDER BY old_id)) FROM order_ids WHERE old_id <= 3000";

fn connect(server: &Server) -> Session {
    server.connect_with("options='-c search_path=public,ids'")
}

#[test]
fn the_queries_work_and_a_key_of_two_columns_needs_another_index() {
    let [queries, during] = documented(PAGE, "Querying", "sql");
    let server = Server::with_own_schema();
    let mut db = connect(&server);
    db.run(
        "CREATE TABLE orders (channel_id int, id bigint, item text, PRIMARY KEY (channel_id, id));
         INSERT INTO orders SELECT n, snowflake_min(now() - n * interval '25 min'), 'tea' FROM generate_series(0, 4999) n;
         ANALYZE orders",
    );
    assert_eq!([&queries, &during].map(|sql| db.text(sql).lines().count()), [3 + 10 + 1, 3]);
    db.gives(&documented::<1>(PAGE, "Reading many IDs", "sql").concat(), "3");
    let mut pages_read_after = |change: &str| -> u32 {
        let plan = db.text(&format!("{change}; EXPLAIN (ANALYZE, BUFFERS) {during}"));
        plan.split_once("shared hit=")
            .unwrap()
            .1
            .split_whitespace()
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    assert!(pages_read_after("") > 2 * pages_read_after("CREATE INDEX ON orders (id)"));
}

#[test]
fn the_backfill_is_deterministic_and_safe_to_repeat_and_to_run_in_parallel() {
    let [number, copy] = documented(PAGE, "Backfilling", "sql");
    let server = Server::with_own_schema();
    let mut db = connect(&server);
    db.run(&format!("{CREATE_ORDERS}; {OLD_ORDERS}; {number}"));
    let ids = db.text(IDS);
    // This moves the rows within the table.
    db.run("UPDATE old_orders SET item = item WHERE id % 100 = 1; DROP TABLE order_ids");
    db.run(&number);
    db.gives(IDS, &ids);

    std::thread::scope(|scope| {
        for range in ["2001 AND 3000", "1 AND 1000", "1001 AND 2000", "1 AND 1000"] {
            let (mut db, copy) = (connect(&server), copy.replace("1 AND 100000", range));
            scope.spawn(move || db.run(&copy));
        }
    });
    // The deletion must not free an ID in the tick, which the new row would then get.
    db.run("DELETE FROM old_orders WHERE id = 3; INSERT INTO old_orders VALUES (3001, '2020-01-01', 3001)");
    db.run(&format!("{number} {copy} {number} {copy}"));
    db.gives(IDS, &ids);
    db.gives("SELECT count(*), count(DISTINCT item) FROM orders", "3001|3001");
    db.holds(
        "bool_and(snowflake_time(orders.id) = date_trunc('ms', created_at)) FROM orders JOIN old_orders USING (item)",
    );
}

#[test]
fn the_backfill_merges_tables_with_the_same_times_on_the_last_node_and_fails_at_a_clash() {
    let recipe = documented::<2>(PAGE, "Backfilling", "sql").concat();
    for (layout, last_node) in
        [("twitter", "31|31"), ("js53 epoch=2020-01-01", "0|15"), ("sonyflake", "0|65535")]
    {
        let server = Server::with(&format!("pg_snowflake.layout = '{layout}'"));
        let mut db = server.connect();
        db.run(&format!(
            "{CREATE_ORDERS};
             CREATE TABLE old_orders AS SELECT n AS id, timestamptz '2021-01-01' + n % 7 * interval '3ms'
                 AS created_at, 'tea' AS item FROM generate_series(1, 100) n;
             CREATE TABLE web_orders AS SELECT id, created_at, 'jam' AS item FROM old_orders"
        ));
        let for_web_orders = recipe.replace("old_orders", "web_orders");
        db.run(&recipe);
        // A table of IDs of its own knows nothing of those that are taken.
        db.refuses(&for_web_orders.replace("order_ids", "web_ids"), "23505", &["orders_pkey"]);
        db.run(&format!("{for_web_orders} {recipe}"));
        db.gives("SELECT item, count(*) FROM orders GROUP BY 1 ORDER BY 1", "jam|100\ntea|100");
        db.gives(
            "SELECT DISTINCT datacenter_id, worker_id FROM orders, snowflake_decode(id)",
            last_node,
        );
    }
}
