//! One client, with this generator beside the others that the server has.

use crate::measure::{Contender, compare, milliseconds};
use crate::{chart, server};
use harness::{Server, Session};

const RECIPE: &str = "
    CREATE FUNCTION recipe() RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE
        now_ms bigint := floor(extract(epoch FROM clock_timestamp()) * 1000);
    BEGIN
        RETURN (now_ms - 1288834974657) << 22 | (1 << 12) | nextval('plain') % 4096;
    END $$";

const TURNS: u32 = 5000;
const CLOCK: &str = "clock_timestamp()";

/// A server, and the name and call of each generator that it has.
fn generators() -> (Server, Vec<(&'static str, &'static str)>) {
    let mut server = server("snowflake.node = 1");
    let is_installed = |db: &mut Session, name: &str| {
        let version = db.text(&format!(
            "SELECT default_version FROM pg_available_extensions WHERE name = '{name}'"
        ));
        println!("peer {name}: {}", if version.is_empty() { "not installed" } else { &version });
        !version.is_empty()
    };
    let mut db = server.connect();
    db.run(&format!("CREATE SEQUENCE plain; {RECIPE}"));
    let mut calls = vec![
        ("nextval", "nextval('plain')"),
        ("snowflake_next", "snowflake_next()"),
        ("snowflake_nextval", "snowflake_nextval()"),
        ("reading the clock alone", CLOCK),
        ("gen_random_uuid", "gen_random_uuid()"),
        ("PL/pgSQL recipe", "recipe()"),
    ];
    if db.major_version() >= 18 {
        calls.push(("uuidv7", "uuidv7()"));
    }
    if is_installed(&mut db, "snowflake") {
        db.run("CREATE EXTENSION snowflake; CREATE SEQUENCE edge");
        calls.push(("pgEdge snowflake", "snowflake.nextval('edge')"));
    }
    if is_installed(&mut db, "pg_snowid") {
        server.configure("shared_preload_libraries = pg_snowid");
        server.restart("fast");
        server.connect().run("CREATE EXTENSION pg_snowid");
        calls.push(("pg_snowid", "snowid_generate(1)"));
    }
    (server, calls)
}

pub fn count_of(call: &str, count: u32) -> String {
    format!("SELECT count({call}) FROM (SELECT generate_series(1, {count})) g")
}

pub fn in_a_burst() {
    let (server, calls) = generators();
    let mut db = server.connect();
    let contenders: Vec<Contender> =
        calls.into_iter().map(|(name, call)| (name, count_of(call, 1_000_000))).collect();
    let medians = compare("ms for a million", 9, &contenders, |sql| milliseconds(&mut db, sql));
    chart::add("A million in one query", &contenders, &medians);
}

pub fn in_a_loop(statement: &str) -> String {
    format!("DO $$ BEGIN FOR i IN 1..{TURNS} LOOP {statement}; END LOOP; END $$")
}

pub fn microseconds_a_turn(db: &mut Session, a_loop: &str) -> f64 {
    milliseconds(db, a_loop) * 1000.0 / f64::from(TURNS)
}

/// Every call is the first of its statement, as nearly all real calls are. The rounds are many and
/// short, so that a slow spell of the machine falls on all contenders alike.
pub fn in_loops() {
    let (server, calls) = generators();
    let mut db = server.connect();

    let contenders: Vec<Contender> =
        calls.iter().map(|&(name, call)| (name, in_a_loop(&format!("PERFORM {call}")))).collect();
    let medians = compare("µs for PERFORM f() in a PL/pgSQL loop", 101, &contenders, |sql| {
        microseconds_a_turn(&mut db, sql)
    });
    chart::add("One call a statement", &contenders, &medians);

    let keys = calls.iter().enumerate().filter(|(_, (_, call))| *call != CLOCK);
    let contenders: Vec<Contender> = keys
        .map(|(index, &(name, call))| {
            let (table, key) = (format!("t{index}"), db.text(&format!("SELECT pg_typeof({call})")));
            db.run(&format!("CREATE TABLE {table} (id {key} DEFAULT {call} PRIMARY KEY, n int)"));
            (name, in_a_loop(&format!("INSERT INTO {table} (n) VALUES (1)")))
        })
        .collect();
    // The commit's sync is the same for all, and would only add noise.
    db.run("SET synchronous_commit = off");
    let medians = compare("µs for a single-row INSERT in such a loop", 61, &contenders, |sql| {
        microseconds_a_turn(&mut db, sql)
    });
    chart::add("One row an INSERT", &contenders, &medians);
}
