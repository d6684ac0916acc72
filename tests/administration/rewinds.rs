//! Tools that replace a server's mark or its settings, or leave them behind.

use super::{OPERATIONS, shell};
use crate::{CREATE_ORDERS, INSERT_ORDER, INSERT_ORDERS, NEXT, NOT_READY};
use harness::{HOUR_MS, Installation, Server, documented};

/// Gives an ID of an hour from now, and stops the server with its clock set back by two hours.
fn issue_and_stop(server: &mut Server) -> i64 {
    server.set_clock(HOUR_MS);
    let id = server.connect().number(INSERT_ORDER);
    server.stop("fast");
    server.set_clock(-HOUR_MS);
    id
}

/// The first ID after a start. It must be above those that the data still holds.
fn first_id(server: &mut Server) -> i64 {
    server.start();
    let mut db = server.connect();
    db.wait_until("NOT pg_is_in_recovery()");
    db.gives("SELECT count(*) FROM orders", "200");
    let id = db.next_id();
    db.holds(&format!("max(id) < {id} FROM orders"));
    id
}

#[test]
fn a_rewound_server_forgets_lost_ids_unless_its_mark_is_kept() {
    let [keeping] = documented(OPERATIONS, "pg_rewind and delta restores", "sh");
    let plain = keeping.lines().find(|line| line.starts_with("pg_rewind")).unwrap();
    for (script, remembers) in [(plain, false), (&keeping, true)] {
        let mut old = Server::with_clock(0, "wal_keep_size = 64MB");
        old.connect().run(&format!("{CREATE_ORDERS}; {INSERT_ORDERS}"));
        let mut new = old.standby();
        new.configure("pg_snowflake.worker_id = 2");
        new.start();
        new.catch_up_with(&old);
        new.promote();
        new.connect().run("CHECKPOINT");
        let lost = issue_and_stop(&mut old);

        let script = script.replace("pg_rewind", "pg_rewind --no-sync");
        shell(&old, &format!("NEW_PRIMARY='{}'\n{script}", new.conninfo()));
        assert_eq!(first_id(&mut old) > lost, remembers);
        old.connect().gives("SELECT worker_id FROM snowflake_status", "2");
    }
}

#[test]
fn a_restore_over_the_data_directory_forgets_lost_ids() {
    let mut server = Server::with_clock(0, "");
    server.connect().run(&format!("{CREATE_ORDERS}; {INSERT_ORDERS}"));
    let backup = server.base_backup();
    let lost = issue_and_stop(&mut server);
    // A delta restore has this result, and copies less to get it.
    shell(&server, &format!("rm -r data; cp -a {} data", backup.path("data")));
    assert!(first_id(&mut server) < lost);
}

#[test]
fn pg_upgrade_leaves_alter_system_and_the_servers_mark_behind() {
    let [set_worker] = documented(OPERATIONS, "pg_upgrade", "sql");
    let mut old = Server::initialized(Installation::named_by("SNOWFLAKE_UPGRADE_FROM"));
    old.start();
    old.psql(&format!("CREATE EXTENSION pg_snowflake; {set_worker}"));
    let last = old.connect().next_id();

    let mut new = old.upgrade(Installation::under_test());
    assert!(!std::fs::exists(new.path("data/pg_snowflake.mark")).unwrap());
    new.set_clock(-HOUR_MS);
    new.start();
    let mut db = new.connect();
    db.refuses(NEXT, NOT_READY, &["pg_snowflake.worker_id is not set"]);
    db.holds("bool_or(severity = 'error' AND problem LIKE '%worker_id%') FROM snowflake_check()");
    new.psql(&set_worker);
    assert!(db.next_id() > last);
}
