//! Partitions that come and go during a conversion. `generated` covers the end state.

use super::*;
use crate::NOT_READY;

const SHOP: &str = "
    CREATE TABLE orders (id serial PRIMARY KEY, amount int);
    CREATE TABLE items (order_id int NOT NULL REFERENCES orders ON DELETE CASCADE, amount int, month int,
                        PRIMARY KEY (order_id, month)) PARTITION BY LIST (month);
    CREATE TABLE january PARTITION OF items FOR VALUES IN (1);
    CREATE TABLE february PARTITION OF items FOR VALUES IN (2);
    CREATE TABLE march PARTITION OF items FOR VALUES IN (3);
    INSERT INTO orders (amount) SELECT generate_series(1, 300);
    INSERT INTO items SELECT id, amount, id % 3 + 1 FROM orders";

/// Each is followed by writes to what it added or detached.
const CHANGES: &str = "
    CREATE TABLE april PARTITION OF items FOR VALUES IN (4);
    UPDATE items SET month = 4 WHERE order_id = 3; UPDATE april SET order_id = 4;
    CREATE TABLE may (LIKE items INCLUDING CONSTRAINTS); ALTER TABLE items ATTACH PARTITION may FOR VALUES IN (5);
    INSERT INTO items (order_id, amount, month) VALUES (5, 5, 5);
    ALTER TABLE items DETACH PARTITION february; INSERT INTO february (order_id, amount, month) VALUES (6, 6, 2);
    DROP TABLE march";

#[test]
fn partitions_can_be_added_attached_detached_and_dropped_after_any_phase() {
    let server = Server::new();
    let mut offline = server.add_database("offline");
    offline.run(&format!("{SHOP}; {CHANGES}; SELECT snowflake_convert('orders', 'id')"));
    let rows = |db: &mut Session| {
        ["items", "february"].map(|it| checksum(db, "order_id, amount, month", it))
    };
    let phases = ["prepare", "backfill", "index", "swap"];
    for (done, name) in phases.iter().enumerate() {
        let mut db = server.add_database(name);
        db.run(SHOP);
        run(&mut db, PLAN, &format!("phase IN ('{}')", phases[..=done].join("', '")));
        let copier = db.text("SELECT tgfoid::regprocedure FROM pg_trigger WHERE tgrelid = 'march'::regclass AND NOT tgisinternal");
        let outdated = steps(&mut db, PLAN, "phase = 'swap'");
        db.run(CHANGES);
        for swap in outdated {
            db.refuses(&swap, NOT_READY, &["cannot run before step \"prepare\""]);
            db.run(&format!("DROP FUNCTION {copier}"));
        }
        run(&mut db, PLAN, "true");
        if *name == "swap" && db.major_version() >= 18 {
            db.run("ALTER TABLE february VALIDATE CONSTRAINT items_order_id_fkey");
        }
        assert_eq!(rows(&mut db), rows(&mut offline));
        assert_same_schema(&server, name, "offline");
        db.refuses("INSERT INTO april (order_id, month) VALUES (999, 4)", "23503", &[]);
    }
}

#[test]
fn a_partition_can_be_dropped_while_it_waits_for_its_backfill() {
    let server = Server::new();
    let (mut db, mut holder) = (server.connect(), server.connect());
    db.run(SHOP);
    run(&mut db, PLAN, "phase = 'prepare'");
    holder.run("BEGIN; SELECT FROM february FOR UPDATE");
    let (pid, backfill) = in_background(&server, &steps(&mut db, PLAN, "step = 1")[0]);
    wait_until_asleep(&mut db, pid);
    db.run("DROP TABLE march");
    holder.run("COMMIT");
    backfill.join().unwrap().unwrap();
    db.gives(&format!("SELECT phase FROM {PLAN} WHERE step = 1"), "index");
}

