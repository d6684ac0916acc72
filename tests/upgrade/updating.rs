//! `ALTER EXTENSION pg_snowflake UPDATE`.

use crate::definition::{assert_equals_fresh, assert_same, definition};
use crate::files::Machine;
use crate::{
    INSERT_ORDER, NEXT, USERS_OBJECTS, VERSION, assert_users_objects_work, holds_replaced_library,
    loaded, update, update_statement,
};
use harness::{HOUR_MS, Load, Server};

#[test]
fn an_updated_extension_equals_a_fresh_one() {
    for machine in Machine::of_each_release() {
        let server = machine.server("");
        server.connect().next_id();
        machine.install_new_version();
        update(&server);
        assert_equals_fresh(&server);
    }
}

#[test]
fn it_works_under_load_with_users_objects_in_place() {
    for machine in Machine::of_each_release() {
        let mut server = machine.server("lock_timeout = 60s");
        server.connect().run(USERS_OBJECTS);
        machine.install_new_version();
        let loads = [INSERT_ORDER, "SELECT snowflake_from_text(new_code()) FROM recent LIMIT 1"]
            .map(|sql| Load::start(&server, sql));
        let mut in_transaction = server.connect();
        in_transaction.run(&format!("BEGIN; {INSERT_ORDER}; SELECT count(*) FROM recent"));

        update(&server);
        in_transaction.run(&format!("{INSERT_ORDER}; COMMIT"));
        for load in loads {
            load.wait_for_progress();
            load.stop();
        }
        assert_users_objects_work(&mut in_transaction);

        // The database's mark has come through, and is all that is left to keep the order.
        server.stop("fast");
        std::fs::remove_file(server.path("data/pg_snowflake.mark")).unwrap();
        server.set_clock(-HOUR_MS);
        server.start();
        assert_users_objects_work(&mut server.connect());
    }
}

#[test]
fn on_the_old_library_it_says_so_and_changes_nothing() {
    for is_preloaded in [false, true] {
        for machine in Machine::of_each_release() {
            let mut server = machine.server(if is_preloaded {
                "shared_preload_libraries = pg_snowflake"
            } else {
                ""
            });
            let (before, mut db) = (definition(&server), loaded(&server));
            machine.install_new_version();
            if is_preloaded {
                db = server.connect();
            }
            let phrases = ["library of pg_snowflake", "Connect again", "restart the server"];
            db.refuses(&update_statement(), "55000", &phrases);
            assert_same(&definition(&server), &before);
            let last = db.next_id();

            if is_preloaded {
                server.restart("fast");
            }
            update(&server);
            assert!(server.connect().next_id() > last);
        }
    }
}

#[test]
fn a_session_that_outlives_it_gives_the_right_result_or_an_error() {
    for machine in Machine::of_each_release() {
        let server = machine.server("");
        let mut old = loaded(&server);
        old.run(USERS_OBJECTS);
        old.run(
            "CREATE TABLE plain (id bigint PRIMARY KEY DEFAULT snowflake_next());
         PREPARE add AS INSERT INTO plain DEFAULT VALUES RETURNING id; EXECUTE add",
        );
        machine.install_new_version();
        update(&server);
        let mut new = loaded(&server);
        assert!(holds_replaced_library(&mut old) && !holds_replaced_library(&mut new));

        for sql in [NEXT, "SELECT max(id) FROM snowflake_next_batch(5) id", "EXECUTE add"] {
            assert!([new.next_id(), old.number(sql), new.next_id()].is_sorted_by(|a, b| a < b));
        }
        // Each of these gives a new ID, or the session's last.
        let gives_an_id = |call: &str| {
            ["snowflake_next", "snowflake_current", "snowflake_preview"]
                .iter()
                .any(|it| call.contains(it))
        };
        let mut calls = new.sample_calls();
        calls.push("SELECT worker_id, layout, last_id, ids_issued FROM snowflake_status".into());
        calls.push(
            "SELECT * FROM recent WHERE snowflake_time > '2020-01-01' ORDER BY snowflake_time, id"
                .into(),
        );
        // So that both sessions see the same time.
        server.freeze_clock("2040-01-01 00:00:00");
        for call in calls {
            let wanted = new.attempt_sample(&call);
            match old.attempt_sample(&call) {
                Err(error) => assert!(
                    error.starts_with("ERROR")
                        && (wanted.is_err() || error.contains("could not find function")),
                    "{call}\n{error}"
                ),
                Ok(id) if gives_an_id(&call) => {
                    new.gives(&format!("SELECT (snowflake_decode({id})).worker_id"), "1")
                }
                rows => assert_eq!(rows, wanted, "{call}"),
            }
        }
        assert!(old.next_id() < new.next_id());
    }
}

const RIGHTS: &str = "
    SELECT DISTINCT name, grantee::regrole::text, privilege_type FROM (
        SELECT oid::regprocedure::text, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc
        UNION ALL SELECT oid::regclass::text, relacl FROM pg_class) objects (name, acl), aclexplode(acl)
    WHERE name LIKE 'snowflake\\_%' AND name NOT LIKE 'snowflake\\_internal.%' ORDER BY 1, 2, 3";

