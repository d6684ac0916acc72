//! Other sessions during a conversion. `replication` has the test under random writes.

use super::*;

#[test]
fn a_step_that_needs_a_strong_lock_lets_writers_past_a_long_transaction() {
    let server = Server::new();
    let (mut db, mut reader) = (server.connect(), server.connect());
    db.run(SMALL_SHOP);
    let mut blocked = 0;
    for step in steps(&mut db, PLAN, "true") {
        if !["'prepare'", "'swap'", "'switch'"].iter().any(|phase| step.contains(phase)) {
            db.run(&step);
            continue;
        }
        reader.run("BEGIN; LOCK orders IN ACCESS SHARE MODE");
        let (pid, running) = in_background(&server, &step);
        wait_until_asleep(&mut db, pid);
        db.run("INSERT INTO orders (amount) VALUES (1); INSERT INTO items (order_id) VALUES (1)");
        assert!(!running.is_finished());
        reader.run("COMMIT");
        running.join().unwrap().unwrap();
        blocked += 1;
    }
    assert_eq!(blocked, 3);
}

#[test]
fn the_backfill_holds_no_row_while_it_waits_for_another() {
    let server = Server::new();
    let (mut db, mut writer) = (server.connect(), server.connect());
    db.run(SMALL_SHOP);
    run(&mut db, PLAN, "phase = 'prepare'");
    writer.run("BEGIN; UPDATE items SET amount = 0 WHERE order_id = 100");
    let (pid, backfill) = in_background(&server, &steps(&mut db, PLAN, "step = 1")[0]);
    wait_until_asleep(&mut db, pid);
    writer.run("UPDATE items SET amount = 0; ROLLBACK");
    backfill.join().unwrap().unwrap();
    run(&mut db, PLAN, "true");
    db.gives("SELECT count(*) FROM items WHERE order_id = amount", "2000");
}

#[test]
fn a_snapshot_from_before_the_backfill_never_sees_an_empty_key() {
    let server = Server::new();
    let (mut db, mut reader) = (server.connect(), server.connect());
    // With no index, nothing else waits for it.
    db.run("CREATE TABLE orders (id serial); INSERT INTO orders DEFAULT VALUES");
    run(&mut db, PLAN, "phase = 'prepare'");
    let plan = steps(&mut db, PLAN, "true");
    reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    let (pid, backfill) = in_background(&server, &plan[0]);
    wait_until_asleep(&mut db, pid);
    db.refuses(&plan[1], crate::NOT_READY, &["cannot run before"]);
    reader.gives("SELECT id FROM orders; COMMIT", "1");
    backfill.join().unwrap().unwrap();
}

#[test]
fn the_shadow_follows_a_key_that_a_trigger_or_a_replica_session_writes() {
    let server = Server::new();
    let (mut db, mut app) = (server.connect(), server.connect());
    db.run(
        "CREATE TABLE orders (id serial PRIMARY KEY);
         CREATE FUNCTION renumber() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.id := NEW.id + 100; RETURN NEW; END';
         CREATE TRIGGER zzz BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION renumber()",
    );
    let plan = steps(&mut db, PLAN, "phase <> 'switch'");
    for step in &plan {
        db.run(step);
        app.run("INSERT INTO orders DEFAULT VALUES");
        app.run("BEGIN; SET LOCAL session_replication_role = replica; INSERT INTO orders DEFAULT VALUES; COMMIT");
    }
    db.gives("SELECT array_agg(id ORDER BY id) FROM orders", "{2,4,6,8,10,101,103,105,107,109}");
}

#[test]
fn a_column_can_be_written_whose_name_only_plpgsql_reserves() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE orders (id serial PRIMARY KEY); INSERT INTO orders DEFAULT VALUES;
         CREATE TABLE items (by int REFERENCES orders, \"a\"\"b\" int REFERENCES orders)",
    );
    run(&mut db, PLAN, BEFORE_SWAP);
    db.run("INSERT INTO items VALUES (1, 1)");
    run(&mut db, PLAN, "true");
    db.gives("TABLE items", "1|1");
}

#[test]
fn prepare_holds_no_lock_on_one_table_while_it_waits_for_another() {
    let server = Server::new();
    let (mut db, mut writer) = (server.connect(), server.connect());
    db.run(SMALL_SHOP);
    let prepare = steps(&mut db, PLAN, "step = 1").remove(0);
    // The two tables are never free at the same time.
    writer.run("BEGIN; INSERT INTO items (amount) VALUES (1)");
    let (_, running) = in_background(&server, &prepare);
    db.wait_until("count(*) = 1 FROM pg_trigger WHERE tgname ~ '^~'");
    db.run("BEGIN; SELECT FROM orders");
    writer.run("COMMIT");
    running.join().unwrap().unwrap();
    db.run("COMMIT");
    db.gives(&format!("SELECT phase FROM {PLAN} WHERE step = 1"), "backfill");
}
