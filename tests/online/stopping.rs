//! Steps that are killed, repeated, run late or undone.

use super::*;
use crate::NOT_READY;

/// Holds up a session that asks for it at its first change to the schema, with the work uncommitted.
const STALL: &str = "
    CREATE FUNCTION stall() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
        IF current_setting('test.is_victim', true) = 'on' THEN PERFORM pg_sleep(600); END IF;
    END $$;
    CREATE EVENT TRIGGER stall ON ddl_command_end EXECUTE FUNCTION stall()";

fn kill_during(server: &Server, step: &str) {
    let (mut victim, step) = (server.connect_with("options=-ctest.is_victim=on"), step.to_string());
    victim.run(ACCEPT);
    let pid = victim.pid();
    let running = std::thread::spawn(move || victim.attempt(&step));
    wait_until_asleep(&mut server.connect(), pid);
    server.kill_backend(pid);
    running.join().unwrap().unwrap_err();
}

#[test]
fn after_a_kill_in_any_step_the_later_ones_refuse_and_the_plan_resumes() {
    let server = Server::with("autovacuum = off");
    let mut db = server.connect();
    db.run(&format!("{SMALL_SHOP}; {STALL}"));
    server
        .add_database("offline")
        .run(&format!("{SMALL_SHOP}; {STALL}; SELECT snowflake_convert('orders', 'id')"));
    let before = small_shop_checksum(&mut db);
    let plan = steps(&mut db, PLAN, "true");
    for (done, step) in plan.iter().enumerate() {
        kill_during(&server, step);
        db = server.connect();
        // The builds can run in any order.
        let is_build = |step: &str| step.starts_with("CREATE");
        for later in plan[done + 1..].iter().filter(|later| !(is_build(step) && is_build(later))) {
            db.attempt(later).expect_err(later);
        }
        let mut remaining = steps(&mut db, PLAN, "true");
        if is_build(step) {
            // It has left an invalid index, which this drops.
            db.run(&remaining.remove(0));
        }
        assert_eq!(remaining, plan[done..]);
        db.run(step);
        assert_eq!(small_shop_checksum(&mut db), before);
    }
    assert_same_schema(&server, "postgres", "offline");

    for step in &plan {
        assert_eq!(db.attempt(step).is_ok(), step.starts_with("CALL"), "{step}");
    }
    assert_same_schema(&server, "postgres", "offline");
}

#[test]
fn it_can_be_undone_after_any_step_until_the_swap() {
    let server = server();
    let mut db = server.connect();
    db.run(&format!(
        "{SMALL_SHOP}; CREATE PUBLICATION shop FOR TABLE orders WHERE (id > 5); {STALL}"
    ));
    let (original, before) = (dump(&server, "postgres"), small_shop_checksum(&mut db));
    assert!(steps(&mut db, UNDO, "true").is_empty());
    let plan = steps(&mut db, PLAN, BEFORE_SWAP);
    for done in 1..=plan.len() {
        plan[..done].iter().for_each(|step| db.run(step));
        if plan.get(done).is_some_and(|step| step.starts_with("CREATE UNIQUE")) {
            kill_during(&server, &plan[done]);
            db = server.connect();
        }
        run(&mut db, UNDO, "true");
        assert_eq!(dump(&server, "postgres"), original);
    }
    assert_eq!(small_shop_checksum(&mut db), before);

    plan.iter().for_each(|step| db.run(step));
    let late_undo = steps(&mut db, UNDO, "true").remove(0);
    run(&mut db, PLAN, "phase = 'swap'");
    db.refuses(&late_undo, NOT_READY, &["cannot be undone"]);
    db.notices();
    assert!(steps(&mut db, UNDO, "true").is_empty());
    assert!(db.notices().contains("cannot be undone"));
}

