//! What PostgreSQL expects of an extension.

use harness::Server;

const MEMBERS: &str = "pg_depend WHERE deptype = 'e' AND classid <> 'pg_type'::regclass
                       AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_snowflake')";

#[test]
fn the_public_objects_match_their_snapshot() {
    let server = Server::new();
    let schema = server.connect().text(&format!(
        "SELECT line FROM (SELECT objid FROM {MEMBERS}) members, LATERAL (
             SELECT concat_ws(' ', format('%s(%s) ->', proname, pg_get_function_arguments(oid)),
                        pg_get_function_result(oid),
                        CASE provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' ELSE 'VOLATILE' END,
                        CASE WHEN proisstrict THEN 'STRICT' END,
                        CASE proparallel WHEN 's' THEN 'SAFE' WHEN 'r' THEN 'RESTRICTED' ELSE 'UNSAFE' END,
                        CASE WHEN prosecdef THEN 'SECURITY DEFINER' END,
                        'SUPPORT ' || nullif(prosupport, 0)::regproc, proconfig, proacl)
             FROM pg_proc WHERE oid = objid AND pronamespace = 'public'::regnamespace
             UNION
             SELECT format('%s(%s) granted to %s', relname,
                        (SELECT string_agg(format('%s %s', attname, atttypid::regtype), ', ' ORDER BY attnum)
                         FROM pg_attribute WHERE attrelid = oid AND attnum > 0),
                        ARRAY(SELECT item FROM unnest(relacl) item WHERE item::text !~ '^postgres='))
             FROM pg_class WHERE oid = objid AND relnamespace = 'public'::regnamespace) lines (line)
         ORDER BY line COLLATE \"C\""
    ));
    let actual = concat!(env!("CARGO_TARGET_TMPDIR"), "/schema.txt");
    std::fs::write(actual, schema.clone() + "\n").unwrap();
    assert!(
        schema == include_str!("schema.txt").trim_end(),
        "{actual} differs from tests/extension/schema.txt"
    );
}

#[test]
fn every_object_has_a_name_of_our_own_and_all_but_helpers_have_a_comment() {
    let server = Server::new();
    let mut db = server.connect();
    // pgEdge's snowflake has the schema and the settings called "snowflake".
    db.gives(
        &format!(
            "SELECT identity FROM (SELECT * FROM {MEMBERS}) members, pg_identify_object(classid, objid, 0)
             WHERE obj_description(objid, classid::regclass::name) IS NULL AND identity !~ '^snowflake_internal.*[(]'
                OR identity !~ '^(public[.]_?snowflake_|snowflake_internal)'"
        ),
        "",
    );
    db.run("SET snowflake.node = 1");
    db.refuses("LOAD 'pg_snowflake'; SET pg_snowflake.workerid = 1", "42602", &["reserved prefix"]);
    db.holds("count(short_desc) = count(*) AND count(*) >= 9 FROM pg_settings WHERE name LIKE 'pg\\_snowflake.%'");
}

#[test]
fn default_privileges_withhold_no_helper() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "DROP EXTENSION pg_snowflake; ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
         CREATE EXTENSION pg_snowflake; SET ROLE pg_monitor",
    );
    db.holds("worker_id = 1 FROM snowflake_status");
    db.holds(
        "bool_and(has_function_privilege(oid, 'EXECUTE')) FROM pg_proc
         WHERE pronamespace = 'snowflake_internal'::regnamespace",
    );
}

/// Shadows every function and operator that PostgreSQL and the extension have, where PL/pgSQL can.
const PLANT: &str = r#"
    CREATE SCHEMA trap;
    DO $$ DECLARE it record; BEGIN
        FOR it IN SELECT oid, proname, oidvectortypes(proargtypes) arguments FROM pg_proc LOOP
            BEGIN
                EXECUTE format('CREATE FUNCTION trap.%I(%s) RETURNS boolean LANGUAGE plpgsql AS %L',
                               it.proname, it.arguments, 'BEGIN RAISE ''trapped''; END');
            EXCEPTION WHEN feature_not_supported OR invalid_function_definition OR duplicate_function THEN NULL;
            END;
        END LOOP;
        FOR it IN SELECT oprname, oprleft::regtype, oprright::regtype, proname
                  FROM pg_operator JOIN pg_proc p ON p.oid = oprcode WHERE oprkind = 'b' LOOP
            BEGIN
                EXECUTE format('CREATE OPERATOR trap.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = trap.%I)',
                               it.oprname, it.oprleft, it.oprright, it.proname);
            EXCEPTION WHEN undefined_function THEN NULL;
            END;
        END LOOP;
    END $$;
    CREATE TEMPORARY SEQUENCE snowflake_mark START 99999999999999;
    CREATE TEMPORARY TABLE pg_class (); CREATE TEMPORARY TABLE pg_attribute ();
    CREATE TEMPORARY TABLE regclass (); CREATE TEMPORARY TABLE text ();
    SET search_path = trap, pg_catalog"#;

#[test]
fn it_works_in_another_schema_whatever_the_search_path() {
    let server = Server::with("max_locks_per_transaction = 256");
    let mut db = server.connect();
    db.run(
        r#"DROP EXTENSION pg_snowflake; CREATE SCHEMA "My IDs"; CREATE EXTENSION pg_snowflake SCHEMA "My IDs";
           CREATE TABLE t (id serial PRIMARY KEY CHECK (id > 0)); CREATE TABLE c (t int REFERENCES t);
           CREATE TABLE events (id bigserial) PARTITION BY RANGE (id); CREATE TABLE rest PARTITION OF events DEFAULT"#,
    );
    db.run(PLANT);
    db.refuses("SELECT 1::bigint >= 1::bigint", "P0001", &["trapped"]);
    let mut call = |sql: &str| db.text(&sql.replace("snowflake_", "\"My IDs\".snowflake_"));
    assert_eq!(call("SELECT snowflake_convert('public.t', 'id')").lines().count(), 6);
    assert_eq!(call("SELECT snowflake_convert('public.events', 'id')").lines().count(), 2);
    assert_eq!(call("SELECT snowflake_convert('public.t', 'id')"), "");
    assert_eq!(
        call(
            "SELECT snowflake_create_partitions('public.events', '2030-01-01', '2030-01-02', '1d')"
        ),
        "public.events_p20300101"
    );
    assert_eq!(
        call(
            "INSERT INTO public.t DEFAULT VALUES RETURNING snowflake_during(id, '[2026-01-01,)'),
                  (snowflake_decode(id)).worker_id"
        ),
        "t|1"
    );
    assert_eq!(call("SELECT 1 FROM snowflake_tail(NULL::public.t, 0, 1)"), "1");
    assert_eq!(call("SELECT ahead_of_clock, ids_issued FROM snowflake_status"), "00:00:00|1");
}
