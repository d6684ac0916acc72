//! What is refused before the first step.

use super::*;
use crate::NOT_READY;

const TRIGGER: &str = "FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()";

/// `change` is rolled back afterwards.
#[track_caller]
fn assert_refused(db: &mut Session, change: &str, phrases: &[&str]) {
    db.run(&format!("BEGIN; {change}"));
    db.refuses(&format!("SELECT * FROM {PLAN}"), NOT_READY, phrases);
    db.run("ROLLBACK");
}

#[test]
fn each_obstacle_is_named() {
    let server = server();
    let mut db = server.connect();
    db.run(SMALL_SHOP);
    let cases: &[(&str, &[&str])] = &[
        ("CREATE TABLE log (o int REFERENCES orders, d int) PARTITION BY LIST (d)", &["public.log", "partitioned"]),
        ("CREATE TABLE log (o bigint REFERENCES orders) PARTITION BY LIST (o)", &["public.log", "partitioned"]),
        ("CREATE TABLE old_items () INHERITS (items)", &["public.old_items", "inherit"]),
        ("CREATE VIEW v AS TABLE orders; CREATE MATERIALIZED VIEW m AS TABLE v", &["materialized view public.m"]),
        ("CREATE VIEW v AS SELECT a FROM orders o (a, b)", &["view public.v", "position"]),
        (
            "CREATE FUNCTION f() RETURNS SETOF orders LANGUAGE sql AS 'TABLE orders'; CREATE VIEW v AS SELECT * FROM f()",
            &["view public.v", "position"],
        ),
        ("CREATE PUBLICATION p FOR ALL TABLES", &["publication p", "all tables"]),
        ("CREATE PUBLICATION p FOR TABLES IN SCHEMA public", &["publication p", "whole schema"]),
        ("CREATE PUBLICATION p FOR TABLE items", &["publication p", "replica identity"]),
        ("ALTER TABLE orders REPLICA IDENTITY FULL; CREATE PUBLICATION p FOR TABLE orders", &["replica identity"]),
        ("ALTER TABLE items ADD CONSTRAINT late UNIQUE (order_id) DEFERRABLE", &["public.late", "deferrable"]),
        ("ALTER TABLE items ADD CONSTRAINT apart EXCLUDE (order_id WITH =)", &["public.apart", "exclusion"]),
        ("ALTER TABLE items ADD CONSTRAINT large CHECK (amount > 9) NOT VALID", &["constraint large", "not valid"]),
        ("ALTER TABLE items ADD twice int GENERATED ALWAYS AS (order_id * 2) STORED", &["twice", "generated"]),
        ("ALTER TABLE items ADD same int GENERATED ALWAYS AS (amount) STORED REFERENCES orders", &["same", "generated"]),
        (&format!("CREATE TRIGGER t BEFORE UPDATE ON items {TRIGGER}; ALTER TABLE items ENABLE ALWAYS TRIGGER t"), &["trigger t on"]),
        (&format!("CREATE TRIGGER über BEFORE INSERT ON items {TRIGGER}"), &["über", "sorts last"]),
        (
            "CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql
                 AS 'BEGIN INSERT INTO history SELECT now(), OLD.*; RETURN NULL; END';
             CREATE TRIGGER keep AFTER DELETE ON orders FOR EACH ROW EXECUTE FUNCTION keep()",
            &["trigger keep on", "one more column"],
        ),
        // One that any conversion has.
        ("ALTER TABLE orders ADD CONSTRAINT small CHECK (id < 9999)", &["small", "next ID"]),
        (
            "CREATE ROLE app; ALTER TABLE orders OWNER TO app; ALTER TABLE items OWNER TO app;
             CREATE TABLE theirs (o bigint REFERENCES orders); CREATE PUBLICATION p FOR TABLE orders; SET LOCAL ROLE app",
            &["schema public", "table public.theirs", "publication p"],
        ),
    ];
    for (change, phrases) in cases {
        assert_refused(&mut db, change, phrases);
    }
}

#[test]
fn a_subscribed_table_needs_an_index_to_find_its_rows() {
    let (publisher, subscriber) = (server(), Server::new());
    publisher.connect().run(&format!("{SMALL_SHOP}; CREATE PUBLICATION shop FOR TABLE items"));
    let mut db = subscriber.connect();
    db.run(SMALL_SHOP);
    db.run(&format!(
        "CREATE SUBSCRIPTION shop CONNECTION '{}' PUBLICATION shop WITH (enabled = false)",
        publisher.conninfo()
    ));
    assert_refused(&mut db, "", &["table public.items", "subscription"]);
}

#[test]
fn a_step_refuses_an_obstacle_that_arose_after_the_plan() {
    let server = server();
    let mut db = server.connect();
    db.run(SMALL_SHOP);
    let plan = steps(&mut db, PLAN, "true");
    db.run("CREATE PUBLICATION p FOR ALL TABLES");
    db.refuses(&plan[0], NOT_READY, &["publication p"]);
    db.run("DROP PUBLICATION p");
    db.run(&plan[0]);
    let error = db.refuses("SELECT snowflake_convert('orders', 'id')", NOT_READY, &["or undo it"]);
    assert!(!error.contains("next ID"), "{error}");
    db.run(&format!("CREATE TRIGGER t BEFORE UPDATE ON items {TRIGGER}; ALTER TABLE items ENABLE ALWAYS TRIGGER t"));
    db.refuses(&plan[1], NOT_READY, &["public.items", "triggers"]);

    db.run(
        "DROP TRIGGER t ON items; CREATE TABLE products (id serial PRIMARY KEY);
            ALTER TABLE items ADD product int REFERENCES products",
    );
    db.refuses(
        "SELECT snowflake_convert_plan('products', 'id')",
        NOT_READY,
        &["another conversion"],
    );
}

#[test]
fn no_step_runs_what_another_role_has_planted() {
    let server = Server::with(Server::ROOM_FOR_TRAPS);
    let mut db = server.connect();
    db.run(SMALL_SHOP);
    db.run(
        "ALTER TABLE items ADD CHECK (order_id % 7 < 9); CREATE PUBLICATION p FOR TABLE orders;
         CREATE VIEW odd AS SELECT id % 2 FROM orders; CREATE INDEX by_weekday ON items ((order_id % 7))",
    );
    server.plant_traps();
    db.run("SET search_path = public, pg_catalog");
    db.refuses(&format!("SELECT * FROM {PLAN}"), NOT_READY, &["by_weekday", "another role"]);
    db.run("DROP INDEX by_weekday");
    run(&mut db, PLAN, "true");
    db.run("INSERT INTO orders DEFAULT VALUES; TABLE odd");
    server.assert_no_trap_ran();
}