#[test]
fn a_half_done_backfill_resumes_in_a_restored_dump_and_on_a_promoted_standby() {
    let primary = server();
    let mut db = primary.connect();
    db.run(&format!("{SMALL_SHOP}; CREATE PUBLICATION shop FOR TABLE orders"));
    let before = small_shop_checksum(&mut db);
    let plan = steps(&mut db, PLAN, "true");
    db.run(&plan[0]);
    let mut holder = primary.connect();
    holder.run("BEGIN; SELECT FROM items WHERE order_id = 9 FOR UPDATE");
    let (pid, backfill) = in_background(&primary, &plan[1]);
    wait_until_asleep(&mut db, pid);
    db.run(&format!("SELECT pg_cancel_backend({pid})"));
    backfill.join().unwrap().unwrap_err();
    holder.run("COMMIT");
    let shadow = db
        .text("SELECT attname FROM pg_attribute WHERE attrelid = 'items'::regclass AND attnum = 3");
    db.gives(&format!("SELECT order_id FROM items WHERE {shadow} IS NULL"), "9");

    primary.run("pg_dump", &["-Fc", "-fdump"]);
    db.run("CREATE DATABASE restored");
    primary.run("pg_restore", &["--exit-on-error", "-drestored", "dump"]);
    let mut standby = primary.standby();
    standby.configure("pg_snowflake.worker_id = 2");
    standby.start();
    standby.promote();
    for mut copy in [primary.connect_with("dbname=restored"), standby.connect()] {
        assert_eq!(steps(&mut copy, PLAN, "true"), plan[1..]);
        run(&mut copy, PLAN, "true");
        assert_eq!(small_shop_checksum(&mut copy), before);
        copy.holds("prattrs IS NULL FROM pg_publication_rel");
    }
}

#[test]
fn a_rewrite_of_the_tables_before_any_step_loses_nothing() {
    let server = server();
    let mut rewrites = vec!["VACUUM FULL"];
    if server.connect().major_version() >= 19 {
        rewrites.extend(["REPACK", "REPACK (CONCURRENTLY)"]);
    }
    for (n, rewrite) in rewrites.into_iter().enumerate() {
        let mut db = server.add_database(&format!("shop_{n}"));
        db.run(&format!("{SMALL_SHOP}; ALTER TABLE items ADD PRIMARY KEY (amount)"));
        let before = small_shop_checksum(&mut db);
        for step in steps(&mut db, PLAN, "true") {
            db.run(&format!("{rewrite} orders"));
            db.run(&format!("{rewrite} items"));
            db.run(&step);
        }
        assert_eq!(small_shop_checksum(&mut db), before);
        db.gives("INSERT INTO orders DEFAULT VALUES RETURNING id > 2 ^ 32", "t");
    }
}

#[test]
fn a_rewrite_that_moves_rows_behind_the_backfill_fails_it_until_it_is_run_again() {
    let server = server();
    let mut db = server.connect();
    db.run(&format!("{SMALL_SHOP}; CREATE INDEX backwards ON orders (amount DESC)"));
    let before = small_shop_checksum(&mut db);
    run(&mut db, PLAN, "phase = 'prepare'");
    let backfill = steps(&mut db, PLAN, "phase = 'backfill'").remove(0);
    let mut holder = server.connect();
    holder.run("BEGIN; SELECT FROM orders WHERE id = 2000 FOR UPDATE");
    let (pid, outcome) = in_background(&server, &backfill);
    wait_until_asleep(&mut db, pid);
    let rewrite =
        if db.major_version() >= 19 { "REPACK orders USING INDEX" } else { "CLUSTER orders USING" };
    holder.run(&format!("{rewrite} backwards; COMMIT"));
    let error = outcome.join().unwrap().unwrap_err();
    assert!(error.ends_with("(23514)"), "{error}");
    run(&mut db, PLAN, "true");
    assert_eq!(small_shop_checksum(&mut db), before);
}

#[test]
fn a_swap_that_is_run_late_notices_what_has_changed() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(SMALL_SHOP);
    let swap = steps(&mut db, PLAN, "phase = 'swap'").remove(0);
    let changes = [
        "DROP INDEX items_order_id_idx; CREATE INDEX items_order_id_idx ON items (order_id, amount)",
        "CREATE TABLE late (order_id int REFERENCES orders); INSERT INTO late VALUES (4)",
        "ALTER TABLE items ALTER order_id SET NOT NULL",
        "ALTER TABLE orders DISABLE TRIGGER USER; ALTER TABLE orders ENABLE TRIGGER USER",
    ];
    for change in changes {
        run(&mut db, PLAN, BEFORE_SWAP);
        db.run(change);
        db.refuses(&swap, NOT_READY, &["cannot run before"]);
    }
    run(&mut db, PLAN, BEFORE_SWAP);
    db.run("CREATE VIEW everything AS SELECT * FROM orders");
    db.refuses(&swap, NOT_READY, &["view public.everything", "temporary column"]);
    db.run("DROP VIEW everything");
    db.run("BEGIN");
    db.refuses(&swap, "2D000", &["inside a transaction block", "atomic = False"]);
    db.run("ROLLBACK");
    run(&mut db, PLAN, "true");
    db.gives("SELECT order_id FROM late", "4");
    server.add_database("offline").run(&format!(
        "{SMALL_SHOP}; {}; SELECT snowflake_convert('orders', 'id')",
        changes.join(";")
    ));
    assert_same_schema(&server, "postgres", "offline");
}
