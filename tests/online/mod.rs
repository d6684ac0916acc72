//! `snowflake_convert_plan()`.

mod column_order;
mod end_state;
mod foreign_keys;
mod generated;
mod losses;
mod pacing;
mod partitioned;
mod refusals;
mod replication;
mod schemas;
mod stopping;
mod traffic;
mod widening;
mod writers;

use harness::{Server, Session, eventually};

const SHOP: &str = include_str!("shop.sql");
const SMALL_SHOP: &str = "
    CREATE TABLE orders (id serial PRIMARY KEY, amount int);
    CREATE TABLE items (order_id int REFERENCES orders ON DELETE CASCADE, amount int);
    CREATE INDEX ON items (order_id);
    INSERT INTO orders (amount) SELECT generate_series(1, 2000);
    INSERT INTO items SELECT id, amount FROM orders";

const PLAN: &str = "snowflake_convert_plan('orders', 'id')";
const UNDO: &str = "snowflake_convert_plan('orders', 'id', undo => true)";
const ACCEPT: &str = "SET snowflake_convert.accept = 'column order'";
const BEFORE_SWAP: &str = "phase IN ('prepare', 'backfill', 'index')";

fn server() -> Server {
    Server::with("wal_level = logical")
}

/// The session also accepts the new order of the columns.
fn steps(db: &mut Session, plan: &str, condition: &str) -> Vec<String> {
    db.run(ACCEPT);
    let query = format!("SELECT sql FROM {plan} WHERE {condition} ORDER BY step");
    db.client.query(&query, &[]).unwrap().iter().map(|row| row.get(0)).collect()
}

#[track_caller]
fn run(db: &mut Session, plan: &str, condition: &str) {
    for step in steps(db, plan, condition) {
        db.run(&step);
    }
}

fn dump(server: &Server, database: &str) -> Vec<String> {
    let dump = server.run("pg_dump", &["--schema-only", database]);
    dump.lines().filter(|line| !line.contains("restrict ")).map(String::from).collect()
}

/// The dumps may differ in the order of columns, and in nothing else.
#[track_caller]
fn assert_same_schema(server: &Server, one: &str, other: &str) {
    let [one, other] = [one, other].map(|database| {
        let mut lines = dump(server, database);
        for line in &mut lines {
            *line = line.trim_end_matches(',').into();
            if line.starts_with("ALTER PUBLICATION") || line.starts_with("CREATE STATISTICS") {
                let mut words: Vec<_> = line.split([' ', ',', '(', ')']).collect();
                words.sort();
                *line = words.join(" ");
            }
        }
        lines.sort();
        lines
    });
    let only_in = |these: &[String], those: &[String]| -> Vec<String> {
        these.iter().filter(|line| !those.contains(line)).cloned().collect()
    };
    assert_eq!(only_in(&one, &other), only_in(&other, &one));
    assert_eq!(one, other);
}

/// Of the named columns, so that shadows and the order of columns don't count.
fn checksum(db: &mut Session, columns: &str, table: &str) -> String {
    db.text(&format!("SELECT count(*), sum(hashtext(ROW({columns})::text)) FROM {table}"))
}

fn small_shop_checksum(db: &mut Session) -> [String; 2] {
    [checksum(db, "id, amount", "orders"), checksum(db, "order_id, amount", "items")]
}

/// Runs a statement in a session of its own, whose process ID is given with the thread.
fn in_background(
    server: &Server,
    sql: &str,
) -> (i64, std::thread::JoinHandle<Result<String, String>>) {
    let (mut session, sql) = (server.connect(), sql.to_string());
    session.run(ACCEPT);
    (session.pid(), std::thread::spawn(move || session.attempt(&sql)))
}

fn wait_until_asleep(db: &mut Session, pid: i64) {
    let state = format!(
        "SELECT max(coalesce(wait_event, '')) IS NULL, max(wait_event) FROM pg_stat_activity WHERE pid = {pid}"
    );
    eventually("the step to sleep", || {
        let state = db.text(&state);
        assert_ne!(state, "t|", "the step ended without waiting");
        state == "f|PgSleep"
    });
}
