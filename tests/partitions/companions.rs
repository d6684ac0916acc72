//! With pg_cron and pg_partman. Not every version has packages of them, so `make test-cron` runs these.

mod events;

use events::{CREATE_EVENTS, PAGE, on_boxing_day};
use harness::{Server, documented};

#[test]
fn pg_cron_creates_and_drops() {
    let [schedule] = documented(PAGE, "Scheduling", "sql");
    let mut server =
        Server::with("shared_preload_libraries = pg_cron\ncron.use_background_workers = on");
    let mut db = server.connect();
    db.run(&format!(
        "CREATE EXTENSION pg_cron; {CREATE_EVENTS}; SELECT snowflake_next();
         SELECT snowflake_create_partitions('events', now() - interval '100 days', now(), '1 month')"
    ));
    let oldest = db.text("SELECT min(inhrelid::regclass::text) FROM pg_inherits WHERE inhparent = 'events'::regclass");
    db.run(&schedule);
    // So as not to wait for the hour.
    db.run("SELECT cron.alter_job(jobid, schedule => '@reboot') FROM cron.job");
    server.restart("fast");
    let mut db = server.connect();
    db.wait_until("count(*) > 0 FROM cron.job_run_details WHERE status IN ('succeeded', 'failed')");
    db.gives("SELECT DISTINCT status FROM cron.job_run_details", "succeeded");
    db.holds(&format!("to_regclass('{oldest}') IS NULL"));
    db.run("INSERT INTO events VALUES (DEFAULT), (snowflake_min(now() + '27 days'))");
}

#[test]
fn pg_partman_does_what_the_manual_says() {
    const INSERT: &str = "INSERT INTO events DEFAULT VALUES RETURNING tableoid::regclass";
    let (server, mut db) = on_boxing_day("");
    db.run("CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman");

    db.run("BEGIN; SELECT partman.create_parent('public.events', 'id', 'native', 'daily', p_epoch => 'milliseconds')");
    db.gives(INSERT, "events_default");
    db.refuses("SELECT partman.run_maintenance()", "P0001", &["timestamp out of range"]);
    db.run("ROLLBACK");

    db.run(
        "SELECT partman.create_parent('public.events', 'id', 'native',
             (snowflake_min('2026-01-02 00:00 UTC') - snowflake_min('2026-01-01 00:00 UTC'))::text,
             p_start_partition => snowflake_min(now())::text)",
    );
    assert!(db.text(INSERT).starts_with("events_p"));
    server.freeze_clock("2031-01-05 12:00:00");
    db.run("SELECT partman.run_maintenance()");
    db.gives(INSERT, "events_default");
}
