//! What rewriting a query on `snowflake_time(id)` must leave as it was.

use super::{CREATE_EVENTS, assert_reads_at_most, explain};
use crate::{INVALID, OUT_OF_RANGE};
use harness::{Server, Session};

const LAST_HOUR: &str = "SELECT * FROM plain WHERE snowflake_time(id) > '2030-01-10 23:00Z'";

#[test]
fn no_write_takes_a_row_whose_id_is_invalid() {
    let server = Server::with("pg_snowflake.layout = js53");
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t (id bigint PRIMARY KEY, n int); CREATE TABLE one AS SELECT now() moment;
         INSERT INTO t VALUES (-1), (0), (snowflake_min(now() + '1y')), (1::bigint << 53)",
    );
    for remember in ["", "SELECT snowflake_next()"] {
        db.run(remember);
        for time in ["snowflake_time(id)", "snowflake_time(id, 'js53')"] {
            for (condition, count) in [
                ("@ < now()", 1),
                ("@ > now()", 1),
                ("NOT @ > now()", 1),
                ("@ <= 'infinity'", 2),
                ("@ >= '-infinity'", 2),
                ("@ < now() OR @ > now()", 2),
                ("@::date < 'infinity'", 2),
                ("@::date > '-infinity'", 2),
                ("id IN (SELECT id FROM t WHERE @ < now() LIMIT 5)", 1),
                ("@ < now() AND NOT EXISTS (SELECT FROM one WHERE moment IS NULL)", 1),
            ] {
                for write in ["DELETE FROM t", "UPDATE t SET n = 1"] {
                    let write = format!("{write} WHERE {}", condition.replace('@', time));
                    let taken = db.text(&format!("BEGIN; {write} RETURNING id >> 53; ROLLBACK"));
                    assert_eq!(taken, vec!["0"; count].join("\n"), "{write}");
                }
            }
            for write in [
                "DELETE FROM t WHERE id NOT IN (SELECT id FROM t WHERE @ > now())",
                "DELETE FROM t WHERE NOT EXISTS (SELECT FROM one WHERE @ > moment)",
                "DELETE FROM t WHERE id IN (SELECT id FROM t EXCEPT SELECT id FROM t WHERE @ > now())",
                "DELETE FROM t WHERE id < (SELECT max(id) FROM t WHERE @ < now())",
                "DELETE FROM t WHERE id IN (SELECT id FROM t ORDER BY @ LIMIT 1)",
                "DELETE FROM t WHERE id NOT IN (SELECT id FROM t WHERE id < 1 ORDER BY @ DESC LIMIT 1)",
                "DELETE FROM t WHERE (@ > now()) IS NOT TRUE",
                "WITH kept AS MATERIALIZED (SELECT id FROM t WHERE @ > now()),
                      gone AS (DELETE FROM t WHERE id <> ALL (TABLE kept)) SELECT",
                "MERGE INTO t USING (SELECT id other FROM t LEFT JOIN one ON @ > moment WHERE moment IS NULL) s
                 ON id = other WHEN MATCHED THEN DELETE",
            ] {
                db.refuses(&write.replace('@', time), OUT_OF_RANGE, &["snowflake ID"]);
            }
        }
    }
}

#[test]
fn a_bad_layout_is_still_an_error() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t (id bigint PRIMARY KEY); INSERT INTO t VALUES (1);
         SET plan_cache_mode = force_generic_plan;
         PREPARE it(text) AS SELECT * FROM t WHERE snowflake_time(id, $1) < now()",
    );
    db.refuses("EXECUTE it('twiter')", INVALID, &["twiter"]);
    db.refuses("SELECT * FROM t WHERE snowflake_time(id, 'twiter') < now()", INVALID, &["twiter"]);
    db.gives("EXECUTE it(NULL)", "");
    // What is LEAKPROOF may not show its arguments in an error.
    db.holds(
        "num_nonnulls(_snowflake_bound(now(), '<', 'secret'), _snowflake_bound(now(), 'secret'),
                      _snowflake_bound(now(), 'date <'),
                      _snowflake_bound(now(), '<', 'twitter' || repeat(' ', 100000)),
                      _snowflake_bound(date '5874897-12-31', '>'), _snowflake_bound(date '5874897-12-31', 'date >'),
                      _snowflake_bound(date '4714-11-24 BC', 'date <')) = 0",
    );
}

