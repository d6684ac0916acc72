//! The ways to call `snowflake_horizon`. Its waits and refusals are tested with the tail's.

use super::*;
use postgres::types::Type;

#[test]
fn it_is_the_last_settled_id_and_never_null() {
    let server = Server::new();
    let (mut db, mut slow) = (server.connect(), server.connect());
    db.run(&format!(
        "{CREATE_EVENTS}; ALTER TABLE events ADD version bigint DEFAULT snowflake_next()"
    ));
    db.gives(HORIZON, "0");
    slow.run(&format!("BEGIN; {}", insert("events", "a")));
    db.gives(HORIZON, "0");
    let last = db.text(&insert("events", "b"));
    db.refuses("CALL snowflake_horizon('events', '0')", BUSY, &[]);
    slow.run("COMMIT");
    reader(&server, "events").gives(HORIZON, &last);
    let version = db.text("SELECT max(version) FROM events");
    db.gives("CALL snowflake_horizon('events', col => ' Version')", &version);
}

#[test]
fn psql_drivers_and_plpgsql_can_call_it() {
    let server = Server::new();
    let mut db = server.connect();
    let last = db.number(&format!("{CREATE_EVENTS}; {}", insert("events", "a")));
    assert_eq!(server.psql(&format!("{HORIZON} \\gset\nSELECT :horizon;")), last.to_string());

    assert_eq!(db.client.query_one(HORIZON, &[]).unwrap().get::<_, i64>("horizon"), last);
    for string in [Type::TEXT, Type::VARCHAR] {
        let call = "CALL snowflake_horizon($1, col => $2)";
        let rows = db.client.query_typed(call, &[(&"events", string.clone()), (&"id", string)]);
        assert_eq!(rows.unwrap()[0].get::<_, i64>(0), last);
    }

    for call in [
        "CALL snowflake_horizon('events', horizon => result)",
        "EXECUTE 'CALL snowflake_horizon(''events'')' INTO result",
    ] {
        db.run(&format!(
            "CREATE OR REPLACE FUNCTION f(OUT result bigint) LANGUAGE plpgsql AS $$ BEGIN {call}; END $$"
        ));
        assert_eq!(db.number("SELECT f()"), last);
        // Its later queries would have the caller's old snapshot.
        db.refuses("ALTER FUNCTION f STABLE; SELECT f()", "0A000", &["non-volatile"]);
    }
}
