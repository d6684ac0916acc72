//! The script that partitions an existing table.

use super::{PAGE, on_boxing_day};
use crate::CREATE_ORDERS;
use harness::{Server, Session, documented};

const SCRIPT: &str = include_str!("../../examples/partition_table.sql");
/// By then, new rows go to a new partition.
const LATER: &str = "2030-12-29 12:00:00";

/// The ordinary role `keeper` owns `orders`, and is the session's role.
fn with_orders(settings: &str) -> (Server, Session) {
    let (server, mut db) = on_boxing_day(settings);
    db.run(&format!(
        "CREATE ROLE keeper LOGIN; CREATE ROLE app; GRANT CREATE ON SCHEMA public TO keeper;
         GRANT CREATE ON DATABASE postgres TO keeper; SET ROLE keeper; {CREATE_ORDERS}"
    ));
    (server, db)
}

/// Runs the manual's command, and gives what it wrote to stderr if it failed.
fn partition_as(role: &str, server: &Server) -> Result<(), String> {
    let [command] = documented(PAGE, "Partitioning an existing table", "sh");
    server.write("partition_table.sql", SCRIPT);
    let mut shell = server.command("sh");
    shell.envs([("PGUSER", role), ("PGDATABASE", "postgres")]).args(["-c", &command]);
    let output = shell.output().unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
}

fn schema(server: &Server) -> String {
    let dump = server.run("pg_dump", &["--schema-only"]);
    // psql's commands hold a random key.
    dump.lines().filter(|line| !line.starts_with('\\')).collect::<Vec<_>>().join("\n")
}

#[test]
fn it_neither_copies_the_table_nor_scans_it_under_lock() {
    let (server, mut db) = with_orders("log_min_messages = debug1");
    db.run(
        "CREATE INDEX ON orders (item); INSERT INTO orders VALUES (42, 'tea'), (DEFAULT, 'tea')",
    );
    let files = |table| {
        format!(
            "SELECT pg_relation_filenode(indrelid), pg_relation_filenode(indexrelid)
             FROM pg_index WHERE indrelid = '{table}'::regclass ORDER BY 2"
        )
    };
    let before = db.text(&files("orders"));
    partition_as("keeper", &server).unwrap();
    db.gives(&files("orders_legacy"), &before);
    assert!(server.log().contains("\"orders_legacy\" is implied by existing constraints"));

    server.freeze_clock(LATER);
    db.gives(
        "INSERT INTO orders (item) VALUES ('tea') ON CONFLICT ON CONSTRAINT orders_pkey DO NOTHING
         RETURNING tableoid::regclass",
        "orders_p20301229",
    );
}

#[test]
fn monthly_partitions_are_calendar_months() {
    let (server, mut db) = with_orders("timezone = 'America/Los_Angeles'");
    server.write("partition_table.sql", SCRIPT);
    server.run(
        "psql",
        &["-vtable=orders", "-vstep=1 month", "-vahead=40 days", "-fpartition_table.sql"],
    );
    db.gives(
        "SELECT relid FROM pg_partition_tree('orders') WHERE isleaf ORDER BY relid::text",
        "orders_legacy\norders_p20301228\norders_p20310101\norders_p20310201",
    );
}

#[test]
fn it_gives_way_to_a_transaction_that_began_with_a_view_or_a_linked_table() {
    for first in ["VIEW recent", "TABLE lines"] {
        let server = Server::new();
        let (mut db, mut application) = (server.connect(), server.connect());
        db.run(&format!(
            "{CREATE_ORDERS}; CREATE TABLE lines (id bigint REFERENCES orders);
             CREATE VIEW recent AS TABLE orders"
        ));
        // Unlike reading the view, this leaves the table free.
        application.run(&format!("BEGIN; COMMENT ON {first} IS 'in use'"));
        std::thread::scope(|scope| {
            scope.spawn(move || {
                db.wait_until("EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')");
                application.run("INSERT INTO orders DEFAULT VALUES; COMMIT");
            });
            partition_as("postgres", &server).unwrap();
        });
        server.connect().gives("SELECT count(*) FROM orders_legacy", "1");
    }
}

#[test]
fn sequences_keep_counting_and_outlive_the_old_table() {
    let (server, mut db) = with_orders("");
    let insert = "INSERT INTO orders DEFAULT VALUES RETURNING number, ticket";
    db.run(&format!(
        "ALTER TABLE orders ADD number int GENERATED ALWAYS AS IDENTITY, ADD ticket serial; {insert}"
    ));
    partition_as("keeper", &server).unwrap();
    db.gives(insert, "2|2");
    server.freeze_clock(LATER);
    db.gives(&format!("DROP TABLE orders_legacy; {insert}"), "3|3");
}

