//! The registry's own upgrade, between holders with either library.

use crate::definition::{assert_same, objects_of};
use crate::files::{Files, Machine};
use crate::{NEXT, holds_replaced_library, loaded};
use harness::{Load, Server, documented};

const USERS_SET_UP: &str = "
    SELECT snowflake_registry.add_nodes('twitter', '[1,2]', '(,)');
    GRANT EXECUTE ON PROCEDURE snowflake_registry.lease TO fleet;
    GRANT SELECT ON snowflake_registry.nodes TO fleet;
    GRANT EXECUTE ON FUNCTION snowflake_registry.withhold_nodes TO PUBLIC;
    CREATE VIEW holders AS SELECT holder FROM snowflake_registry.nodes";

/// The documented command, with the script of whichever version is installed.
fn run_script(machine: &Machine, registry: &Server, database: &str) {
    let [command] = documented("docs/guides/leases.md", "On a managed service", "sh");
    let (command, _) = command.split_once("pg_snowflake_registry--").unwrap();
    let command = command
        .replace("host=registry.internal dbname=ids", &format!("user=keeper dbname={database}"));
    let version = registry.connect().text(
        "SELECT default_version FROM pg_available_extensions WHERE name = 'pg_snowflake_registry'",
    );
    let scripts = Files::of(&machine.installation).scripts;
    let command = format!("cd {scripts:?} && {command}pg_snowflake_registry--{version}.sql");
    registry.run("sh", &["-c", &command]);
}

/// Each has had a lease extended, or got a new one, since this was called.
fn wait_for_renewals(holders: &[Server]) {
    for holder in holders {
        let mut db = holder.connect();
        let held = db.text("SELECT lease_until FROM snowflake_status");
        db.wait_until(&format!("lease_until > '{held}'::timestamptz + '1s' FROM snowflake_status"));
    }
}

#[test]
fn it_is_upgraded_while_old_and_new_holders_lease() {
    let [update] = documented("docs/guides/upgrading.md", "The registry", "sql");
    for (release, is_extension) in
        [("0.2.0", true), ("0.2.0", false), ("0.3.0", true), ("0.3.0", false)]
    {
        let machine = Machine::of(release);
        let mut registry = Server::initialized(machine.installation.clone());
        registry.start();
        registry.psql("CREATE ROLE keeper LOGIN; CREATE ROLE fleet LOGIN");
        let as_keeper = |database| registry.connect_with(&format!("user=keeper dbname={database}"));
        let install = |database| {
            registry.run("createdb", &["--owner=keeper", database]);
            match is_extension {
                true => as_keeper(database).run("CREATE EXTENSION pg_snowflake_registry"),
                false => run_script(&machine, &registry, database),
            }
            as_keeper(database).run(USERS_SET_UP);
        };
        install("ids");

        let settings = registry.lease_settings().replace("dbname=postgres", "dbname=ids")
            + "pg_snowflake.lease_duration = 1s\nshared_preload_libraries = pg_snowflake";
        // Today's library needs a registry of 0.3.0 or later.
        let newest =
            if release == "0.2.0" { machine.server(&settings) } else { Server::with(&settings) };
        let holders = [machine.server(&settings), newest];
        let idle_old_holder = machine.server(&settings);
        let loads = holders.each_ref().map(|holder| Load::start(holder, NEXT));
        wait_for_renewals(&holders);

        machine.install_new_version();
        install("fresh");
        let mut keeper = as_keeper("ids");
        keeper.run("CREATE TEMPORARY TABLE before AS TABLE snowflake_registry.nodes");
        // The second time changes nothing.
        for _ in 0..2 {
            match is_extension {
                true => keeper.run(&update),
                false => run_script(&machine, &registry, "ids"),
            }
            assert_same(&objects_of(&registry, "ids"), &objects_of(&registry, "fresh"));
        }
        keeper.gives(
            "SELECT count(*), bool_and(now.granted_until >= before.granted_until)
             FROM before JOIN snowflake_registry.nodes now USING (datacenter_id, worker_id)",
            "64|t",
        );

        wait_for_renewals(&holders);
        for load in loads {
            load.stop();
        }
        let mut old = loaded(&idle_old_holder);
        assert!(holds_replaced_library(&mut old));
        old.holds("datacenter_id IN (1, 2) FROM snowflake_decode(snowflake_next())");

        // A dump leaves out rights that an update has recorded as the extension's own.
        registry.run(
            "sh",
            &["-c", "createdb restored && pg_dump ids | psql -vON_ERROR_STOP=1 restored"],
        );
        registry.connect_with("dbname=restored").holds(
            "has_function_privilege('fleet', 'snowflake_registry.lease'::regproc, 'EXECUTE')",
        );
    }
}

#[test]
fn one_that_is_too_old_is_named_and_serves_once_it_is_upgraded() {
    let [update] = documented("docs/guides/upgrading.md", "The registry", "sql");
    let machine = Machine::of("0.2.0");
    let old = machine.server("");
    old.connect().run(&format!(
        "CREATE EXTENSION pg_snowflake_registry; CREATE ROLE fleet LOGIN; {USERS_SET_UP}"
    ));
    let server = Server::with(&old.lease_settings());
    let mut db = server.connect();
    db.refuses(NEXT, "55000", &["has no lease", "the registry is older than version 0.3.0"]);
    machine.install_new_version();
    old.connect().run(&update);
    db.wait_until("count(*) = 0 FROM snowflake_check()");
    db.holds("datacenter_id IN (1, 2) FROM snowflake_decode(snowflake_next())");
}

#[test]
fn its_dump_opens() {
    let machine = Machine::of("0.2.0");
    let source = machine.server("");
    source.connect().run(&format!(
        "CREATE EXTENSION pg_snowflake_registry; CREATE ROLE fleet; {USERS_SET_UP};
         GRANT ALL ON ALL ROUTINES IN SCHEMA snowflake_registry TO pg_monitor;
         SELECT snowflake_registry.withhold_nodes('1 hour')"
    ));
    let target = Server::new();
    target.connect().run("CREATE ROLE fleet");
    target.psql(&source.run("pg_dump", &[]));
    let nodes = "SELECT datacenter_id, worker_id, state, granted_until, layout
                 FROM snowflake_registry.nodes ORDER BY 1, 2";
    target.connect().gives(nodes, &source.connect().text(nodes));
}
