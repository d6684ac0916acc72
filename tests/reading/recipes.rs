//! The recipes of the page on time.

use crate::CREATE_ORDERS;
use harness::{Server, Session, documented};

const PAGE: &str = "docs/time.md";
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
    let add = |id| format!("INSERT INTO old_orders VALUES ({id}, '2020-01-01', {id})");
    db.run(&format!("{}; {number} {copy}", add(3001)));

    // The deletion frees a number in the tick, whose ID the new row must not get.
    db.run(&format!("DELETE FROM old_orders WHERE id = 3; {}", add(3002)));
    db.refuses(&number, "23505", &["order_ids_id_key"]);
    db.run(&format!("{} {copy} {copy}", number.replace("31, 31", "31, 30")));
    db.gives(IDS, &ids);
    db.gives("SELECT count(*), count(DISTINCT item) FROM orders", "3002|3002");
    db.holds(
        "bool_and(snowflake_time(orders.id) = date_trunc('ms', created_at)) FROM orders JOIN old_orders USING (item)",
    );
}

#[test]
fn a_moved_clock_makes_retention_drop_todays_rows() {
    let [recipe] = documented(PAGE, "Testing with a moved clock", "sh");
    let mut server = Server::with_own_schema();
    connect(&server).run(
        "CREATE TABLE events (id bigint DEFAULT snowflake_next()) PARTITION BY RANGE (id);
         SELECT snowflake_maintain_partitions('events', '1 month', '1 month'); INSERT INTO events DEFAULT VALUES",
    );
    // The server that pg_ctl starts is not the harness's to stop.
    server.stop("fast");
    let script = format!(
        "trap 'pg_ctl stop -s -m immediate' EXIT; {recipe}
         psql -Atc 'INSERT INTO events DEFAULT VALUES' -c 'SELECT count(*) FROM events'"
    );
    let output = server.run("sh", &["-ec", &script]);
    assert!(output.contains("dropped") && output.ends_with("INSERT 0 1\n1"), "{output}");
}
