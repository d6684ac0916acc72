//! A role that may create in the extension's schema cannot make a superuser run its code.

use harness::{Server, Session};

/// Whether each call worked, or how it failed.
fn outcomes(db: &mut Session, calls: &[String]) -> Vec<Result<(), String>> {
    calls.iter().map(|call| db.attempt_sample(call).map(drop)).collect()
}

#[test]
fn no_function_runs_what_a_role_has_planted() {
    let server = Server::with(Server::ROOM_FOR_TRAPS);
    let mut db = server.connect();
    let mut calls = db.sample_calls();
    calls.push("SELECT * FROM public.snowflake_status".into());
    db.next_id();
    let untrapped = outcomes(&mut db, &calls);
    for name in ["snowflake_convert", "snowflake_create_partitions", "snowflake_during"] {
        let works = |(call, outcome): (&String, &Result<_, _>)| {
            call.contains(&format!("public.{name}(")) && outcome.is_ok()
        };
        assert!(calls.iter().zip(&untrapped).any(works), "the samples don't suit {name}");
    }

    server.plant_traps();
    // Some names are bound when a function runs, and others when it is created.
    db.run("DROP EXTENSION pg_snowflake; CREATE EXTENSION pg_snowflake");
    for path in ["public", "public, pg_catalog"] {
        let mut db = server.connect();
        db.run(&format!("SET search_path = {path}; SELECT public.snowflake_next()"));
        let trapped = outcomes(&mut db, &calls);
        server.assert_no_trap_ran();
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
    springs("public", "unnest('{1}'::smallint[])");
    springs("public", "'pg_class'::regclass = 1::oid");
    springs("public, pg_catalog", "1 + 1");
    springs("public, pg_catalog", "now()");
    springs("public, pg_catalog", "'a'::text");
    springs("public, pg_catalog", "FROM pg_class");
    springs("public", "1::bait");
    assert!(server.log().contains("LOG:  a trap ran"));
}
