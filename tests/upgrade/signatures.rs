//! What a program or an installed extension of a release names is still there.

use crate::files::Machine;
use crate::update;
use harness::Session;

const RELEASED_ROUTINES: &str = "
    CREATE VIEW routines AS SELECT * FROM pg_proc
    WHERE oid::regprocedure::text ~ '^snowflake_([a-z_]+[(]|registry[.][a-z]|internal[.](convert|widen)_step[(])'";

const SIGNATURES: &str = "
    SELECT format('%s.%s(%s) %s', pronamespace::regnamespace, proname, pg_get_function_arguments(oid),
                  pg_get_function_result(oid))
    FROM routines
    UNION ALL
    SELECT format('%s %s %s %s', attrelid::regclass, attnum, attname, atttypid::regtype) FROM pg_attribute
    WHERE attrelid::regclass::text IN ('snowflake_status', 'snowflake_registry.nodes')";

/// With each number of arguments, by position and by name, and typed or as bare literals.
const CALLS: &str = "
    SELECT DISTINCT format('%s.%s(%s)', pronamespace::regnamespace, proname, (
        SELECT string_agg(concat(CASE WHEN is_named THEN quote_ident(proargnames[n]) || ' => ' END, 'NULL',
                                 CASE WHEN proargtypes[n - 1] = 'anyelement'::regtype THEN '::pg_database'
                                      WHEN is_typed THEN '::' || proargtypes[n - 1]::regtype END), ', ' ORDER BY n)
        FROM generate_series(1, count) n))
    FROM routines, generate_series(pronargs - pronargdefaults, pronargs::integer) count,
         unnest('{t,f}'::boolean[]) is_named, unnest('{t,f}'::boolean[]) is_typed
    WHERE prokind = 'f'";

fn function_reached_by(db: &mut Session, call: &str) -> String {
    db.text(&format!(
        "CREATE VIEW caller AS SELECT count(*) FROM {call};
         SELECT refobjid::regprocedure FROM pg_depend JOIN pg_rewrite rule ON rule.oid = objid
         WHERE ev_class = 'caller'::regclass AND refclassid = 'pg_proc'::regclass;
         DROP VIEW caller"
    ))
}

#[test]
fn every_released_signature_is_kept_and_every_old_call_reaches_it() {
    for machine in Machine::of_each_release() {
        let server = machine.server("");
        let mut db = server.connect();
        let has_registry = machine.release != "0.1.0";
        if has_registry {
            db.run("CREATE EXTENSION pg_snowflake_registry");
        }
        db.run(RELEASED_ROUTINES);
        let (released, calls) = (db.text(SIGNATURES), db.text(CALLS));
        let reached: Vec<_> = calls.lines().map(|it| function_reached_by(&mut db, it)).collect();
        assert!(reached.contains(&"snowflake_convert(regclass,name,boolean)".into()));

        machine.install_new_version();
        update(&server);
        let mut db = server.connect();
        if has_registry {
            db.run("ALTER EXTENSION pg_snowflake_registry UPDATE");
            db.run("GRANT EXECUTE ON PROCEDURE snowflake_registry.lease TO pg_monitor");
        }
        let kept = db.text(SIGNATURES);
        for signature in released.lines() {
            assert!(kept.lines().any(|it| it == signature), "{signature} is not in:\n{kept}");
        }
        for (call, function) in calls.lines().zip(reached) {
            assert_eq!(function_reached_by(&mut db, call), function, "{call}");
        }
    }
}

#[test]
fn the_new_library_has_every_symbol_that_a_release_names() {
    for machine in Machine::of_each_release() {
        let server = machine.server("");
        machine.install_new_version();
        server
            .connect()
            .holds("count(fmgr_c_validator(oid)) > 20 FROM pg_proc WHERE probin ~ 'pg_snowflake$'");
    }
}
