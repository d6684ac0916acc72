//! Whom a call waits for, and whom it doesn't.

use super::*;
use std::io::Write;

#[test]
fn a_row_that_commits_late_comes_first_and_later_writers_are_not_awaited() {
    let server = Server::new();
    let (mut db, mut slow, mut later) = (server.connect(), server.connect(), server.connect());
    db.run(CREATE_EVENTS);
    slow.run(&format!("BEGIN; {}", insert("events", "a")));
    db.gives(&tail("events", AT_ONCE), "");
    let seen = db.number(&insert("events", "b"));
    let culprit = format!("process {} is still writing", slow.pid());
    reader(&server, "events").refuses(
        &tail("events", "0, wait => '50 ms'"),
        BUSY,
        &["public.events", &culprit],
    );

    let rows = while_waiting(&server, &up_to_horizon("events"), || {
        later.run(&format!("BEGIN; {}", insert("events", "c")));
        db.run(&insert("events", "d"));
        slow.run("COMMIT");
    });
    assert_eq!(rows.unwrap(), "a b");
    later.run("COMMIT");
    db.gives(&tail("events", &seen.to_string()), "c d");
}

#[test]
fn every_kind_of_write_is_awaited() {
    let server = Server::new();
    let (mut db, mut slow) = (server.connect(), server.connect());
    db.run(&format!("{CREATE_EVENTS}; CREATE VIEW front AS TABLE events"));
    for write in [
        "INSERT INTO front (body) VALUES ('a')",
        "MERGE INTO events USING (SELECT) s ON false WHEN NOT MATCHED THEN INSERT (body) VALUES ('a')",
        "UPDATE events SET id = DEFAULT, body = 'a'",
        "SAVEPOINT s; INSERT INTO events (body) VALUES ('a'); RELEASE s;
         SAVEPOINT t; INSERT INTO events (body) VALUES ('undone'); ROLLBACK TO t",
    ] {
        db.run(&format!("DELETE FROM events; {}", insert("events", "old")));
        slow.run(&format!("BEGIN; {write}"));
        db.run(&insert("events", "b"));
        db.refuses(&tail("events", AT_ONCE), BUSY, &[]);
        let rows = while_waiting(&server, &up_to_horizon("events"), || slow.run("COMMIT"));
        assert_eq!(rows.unwrap().trim_start_matches("old "), "a b", "{write}");
    }
}

#[test]
fn a_copy_is_awaited_from_its_start() {
    let server = Server::new();
    let (mut db, mut slow) = (server.connect(), server.connect());
    db.run(CREATE_EVENTS);
    let mut copy = slow.client.copy_in("COPY events (body) FROM STDIN").unwrap();
    db.run(&insert("events", "b"));
    db.refuses(&tail("events", AT_ONCE), BUSY, &[]);
    copy.write_all(b"c\n").unwrap();
    copy.finish().unwrap();
    db.gives(&tail("events", AT_ONCE), "b c");
}

#[test]
fn a_transaction_is_awaited_through_its_preparation_and_a_restart() {
    let mut server = Server::with("max_prepared_transactions = 2");
    let (mut db, mut slow) = (server.connect(), server.connect());
    db.run(CREATE_EVENTS);
    slow.run(&format!("BEGIN; {}", insert("events", "a")));
    db.run(&insert("events", "b"));
    let outcome = while_waiting(&server, &tail("events", "0, wait => '1 s'"), || {
        slow.run("PREPARE TRANSACTION 'payment'");
    });
    assert!(outcome.unwrap_err().ends_with("(55P03)"));
    slow.refuses(&tail("events", AT_ONCE), BUSY, &["prepared transaction 'payment'"]);

    server.restart("immediate");
    let mut consumer = reader(&server, "events");
    consumer.refuses(&tail("events", AT_ONCE), BUSY, &["prepared transaction 'payment'"]);
    server.connect().run("COMMIT PREPARED 'payment'");
    consumer.gives(&tail("events", AT_ONCE), "a b");
}

#[test]
fn writers_of_descendants_are_awaited() {
    let server = Server::new();
    let (mut db, mut slow) = (server.connect(), server.connect());
    db.run(&format!(
        "{CREATE_TREE}; CREATE TABLE parent (LIKE events INCLUDING ALL); CREATE TABLE heir () INHERITS (parent)"
    ));
    for (followed, written) in [("events", "leaf"), ("parent", "heir")] {
        slow.run(&format!("BEGIN; {}", insert(written, "a")));
        db.run(&insert(followed, "z"));
        let rows = while_waiting(&server, &up_to_horizon(followed), || slow.run("COMMIT"));
        assert_eq!(rows.unwrap(), "a z");
    }
}

