//! Converting a table that is being written, with a plan and with `snowflake_convert`.

use crate::measure::{milliseconds, row_counts};
use crate::server;
use harness::Session;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

const SIZE: &str = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relname ~ '^(orders|items)'";

pub fn beside_snowflake_convert() {
    for rows in row_counts() {
        println!("{rows} orders and as many items, with one writer");
        println!(
            "  {:<24}{:>18}{:>10}{:>11}{:>9}{:>10}",
            "", "longest wait ms", "total s", "before MB", "peak MB", "after MB"
        );
        let plan = "SELECT sql FROM snowflake_convert_plan('orders', 'id')";
        measure(
            "snowflake_convert",
            rows,
            0,
            "SELECT $$SELECT snowflake_convert('orders', 'id')$$",
        );
        measure("snowflake_convert_plan", rows, 0, plan);
        for partitions in [12, 100] {
            measure(&format!("items in {partitions} partitions"), rows, partitions, plan);
        }
    }
}

/// `plan` gives the statements to run.
fn measure(name: &str, rows: u32, partitions: u32, plan: &str) {
    let server = server("");
    let (mut db, mut writer, mut gauge) = (server.connect(), server.connect(), server.connect());
    let partitioning = if partitions > 0 { "PARTITION BY HASH (amount)" } else { "" };
    db.run(&format!("CREATE TABLE items (order_id int NOT NULL, amount int) {partitioning}"));
    for n in 0..partitions {
        db.run(&format!(
            "CREATE TABLE items_{n} PARTITION OF items FOR VALUES WITH (MODULUS {partitions}, REMAINDER {n})"
        ));
    }
    db.run(&format!(
        "CREATE TABLE orders (id serial, amount int, note text);
         INSERT INTO orders (amount, note) SELECT n, md5(n::text) FROM generate_series(1, {rows}) n;
         INSERT INTO items SELECT id, amount FROM orders;
         ALTER TABLE orders ADD PRIMARY KEY (id);
         ALTER TABLE items ADD FOREIGN KEY (order_id) REFERENCES orders;
         CREATE INDEX ON items (order_id)"
    ));
    db.run("VACUUM ANALYZE");
    db.run("CHECKPOINT");
    let before = db.number(SIZE);
    let is_done = AtomicBool::new(false);
    std::thread::scope(|threads| {
        let longest = threads.spawn(|| longest_write(&mut writer, rows, &is_done));
        let growth = threads.spawn(|| greatest_growth(&mut gauge, &is_done));
        let start = Instant::now();
        let outcome = db
            .attempt(plan)
            .and_then(|steps| steps.lines().try_for_each(|step| db.attempt(step).map(drop)));
        let seconds = start.elapsed().as_secs_f64();
        is_done.store(true, Relaxed);
        outcome.unwrap();
        let after = db.number(SIZE);
        let peak = after.max(before + growth.join().unwrap());
        let [before, peak, after] = [before, peak, after].map(|bytes| bytes >> 20);
        println!(
            "  {name:<24}{:>18.0}{seconds:>10.1}{before:>11}{peak:>9}{after:>10}",
            longest.join().unwrap()
        );
    });
}

/// Each transaction changes an old order and adds a new one with an item. None may fail.
fn longest_write(db: &mut Session, rows: u32, is_done: &AtomicBool) -> f64 {
    let (mut longest, mut id) = (0.0_f64, 0);
    while !is_done.load(Relaxed) {
        id = (id + 7919) % rows;
        longest = longest.max(milliseconds(
            db,
            &format!(
                "UPDATE orders SET amount = amount + 1 WHERE id = {id};
                 WITH new AS (INSERT INTO orders DEFAULT VALUES RETURNING id) INSERT INTO items (order_id) TABLE new"
            ),
        ));
        std::thread::sleep(Duration::from_millis(10));
    }
    longest
}

/// Of the database's files, which include a rewrite that has yet to commit.
fn greatest_growth(db: &mut Session, is_done: &AtomicBool) -> i64 {
    let mut size = || db.number("SELECT pg_database_size(current_database())");
    let (before, mut greatest) = (size(), 0);
    while !is_done.load(Relaxed) {
        greatest = greatest.max(size() - before);
        std::thread::sleep(Duration::from_millis(100));
    }
    greatest
}
