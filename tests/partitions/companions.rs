//! With pg_cron and pg_partman. Not every version has packages of them, so `make test-cron` runs these.

mod events;

use events::{CREATE_EVENTS, CREATE_OLD, PAGE, on_boxing_day};
use harness::{Server, documented};

#[test]
fn pg_cron_creates_and_drops() {
    let [schedule] = documented(PAGE, "Scheduling", "sql");
    let mut server =
        Server::with("shared_preload_libraries = pg_cron\ncron.use_background_workers = on");
    let mut db = server.connect();
    db.run(&format!(
        "CREATE EXTENSION pg_cron; {CREATE_EVENTS}; {CREATE_OLD}; SELECT snowflake_next()"
    ));
    db.run(&schedule);
    // So as not to wait for the hour.
    db.run("SELECT cron.alter_job(jobid, schedule => '@reboot') FROM cron.job");
    server.restart("fast");
    let mut db = server.connect();
    db.wait_until("count(*) > 0 FROM cron.job_run_details WHERE status IN ('succeeded', 'failed')");
    db.gives("SELECT DISTINCT status FROM cron.job_run_details", "succeeded");
    db.holds("to_regclass('events_old') IS NULL");
    db.run("INSERT INTO events VALUES (DEFAULT), (snowflake_min(now() + '27 days'))");
}

#[test]
fn pg_partman_does_what_the_manual_says() {
    const INSERT: &str = "INSERT INTO events DEFAULT VALUES RETURNING tableoid::regclass";
    let [by_numbers] = documented(PAGE, "pg_partman", "sql");
    let (server, mut db) = on_boxing_day("");
    db.run("CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman");

    db.run("BEGIN; SELECT partman.create_parent('public.events', 'id', 'native', 'daily', p_epoch => 'milliseconds')");
    db.gives(INSERT, "events_default");
    db.refuses("SELECT partman.run_maintenance()", "P0001", &["timestamp out of range"]);
    db.run("ROLLBACK");

    db.run(&by_numbers);
    assert!(db.text(INSERT).starts_with("events_p"));
    db.gives(
        "SELECT DISTINCT snowflake_time(lower(ids)::bigint)::time FROM snowflake_internal.partition_ranges('events')",
        "01:42:54.657",
    );
    server.freeze_clock("2031-01-05 12:00:00");
    db.run("SELECT partman.run_maintenance()");
    db.gives(INSERT, "events_default");
}
