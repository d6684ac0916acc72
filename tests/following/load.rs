//! Consumers beside writers that commit out of order.

use super::*;
use std::io::Write;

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

/// Each new row gets a row in `details`, in the same transaction.
const CREATE_DETAILS: &str = "
    CREATE TABLE details (id bigint PRIMARY KEY);
    CREATE FUNCTION add_details() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO details VALUES (NEW.id); RETURN NULL; END';
    CREATE TRIGGER details AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION add_details();
    CREATE INDEX ON events (body, id)";

fn ids(db: &mut Session, query: &str) -> Vec<i64> {
    db.text(query).lines().map(|id| id.parse().unwrap()).collect()
}

/// All that `query` gives, until the writers are done and it gives no more. Its `$1` is the cursor,
/// and its `$2` the horizon.
fn follow(mut db: Session, query: &str, is_writing: impl Fn() -> bool) -> Vec<i64> {
    let (mut seen, mut cursor) = (Vec::new(), 0);
    loop {
        let was_writing = is_writing();
        let horizon =
            query.contains("$2").then(|| db.number("CALL snowflake_horizon('events', '3 min')"));
        let query = query.replace("$1", &cursor.to_string());
        let rows = ids(&mut db, &query.replace("$2", &horizon.unwrap_or(0).to_string()));
        if rows.is_empty() && !was_writing {
            return seen;
        }
        cursor = horizon.or(rows.last().copied()).unwrap_or(cursor);
        seen.extend(rows);
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

#[test]
fn every_committed_row_is_seen_once_where_the_plain_query_loses_some() {
    const TAIL: &str = "snowflake_tail(NULL::events, $1, 50, '3 min')";
    const SETTLED: &str = "WHERE id > $1 AND id <= $2";
    let server = Server::with("max_prepared_transactions = 8");
    let mut db = server.connect();
    db.run(&format!("{CREATE_TREE}; {CREATE_DETAILS}"));
    let queries = [
        "SELECT id FROM events WHERE id > $1 ORDER BY id".to_string(),
        format!("SELECT id FROM {TAIL}"),
        format!("SELECT id FROM {TAIL} JOIN details USING (id) ORDER BY id"),
        format!("SELECT id FROM events JOIN details USING (id) {SETTLED} ORDER BY id"),
        format!("SELECT id FROM events {SETTLED} AND body = 'b' ORDER BY id"),
    ];
    let writers: Vec<_> = (0..8)
        .map(|writer| {
            let mut db = server.connect();
            std::thread::spawn(move || (writer..200).for_each(|turn| write(&mut db, writer, turn)))
        })
        .collect();
    let is_writing = || !writers.iter().all(|writer| writer.is_finished());
    let [polled, alone, joined, joined_to_horizon, filtered] = std::thread::scope(|scope| {
        let consumers = queries.each_ref().map(|query| {
            let db = server.connect();
            scope.spawn(move || follow(db, query, is_writing))
        });
        consumers.map(|consumer| consumer.join().unwrap())
    });
    writers.into_iter().for_each(|writer| writer.join().unwrap());

    let all = ids(&mut db, "SELECT id FROM events ORDER BY id");
    for (name, seen) in [("tail", alone), ("joined tail", joined), ("horizon", joined_to_horizon)] {
        assert!(seen == all, "{name}: {} of {} rows were seen", seen.len(), all.len());
    }
    assert!(filtered == ids(&mut db, "SELECT id FROM events WHERE body = 'b' ORDER BY id"));
    assert!(polled.len() < all.len(), "the writers never overtook one another");
}
