//! What the check knows of the registry before a server needs it.

use harness::{Server, Session};

#[track_caller]
fn await_error(server: &Server, db: &mut Session, cause: &str) {
    // A reload makes the worker ask at once.
    server.reload("");
    db.wait_until(&format!(
        "severity = 'error' AND hint ~ '{cause}.*as of [0-9]+ s ago' FROM snowflake_check()"
    ));
}

#[test]
fn a_standby_and_an_idle_primary_foresee_a_refusal_and_take_no_node() {
    let mut registry = Server::registry();
    let primary = Server::with(&registry.lease_settings());
    let mut standby = primary.standby();
    standby.start();
    let rules = std::fs::read_to_string(registry.path("data/pg_hba.conf")).unwrap();
    for server in [&standby, &primary] {
        let mut db = server.connect();
        registry.stop("fast");
        await_error(server, &mut db, "connection to server");
        registry.start();

        let mut admin = registry.connect();
        registry.write("data/pg_hba.conf", format!("local all fleet scram-sha-256\n{rules}"));
        registry.reload("");
        await_error(server, &mut db, "password");
        registry.write("data/pg_hba.conf", &rules);
        registry.reload("");

        admin.run("REVOKE EXECUTE ON PROCEDURE snowflake_registry.lease FROM fleet");
        await_error(server, &mut db, "permission denied");
        admin.run("GRANT EXECUTE ON PROCEDURE snowflake_registry.lease TO fleet");

        admin.run("SELECT snowflake_registry.remove_nodes('(,)', '(,)')");
        await_error(server, &mut db, "no free node");
        admin.run("SELECT snowflake_registry.add_nodes('twitter', '(,)', '(,)')");

        server.configure("pg_snowflake.layout = discord");
        await_error(server, &mut db, "layout is \"twitter");
        server.reload("pg_snowflake.layout = twitter");
        db.wait_until("count(*) = 0 FROM snowflake_check()");
        admin.gives("SELECT count(holder) FROM snowflake_registry.nodes", "0");
    }
    standby.promote();
    standby.connect().next_id();
}

#[test]
fn a_registry_that_is_read_only_is_found_though_libpq_accepts_it() {
    let registry = Server::registry();
    registry.reload("default_transaction_read_only = on");
    let server =
        Server::with(&registry.lease_settings().replace("user=", "target_session_attrs=any user="));
    await_error(&server, &mut server.connect(), "registry is read-only");
}

#[test]
fn the_first_check_says_that_it_has_no_answer_yet() {
    let registry = Server::registry();
    let server = Server::with(&registry.lease_settings());
    let (mut db, _stalled) = (server.connect(), registry.stall());
    db.gives("SELECT * FROM snowflake_check()", "");
    assert!(db.notices().contains("check again"));
}
