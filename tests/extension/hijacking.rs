//! A role that may create in the extension's schema cannot make a superuser run its code.

use harness::{Server, Session};

/// Calls that do real work in the schema `shop`, each with a part of its result.
const WORK: [(&str, &str); 11] = [
    (
        "snowflake_create_partitions('shop.events', '2030-01-01', '2030-02-01', '1 mon')",
        "p20300101",
    ),
    (
        "snowflake_maintain_partitions('shop.events', '1 day', '1 day', '1 day', false, false)",
        "\ndropped|shop.events_p2020",
    ),
    (
        "snowflake_maintain_partitions('shop.events', '1 day', '1 day', '1 day', true, false)",
        "\ndetached|shop.events_p2020",
    ),
    (
        "snowflake_maintain_partitions('shop.events', '1 day', '1 day', NULL, false, true)",
        "would create",
    ),
    ("snowflake_convert('shop.orders', 'id', false)", "VIEW shop.recent"),
    ("snowflake_convert_check('shop.orders', 'id')", "shop.newest"),
    ("snowflake_convert_check('shop.orders', 'id', true)", "shop.newest"),
    ("snowflake_convert_schema('shop', false)", "VIEW shop.recent"),
    ("snowflake_tail(NULL::shop.events, 0, 1, '1 s', 'id')", "7"),
    ("snowflake_check()", "shop.events"),
    ("snowflake_during(1541815603606036480, '[2020-01-01,)')", "t"),
];

/// The steps of these are run, and stay done.
const PLANS: [&str; 3] = [
    "snowflake_widen_plan('shop.notes', '{order_id}', false) LIMIT 1",
    "snowflake_widen_plan('shop.notes', '{order_id}', true)",
    "snowflake_convert_plan('shop.orders', 'id', false)",
];

/// A STRICT routine that is given NULL doesn't count as called, nor does one that fails.
const NEVER_RUN: &str = "
    SELECT string_agg(proname, ', ') FROM pg_proc WHERE pronamespace = 'snowflake_internal'::regnamespace
    AND proname NOT IN ('version', 'core_helpers', 'drop_helpers_except')
    AND oid NOT IN (SELECT funcid FROM pg_stat_user_functions WHERE calls > 0)";

/// Every conversion searches the text of all functions that belong to no extension, and thousands
/// of traps would make that most of the test's time. Names resolve to them as before.
const SPARE_THE_SEARCH: &str = "
    DO $$ DECLARE trap regprocedure; BEGIN
        FOR trap IN SELECT oid FROM pg_proc WHERE proowner = 'intruder'::regrole LOOP
            EXECUTE format('ALTER EXTENSION plpgsql ADD FUNCTION %s', trap);
        END LOOP;
    END $$";

/// PostgreSQL finds a literal of unknown type ambiguous, or gives it to a trap, so each is cast.
fn typed(db: &mut Session, call: &str) -> String {
    let (name, rest) = call.split_once('(').unwrap();
    let (arguments, rest) = rest.rsplit_once(')').unwrap();
    let arguments: Vec<_> = arguments.split_terminator(", ").collect();
    let types = db.text(&format!(
        "SELECT typname FROM pg_type JOIN unnest((
             SELECT proargtypes::oid[] FROM pg_proc WHERE proname = '{name}' AND pronargs = {}
         )) WITH ORDINALITY arguments (oid, position) USING (oid) ORDER BY position",
        arguments.len()
    ));
    let cast = |(argument, type_)| format!("{argument}::pg_catalog.{type_}");
    let arguments: Vec<_> = arguments.iter().zip(types.lines()).map(cast).collect();
    format!("SELECT * FROM public.{name}({}){rest}", arguments.join(", "))
}

#[test]
fn no_function_runs_what_a_role_has_planted() {
    let server = Server::with(&format!("{}\ntrack_functions = all", Server::ROOM_FOR_TRAPS));
    let mut db = server.connect();
    let work = WORK.map(|(call, result)| (typed(&mut db, call), result));
    let plans = PLANS.map(|call| typed(&mut db, call).replace('*', "sql"));
    let mut calls = db.sample_calls();
    calls.push("SELECT * FROM public.snowflake_status".into());
    server.plant_traps();
    // Some names are bound when a function runs, and others when it is created.
    db.run(&format!(
        "SET search_path = pg_catalog; {SPARE_THE_SEARCH}; RESET search_path;
         DROP EXTENSION pg_snowflake; CREATE EXTENSION pg_snowflake"
    ));

    for path in ["public", "public, pg_catalog"] {
        let shop = include_str!("shop.sql");
        db.run(&format!(
            "DROP SCHEMA IF EXISTS shop CASCADE; CREATE SCHEMA shop; SET search_path = shop; {shop}"
        ));
        let mut victim = server.connect();
        victim.run(&format!("SET search_path = {path}; SELECT public.snowflake_next()"));
        victim.run("SET snowflake_convert.accept = 'column order'");
        for (call, wanted) in &work {
            let rows = victim.attempt_sample(call);
            assert!(
                rows.as_ref().is_ok_and(|rows| rows.contains(wanted)),
                "{call}, under {path}: {rows:?}"
            );
        }
        for plan in &plans {
            for step in victim.text(plan).lines() {
                victim.run(step);
            }
        }
        for call in &calls {
            let outcome = victim.attempt_sample(call);
            // The sample table has yet to be converted, and so can't be followed.
            let is_meant = |error: &String| error.contains("is not snowflake_next()");
            assert!(outcome.as_ref().err().is_none_or(is_meant), "{call}: {outcome:?}");
        }
        victim.run("SELECT pg_catalog.pg_stat_force_next_flush()");
        server.assert_no_trap_ran();
    }
    db.gives(NEVER_RUN, "");
}

#[test]
fn the_traps_do_catch_careless_sql() {
    let server = Server::with(Server::ROOM_FOR_TRAPS);
    server.plant_traps();
    let mut db = server.connect();
    let mut springs = |path: &str, sql: &str| {
        db.refuses(&format!("SET search_path = {path}; SELECT {sql}"), "P0001", &["trapped"]);
    };
    springs("public", "public.snowflake_to_text(1, 'base62'::name)");
    springs("public", "public.snowflake_time(1)");
    springs("public", "format('%I', 'a'::name)");
    springs("public", "concat('a', 'public'::regnamespace)");
    springs("public", "unnest('{1}'::smallint[])");
    springs("public", "'pg_class'::regclass = 1::oid");
    springs("public, pg_catalog", "1 + 1");
    springs("public, pg_catalog", "now()");
    springs("public, pg_catalog", "'a'::text");
    springs("public, pg_catalog", "FROM pg_class");
    springs("public", "1::bait");
    assert!(server.log().contains("LOG:  a trap ran"));
}