#[test]
fn each_role_has_the_access_that_it_had() {
    for runner in ["keeper", "postgres"] {
        let (server, mut db) = with_orders("");
        db.run(&format!(
            "ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
             CREATE POLICY tea ON orders TO app, keeper USING (item LIKE '%tea') WITH CHECK (true);
             CREATE POLICY hot ON orders AS RESTRICTIVE FOR SELECT USING (item <> 'iced tea');
             GRANT SELECT ON orders TO app WITH GRANT OPTION; GRANT INSERT (item) ON orders TO PUBLIC;
             REVOKE TRUNCATE ON orders FROM keeper;
             CREATE TABLE menu AS SELECT 'green tea' AS name; GRANT SELECT ON menu TO app;
             ALTER TABLE menu ENABLE ROW LEVEL SECURITY;
             CREATE POLICY ordered ON menu USING (name IN (SELECT item FROM orders));
             CREATE VIEW mine WITH (security_invoker) AS TABLE orders; GRANT SELECT ON mine TO app;
             RESET ROLE; ALTER DEFAULT PRIVILEGES FOR ROLE {runner} GRANT ALL ON TABLES TO app, PUBLIC;
             INSERT INTO orders (item) VALUES ('tea'), ('coffee')"
        ));
        let access = "SELECT relowner::regrole, relrowsecurity, relforcerowsecurity,
                             ARRAY(SELECT unnest(relacl)::text ORDER BY 1),
                             ARRAY(SELECT attacl::text FROM pg_attribute WHERE attrelid = oid ORDER BY attnum)
                      FROM pg_class WHERE relname = 'orders';
                      SELECT * FROM pg_policies ORDER BY policyname;
                      SELECT reloptions FROM pg_class WHERE relname = 'mine'";
        let before = db.text(access);
        partition_as(runner, &server).unwrap();
        db.gives(access, &before);
        db.gives(
            "SELECT problem FROM snowflake_check() WHERE problem LIKE '%allows more access%'",
            "",
        );

        server.freeze_clock(LATER);
        db.run(
            "SET ROLE app; INSERT INTO orders (item) VALUES ('green tea'), ('iced tea'), ('milk')",
        );
        db.gives("SELECT item FROM mine ORDER BY id", "tea\ngreen tea");
        db.gives("TABLE menu", "green tea");
        db.gives("TABLE orders_p20301229", "");
        db.refuses("TABLE orders_legacy", crate::DENIED, &[]);
    }
}

