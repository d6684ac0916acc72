//! What 0.1.0 stored opens on the new version, with the clock an hour behind.

use crate::definition::assert_equals_fresh;
use crate::files::Machine;
use crate::{USERS_OBJECTS, assert_users_objects_work, update};
use harness::{HOUR_MS, Installation, Server};

#[test]
fn its_data_directory_opens() {
    for mode in ["fast", "immediate"] {
        let machine = Machine::released();
        let mut server = machine.server("");
        server.add_database("unused");
        server.connect().run(USERS_OBJECTS);
        let last = server.connect().next_id();
        server.stop(mode);
        machine.install_new_version();
        server.set_clock(-HOUR_MS);
        server.start();
        // This database has no mark, so it goes by the file that 0.1.0 wrote.
        assert!(server.connect_with("dbname=unused").next_id() > last);
        assert_users_objects_work(&mut server.connect());
        update(&server);
        assert_users_objects_work(&mut server.connect());
    }
}

#[test]
fn its_dump_opens() {
    let machine = Machine::released();
    let source = machine.server("");
    source.connect().run(USERS_OBJECTS);
    let target = Server::with_clock(-HOUR_MS, "");
    target.connect().run("DROP EXTENSION pg_snowflake");
    target.psql(&source.run("pg_dump", &[]));
    assert_users_objects_work(&mut target.connect());
}

#[test]
fn its_dump_opens_after_a_grant_on_all_functions() {
    let machine = Machine::released();
    let source = machine.server("");
    source.connect().run(
        "REVOKE ALL ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC;
         GRANT ALL ON ALL FUNCTIONS IN SCHEMA public TO pg_monitor",
    );
    let dump = source.run("pg_dump", &[]);
    assert!(dump.contains("FUNCTION public._snowflake_scope("), "{dump}");
    let target = Server::new();
    target.psql(&dump);
    let mut db = target.connect();
    db.run("SET ROLE pg_monitor; SELECT snowflake_advance(snowflake_next())");
    db.refuses("SELECT _snowflake_scope('pg_class', 'oid')", "0A000", &["retired"]);
}

#[test]
fn its_dump_keeps_its_layout() {
    let machine = Machine::released();
    let source = machine.server("pg_snowflake.layout = sonyflake");
    let decode = format!("SELECT snowflake_decode({})", source.connect().next_id());
    let target = Server::new();
    target.psql(&source.run("pg_dump", &[]));
    target.connect().gives(&decode, &source.connect().text(&decode));
}

#[test]
fn pg_upgrade_takes_it_to_a_server_that_has_only_the_new_version() {
    let machine = Machine::named_by("SNOWFLAKE_RELEASED_UPGRADE_FROM");
    let old = Server::initialized(machine.installation.clone()).ready("");
    old.connect().run(USERS_OBJECTS);
    let mut new = old.upgrade(Installation::under_test());
    new.configure("pg_snowflake.worker_id = 1");
    new.set_clock(-HOUR_MS);
    new.start();
    assert_users_objects_work(&mut new.connect());
    update(&new);
    assert_users_objects_work(&mut new.connect());
    new.connect().run("DROP TABLE orders CASCADE; DROP VIEW health; DROP FUNCTION new_code");
    assert_equals_fresh(&new);
}
