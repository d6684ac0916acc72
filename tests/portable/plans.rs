//! The planner takes the layout for a constant, and no plan may outlive it.

use harness::{Server, Session};

/// Each call, with `@` where a layout can be given.
const READINGS: &str = "
    SELECT snowflake_time(id@), snowflake_decode(id@), snowflake_during(id, '[2010-01-01,2012-01-01)'@),
           snowflake_min('2030-01-01'@), snowflake_max('2030-01-01'@),
           snowflake_compose('2030-01-01', 0, 1, 1@) FROM t";

#[track_caller]
fn assert_reads_as(db: &mut Session, layout: &str) {
    let expected = db.text(&READINGS.replace('@', &format!(", '{layout}'")));
    db.gives("EXECUTE readings", &expected);
}

#[test]
fn a_prepared_statement_follows_a_restore_and_a_new_layout() {
    let server = Server::portable(None);
    let (mut db, mut admin) = (server.owner(), server.owner());
    admin.run("CREATE DATABASE source");
    let mut source = server.connect_with("user=app dbname=source");
    source.install_portable();
    source.run("SELECT snowflake_configure(worker_id => 2, layout => 'discord')");
    source.next_id();
    let dump = ["--data-only", "--table=ids.snowflake_layout_*", "source"];
    let restore = server.run("pg_dump", &dump);
    db.run("CREATE TABLE t AS SELECT 4198401::bigint AS id");
    db.run(&format!("PREPARE readings AS {}", READINGS.replace('@', "")));

    for has_generated in [false, true] {
        admin.run("SELECT snowflake_reset(true)");
        admin.run(&format!("SELECT snowflake_next() WHERE {has_generated}"));
        db.run("DISCARD PLANS");
        assert_reads_as(&mut db, "twitter");
        server.psql(&restore);
        assert_reads_as(&mut db, "discord");
    }

    admin.run("SELECT snowflake_reset(true)");
    admin.next_id();
    db.run("DISCARD PLANS; BEGIN");
    assert_reads_as(&mut db, "twitter");
    db.run("SELECT snowflake_reset(true); SELECT snowflake_configure(layout => 'tsid')");
    assert_reads_as(&mut db, "tsid");
}

#[test]
fn no_function_is_called_for_a_row_once_the_layout_is_stored() {
    let server = Server::portable(None);
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t AS SELECT snowflake_next_batch(1000) AS id; SET track_functions = 'all'",
    );
    db.run(
        "BEGIN; SELECT max(snowflake_time(id)), max(snowflake_time(id, 'epoch=2020-01-01')) FROM t
         WHERE snowflake_during(id, '[2020-01-01,)')",
    );
    db.holds("max(calls) < 100 FROM pg_stat_xact_user_functions");
}
