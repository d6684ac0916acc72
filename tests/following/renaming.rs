//! Another table takes the followed one's name.

use super::*;
use crate::NOT_READY;

/// Puts `events` under a new parent of that name, and gives that a row in a second partition.
fn partition(db: &mut Session, key: &str, old_bound: &str) {
    db.run(&format!(
        "ALTER TABLE events RENAME TO legacy;
         CREATE TABLE events (LIKE legacy INCLUDING DEFAULTS) PARTITION BY {key};
         ALTER TABLE events ATTACH PARTITION legacy FOR VALUES {old_bound};
         CREATE TABLE rest PARTITION OF events DEFAULT; {}",
        insert("events", "b")
    ));
}

#[test]
fn prepared_calls_move_on_to_a_parent_that_is_partitioned_by_id() {
    let server = Server::new();
    let mut db = server.connect();
    let first = db.number(&format!("{CREATE_EVENTS}; {}", insert("events", "a")));
    let (mut consumer, mut caller) = (server.connect(), server.connect());
    consumer.run(&format!("PREPARE next AS {}; EXECUTE next", tail("events", "0")));
    let horizon = caller.client.prepare(HORIZON).unwrap();
    caller.client.query_one(&horizon, &[]).unwrap();

    partition(&mut db, "RANGE (id)", &format!("FROM (MINVALUE) TO ({first} + 1)"));
    consumer.refuses("EXECUTE next", NOT_READY, &["public.legacy", "partitions of public.events"]);
    consumer.gives("EXECUTE next", "a b");
    // Recent minor releases of PostgreSQL look a CALL's table up again at once.
    let mut call = || caller.client.query_one(&horizon, &[]);
    let row = call().or_else(|_| call()).unwrap();
    assert_eq!(row.get::<_, i64>(0), db.number("SELECT id FROM rest"));
}

#[test]
fn a_prepared_tail_moves_on_to_any_other_parent() {
    let server = Server::new();
    let (mut db, mut consumer) = (server.connect(), server.connect());
    db.run(&format!("{CREATE_EVENTS}; {}", insert("events", "a")));
    consumer.run(&format!("PREPARE next AS {}; EXECUTE next", tail("events", "0")));
    partition(&mut db, "LIST (body)", "IN ('a')");
    consumer.run("EXECUTE next");
    consumer.gives("EXECUTE next", "a b");
}

#[test]
fn a_call_awaits_the_writers_of_the_table_that_it_read() {
    let server = Server::new();
    let (mut db, mut slow, mut consumer) = (server.connect(), server.connect(), server.connect());
    db.run(&format!(
        "{CREATE_EVENTS}; CREATE SCHEMA new; CREATE TABLE new.events (LIKE events INCLUDING DEFAULTS);
         CREATE TABLE child () INHERITS (new.events)"
    ));
    slow.run(&format!("BEGIN; {}", insert("child", "a")));
    db.run(&insert("child", "b"));
    // A session's first use of the row type would wait for the lock before the call begins.
    consumer.run(&tail("events", AT_ONCE));
    db.run("BEGIN; ALTER TABLE events RENAME TO old; ALTER TABLE new.events SET SCHEMA public");
    let call = std::thread::spawn(move || consumer.refuses(&tail("events", AT_ONCE), BUSY, &[]));
    db.wait_until("EXISTS (SELECT FROM pg_locks WHERE NOT granted)");
    db.run("COMMIT");
    call.join().unwrap();
}