#[test]
fn the_key_serves_under_row_level_security() {
    let server = Server::new();
    let mut db = server.connect();
    db.run("DROP EXTENSION pg_snowflake; ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC");
    db.run(&format!("CREATE EXTENSION pg_snowflake; {CREATE_EVENTS}"));
    db.run(
        "CREATE ROLE tenant; GRANT ALL ON plain, sliced TO tenant;
         GRANT EXECUTE ON FUNCTION snowflake_time(bigint), snowflake_time(bigint, text) TO tenant;
         ALTER TABLE plain ENABLE ROW LEVEL SECURITY; CREATE POLICY even ON plain USING (n % 2 = 0);
         ALTER TABLE sliced ENABLE ROW LEVEL SECURITY;
         CREATE POLICY recent ON sliced USING (snowflake_time(id) > '2030-01-10 23:00Z');
         INSERT INTO plain VALUES (-1, 1); SET ROLE tenant;
         CREATE TEMPORARY TABLE shifts AS
             SELECT timestamptz '2030-01-05 12:00Z' began, timestamp '2030-01-05 13:00' ended;
         ANALYZE shifts",
    );
    assert_reads_at_most(&mut db, 60, "TABLE sliced");
    for time in ["snowflake_time(id)", "snowflake_time(id, 'twitter')"] {
        for (query, most, answer) in [
            ("SELECT count(*) FROM plain WHERE @ < timestamp '2030-01-01 01:00'", 61, "30"),
            ("SELECT count(*) FROM plain WHERE @::date <= '2030-01-01'", 1441, "720"),
            ("SELECT count(*) FROM shifts JOIN plain ON @ BETWEEN began AND ended", 62, "31"),
            ("SELECT min(@) FROM plain", 2, "2030-01-01 00:00:00+00"),
        ] {
            let query = query.replace('@', time);
            assert_reads_at_most(&mut db, most, &query);
            db.gives(&query, answer);
        }
    }
}

#[test]
fn a_users_function_of_the_same_name_is_left_alone() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    db.run(
        "CREATE SCHEMA mine; CREATE FUNCTION mine.snowflake_time(bigint) RETURNS timestamptz
             LANGUAGE plpgsql STABLE AS 'BEGIN RETURN ''2000-01-01''; END'",
    );
    db.holds(
        "count(*) = 59 FROM plain
         WHERE mine.snowflake_time(id) < '2001-01-01' AND snowflake_time(id) > '2030-01-10 23:00Z'",
    );
    db.run("DROP EXTENSION pg_snowflake CASCADE");
    db.holds("count(*) = 14400 FROM plain WHERE mine.snowflake_time(id) < '2001-01-01'");
}

fn is_rewritten(db: &mut Session, query: &str) -> bool {
    explain(db, query).1 < 100
}

#[test]
fn the_setting_turns_it_off_wherever_it_is_made() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(&format!("{CREATE_EVENTS}; PREPARE cached AS {LAST_HOUR}"));
    let queries = [
        "EXECUTE cached",
        "SELECT max(snowflake_time(id)) FROM plain",
        "SELECT * FROM plain ORDER BY snowflake_time(id) LIMIT 1",
    ];
    for is_on in [true, false, true] {
        db.run(&format!("SET pg_snowflake.plan_time_queries = {is_on}"));
        assert_eq!(queries.map(|query| is_rewritten(&mut db, query)), [is_on; 3]);
    }
    let mut unloaded = server.connect();
    unloaded.run("SET pg_snowflake.plan_time_queries = off");
    assert!(!is_rewritten(&mut unloaded, LAST_HOUR));
    for owner in ["ROLE postgres", "DATABASE postgres"] {
        db.run(&format!("ALTER {owner} SET pg_snowflake.plan_time_queries = off"));
        let mut fresh = server.connect();
        assert!(!is_rewritten(&mut fresh, LAST_HOUR));
        assert_eq!(fresh.notices(), "");
        db.run(&format!("ALTER {owner} RESET ALL"));
    }
}

#[test]
fn another_extensions_hook_runs_whichever_is_loaded_first() {
    let server = Server::new();
    server.connect().run(CREATE_EVENTS);
    server.write("other.so", harness::built_mock("hook"));
    let other = format!("LOAD '{}'", server.path("other.so"));
    for loads in [other.clone(), format!("LOAD 'pg_snowflake'; {other}")] {
        let mut db = server.connect();
        db.run(&format!("LOAD 'plpgsql'; {loads}"));
        assert!(is_rewritten(&mut db, LAST_HOUR));
        let calls = || server.log().matches("another hook saw").count();
        let before = calls();
        db.run(&format!("{LAST_HOUR}; TABLE plain LIMIT 1"));
        assert_eq!(calls(), before + 4);
    }
}