#[test]
fn a_writer_of_a_child_that_it_is_still_adding_is_awaited() {
    const LIKE: &str = "CREATE TABLE child (LIKE events INCLUDING ALL)";
    const ATTACH: &str = "ALTER TABLE events ATTACH PARTITION child FOR VALUES IN ('a')";
    let server = Server::with("max_prepared_transactions = 2");
    let (mut db, mut slow) = (server.connect(), server.connect());
    let plain = "CREATE TABLE events (id bigint DEFAULT snowflake_next(), body text)";
    let listed = format!(
        "{plain} PARTITION BY LIST (body); CREATE TABLE z PARTITION OF events FOR VALUES IN ('z')"
    );
    for (beforehand, adding) in [
        (listed.clone(), format!("{LIKE}; {ATTACH}")),
        (format!("{listed}; {LIKE}"), ATTACH.into()),
        (plain.into(), "CREATE TABLE child () INHERITS (events)".into()),
        (format!("{plain}; {LIKE}"), "ALTER TABLE child INHERIT events".into()),
        (
            format!("{plain}; CREATE TABLE middle (LIKE events); {LIKE} INHERITS (middle)"),
            "ALTER TABLE middle INHERIT events".into(),
        ),
    ] {
        db.run(&format!("DROP TABLE IF EXISTS events, child CASCADE; {beforehand}"));
        slow.run(&format!("BEGIN; {adding}; {}", insert("child", "a")));
        db.run(&insert("events", "z"));
        db.refuses(&tail("events", AT_ONCE), BUSY, &[&format!("process {}", slow.pid())]);
        slow.run("PREPARE TRANSACTION 'child'");
        let commit = || slow.run("COMMIT PREPARED 'child'");
        let rows = while_waiting(&server, &up_to_horizon("events"), commit);
        assert_eq!(rows.unwrap(), "a z", "{adding}");
    }
}

#[test]
fn a_writer_of_an_ancestor_is_awaited_before_it_reaches_the_partition() {
    let server = Server::new();
    let (mut db, mut slow) = (server.connect(), server.connect());
    db.run(&format!("{CREATE_TREE}; SELECT pg_advisory_lock(1)"));
    // The ID is drawn first, and the row is routed only when it has its body.
    let stalled = insert("events", "a' || pg_advisory_lock(1) || '");
    let writer = std::thread::spawn(move || slow.run(&stalled));
    db.wait_until("EXISTS (SELECT FROM pg_locks WHERE NOT granted)");
    db.run(&insert("leaf", "b"));
    let unlock = || db.run("SELECT pg_advisory_unlock(1)");
    assert_eq!(while_waiting(&server, &up_to_horizon("leaf"), unlock).unwrap(), "a b");
    writer.join().unwrap();
}

#[test]
fn a_waiting_call_holds_no_lock_against_the_writer_that_it_awaits() {
    let server = Server::new();
    let (mut db, mut slow) = (server.connect(), server.connect());
    db.run(CREATE_TREE);
    db.run(&insert("events", "a"));
    slow.run(&format!("BEGIN; {}", insert("events", "b")));
    db.run(&insert("events", "z"));
    let rows = while_waiting(&server, &tail("events", PATIENTLY), || {
        slow.run(
            "LOCK events NOWAIT; ALTER TABLE branch DETACH PARTITION other_leaf;
             CREATE TABLE new_leaf PARTITION OF branch DEFAULT; INSERT INTO new_leaf (body) VALUES ('y'); COMMIT",
        );
    });
    assert_eq!(rows.unwrap(), "a");
    db.gives(&tail("events", AT_ONCE), "a b y");
}

#[test]
fn nothing_else_holds_it_up() {
    let server = Server::new();
    let mut db = server.connect_with("dbname=template1");
    server.connect().run(&format!("{CREATE_TREE}; CREATE TABLE unrelated (body text, id int)"));
    db.run("CREATE DATABASE twin TEMPLATE postgres");
    let (mut db, mut twin) = (server.connect(), server.connect_with("dbname=twin"));
    let oid = "SELECT 'leaf'::regclass::oid";
    assert_eq!(db.text(oid), twin.text(oid));
    twin.run(&format!("BEGIN; {}", insert("leaf", "a")));
    db.run(&insert("leaf", "b"));

    let mut other = server.connect();
    other.run(&format!(
        "BEGIN; {}; {}; SELECT FROM leaf FOR UPDATE; ANALYZE leaf; SAVEPOINT s; {}; ROLLBACK TO s",
        insert("unrelated", "a"),
        insert("other_leaf", "z"),
        insert("leaf", "c")
    ));
    let mut maintainer = server.connect();
    maintainer.run(
        "BEGIN; CREATE TABLE empty (LIKE events);
         LOCK ONLY events IN SHARE UPDATE EXCLUSIVE MODE",
    );
    db.run(&format!("BEGIN; {}", insert("leaf", "my own")));
    db.gives(&tail("leaf", AT_ONCE), "b my own");
}

#[test]
fn a_vacuum_is_not_awaited() {
    let server = Server::with("vacuum_cost_delay = 100\nvacuum_cost_limit = 1");
    let (mut db, mut vacuum) = (server.connect(), server.connect());
    db.run(&format!(
        "{CREATE_EVENTS}; INSERT INTO events (body) SELECT repeat('a', 1900) FROM generate_series(1, 4000)"
    ));
    let pid = vacuum.pid();
    let vacuum = std::thread::spawn(move || vacuum.refuses("VACUUM events", "57014", &[]));
    db.wait_until("EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'VacuumDelay')");
    assert_ne!(db.text("CALL snowflake_horizon('events', '0')"), "0");
    db.run(&format!("SELECT pg_cancel_backend({pid})"));
    vacuum.join().unwrap();
}