#[test]
fn users_grants_survive_it_and_a_later_dump() {
    for machine in Machine::of_each_release() {
        let server = machine.server("");
        server.connect().run(
            "CREATE ROLE operator LOGIN;
         GRANT ALL ON ALL FUNCTIONS IN SCHEMA public TO operator;
         GRANT SELECT ON ALL TABLES IN SCHEMA public TO operator;
         GRANT SELECT ON ALL SEQUENCES IN SCHEMA public TO operator;
         REVOKE ALL ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC",
        );
        let before = server.connect().text(RIGHTS);
        machine.install_new_version();
        update(&server);
        let restored = Server::new();
        restored.connect().run("DROP EXTENSION pg_snowflake; CREATE ROLE operator LOGIN");
        restored.psql(&server.run("pg_dump", &[]));

        let object = |right: &str| right.split('|').next().map(String::from);
        for server in [&server, &restored] {
            let after = server.connect().text(RIGHTS);
            let is_released = |right: &&str| before.lines().any(|old| object(old) == object(right));
            assert_same(&after.lines().filter(is_released).collect::<Vec<_>>().join("\n"), &before);
            let mut operator = server.connect_with("user=operator");
            operator.run("SELECT snowflake_advance(snowflake_next())");
            operator.holds("worker_id = 1 FROM snowflake_status");
        }
        server
            .connect()
            .holds("NOT has_function_privilege('public', 'snowflake_nextval()', 'EXECUTE')");
    }
}

#[test]
fn roles_keep_what_they_could_do_where_default_privileges_withhold_new_functions() {
    for machine in Machine::of_each_release() {
        let server = machine.server("");
        server.connect().run(
            "CREATE ROLE app LOGIN IN ROLE pg_monitor; GRANT CREATE ON SCHEMA public TO app;
         ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC",
        );
        machine.install_new_version();
        update(&server);
        let mut app = server.connect_with("user=app");
        app.run(USERS_OBJECTS);
        assert_users_objects_work(&mut app);
        app.holds("max(snowflake_time(id)) IS NOT NULL FROM orders WHERE snowflake_time(id) > now() - '1 day'::interval");
        app.run(
        "CREATE TABLE tickets (id serial PRIMARY KEY); SELECT snowflake_convert('tickets', 'id');
         CREATE TABLE events (id bigint) PARTITION BY RANGE (id);
         SELECT snowflake_create_partitions('events', '2030-01-01', '2030-01-02', '1 day')",
    );
        if machine.release != "0.1.0" {
            app.run("SELECT snowflake_convert_schema('public')");
        }
        app.gives("SELECT * FROM snowflake_check()", "");
    }
}

#[test]
fn it_runs_and_binds_nothing_that_a_role_has_planted() {
    for machine in Machine::of_each_release() {
        let server = machine.server(Server::ROOM_FOR_TRAPS);
        machine.install_new_version();
        server.plant_traps();
        update(&server);
        server.assert_no_trap_ran();
        // DROP OWNED fails if one of our objects has come to depend on a trap.
        server.connect().run("DROP TYPE bait CASCADE; DROP OWNED BY intruder");
        assert_equals_fresh(&server);
    }
}

#[test]
fn it_adopts_nothing_that_a_role_has_made_under_one_of_our_names() {
    for machine in Machine::of_each_release() {
        let server = machine.server("");
        machine.install_new_version();
        let mut db = server.connect();
        let released = db.text(
            "SELECT array_agg(oid::regprocedure::text) FROM pg_proc WHERE proname ~ 'snowflake_'",
        );
        let new_functions = Server::new().connect().text(&format!(
        "SELECT format('FUNCTION %s', oid::regprocedure) FROM pg_proc
         WHERE pronamespace = 'public'::regnamespace AND oid::regprocedure::text <> ALL ('{released}')
           AND 'internal'::regtype <> ALL (proargtypes)"
    ));
        db.run("CREATE ROLE intruder; GRANT CREATE ON DATABASE postgres TO intruder; GRANT CREATE ON SCHEMA public TO intruder");
        let new_schema = db.text("SELECT 'SCHEMA snowflake_internal' WHERE to_regnamespace('snowflake_internal') IS NULL");
        for object in new_functions.lines().chain(new_schema.lines()) {
            let body = if object.starts_with("FUNCTION") {
                "RETURNS integer LANGUAGE sql AS 'SELECT 1'"
            } else {
                ""
            };
            db.run(&format!("SET ROLE intruder; CREATE {object} {body}; RESET ROLE"));
            let error = db.attempt(&update_statement()).expect_err(object);
            assert!(error.contains("snowflake_"), "{object}: {error}");
            db.gives(VERSION, &machine.release);
            db.run(&format!("DROP {object}"));
        }
        update(&server);
    }
}
