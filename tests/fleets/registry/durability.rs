//! A grant that a caller may use is one that the registry will remember.

use super::{Request, minute_from_now};
use crate::DENIED;
use harness::{HOUR_MS, Installation, Server, documented, eventually};

const NODES: &str = "SELECT * FROM snowflake_registry.nodes ORDER BY 1, 2";

/// The role `fleet` may lease in `source`, a database whose pool has several nodes.
fn survives_dump_and_restore(registry: &Server, source: &str) {
    let mut db = registry.connect_with(&format!("dbname={source}"));
    let request = minute_from_now(&mut db);
    let request = Request { until: request.from + HOUR_MS, ..request };
    db.run("SELECT snowflake_registry.remove_nodes('(,)', '[9,9]'); CREATE ROLE stranger LOGIN");
    let held = request.send(&mut db);
    registry.run("pg_dump", &["-Fc", "-fdump", source]);
    registry.run("createdb", &["restored"]);
    registry.run("pg_restore", &["--exit-on-error", "-drestored", "dump"]);

    registry.connect_with("dbname=restored").gives(NODES, &db.text(NODES));
    let mut holder = registry.connect_with("dbname=restored user=fleet");
    assert_eq!(request.extending(held).send(&mut holder).from, held.until + 1);
    registry.connect_with("dbname=restored user=stranger").refuses(&request.sql(), DENIED, &[]);
}

#[test]
fn a_dump_carries_the_layout_the_pool_the_grants_and_the_rights() {
    survives_dump_and_restore(&Server::registry(), "postgres");
}

#[test]
fn an_ordinary_role_can_run_the_script_where_no_extension_can_be_installed() {
    let [install] = documented("docs/guides/leases.md", "On a managed service", "sh");
    let mut registry = Server::initialized(Installation::under_test());
    registry.start();
    registry.psql(
        "CREATE ROLE keeper LOGIN; CREATE ROLE fleet LOGIN; CREATE DATABASE ids OWNER keeper",
    );
    let extensions = format!("{}/extension", registry.run("pg_config", &["--sharedir"]));
    let install = install.replace("host=registry.internal", "user=keeper");
    registry.run("sh", &["-c", &format!("cd '{extensions}' && {install}")]);
    let mut keeper = registry.connect_with("dbname=ids user=keeper");
    keeper.run(
        "SELECT snowflake_registry.add_nodes('twitter', '(,)', '(,)');
         GRANT EXECUTE ON PROCEDURE snowflake_registry.lease TO fleet",
    );
    keeper.gives("SELECT extname FROM pg_extension", "plpgsql");
    survives_dump_and_restore(&registry, "ids");
}

#[test]
fn a_grant_survives_a_crash_though_the_caller_commits_asynchronously() {
    let mut registry = Server::registry();
    registry.reload("synchronous_commit = off\nwal_writer_delay = 10s");
    let mut db = registry.connect();
    for _ in 0..5 {
        minute_from_now(&mut db).send(&mut db);
    }
    registry.restart("immediate");
    registry.connect().gives("SELECT count(holder) FROM snowflake_registry.nodes", "5");
}

#[test]
fn a_cancelled_wait_for_the_standby_warns_even_a_caller_that_hides_warnings() {
    let registry = Server::registry();
    registry.require_standby("absent");
    let (mut admin, mut db) = (registry.connect(), registry.connect_with("user=fleet"));
    // The checkpointer is the process that makes the setting take effect.
    admin.run("CHECKPOINT");
    db.run("SET client_min_messages = error; SET synchronous_commit = off");
    let caller = std::thread::spawn(move || {
        minute_from_now(&mut db).send(&mut db);
        db.notices()
    });
    eventually("the wait for the standby", || {
        assert!(!caller.is_finished(), "the grant did not wait");
        let cancel =
            "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
        admin.text(cancel) == "t"
    });
    assert!(caller.join().unwrap().contains("WARNING: canceling wait for synchronous replication"));
}
