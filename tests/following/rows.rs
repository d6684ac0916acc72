//! Which rows the tail gives.

use super::*;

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
    db.gives("CALL snowflake_horizon('single')", "7");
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
fn either_generating_function_may_be_the_default() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(&format!(
        "{CREATE_TREE}; ALTER TABLE ONLY events ALTER id SET DEFAULT snowflake_nextval()"
    ));
    db.run(&insert("leaf", "a"));
    let last = db.text(&insert("events", "b"));
    db.gives(&tail("events", "0"), "a b");
    db.gives(HORIZON, &last);
}
