//! Converting a table that is being written, with a plan and with `snowflake_convert`.

use crate::measure::{milliseconds, row_counts};
use crate::server;
use harness::Session;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

const PLAN: &str = "SELECT sql FROM snowflake_convert_plan('orders', 'id')";
const SIZE: &str = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relname ~ '^(orders|items)'";

pub fn beside_snowflake_convert() {
    for rows in row_counts() {
        println!("{rows} orders and as many items, with one writer");
        println!(
            "  {:<24}{:>18}{:>10}{:>11}{:>9}{:>10}",
            "", "longest wait ms", "total s", "before MB", "peak MB", "after MB"
        );
        measure(
            "snowflake_convert",
            rows,
            0,
            "SELECT $$SELECT snowflake_convert('orders', 'id')$$",
        );
        measure("snowflake_convert_plan", rows, 0, PLAN);
        for partitions in [12, 100] {
            measure(&format!("items in {partitions} partitions"), rows, partitions, PLAN);
        }
    }
    with_busy_referrers();
}

/// Twenty tables refer to the key, and each is always in a transaction of its own writer. A fourth
/// of the writers add an order first, and so take their locks in the other order.
fn with_busy_referrers() {
    println!("20 referring tables, each always in a transaction of 30 ms");
    println!("  {:<24}{:>18}{:>10}", "", "longest wait ms", "total s");
    let server = server("");
    let mut db = server.connect();
    db.run("CREATE TABLE orders (id serial PRIMARY KEY); INSERT INTO orders DEFAULT VALUES");
    let mut writers: Vec<_> = (0..20)
        .map(|n| {
            db.run(&format!("CREATE TABLE items_{n} (order_id int REFERENCES orders)"));
            let first = if n % 4 == 0 { "INSERT INTO orders DEFAULT VALUES;" } else { "" };
            (
                server.connect(),
                format!("{first} INSERT INTO items_{n} VALUES (1); SELECT pg_sleep(0.03)"),
            )
        })
        .collect();
    for phase in ["prepare", "backfill", "index", "swap", "validate", "switch"] {
        let steps = db.text(&format!("{PLAN} WHERE phase = '{phase}' ORDER BY step"));
        let is_done = &AtomicBool::new(false);
        std::thread::scope(|threads| {
            let waits: Vec<_> = (writers.iter_mut())
                .map(|(writer, sql)| {
                    threads.spawn(|| longest(is_done, || milliseconds(writer, sql)))
                })
                .collect();
            std::thread::sleep(Duration::from_millis(100));
            let seconds = run_steps(&mut db, &steps, is_done);
            let wait = waits.into_iter().map(|it| it.join().unwrap()).fold(0.0, f64::max);
            println!("  {phase:<24}{wait:>18.0}{seconds:>10.1}");
        });
    }
}

/// Gives the seconds that they took. It sets `is_done` even if one fails.
fn run_steps(db: &mut Session, steps: &str, is_done: &AtomicBool) -> f64 {
    let start = Instant::now();
    let outcome = steps.lines().try_for_each(|step| db.attempt(step).map(drop));
    is_done.store(true, Relaxed);
    outcome.unwrap();
    start.elapsed().as_secs_f64()
}

fn longest(is_done: &AtomicBool, mut timed: impl FnMut() -> f64) -> f64 {
    std::iter::from_fn(|| (!is_done.load(Relaxed)).then(&mut timed)).fold(0.0, f64::max)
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
    db.run("SET snowflake_convert.accept = 'column order'");
    let (before, steps) = (db.number(SIZE), db.text(plan));
    let is_done = AtomicBool::new(false);
    std::thread::scope(|threads| {
        let longest = threads.spawn(|| longest_write(&mut writer, rows, &is_done));
        let growth = threads.spawn(|| greatest_growth(&mut gauge, &is_done));
        let seconds = run_steps(&mut db, &steps, &is_done);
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
    let mut id = 0;
    longest(is_done, || {
        std::thread::sleep(Duration::from_millis(10));
        id = (id + 7919) % rows;
        milliseconds(
            db,
            &format!(
                "UPDATE orders SET amount = amount + 1 WHERE id = {id};
                 WITH new AS (INSERT INTO orders DEFAULT VALUES RETURNING id) INSERT INTO items (order_id) TABLE new"
            ),
        )
    })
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
