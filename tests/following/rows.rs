//! Which rows a call gives, and the manual's recipes.

use super::*;
use harness::{HOUR_MS, documented};

const PAGE: &str = "docs/following.md";

#[test]
fn rows_come_in_order_and_a_batch_never_splits_equal_ids() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE events (id bigint DEFAULT snowflake_next(), body text);
         INSERT INTO events VALUES (DEFAULT, 'd'), (2, 'b'), (NULL, 'never'), (-9223372036854775808, 'a'), (2, 'b'), (3, 'c')",
    );
    for (arguments, rows) in [
        ("NULL", "a b b c d"),
        ("-9223372036854775808", "b b c d"),
        ("after => 2", "c d"),
        ("0, max_rows => 1", "b b"),
        ("0, 3", "b b c"),
        ("0, 9223372036854775807, '170000000 years'", "b b c d"),
        ("(SELECT max(id) FROM events)", ""),
    ] {
        db.gives(&tail("events", arguments), rows);
    }
}

#[test]
fn names_and_columns_may_be_odd() {
    let server = Server::new();
    let mut db = server.connect();
    let table = r#""My %s"."t'%I""#;
    db.run(&format!(
        r#"CREATE SCHEMA "My %s"; CREATE DOMAIN key AS bigint;
           CREATE TABLE {table} (gone int, t int, "The %1$s" key DEFAULT snowflake_next(), body text);
           ALTER TABLE {table} DROP gone; INSERT INTO {table} (body) VALUES ('a'), ('b');
           CREATE TEMPORARY TABLE single (id bigint DEFAULT snowflake_next()); INSERT INTO single VALUES (7)"#
    ));
    db.gives(&tail(table, "0, col => 'The %1$s'"), "a b");
    db.gives(&tail(table, "0, col => ' THE %1$S'"), "a b");
    db.gives("SELECT * FROM snowflake_tail(NULL::single, 0)", "7");
}

#[test]
fn policies_apply_under_the_callers_search_path() {
    let server = Server::new();
    server.connect().run(&format!(
        "{CREATE_EVENTS}; INSERT INTO events (body) VALUES ('a'), ('secret'), ('b');
         CREATE VIEW hidden AS SELECT 'secret' AS word; GRANT SELECT ON hidden TO PUBLIC;
         CREATE FUNCTION is_open(text) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN $1 NOT IN (TABLE hidden); END';
         ALTER TABLE events ENABLE ROW LEVEL SECURITY; CREATE POLICY open ON events USING (is_open(body));
         ALTER FUNCTION snowflake_tail RESET row_security"
    ));
    reader(&server, "events").gives(&tail("events", "0, max_rows => 2"), "a b");
}

#[test]
fn ids_that_the_generator_made_ahead_of_the_clock_are_not_from_the_future() {
    let mut server = Server::with_clock(HOUR_MS, "");
    let first = server.connect().number(&format!("{CREATE_EVENTS}; {}", insert("events", "a")));
    server.set_clock(0);
    server.restart("fast");
    let mut consumer = reader(&server, "events");
    consumer.gives(&tail("events", "0"), "a");
    server.connect().run(&insert("events", "b"));
    consumer.gives(&tail("events", &first.to_string()), "b");
}

#[test]
fn the_documented_consumer_and_outbox_work() {
    let [create, follow] = documented(PAGE, "Following a table", "sql");
    let [outbox] = documented(PAGE, "An outbox", "sql");
    let [versions] = documented(PAGE, "Following changes", "sql");
    let server = Server::with_own_schema();
    let mut db = server.connect();
    db.run(&create);
    let rows = db.text(&follow);
    assert!(rows.contains("|signed in\n") && rows.ends_with("|signed out"), "{rows}");

    db.run("CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT ids.snowflake_next(), item text)");
    let (sent, order) = (db.text(&outbox), db.text("SELECT id FROM orders"));
    assert!(sent.ends_with(&format!("|{order}")) && !sent.starts_with(&order), "{sent}");

    db.run("INSERT INTO orders (item) VALUES ('cake')");
    let rows = db.text(&versions);
    let items: Vec<_> = rows.lines().map(|row| row.split('|').nth(1).unwrap()).collect();
    assert_eq!(items, ["cake", "coffee"]);
}
