//! The statement around the tail has a snapshot from before the wait.

use super::*;

#[test]
fn the_tail_stops_before_a_row_that_the_statement_around_it_cannot_see() {
    const TAIL: &str = "snowflake_tail(NULL::events, 0, wait => '3 min')";
    let server = Server::new();
    let (mut db, mut slow) = (server.connect(), server.connect());
    db.run(&format!(
        "{CREATE_EVENTS}; CREATE FUNCTION feed() RETURNS SETOF events STABLE LANGUAGE plpgsql
         AS $$ BEGIN RETURN QUERY SELECT * FROM {TAIL}; END $$"
    ));
    for rows in [
        format!("SELECT * FROM {TAIL}"),
        format!("SELECT e.* FROM {TAIL} JOIN events e USING (id)"),
        format!("SELECT * FROM events WHERE id IN (SELECT id FROM {TAIL})"),
        format!("UPDATE events SET body = body WHERE id IN (SELECT id FROM {TAIL}) RETURNING *"),
        "SELECT e.* FROM feed() JOIN events e USING (id)".into(),
    ] {
        let query =
            format!("WITH got AS ({rows}) SELECT string_agg(body, ' ' ORDER BY id) FROM got");
        db.run(&format!("TRUNCATE events; {}", insert("events", "a")));
        slow.run(&format!("BEGIN; {}", insert("events", "b")));
        db.run(&insert("events", "c"));
        assert_eq!(while_waiting(&server, &query, || slow.run("COMMIT")).unwrap(), "a", "{rows}");
        db.gives(&query, "a b c");
    }
}

#[test]
fn a_delete_of_what_the_tail_gives_misses_no_row() {
    let server = Server::new();
    let (mut db, mut slow) = (server.connect(), server.connect());
    db.run(CREATE_EVENTS);
    slow.run(&format!("BEGIN; {}", insert("events", "a")));
    db.run(&insert("events", "b"));
    let take = "WITH taken AS (
                    DELETE FROM events USING snowflake_tail(NULL::events, 0, wait => '3 min') next
                    WHERE events.id = next.id RETURNING next.*)
                SELECT string_agg(body, ' ' ORDER BY id) FROM taken";
    assert_eq!(while_waiting(&server, take, || slow.run("COMMIT")).unwrap(), "");
    db.gives(take, "a b");
}

#[test]
fn a_hidden_row_is_noticed_whatever_else_changes_during_the_wait() {
    let server = Server::new();
    let (mut db, mut slow) = (server.connect(), server.connect());
    db.run("CREATE TABLE events (id bigint DEFAULT snowflake_next(), body text)");
    for (change, max_rows, rows) in [
        ("INSERT INTO events VALUES (30, 'equal')", "NULL", "a b"),
        ("INSERT INTO events VALUES (25, 'late'); DELETE FROM events WHERE id = 10", "NULL", "a b"),
        ("INSERT INTO events VALUES (25, 'late'); DELETE FROM events WHERE id = 10", "3", "a b"),
        ("INSERT INTO events VALUES (35, 'late'); DELETE FROM events WHERE id < 30", "2", "a b"),
        ("INSERT INTO events VALUES (15, 'late')", "2", "a"),
        // A row that is renewed without a pause still appears.
        ("UPDATE events SET id = DEFAULT WHERE id = 20", "NULL", "a b c d"),
    ] {
        db.run(
            "TRUNCATE events; INSERT INTO events VALUES (10, 'a'), (20, 'b'), (30, 'c'), (40, 'd')",
        );
        slow.run(&format!("BEGIN; {change}"));
        let query = tail("events", &format!("0, {max_rows}, '3 min'"));
        assert_eq!(
            while_waiting(&server, &query, || slow.run("COMMIT")).unwrap(),
            rows,
            "{change}"
        );
    }
}

#[test]
fn a_row_of_the_callers_own_transaction_can_be_hidden_too() {
    let server = Server::with("autovacuum = off");
    let mut db = server.connect();
    db.run(&format!("{CREATE_EVENTS}; INSERT INTO events VALUES (10, 'a'), (30, 'c')"));
    db.run(&format!("BEGIN; DECLARE next CURSOR FOR {}", tail("events", "0")));
    db.run("INSERT INTO events VALUES (20, 'b')");
    db.gives("FETCH next", "a");
}
