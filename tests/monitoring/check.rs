//! `snowflake_check()`.

use crate::{DENIED, NEXT};
use harness::{DAY_MS, HOUR_MS, Server, Session};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

const MARK: &str = "data/pg_snowflake.mark";

#[track_caller]
fn assert_finds(db: &mut Session, expected: &[(&str, &str)]) {
    let rows = db.text("SELECT severity, problem, hint <> '' FROM snowflake_check()");
    assert_eq!(rows.lines().count(), expected.len(), "{rows}");
    for (row, (severity, phrase)) in rows.lines().zip(expected) {
        assert!(row.starts_with(severity) && row.contains(phrase) && row.ends_with("|t"), "{rows}");
    }
}

#[test]
fn it_is_for_pg_monitor_and_changes_nothing() {
    let server = Server::new();
    let mut db = server.connect();
    db.run("CREATE ROLE clerk LOGIN; CREATE ROLE watcher LOGIN IN ROLE pg_monitor");
    server.connect_with("user=clerk").refuses("SELECT snowflake_check()", DENIED, &[]);
    assert_finds(
        &mut server.connect_with("user=watcher options='-c default_transaction_read_only=on'"),
        &[],
    );
    db.gives("SELECT ids_issued, is_called FROM snowflake_status, snowflake_layout_shape", "0|f");
    assert!(!fs::exists(server.path(MARK)).unwrap());
}

#[test]
fn its_error_is_the_one_that_a_call_gets() {
    type Fault = fn(&Server);
    let faults: [Fault; 10] = [
        |server| server.reload("pg_snowflake.worker_id = 99"),
        |server| server.reload("pg_snowflake.worker_id = ''"),
        |server| server.reload("pg_snowflake.worker_id = lease"),
        |server| server.reload("pg_snowflake.max_drift = soon"),
        |server| server.reload("pg_snowflake.layout = discord"),
        |server| server.freeze_clock("2039-01-01 00:00:00"),
        |server| server.freeze_clock("2090-01-01 00:00:00"),
        |server| server.write(MARK, "PGSNOWFL"),
        |server| fs::set_permissions(server.path(MARK), Permissions::from_mode(0o400)).unwrap(),
        |server| server.connect().run("ALTER SEQUENCE snowflake_mark SET UNLOGGED"),
    ];
    for fault in faults {
        let server = Server::with_clock(0, "");
        server.freeze_clock("2040-01-01 00:00:00");
        server.connect().next_id();
        server.freeze_clock("2040-01-01 00:00:05");
        fault(&server);
        let mut db = server.connect();
        let problem = db.text("SELECT problem FROM snowflake_check() WHERE severity = 'error'");
        let error = db.attempt(NEXT).unwrap_err();
        assert_eq!(error.lines().next().unwrap(), format!("ERROR: {problem}"));
    }
}

#[test]
fn it_foresees_the_next_restart() {
    for (line, phrase) in [
        ("pg_snowflake.datacenter = 3", "after a restart: unknown setting"),
        ("pg_snowflake.worker_id = one", "after a restart: invalid setting"),
        ("pg_snowflake.layout = discord", "after a restart: pg_snowflake.layout is"),
    ] {
        let mut server = Server::new();
        let mut db = server.connect();
        db.next_id();
        server.configure(line);
        assert_finds(&mut db, &[("error", phrase)]);
        db.next_id();
        server.restart("fast");
        assert!(server.connect().attempt(NEXT).is_err());
    }
}

#[test]
fn it_finds_a_line_with_which_the_server_would_not_start() {
    let server = Server::new();
    let mut db = server.connect();
    db.next_id();
    server.configure("pg_snowflake.datacenter_id = 3 4");
    assert_finds(&mut db, &[("error", "after a restart: the server's configuration has an error")]);
}

#[test]
fn on_a_standby_it_foresees_the_promotion() {
    let primary = Server::new();
    let mut standby = primary.standby();
    standby.configure("pg_snowflake.worker_id = 2");
    standby.set_clock(0);
    standby.start();
    primary.connect().next_id();
    standby.catch_up_with(&primary);
    let mut db = standby.connect();
    assert_finds(&mut db, &[]);
    standby.set_clock(-HOUR_MS);
    assert_finds(&mut db, &[("warning", "behind")]);
    standby.set_clock(-2 * DAY_MS);
    assert_finds(&mut db, &[("error", "behind this database's sequence snowflake_mark")]);
}

#[test]
fn it_warns_of_the_clock_and_of_the_layouts_end() {
    let server = Server::with_clock(0, "");
    let mut db = server.connect();
    server.freeze_clock("2080-01-01 00:00:00");
    db.next_id();
    assert_finds(&mut db, &[("warning", "runs out of IDs at 2080-07-10")]);
    server.freeze_clock("2079-12-31 23:00:00");
    assert_finds(&mut db, &[("warning", "3600000 milliseconds behind"), ("warning", "runs out")]);
}

#[test]
fn it_does_not_wait_for_a_locked_mark() {
    let server = Server::new();
    let mut holder = server.connect();
    holder.run("BEGIN; ALTER SEQUENCE snowflake_mark SET UNLOGGED");
    assert_finds(&mut server.connect(), &[("warning", "is locked")]);
}

#[test]
fn another_roles_value_is_an_error_only_while_it_stops_that_role() {
    let mut server = Server::new();
    let problem = "pg_snowflake.worker_id is set for role clerk";
    server.connect().run("CREATE ROLE clerk; ALTER ROLE clerk SET pg_snowflake.worker_id = 3");
    assert_finds(&mut server.connect(), &[("warning", problem)]);

    server.connect().run("ALTER ROLE clerk LOGIN");
    assert!(server.connect_with("user=clerk").attempt(NEXT).is_err());
    assert_finds(&mut server.connect(), &[("error", problem)]);

    server.configure("shared_preload_libraries = '$libdir/pg_snowflake'");
    server.restart("fast");
    server.connect_with("user=clerk").next_id();
    assert_finds(&mut server.connect(), &[("warning", problem)]);
}

#[test]
fn it_logs_nothing_of_an_optional_file_that_is_missing() {
    let server = Server::with("include_if_exists = 'absent.conf'");
    let (mut db, before) = (server.connect(), server.log());
    assert_finds(&mut db, &[]);
    db.run("DO $$ BEGIN RAISE LOG 'still logging'; END $$");
    let added = server.log().split_off(before.len());
    assert!(!added.contains("absent.conf") && added.contains("still logging"), "{added}");
}
