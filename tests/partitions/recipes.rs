//! The recipes of the manual's page.

use super::{PAGE, on_boxing_day};
use crate::CREATE_ORDERS;
use harness::documented;

#[test]
fn the_first_example_and_the_backfill_work() {
    let [first] = documented(PAGE, "Partitioning", "sql");
    let [backfill] = documented(PAGE, "Slices for a given period", "sql");
    let (_server, mut db) = on_boxing_day("");
    db.run("DROP TABLE events");
    db.gives(
        &first,
        "created|public.events_p20301201|2030-12-01 00:00:00+00|2031-01-01 00:00:00+00|\n\
         created|public.events_p20310101|2031-01-01 00:00:00+00|2031-02-01 00:00:00+00|",
    );
    db.gives(&backfill, "events_p20250101\nevents_p20250201\nevents_p20250301");
}

#[test]
fn a_view_gives_the_recent_rows() {
    let [first] = documented(PAGE, "Partitioning", "sql");
    let [recent] = documented(PAGE, "Reading recent rows", "sql");
    let (_server, mut db) = on_boxing_day("");
    db.run(&format!("DROP TABLE events; {first}"));
    db.run("INSERT INTO events VALUES (snowflake_min(now() - interval '2 hours'), 'too old')");
    let rows = db.text(&recent);
    assert!(rows.ends_with("|signed in") && !rows.contains("too old"), "{rows}");
}

#[test]
fn an_existing_table_is_partitioned_without_copying_or_scanning_it_under_lock() {
    let [recipe] = documented(PAGE, "Partitioning an existing table", "sql");
    let (server, mut db) = on_boxing_day("log_min_messages = debug1");
    db.run(&format!(
        "{CREATE_ORDERS}; CREATE INDEX ON orders (item); INSERT INTO orders VALUES (42, 'tea'), (DEFAULT, 'tea');
         CREATE VIEW tea_orders AS SELECT * FROM orders WHERE item = 'tea'; CREATE VIEW forgotten AS TABLE orders"
    ));
    let files = |table| {
        format!(
            "SELECT pg_relation_filenode(indrelid), pg_relation_filenode(indexrelid)
             FROM pg_index WHERE indrelid = '{table}'::regclass ORDER BY 2"
        )
    };
    let before = db.text(&files("orders"));
    server.psql(&recipe);
    db.gives(&files("orders_legacy"), &before);
    assert!(server.log().contains("\"orders_legacy\" is implied by existing constraints"));

    server.freeze_clock("2030-12-29 12:00:00");
    db.gives(
        "INSERT INTO orders (item) VALUES ('tea') RETURNING tableoid::regclass",
        "orders_p20301229",
    );
    db.gives("SELECT (SELECT count(*) FROM tea_orders), count(*) FROM forgotten", "3|2");
}

#[test]
fn an_identity_column_of_the_existing_table_keeps_counting() {
    let [recipe] = documented(PAGE, "Partitioning an existing table", "sql");
    let (server, mut db) = on_boxing_day("");
    let insert = "INSERT INTO orders DEFAULT VALUES RETURNING number";
    db.run(&format!(
        "{CREATE_ORDERS}; ALTER TABLE orders ADD number int GENERATED ALWAYS AS IDENTITY; {insert}"
    ));
    server.psql(&recipe);
    db.gives(insert, "2");
    server.freeze_clock("2030-12-29 12:00:00");
    db.gives(insert, "3");
}