#[test]
fn a_saved_plan_runs_where_the_foreign_keys_were_made_in_another_order() {
    let server = Server::new();
    let notes = "
        CREATE TABLE notes (order_id int REFERENCES orders, month int) PARTITION BY LIST (month);
        CREATE TABLE all_notes PARTITION OF notes DEFAULT";
    let [mut staging, mut live] = ["staging", "live"].map(|name| server.add_database(name));
    for db in [&mut staging, &mut live] {
        db.run(&format!("{SHOP}; {notes}"));
    }
    live.run(
        "ALTER TABLE items DROP CONSTRAINT items_order_id_fkey;
         ALTER TABLE items ADD FOREIGN KEY (order_id) REFERENCES orders ON DELETE CASCADE",
    );
    live.run(ACCEPT);
    for step in steps(&mut staging, PLAN, "true") {
        live.run(&step);
    }
    staging.run("SELECT snowflake_convert('orders', 'id')");
    assert_same_schema(&server, "staging", "live");
}

#[test]
fn the_swap_builds_and_scans_nothing_and_the_foreign_key_binds_at_once() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(SHOP);
    run(&mut db, PLAN, BEFORE_SWAP);
    let mut told_during = |phase: &str| {
        let step = steps(&mut db, PLAN, &format!("phase = '{phase}'")).remove(0);
        db.run("SET client_min_messages = debug1");
        db.run(&step);
        db.run("RESET client_min_messages");
        db.refuses("INSERT INTO items (order_id, month) VALUES (999, 1)", "23503", &[]);
        db.notices()
    };
    // These are PostgreSQL's words for reading a table.
    let told = told_during("swap");
    assert!(told.contains("sufficient to prove that it does not contain nulls"), "{told}");
    assert!(
        !["verifying table", "validating foreign key", "building index"]
            .iter()
            .any(|it| told.contains(it)),
        "{told}"
    );
    // Once for each partition, and not again when the table adopts their keys.
    assert_eq!(told_during("validate").matches("validating foreign key").count(), 3);
}

#[test]
fn a_subscriber_never_sees_the_shadows_of_a_partitioned_table() {
    let (publisher, subscriber) = (server(), Server::new());
    let (mut source, mut replica) = (publisher.connect(), subscriber.connect());
    source.run(&format!("{SHOP}; CREATE PUBLICATION shop FOR TABLE items"));
    source.refuses(&format!("SELECT * FROM {PLAN}"), NOT_READY, &["publish_via_partition_root"]);
    source.run("ALTER PUBLICATION shop SET (publish_via_partition_root = on)");
    replica.run("CREATE TABLE items (order_id bigint, amount int, month int, PRIMARY KEY (order_id, month))");
    replica.run(&format!(
        "CREATE SUBSCRIPTION shop CONNECTION '{}' PUBLICATION shop",
        publisher.conninfo()
    ));
    replica.wait_until("count(*) = 300 FROM items");
    for step in steps(&mut source, PLAN, "true") {
        source.run(&step);
        source.run(
            "WITH new AS (INSERT INTO orders DEFAULT VALUES RETURNING id)
             INSERT INTO items (order_id, month) SELECT id, 1 FROM new;
             UPDATE items SET month = month % 3 + 1 WHERE order_id = 7",
        );
    }
    let wanted = checksum(&mut source, "order_id, month", "items");
    eventually("the rows", || checksum(&mut replica, "order_id, month", "items") == wanted);
    source.holds("prattrs IS NULL FROM pg_publication_rel");
}

#[test]
fn it_can_be_undone_and_a_half_detached_partition_is_refused() {
    let server = Server::new();
    let (mut db, mut reader) = (server.connect(), server.connect());
    db.run(SHOP);
    let original = dump(&server, "postgres");
    run(&mut db, PLAN, BEFORE_SWAP);
    run(&mut db, UNDO, "true");
    assert_eq!(dump(&server, "postgres"), original);

    reader.run("BEGIN; SELECT FROM items");
    let (pid, detaching) =
        in_background(&server, "ALTER TABLE items DETACH PARTITION march CONCURRENTLY");
    db.wait_until("bool_or(inhdetachpending) FROM pg_inherits");
    db.run(&format!("SELECT pg_cancel_backend({pid})"));
    detaching.join().unwrap().unwrap_err();
    reader.run("COMMIT");
    let error = db.refuses(
        &format!("SELECT * FROM {PLAN}"),
        NOT_READY,
        &["public.march is being detached"],
    );
    db.run(error.split_once("run: ").unwrap().1.trim_end_matches("(55000)"));
    run(&mut db, PLAN, "true");
}
