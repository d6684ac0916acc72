//! A consumer beside writers that commit out of order.

use super::*;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

fn write(db: &mut Session, writer: usize, turn: usize) {
    db.run("BEGIN");
    match turn % 4 {
        0 => db.run(&insert("events", "a")),
        1 => db.run(&insert("other_leaf", "z")),
        2 => db.run(&format!("SAVEPOINT s; {}; RELEASE s", insert("leaf", "b"))),
        _ => {
            let mut copy = db.client.copy_in("COPY branch (body) FROM STDIN").unwrap();
            copy.write_all(b"c\nx\n").unwrap();
            copy.finish().unwrap();
        }
    }
    db.run(&format!("SELECT pg_sleep({} / 1000.0)", turn * (writer + 1) % 11));
    match turn % 7 {
        0 => db.run("ROLLBACK"),
        1 => {
            db.run(&format!("PREPARE TRANSACTION '{writer}'"));
            db.run(&format!("COMMIT PREPARED '{writer}'"));
        }
        _ => db.run("COMMIT"),
    }
}

/// Asks for the next rows, and says whether there were any.
fn read_on(db: &mut Session, query: &str, seen: &mut Vec<i64>) -> bool {
    let rows = db.text(&query.replace("$1", &seen.last().unwrap_or(&0).to_string()));
    seen.extend(rows.lines().map(|id| id.parse::<i64>().unwrap()));
    !rows.is_empty()
}

#[test]
fn every_committed_row_is_seen_once_where_the_plain_query_loses_some() {
    const TAIL: &str = "SELECT id FROM snowflake_tail(NULL::events, $1, 50, '3 min')";
    const PLAIN: &str = "SELECT id FROM events WHERE id > $1 ORDER BY id";
    let server = Server::with("max_prepared_transactions = 8");
    let mut db = server.connect();
    db.run(CREATE_TREE);
    let mut consumer = reader(&server, "events");
    let (mut followed, mut polled) = (Vec::new(), Vec::new());
    let should_stop = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let writers: Vec<_> = (0..8)
            .map(|writer| {
                let mut db = server.connect();
                scope.spawn(move || (writer..250).for_each(|turn| write(&mut db, writer, turn)))
            })
            .collect();
        scope.spawn(|| {
            while !should_stop.load(Relaxed) {
                read_on(&mut consumer, TAIL, &mut followed);
            }
        });
        while !writers.iter().all(|writer| writer.is_finished()) {
            read_on(&mut db, PLAIN, &mut polled);
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        should_stop.store(true, Relaxed);
    });
    while read_on(&mut consumer, TAIL, &mut followed) {}
    read_on(&mut db, PLAIN, &mut polled);

    let mut all = Vec::new();
    read_on(&mut db, PLAIN, &mut all);
    assert!(followed == all, "{} of {} rows were seen", followed.len(), all.len());
    assert!(polled.len() < all.len(), "the writers never overtook one another");
}
