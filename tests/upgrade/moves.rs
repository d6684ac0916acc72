//! What a release stored opens on the new version, with the clock an hour behind.

use crate::definition::assert_equals_fresh;
use crate::files::{Files, Machine};
use crate::{USERS_OBJECTS, assert_users_objects_work, update};
use harness::{HOUR_MS, Installation, Server, documented};

#[test]
fn its_data_directory_opens() {
    for mode in ["fast", "immediate"] {
        for machine in Machine::of_each_release() {
            let mut server = machine.server("");
            server.add_database("unused");
            server.connect().run(USERS_OBJECTS);
            let last = server.connect().next_id();
            server.stop(mode);
            machine.install_new_version();
            server.set_clock(-HOUR_MS);
            server.start();
            // This database has no mark, so it goes by the file that the release wrote.
            assert!(server.connect_with("dbname=unused").next_id() > last);
            assert_users_objects_work(&mut server.connect());
            update(&server);
            assert_users_objects_work(&mut server.connect());
        }
    }
}

#[test]
fn its_dump_opens() {
    for machine in Machine::of_each_release() {
        let source = machine.server("");
        source.connect().run(USERS_OBJECTS);
        let target = Server::with_clock(-HOUR_MS, "");
        target.connect().run("DROP EXTENSION pg_snowflake");
        target.psql(&source.run("pg_dump", &[]));
        assert_users_objects_work(&mut target.connect());
    }
}

#[test]
fn its_dump_opens_by_the_recipes_after_a_grant_on_all_functions() {
    let [pattern, plain, archive] =
        documented("docs/guides/upgrading.md", "Dumps and pg_upgrade", "sh");
    for machine in Machine::of_each_release() {
        let source = machine.server("");
        let mut db = source.connect();
        db.run(USERS_OBJECTS);
        db.run("CREATE ROLE operator LOGIN; GRANT SELECT ON snowflake_status TO operator");
        let schemas =
            db.text("SELECT concat_ws(', ', 'public', to_regnamespace('snowflake_internal'))");
        db.run(&format!(
            "REVOKE ALL ON ALL ROUTINES IN SCHEMA {schemas} FROM PUBLIC;
             GRANT ALL ON ALL ROUTINES IN SCHEMA {schemas} TO operator"
        ));
        if machine.release == "0.2.0" {
            db.run("GRANT ALL ON TYPE snowflake_internal.holder TO operator");
        }
        let dump = source.run("pg_dump", &[]);
        assert!(dump.contains("FUNCTION public._snowflake_scope("), "{dump}");
        source.run("pg_dump", &["-Fc", "-fshop.dump"]);

        let target = Server::new();
        target.connect().run("CREATE ROLE operator LOGIN");
        target.write("shop.sql", dump);
        target.write("shop.dump", std::fs::read(source.path("shop.dump")).unwrap());
        for recipe in [&plain, &archive] {
            target.run("createdb", &["shop"]);
            target.run("sh", &["-c", &format!("{pattern}{recipe}")]);
            assert_users_objects_work(&mut target.connect_with("dbname=shop"));
            let mut operator = target.connect_with("dbname=shop user=operator");
            operator.run("SELECT snowflake_advance(snowflake_next())");
            operator.holds("worker_id = 1 FROM snowflake_status");
            operator.holds(
                "bool_and(has_function_privilege('public', oid, 'EXECUTE')) FROM pg_proc
                 WHERE pronamespace = 'snowflake_internal'::regnamespace",
            );
            target.run("dropdb", &["--force", "shop"]);
        }
    }
}

#[test]
fn its_dump_keeps_its_layout() {
    for machine in Machine::of_each_release() {
        let source = machine.server("pg_snowflake.layout = sonyflake");
        let decode = format!("SELECT snowflake_decode({})", source.connect().next_id());
        let target = Server::new();
        target.psql(&source.run("pg_dump", &[]));
        target.connect().gives(&decode, &source.connect().text(&decode));
    }
}

#[test]
fn pg_upgrade_takes_it_to_a_server_that_has_only_the_new_version() {
    for machine in Machine::of_each_release_in("SNOWFLAKE_RELEASED_UPGRADE_FROM") {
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
}

/// Before 18 only the library can be elsewhere.
#[test]
fn after_the_update_pg_upgrade_finds_files_that_are_outside_the_installation() {
    let machine = Machine::of("0.2.0");
    let mut old = Server::initialized(machine.installation.clone()).ready("");
    old.connect().run(USERS_OBJECTS);
    machine.install_new_version();
    update(&old);
    let has_control_path = old.connect().major_version() >= 18;
    old.stop("fast");

    let installed = Files::of(&machine.installation);
    let move_out = |file: &std::path::Path, name: &str| {
        old.write(name, std::fs::read(file).unwrap());
        std::fs::remove_file(file).unwrap();
    };
    move_out(&installed.library, "pg_snowflake.so");
    let mut paths = format!("dynamic_library_path = '{}:$libdir'\n", old.host());
    if has_control_path {
        old.run("mkdir", &["extension"]);
        for name in installed.script_names() {
            move_out(&installed.scripts.join(&name), &format!("extension/{name}"));
        }
        paths += &format!("extension_control_path = '{}:$system'", old.host());
    }
    let mut new = Server::initialized(machine.installation.clone());
    old.configure(&paths);
    new.configure(&format!("{paths}\npg_snowflake.worker_id = 1"));
    let bindir = machine.installation.0.to_str().unwrap();
    let upgrade = ["-b", bindir, "-d", &old.path("data"), "-Ddata", "-N"];
    new.run("pg_upgrade", &[&upgrade[..], &["--check"]].concat());
    new.run("pg_upgrade", &upgrade);
    new.start();
    assert_users_objects_work(&mut new.connect());
}
