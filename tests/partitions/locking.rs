//! Whom the partition functions wait for, and whom they hold up.

use super::{CREATE_EVENTS, CREATE_OLD, create};
use harness::{Server, Session};
use std::thread::{JoinHandle, spawn};

const CREATE_USERS: &str = "CREATE TABLE users (n int PRIMARY KEY);
                            ALTER TABLE events ADD FOREIGN KEY (n) REFERENCES users";

/// The table has one expired partition, and lacks one partition.
fn with_work_to_do() -> (Server, Session) {
    let server = Server::new();
    let mut db = server.connect();
    db.run(&format!("{CREATE_EVENTS}; {CREATE_OLD}; SELECT snowflake_next()"));
    (server, db)
}

const WORK: &str =
    "SELECT action FROM snowflake_maintain_partitions('events', '50 years', '0', '0')";

/// Returns once the call is seen waiting in the given way.
fn start_work(server: &Server, wait_event: &str) -> JoinHandle<String> {
    let (mut worker, mut watcher) = (server.connect(), server.connect());
    let pid = worker.pid();
    let work = spawn(move || worker.text(WORK));
    watcher.wait_until(&format!(
        "wait_event = '{wait_event}' FROM pg_stat_activity WHERE pid = {pid}"
    ));
    work
}

#[test]
fn two_runs_take_turns() {
    let (server, mut db) = with_work_to_do();
    db.gives(&format!("BEGIN; {WORK}"), "created\ndropped");
    let second = start_work(&server, "relation");
    db.run("COMMIT");
    assert_eq!(second.join().unwrap(), "");
}

#[test]
fn it_retries_and_lets_the_application_by_meanwhile() {
    // The first blocks the drop, and the second the creating.
    for blocker in ["TABLE events", "INSERT INTO users VALUES (1)"] {
        let (server, mut db) = with_work_to_do();
        db.run(CREATE_USERS);
        db.run(&format!("BEGIN; {blocker}"));
        let mut application = server.connect();
        let work = start_work(&server, "PgSleep");
        application.run("SET lock_timeout = '60s'; INSERT INTO users VALUES (2); TABLE events");
        // Had the write needed the call to end, the call would have given up.
        db.run("COMMIT");
        assert_eq!(work.join().unwrap(), "created\ndropped");
    }
}

#[test]
fn securing_that_never_gets_its_lock_leaves_the_creating_done() {
    const KEEP_ALL: &str =
        "SELECT action FROM snowflake_maintain_partitions('events', '50 years', '0')";
    let (server, mut db) = with_work_to_do();
    db.run("ALTER TABLE events ENABLE ROW LEVEL SECURITY; SET statement_timeout = '100s'");
    let mut reader = server.connect();
    reader.run("BEGIN; TABLE events");
    db.gives(KEEP_ALL, "created\nnot secured");
    assert!(db.notices().contains("WARNING: partition public.events_old was not secured"));
    reader.run("COMMIT");
    db.gives(KEEP_ALL, "secured");
}

#[test]
fn a_drop_that_never_gets_its_lock_leaves_the_creating_done() {
    let (server, mut db) = with_work_to_do();
    let mut reader = server.connect();
    reader.run("BEGIN; TABLE events");
    db.run(
        "CREATE SEQUENCE attempts; CREATE FUNCTION tally() RETURNS event_trigger LANGUAGE plpgsql
             AS $$ BEGIN PERFORM nextval('attempts'); END $$;
         CREATE EVENT TRIGGER tally ON ddl_command_start WHEN TAG IN ('DROP TABLE') EXECUTE FUNCTION tally()",
    );
    db.gives(&format!("SET statement_timeout = '100s'; {WORK}"), "created\nnot dropped");
    db.gives("SELECT currval('attempts')", "10");
    assert_eq!(
        db.notices().matches("WARNING: partition public.events_old was not dropped").count(),
        1
    );
    db.run("INSERT INTO events DEFAULT VALUES");
    db.gives("SHOW lock_timeout", "0");

    db.run("SET statement_timeout = '9s'");
    db.gives(&format!("DO $$ BEGIN PERFORM pg_sleep(3); END $$; {WORK}"), "not dropped");
    db.gives("SELECT currval('attempts')", "11");
}

