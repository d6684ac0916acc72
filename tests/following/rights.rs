//! A grant on one function is enough, where default privileges withhold all of them.

use super::*;
use crate::DENIED;
use harness::HOUR_MS;

#[test]
fn a_grant_on_the_routine_that_is_called_is_enough() {
    let server = Server::with_clock(HOUR_MS, "pg_snowflake.on_clock_rollback = error");
    server.connect().run(
        "CREATE ROLE app LOGIN; DO $$ BEGIN CREATE ROLE installer; EXCEPTION WHEN duplicate_object THEN END $$",
    );
    server.connect_with("dbname=template1").run(
        "ALTER DEFAULT PRIVILEGES FOR ROLE postgres, installer REVOKE EXECUTE ON ROUTINES FROM PUBLIC",
    );
    let mut db = server.add_database("strict");
    db.run(&format!("{CREATE_EVENTS}; GRANT SELECT ON events TO app; {}", insert("events", "a")));
    let mut app = server.connect_with("dbname=strict user=app");
    let mut call_with_grant = |routine: &str, call: &str| {
        app.refuses(call, DENIED, &[routine]);
        db.run(&format!("GRANT EXECUTE ON ROUTINE {routine} TO app"));
        let result = app.text(call);
        db.run(&format!("REVOKE EXECUTE ON ROUTINE {routine} FROM app"));
        result
    };
    for (routine, arguments) in
        [("snowflake_next", ""), ("snowflake_nextval", ""), ("snowflake_next_batch", "1")]
    {
        let call = format!("SELECT id > 0 FROM {routine}({arguments}) id");
        assert_eq!(call_with_grant(routine, &call), "t");
    }
    // With the clock behind, generating fails, and following takes another path.
    for offset_ms in [HOUR_MS, 0] {
        server.set_clock(offset_ms);
        assert_eq!(call_with_grant("snowflake_tail", &tail("events", "0")), "a");
        assert_ne!(call_with_grant("snowflake_horizon", HORIZON), "0");
    }
}
