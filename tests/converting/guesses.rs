//! The errors that are guesses, and how a user accepts one.

use super::{assert_found, assert_takes_snowflakes, convert};
use crate::NOT_READY;
use harness::{Server, Session, documented};

const PLAN: &str = "SELECT sql FROM snowflake_convert_plan('payments', 'id') ORDER BY step";

/// The statement with which a hint ends.
#[track_caller]
fn acceptance(hint: &str) -> &str {
    hint.split_once("To go on anyway, run: ").expect(hint).1
}

fn run_plan(db: &mut Session) {
    for step in db.text(PLAN).lines() {
        db.run(step);
    }
}

#[test]
fn code_that_stores_by_position_is_an_obstacle_online_and_code_that_may_is_named() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(include_str!("positional_code.sql"));
    let expected = db.text(
        "SELECT CASE left(name, 3) WHEN 'bad' THEN 'error' ELSE 'warning' END, name
         FROM (SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace
               UNION SELECT relname FROM pg_class UNION SELECT rulename FROM pg_rewrite) _ (name)
         WHERE name ~ '^(bad|may)_' ORDER BY name",
    );
    let found = |online: bool| {
        format!(
            "SELECT severity, substring(object FROM '(?:bad|may|ok)_[a-z_]+') COLLATE \"C\"
             FROM snowflake_convert_check('payments', 'id', {online}) WHERE problem LIKE '%by position.' ORDER BY 2"
        )
    };
    db.gives(&found(true), &expected);
    db.gives(&found(false), "");
    db.refuses(PLAN, NOT_READY, &["bad_moves", "bad_table", "bad_rowtype"]);
}

#[test]
fn a_step_refuses_positional_code_until_it_is_fixed_or_accepted() {
    let server = Server::new();
    let mut db = server.connect();
    let archive = |columns: &str| {
        format!(
            "CREATE OR REPLACE FUNCTION archive() RETURNS void LANGUAGE sql AS
                 'WITH d AS (DELETE FROM payments RETURNING *) INSERT INTO old SELECT {columns} FROM d'"
        )
    };
    db.run(
        "CREATE TABLE payments (id serial PRIMARY KEY, cents int); CREATE TABLE old (id bigint, cents bigint);
         INSERT INTO payments (cents) VALUES (700); SET snowflake_convert.accept = 'column order'",
    );
    let plan = db.text(PLAN);
    db.run(&archive("*"));
    db.run(
        "CREATE FUNCTION unused() RETURNS void LANGUAGE sql AS 'INSERT INTO old TABLE payments'",
    );
    db.refuses(plan.lines().next().unwrap(), NOT_READY, &["public.archive()", "public.unused()"]);
    db.run("SET snowflake_convert.accept = ' Function public.unused() ; column order;'");
    let error = db.refuses(PLAN, NOT_READY, &["public.archive() takes"]);
    assert!(!error.contains("unused() takes"), "{error}");
    db.run(&archive("id, cents"));
    run_plan(&mut db);
    db.run("SELECT archive()");
    db.gives("TABLE old", "1|700");
}

#[test]
fn each_guess_is_a_warning_once_its_hint_is_followed() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY);
         CREATE TABLE orders (kind int REFERENCES t CONSTRAINT known_kind CHECK (kind IN (1, 2)));
         CREATE FUNCTION archive() RETURNS text LANGUAGE sql AS $$SELECT 't_id_seq'$$",
    );
    let guesses = ["known_kind on public.orders rejects", "used by function public.archive()"];
    for accepted in 0..guesses.len() {
        assert_found(&mut db, "error", &guesses[accepted..]);
        db.refuses(&convert("t"), NOT_READY, &guesses[accepted..]);
        let hint = db.text("SELECT hint FROM snowflake_convert_check('t', 'id') LIMIT 1");
        db.run(acceptance(&hint));
    }
    assert_found(&mut db, "warning", &guesses);

    let [setting] = documented("docs/guides/converting.md", "Accepting a guess", "sql");
    let mut db = server.connect();
    assert_found(&mut db, "error", &guesses);
    db.run(&setting);
    db.run(&convert("t"));
    assert_takes_snowflakes(&mut db, "t");
}

#[test]
fn what_is_certain_cannot_be_accepted() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t (id serial CONSTRAINT small CHECK (id < 1000));
         SET snowflake_convert.accept = 'check constraint small on public.t'",
    );
    db.refuses(&convert("t"), NOT_READY, &["small on public.t rejects"]);
}

#[test]
fn widening_alone_needs_no_generator_and_is_blocked_only_by_what_breaks_on_bigint() {
    let server = Server::with("pg_snowflake.worker_id = ''");
    let mut db = server.connect();
    db.run("CREATE TABLE t (id int CHECK (id < 1000), day date, CONSTRAINT later CHECK (day + id > day))");
    db.gives(
        "SELECT severity, object FROM snowflake_internal.findings(snowflake_internal.scope_of('{t}', '{id}'), true, false, 'public')",
        "error|check constraint later on public.t",
    );
}

#[test]
fn a_schema_too_large_for_the_lock_table_is_refused_at_once_with_a_setting_that_is_enough() {
    const CONVERT: &str = "SELECT count(*) FROM snowflake_convert_schema('public')";
    const FEW_PROCESSES: &str = "max_connections = 10\nmax_wal_senders = 0\nmax_worker_processes = 0\nautovacuum_max_workers = 1";
    let mut server = Server::with(&format!("{FEW_PROCESSES}\nmax_locks_per_transaction = 32"));
    let [mut db, mut reader] = [(); 2].map(|()| server.connect());
    for n in 0..20 {
        db.run(&format!(
            "CREATE TABLE t{n} (id serial PRIMARY KEY, up int REFERENCES t0, note text UNIQUE)"
        ));
    }
    // A refusal that came after the locks would wait for this.
    reader.run("BEGIN; TABLE t0");
    db.run("SET lock_timeout = 100");
    db.refuses(
        "SELECT snowflake_convert('t0', 'id')",
        NOT_READY,
        &["max_locks_per_transaction = "],
    );
    let error = db.refuses(CONVERT, NOT_READY, &["max_locks_per_transaction = "]);
    let number_after = |words: &str| -> i64 {
        let rest = error.split_once(words).unwrap().1;
        rest.split([' ', '.']).next().unwrap().parse().unwrap()
    };
    let (estimate, setting) =
        (number_after("about "), number_after("max_locks_per_transaction = "));

    db.run(&format!("ALTER SYSTEM SET max_locks_per_transaction = {setting}"));
    server.restart("fast");
    let mut db = server.connect();
    db.run(&format!("BEGIN; {CONVERT}"));
    let held = db.number(
        "SELECT count(DISTINCT (relation, classid, objid)) FROM pg_locks WHERE pid = pg_backend_pid()",
    );
    assert!((held * 9 / 10..held * 5 / 4).contains(&estimate), "{estimate} for {held} locks");
}
