//! Only the server's own, valid values are ever used, although the library loads late.

use crate::{INVALID, NEXT, NOT_READY, OUT_OF_RANGE};
use harness::Server;

const NODE: &str = "SELECT datacenter_id, worker_id FROM snowflake_decode(snowflake_next())";
const UNKNOWN: &str = "42704";
const DATACENTER_9: &str = "pg_snowflake.datacenter_id = 9";

#[test]
fn the_hint_for_a_missing_worker_works_in_a_new_session() {
    let server = Server::with("pg_snowflake.worker_id = ''");
    let error = server.connect().refuses(NEXT, NOT_READY, &["pg_snowflake.worker_id is not set"]);
    let hint = error.split_once("Run: ").unwrap().1.split_once(" or set").unwrap().0;
    assert_eq!(server.psql(&format!("{hint} SELECT snowflake_next() > 0")), "t\nt");
    server.connect().gives("SHOW pg_snowflake.worker_id", "random");
}

#[test]
fn no_connection_role_or_database_changes_the_node() {
    let server = Server::with(DATACENTER_9);
    server.add_database("other");
    server.connect().run(
        "CREATE ROLE clerk LOGIN; ALTER ROLE clerk SET pg_snowflake.datacenter_id = 3;
         ALTER DATABASE other SET pg_snowflake.datacenter_id = 3",
    );
    for options in ["options='-c PG_snowflake.datacenter_id=3'", "user=clerk", "dbname=other"] {
        let mut db = server.connect_with(options);
        db.refuses(NODE, NOT_READY, &["pg_snowflake.datacenter_id cannot be set for a role"]);
        server.reload("");
        db.refuses(NODE, NOT_READY, &["pg_snowflake.datacenter_id"]);
    }
    server.connect().gives(NODE, "9|1");
}

#[test]
fn set_changes_nothing() {
    let server = Server::with(DATACENTER_9);
    for set in ["SET", "BEGIN; SET LOCAL"] {
        let mut db = server.connect();
        db.run(&format!("{set} pg_snowflake.datacenter_id = 3"));
        db.gives(NODE, "9|1");
        db.run("ROLLBACK; RESET ALL");
        db.gives(NODE, "9|1");
        db.refuses("SET pg_snowflake.datacenter_id = 3", "55P02", &[]);
    }
}

#[test]
fn a_default_never_stands_in_for_an_invalid_value() {
    let server = Server::with(DATACENTER_9);
    let mut old = server.connect();
    old.gives(NODE, "9|1");

    server.reload("pg_snowflake.datacenter_id = nine");
    old.gives(NODE, "9|1");
    server.connect().refuses(NODE, INVALID, &["pg_snowflake.datacenter_id", "\"nine\""]);

    server.reload("pg_snowflake.datacenter_id = 99");
    for db in [&mut old, &mut server.connect()] {
        db.refuses(NODE, OUT_OF_RANGE, &["pg_snowflake.datacenter_id 99", "0 to 31"]);
    }

    // This one was at its default, which is no valid value to fall back on.
    server.reload("pg_snowflake.datacenter_id = 8\npg_snowflake.layout = discrod");
    old.refuses(NODE, INVALID, &["pg_snowflake.layout", "\"discrod\""]);
    server.reload("pg_snowflake.layout = twitter");
    old.gives(NODE, "8|1");
}

#[test]
fn an_invalid_value_is_refused_when_preloaded_too() {
    let server =
        Server::with("shared_preload_libraries = pg_snowflake\npg_snowflake.datacenter_id = nine");
    server.connect().refuses(NODE, INVALID, &["pg_snowflake.datacenter_id"]);
}

#[test]
fn a_reload_that_is_on_its_way_is_awaited() {
    let server = Server::with("pg_snowflake.worker_id = ''");
    let mut db = server.connect();
    server.configure("pg_snowflake.worker_id = 6");
    db.refuses(NEXT, NOT_READY, &["is not set"]);
    // Within one query, so that the backend has no chance to reload between the statements.
    db.gives(&format!("SELECT pg_reload_conf(); {NODE}"), "t\n0|6");
}