#[test]
fn foreign_keys_triggers_views_and_functions_cover_the_new_partitions() {
    let (server, mut db) = with_orders("");
    db.run(
        r#"CREATE TABLE menu (name text PRIMARY KEY); INSERT INTO menu VALUES ('tea');
           ALTER TABLE orders ADD FOREIGN KEY (item) REFERENCES menu;
           CREATE TABLE "Order Lines" (order_id bigint CONSTRAINT "Its Order" REFERENCES orders ON DELETE CASCADE);
           COMMENT ON CONSTRAINT "Its Order" ON "Order Lines" IS 'kept'; COMMENT ON TABLE orders IS 'kept';
           CREATE FUNCTION add_line() RETURNS trigger LANGUAGE plpgsql
               AS 'BEGIN INSERT INTO "Order Lines" VALUES (NEW.id); RETURN NULL; END';
           CREATE TRIGGER add_line AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION add_line();
           CREATE TRIGGER unused AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION add_line();
           ALTER TABLE orders DISABLE TRIGGER unused;
           CREATE VIEW by_id AS SELECT id, item FROM orders GROUP BY id;
           CREATE FUNCTION total() RETURNS bigint RETURN (SELECT count(*) FROM orders);
           INSERT INTO orders (item) VALUES ('tea')"#,
    );
    partition_as("keeper", &server).unwrap();
    db.run("INSERT INTO orders (item) VALUES ('tea')");
    server.freeze_clock(LATER);
    db.run("INSERT INTO orders (item) VALUES ('tea')");
    let counts = r#"SELECT total(), (SELECT count(*) FROM by_id), count(*) FROM "Order Lines""#;
    db.gives(counts, "3|3|3");
    db.refuses("INSERT INTO orders (item) VALUES ('gin')", "23503", &[]);
    db.refuses(r#"INSERT INTO "Order Lines" VALUES (7)"#, "23503", &["Its Order"]);
    db.gives(&format!("DELETE FROM orders; {counts}"), "0|0|0");
    db.gives(
        "SELECT convalidated, obj_description(oid), obj_description('orders'::regclass)
         FROM pg_constraint WHERE conname = 'Its Order'",
        "t|kept|kept",
    );
}

#[test]
fn a_publication_sends_new_rows_under_the_same_name() {
    let (server, mut db) = with_orders("wal_level = logical");
    db.run(
        "ALTER TABLE orders ADD secret text, REPLICA IDENTITY USING INDEX orders_pkey;
         CREATE PUBLICATION feed FOR TABLE orders (id, item) WHERE (id > 5) WITH (publish_via_partition_root);
         RESET ROLE",
    );
    let published =
        "TABLE pg_publication_tables; SELECT relreplident FROM pg_class WHERE relname = 'orders'";
    let before = db.text(published);
    db.run("SELECT pg_create_logical_replication_slot('feed', 'pgoutput')");
    partition_as("keeper", &server).unwrap();
    db.gives(published, &before);
    server.freeze_clock(LATER);
    db.run("INSERT INTO orders (item, secret) VALUES ('oolong', 'hush')");
    let sent = db.text(
        "SELECT encode(data, 'escape')
         FROM pg_logical_slot_get_binary_changes('feed', NULL, NULL, 'proto_version', '1', 'publication_names', 'feed')",
    );
    assert!(
        sent.contains(r"orders\000") && sent.contains("oolong") && !sent.contains("hush"),
        "{sent}"
    );
}

#[test]
fn a_prepared_consumer_does_not_go_on_following_the_old_table() {
    let (server, mut db) = with_orders("");
    db.run("PREPARE next AS SELECT item FROM snowflake_tail(NULL::orders, $1)");
    db.run("INSERT INTO orders (item) VALUES ('tea')");
    // Often enough for PostgreSQL to settle on one plan.
    for _ in 0..8 {
        db.gives("EXECUTE next (0)", "tea");
    }
    partition_as("keeper", &server).unwrap();
    server.freeze_clock(LATER);
    server.connect().run("INSERT INTO orders (item) VALUES ('coffee')");
    // Whether PostgreSQL still has the old plan depends on what else the script did to the catalogs.
    match db.attempt("EXECUTE next (0)") {
        Ok(items) => assert_eq!(items, "tea\ncoffee"),
        Err(error) => assert!(error.ends_with("(55000)"), "{error}"),
    }
    db.gives("EXECUTE next (0)", "tea\ncoffee");
    // This is what the old plan asks for.
    db.refuses("SELECT snowflake_tail(NULL::orders_legacy, 0)", "55000", &["partition"]);
}

#[test]
fn what_cannot_be_carried_over_leaves_everything_as_it_was() {
    let (server, mut db) = with_orders("");
    for (obstacle, phrase) in [
        ("CREATE MATERIALIZED VIEW x AS TABLE orders", "materialized view x"),
        ("CREATE RULE x AS ON DELETE TO orders DO INSTEAD NOTHING", "rule x"),
        ("CREATE FUNCTION x() RETURNS SETOF orders LANGUAGE sql AS 'TABLE orders'", "function x()"),
        ("CREATE TABLE x (copies orders[])", "table x"),
        ("CREATE TABLE x () INHERITS (orders)", "table x"),
        ("CREATE TABLE x (); ALTER TABLE orders INHERIT x", "has a parent"),
        ("ALTER TABLE orders ADD x bigint REFERENCES orders", "orders_x_fkey"),
        ("CREATE TABLE x (id bigint REFERENCES orders) PARTITION BY HASH (id)", "x_id_fkey"),
        (
            "CREATE TABLE x (id bigint REFERENCES orders);
             ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
            "a role that bypasses it",
        ),
        ("CREATE PUBLICATION x FOR TABLE orders", "publish_via_partition_root"),
        ("CREATE VIEW x AS SELECT id FROM ONLY orders", "ONLY would find no rows"),
        (
            "ALTER TABLE orders ALTER id DROP DEFAULT;
             CREATE FUNCTION set_id() RETURNS trigger LANGUAGE plpgsql
                 AS 'BEGIN NEW.id := snowflake_next(); RETURN NEW; END';
             CREATE TRIGGER x BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION set_id()",
            "too late to set it",
        ),
        // These fail only after the script has added its constraint.
        ("CREATE UNIQUE INDEX x ON orders (item)", "left as it was"),
        ("INSERT INTO orders VALUES (snowflake_min('2040-01-01'))", "left as it was"),
    ] {
        db.run(obstacle);
        let before = schema(&server);
        let error = partition_as("keeper", &server).expect_err(obstacle);
        assert!(error.contains(phrase), "{obstacle}: {error}");
        assert_eq!(schema(&server), before, "{obstacle}");
        db.run(&format!(
            "DROP PUBLICATION IF EXISTS x; DROP TABLE orders CASCADE; DROP TABLE IF EXISTS x; {CREATE_ORDERS}"
        ));
    }
}
