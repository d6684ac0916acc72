//! A role that may create in the extension's schema cannot make a superuser run its code.

use harness::{Server, Session};

/// Enough to take a conversion through its dependants and its search of code. Widening makes
/// PostgreSQL look up the CHECK's `format` again, and a trap fits it better.
const SHOP: &str = "
    CREATE SCHEMA shop;
    CREATE TABLE shop.orders (id serial PRIMARY KEY CHECK (format('%s', id) <> ''));
    CREATE TABLE shop.lines (orders integer REFERENCES shop.orders);
    CREATE VIEW shop.recent AS SELECT id FROM shop.orders; GRANT SELECT ON shop.recent TO pg_monitor;
    CREATE POLICY known ON shop.lines USING (orders IS NOT NULL);
    CREATE FUNCTION shop.newest() RETURNS integer LANGUAGE plpgsql
        AS 'DECLARE newest integer; BEGIN SELECT id INTO newest FROM shop.orders; RETURN newest; END';
    CREATE TABLE shop.events (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
    SELECT snowflake_create_partitions('shop.events', '2020-01-01', '2020-01-02', '1 day')";

/// Calls that do real work in the shop, each with a part of its result.
const WORK: [(&str, &str); 9] = [
    (
        "snowflake_create_partitions('shop.events', '2030-01-01', '2030-01-02', '1 day')",
        "p20300101",
    ),
    (
        "snowflake_maintain_partitions('shop.events', '1 day', '1 day', '1 day', false, false)",
        "dropped|shop.events_p2020",
    ),
    (
        "snowflake_maintain_partitions('shop.events', '1 day', '1 day', '1 day', true, false)",
        "detached|shop.events_p2020",
    ),
    (
        "snowflake_maintain_partitions('shop.events', '1 day', '1 day', NULL, false, true)",
        "would create",
    ),
    ("snowflake_convert('shop.orders', 'id', false)", "VIEW shop.recent"),
    ("snowflake_convert_check('shop.orders', 'id')", "shop.newest"),
    ("snowflake_convert_schema('shop', false)", "VIEW shop.recent"),
    ("snowflake_convert_plan('shop.orders', 'id', false)", "|swap|"),
    ("snowflake_during(1541815603606036480, '[2020-01-01,)')", "t"),
];

/// Every conversion searches the text of all functions that belong to no extension, and thousands
/// of traps would make that most of the test's time. Names resolve to them as before.
const SPARE_THE_SEARCH: &str = "
    DO $$ DECLARE trap regprocedure; BEGIN
        FOR trap IN SELECT oid FROM pg_proc WHERE proowner = 'intruder'::regrole LOOP
            EXECUTE format('ALTER EXTENSION plpgsql ADD FUNCTION %s', trap);
        END LOOP;
    END $$";

/// Whether each call worked, or how it failed. A quoted number in a message may depend on the time.
fn outcomes(db: &mut Session, calls: &[String]) -> Vec<Result<(), String>> {
    let is_word = |part: &&str| part.parse::<i64>().is_err();
    let wording = |error: String| error.split('"').filter(is_word).collect();
    calls.iter().map(|call| db.attempt_sample(call).map(drop).map_err(wording)).collect()
}

/// PostgreSQL finds a literal of unknown type ambiguous, or gives it to a trap, so each is cast.
fn typed(db: &mut Session, call: &str) -> String {
    let (name, arguments) = call.strip_suffix(')').unwrap().split_once('(').unwrap();
    let arguments: Vec<_> = arguments.split(", ").collect();
    let types = db.text(&format!(
        "SELECT typname FROM pg_type JOIN unnest((
             SELECT proargtypes::oid[] FROM pg_proc WHERE proname = '{name}' ORDER BY pronargs LIMIT 1
         )) WITH ORDINALITY arguments (oid, position) USING (oid) ORDER BY position"
    ));
    let cast = |(argument, type_)| format!("{argument}::pg_catalog.{type_}");
    let arguments: Vec<_> = arguments.iter().zip(types.lines()).map(cast).collect();
    format!("SELECT * FROM public.{name}({})", arguments.join(", "))
}

#[test]
fn no_function_runs_what_a_role_has_planted() {
    let server = Server::with(Server::ROOM_FOR_TRAPS);
    let mut db = server.connect();
    let mut calls = db.sample_calls();
    calls.push("SELECT * FROM public.snowflake_status".into());
    db.next_id();
    let untrapped = outcomes(&mut db, &calls);
    db.run(SHOP);
    let work = WORK.map(|(call, result)| (typed(&mut db, call), result));

    server.plant_traps();
    db.run(&format!("SET search_path = pg_catalog; {SPARE_THE_SEARCH}; RESET search_path"));
    // Some names are bound when a function runs, and others when it is created.
    db.run("DROP EXTENSION pg_snowflake; CREATE EXTENSION pg_snowflake");
    // Every trap that wins a name under the first path wins it under the second, so only the real
    // work, which passes the path on, needs both.
    for (path, calls) in [("public", &[][..]), ("public, pg_catalog", &calls)] {
        let mut db = server.connect();
        db.run(&format!("SET search_path = {path}; SELECT public.snowflake_next()"));
        let trapped = outcomes(&mut db, calls);
        let results = work.each_ref().map(|(call, _)| db.attempt_sample(call));
        server.assert_no_trap_ran();
        for ((call, wanted), result) in work.iter().zip(results) {
            let has_worked = result.as_ref().is_ok_and(|rows| rows.contains(wanted));
            assert!(has_worked, "{call}, with search_path = {path}: {result:?}");
        }
        for ((call, trapped), untrapped) in calls.iter().zip(trapped).zip(&untrapped) {
            assert_eq!(&trapped, untrapped, "{call}, with search_path = {path}");
        }
    }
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