#[test]
fn ids_rise_across_a_change_of_node() {
    let server = Server::with_clock(0, "pg_snowflake.worker_id = 20");
    server.freeze_clock("2040-01-01 00:00:00");
    let mut db = server.connect();
    let mut last = db.next_id();
    for worker in [3, 31, 0] {
        server.reload(&format!("pg_snowflake.worker_id = {worker}"));
        let id = db.next_id();
        assert!(id > last);
        assert_eq!(id >> 12 & 31, worker);
        last = id;
    }
}

#[test]
fn the_library_can_load_in_the_middle_of_a_parallel_query() {
    let server = Server::with(
        "pg_snowflake.layout = mastodon\nparallel_setup_cost = 0\nparallel_tuple_cost = 0
         min_parallel_table_scan_size = 0",
    );
    server.connect().run(
        "CREATE TABLE posts AS SELECT 65536000::bigint id FROM generate_series(1, 100000); ANALYZE posts;
         CREATE FUNCTION late_time(id bigint) RETURNS timestamptz LANGUAGE plpgsql PARALLEL SAFE
         AS 'BEGIN RETURN snowflake_time(id); END'",
    );
    let query = "SELECT min(late_time(id)), max(late_time(id)) FROM posts";
    assert!(server.connect().text(&format!("EXPLAIN {query}")).contains("Gather"));
    for participation in ["on", "off"] {
        let mut db = server.connect();
        db.run(&format!("SET parallel_leader_participation = {participation}"));
        db.gives(query, "1970-01-01 00:00:01+00|1970-01-01 00:00:01+00");
    }
}

#[test]
fn a_server_with_an_unknown_name_does_not_begin_until_it_is_fixed_and_reloaded() {
    for preload in ["", "shared_preload_libraries = pg_snowflake"] {
        let server = Server::with(&format!("{preload}\ninclude_if_exists = '../node.conf'"));
        server.write("node.conf", "pg_snowflake.datacenter = 3");
        server.reload("");
        let mut db = server.connect();
        let phrases = [
            "\"pg_snowflake.datacenter\"",
            "node.conf\", line 1",
            "meant pg_snowflake.datacenter_id",
        ];
        for call in [NEXT, "SELECT snowflake_next_batch(1)", "SELECT snowflake_advance(1)"] {
            db.refuses(call, UNKNOWN, &phrases);
        }
        server.write("node.conf", "pg_snowflake.datacenter_id = 3");
        db.refuses(NEXT, NOT_READY, &["pg_snowflake.datacenter_id", "has not loaded"]);
        server.reload("");
        db.gives(NODE, "3|1");

        // A server that has begun goes on, as PostgreSQL does.
        server.reload("pg_snowflake.max_drfit = 0");
        server.connect().gives(NODE, "3|1");
    }
}

#[test]
fn an_unknown_name_is_found_at_a_start_and_on_the_command_line() {
    for preload in ["", "shared_preload_libraries = pg_snowflake"] {
        let mut server = Server::with(preload);
        server.stop("fast");
        server.start_with(&["-c", "pg_snowflake.Datacenter=3"]);
        server.connect().refuses(
            NEXT,
            UNKNOWN,
            &["command line", "meant pg_snowflake.datacenter_id"],
        );
        server.configure("pg_snowflake.layuot = discord");
        server.restart("fast");
        server.connect().refuses(NEXT, UNKNOWN, &["meant pg_snowflake.layout"]);
    }
}

#[test]
fn an_awaited_reload_lets_no_default_stand_in_and_changes_nothing_else() {
    for (line, phrase) in [("datacenter_id = '3x'", "\"3x\""), ("layout = discrod", "\"discrod\"")]
    {
        let server = Server::with("pg_snowflake.worker_id = ''");
        let mut db = server.connect();
        server.configure(&format!("pg_snowflake.worker_id = 1\npg_snowflake.{line}"));
        db.refuses(&format!("SELECT pg_reload_conf(); {NODE}"), INVALID, &[phrase]);
        db.refuses(NODE, INVALID, &[phrase]);
        db.gives("SELECT is_called FROM snowflake_layout_shape", "f");
    }
    let server = Server::with("pg_snowflake.worker_id = ''");
    let mut db = server.connect();
    server.configure("pg_snowflake.worker_id = 1\nwork_mem = 7MB");
    db.gives(
        "SELECT pg_reload_conf(), snowflake_next() > 0, current_setting('work_mem')",
        "t|t|4MB",
    );
}