#[test]
fn a_timeout_in_mid_drop_leaves_the_creating_done_but_a_cancel_does_not() {
    let (server, mut db) = with_work_to_do();
    db.run(
        "CREATE FUNCTION stall() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(600); END $$;
         CREATE EVENT TRIGGER stall ON sql_drop EXECUTE FUNCTION stall()",
    );
    let mut worker = server.connect();
    let pid = worker.pid();
    let work = spawn(move || worker.refuses(WORK, "57014", &["user request"]));
    db.wait_until(&format!("wait_event = 'PgSleep' FROM pg_stat_activity WHERE pid = {pid}"));
    db.run(&format!("SELECT pg_cancel_backend({pid})"));
    work.join().unwrap();

    // On a busy machine, a short timeout can run out before the drop begins.
    let mut timeouts = [1, 4, 16, 64].into_iter();
    let done = timeouts.find_map(|seconds| {
        db.run(&format!("SET statement_timeout = '{seconds}s'"));
        db.attempt(WORK).ok()
    });
    assert_eq!(done.as_deref(), Some("created\nnot dropped"));
    db.run("RESET statement_timeout; INSERT INTO events DEFAULT VALUES; TABLE events_old");
}

#[test]
fn a_row_that_reaches_the_default_partition_in_mid_call_is_no_error() {
    let (server, mut db) = with_work_to_do();
    db.run(
        "CREATE TABLE rest PARTITION OF events DEFAULT;
         CREATE FUNCTION stall() RETURNS event_trigger LANGUAGE plpgsql
             AS $$ BEGIN WHILE NOT EXISTS (TABLE rest) LOOP PERFORM pg_sleep(0.02); END LOOP; END $$;
         CREATE EVENT TRIGGER stall ON ddl_command_start EXECUTE FUNCTION stall()",
    );
    let work = start_work(&server, "PgSleep");
    db.run("INSERT INTO events DEFAULT VALUES");
    assert_eq!(work.join().unwrap(), "not created\ndropped");
}

#[test]
fn creating_that_never_gets_its_lock_fails_and_drops_nothing() {
    let (server, mut db) = with_work_to_do();
    db.run("CREATE TABLE rest PARTITION OF events DEFAULT");
    let mut reader = server.connect();
    reader.run("BEGIN; TABLE rest");
    db.refuses(WORK, "55P03", &["30 attempts"]);
    db.run("TABLE events_old");
}

#[test]
fn a_partition_that_is_being_detached_is_spared() {
    let (server, mut db) = with_work_to_do();
    let mut reader = server.connect();
    reader.run("BEGIN; TABLE events");
    db.run("SET lock_timeout = '100ms'");
    db.refuses("ALTER TABLE events DETACH PARTITION events_old CONCURRENTLY", "55P03", &[]);
    reader.run("COMMIT");
    db.gives(WORK, "created");
}

#[test]
fn attaching_waits_for_writers_at_the_other_end_of_a_foreign_key() {
    let (server, mut db) = with_work_to_do();
    db.run(&format!(
        "{CREATE_USERS}; CREATE TABLE notes (event bigint REFERENCES events); SET lock_timeout = '50ms'"
    ));
    let (mut writer, call) = (server.connect(), create("events", "2070-01-01", "2070-01-02", "1d"));
    for write in ["INSERT INTO users VALUES (1)", "INSERT INTO notes VALUES (NULL)"] {
        writer.run(&format!("BEGIN; {write}"));
        db.refuses(&call, "55P03", &[]);
        writer.run("ROLLBACK");
    }
    writer.run(
        "BEGIN; TABLE users; TABLE notes; INSERT INTO events VALUES (snowflake_min('2020-01-05'))",
    );
    db.gives(&call, "events_p20700101");
}