#[test]
fn a_call_that_no_reload_would_fix_does_not_wait_for_one() {
    for (line, sqlstate) in [
        ("worker_id = ''", NOT_READY),
        ("worker_id = 99", OUT_OF_RANGE),
        ("layout = discrod", INVALID),
    ] {
        let server = Server::with(&format!("pg_snowflake.{line}"));
        let mut db = server.connect();
        // At a second each, these would outlast the timeout many times over.
        db.run(&format!(
            "SET statement_timeout = '2min';
             DO $$ BEGIN FOR n IN 1..500 LOOP
                 BEGIN PERFORM snowflake_next(); ASSERT false; EXCEPTION WHEN SQLSTATE '{sqlstate}' THEN NULL; END;
             END LOOP; END $$"
        ));
    }
}

#[test]
fn a_line_that_postgresql_cannot_parse_lets_no_default_stand_in() {
    for line in [
        "pg_snowflake.layout = epoch=2024-01-01 time=41 worker=10 sequence=12",
        "pg_snowflake.node.datacenter_id = 3",
        "include 'missing.conf'",
    ] {
        for worker in ["''", "1"] {
            let server = Server::with(&format!(
                "pg_snowflake.worker_id = {worker}\ninclude_if_exists = '../node.conf'"
            ));
            let mut db = server.connect();
            server.write("node.conf", format!("pg_snowflake.worker_id = 1\n{line}\n"));
            for reload in ["SELECT pg_reload_conf();", ""] {
                db.refuses(&format!("{reload} {NEXT}"), "F0000", &["node.conf\", line 2"]);
            }
            server.write("node.conf", format!("pg_snowflake.worker_id = 1\n{DATACENTER_9}"));
            server.reload("");
            db.gives(NODE, "9|1");

            server.write("node.conf", line);
            server.reload("");
            server.connect().gives(NODE, "9|1");
        }
    }
}

#[test]
fn a_name_that_becomes_misspelt_does_not_move_a_running_server_to_the_default() {
    for (preload, right, wrong, node) in [
        ("", DATACENTER_9, "pg_snowflake.datacenter = 9", "9|1"),
        (
            "shared_preload_libraries = pg_snowflake",
            DATACENTER_9,
            "pg_snowflak.datacenter_id = 9",
            "9|1",
        ),
        ("", "pg_snowflake.layout = discord", "pg_snowflake.layuot = discord", "0|1"),
    ] {
        let server = Server::with(&format!("{preload}\ninclude_if_exists = '../node.conf'"));
        let load = |line: &str| {
            server.write("node.conf", line);
            server.reload("");
        };
        load(right);
        let mut db = server.connect();
        db.gives(NODE, node);
        load(wrong);
        db.refuses(NEXT, UNKNOWN, &[]);
        server.add_database("other").refuses(NEXT, UNKNOWN, &[]);
        load(right);
        db.gives(NODE, node);
        // To remove the line is to ask for the default.
        load("");
        server.connect_with("dbname=other").gives(NODE, "0|1");
    }
}

#[test]
fn names_are_checked_where_the_server_reads_them() {
    let mut server = Server::new();
    server.stop("fast");
    server.run("mkdir", &["parts"]);
    server.write("outside.conf", "include 'data/postgresql.conf'\ninclude_dir 'parts'");
    for (file, other) in [
        ("parts/node.conf", "data/postgresql.auto.conf"),
        ("data/postgresql.auto.conf", "parts/node.conf"),
    ] {
        server.write(file, "PG_Snowflake.DataCenter = 9");
        server.write(other, "");
        server.start_with(&["-c", &format!("config_file={}", server.path("outside.conf"))]);
        server.connect().refuses(NEXT, UNKNOWN, &[file]);
        server.write(file, "PG_Snowflake.DataCenter_ID = 9");
        server.reload("");
        server.connect().gives(NODE, "9|1");
        server.stop("fast");
    }
}
