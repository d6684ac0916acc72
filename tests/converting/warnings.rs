//! What converts, but is named beforehand.

use super::{assert_found, convert};
use harness::{Server, documented};

#[test]
fn code_that_makes_an_id_narrow_is_named_and_no_other() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(include_str!("narrow_code.sql"));
    let bad = db.text(
        "SELECT proname FROM pg_proc WHERE proname ~ '^bad_' UNION SELECT relname FROM pg_class WHERE relname ~ '^bad_' ORDER BY 1",
    );
    let problems = db.text("SELECT problem FROM snowflake_convert_check('t', 'id') ORDER BY split_part(object, '.', 2)");
    let named: Vec<_> =
        problems.lines().filter_map(|line| line.split(['.', '(', ' ']).nth(2)).collect();
    assert_eq!(named.join("\n"), bad, "{problems}");
    db.run(&convert("t"));
    let notices = db.notices();
    assert!(bad.lines().all(|name| notices.contains(name)), "{notices}");
    assert!(notices.contains("stores an ID in the narrow column public.audit.row_id"), "{notices}");
}

#[test]
fn each_other_kind_of_warning_is_given() {
    let server = Server::new();
    let mut db = server.connect();
    let function = |body: &str| {
        format!(
            "CREATE TABLE t (id serial); CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $$BEGIN {body}; END$$"
        )
    };
    for (schema, warning) in [
        (
            "CREATE TABLE t (id serial); ALTER SEQUENCE t_id_seq INCREMENT 50".into(),
            "has an increment of 50",
        ),
        (
            "CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY (INCREMENT 2))".into(),
            "has an increment of 2",
        ),
        (
            "CREATE TABLE t (id serial, k int, CHECK (id + k < 1000))".into(),
            "rejects the next ID in some rows",
        ),
        (
            "CREATE TABLE t (id serial, top bigint NOT NULL, CHECK (id <= top))".into(),
            "rejects the next ID in some rows",
        ),
        (
            "CREATE TABLE t (id serial); CREATE TABLE old (CHECK (id < 1000)) INHERITS (t)".into(),
            "on public.old rejects",
        ),
        (
            "CREATE TABLE t (id serial); CREATE POLICY p ON t WITH CHECK (id < 1000)".into(),
            "Policy p on public.t rejects",
        ),
        (
            "CREATE TABLE t (id serial, root bigint DEFAULT currval('t_id_seq'))".into(),
            "is also used by default value for column root",
        ),
        (
            "CREATE TABLE t (id serial); CREATE VIEW v AS TABLE t; ALTER VIEW v ALTER id SET DEFAULT nextval('t_id_seq')".into(),
            "is also used by default value for column id of view public.v",
        ),
        (
            "CREATE TABLE t (id bigserial); CREATE MATERIALIZED VIEW m AS TABLE t; CREATE INDEX i ON m ((id::int))".into(),
            "Index public.i rejects the next ID",
        ),
        (
            "CREATE TABLE t (id serial); CREATE POLICY p ON t USING (id = current_setting('app.tenant')::int)".into(),
            "policy p on table public.t matches an ID with",
        ),
        (
            "CREATE TABLE t (id serial UNIQUE); CREATE TABLE c (tenant int REFERENCES t (id));
             CREATE FUNCTION me() RETURNS int LANGUAGE sql AS $$SELECT current_setting('app.tenant')::int$$;
             CREATE POLICY p ON c WITH CHECK ((SELECT me()) = tenant);
             CREATE POLICY wide ON c USING (tenant = current_setting('app.tenant')::bigint AND me() > 0)".into(),
            "policy p on table public.c matches an ID with",
        ),
        (
            "CREATE TABLE t (id serial UNIQUE);
             CREATE TABLE c (tenant int REFERENCES t (id) DEFAULT current_setting('app.tenant')::int)".into(),
            "default value for column tenant of table public.c matches an ID with",
        ),
        ("CREATE TABLE t (id serial); INSERT INTO t VALUES (1), (-2147483648)".into(), "public.t.id holds negative values"),
        ("CREATE TABLE t (id int, k int, PRIMARY KEY (id, k))".into(), "neither unique nor fed by a sequence"),
        (
            "CREATE TABLE t (id int PRIMARY KEY);
             CREATE TABLE c (id serial PRIMARY KEY, kind int REFERENCES t, CHECK (id <> 1 OR kind = 3))".into(),
            "rejects the next ID in some rows",
        ),
        (
            "CREATE TABLE t (id serial, is_root boolean NOT NULL, CHECK (NOT is_root OR id = 1))".into(),
            "rejects the next ID in some rows",
        ),
        (function("PERFORM currval('t_id_seq')"), "is also used by function public.f()"),
        (function("INSERT INTO t DEFAULT VALUES; PERFORM lastval()"), "public.f() calls lastval"),
        (
            function("PERFORM FROM t")
                + "; CREATE ROLE clerk; ALTER TABLE t OWNER TO clerk; SET ROLE clerk",
            "public.f() belongs to role postgres",
        ),
    ] {
        db.run(&format!("BEGIN; {schema}"));
        assert_found(&mut db, "warning", &[warning]);
        db.run(&convert("t"));
        assert!(db.notices().contains(warning), "{schema}");
        db.run("ROLLBACK");
    }
}

#[test]
fn the_documented_check_is_read_only_and_gives_what_the_manual_shows() {
    let [schema, check] = documented("docs/converting.md", "Checking first", "sql");
    let [shown] = documented("docs/converting.md", "Checking first", "text");
    let server = Server::new();
    let mut db = server.connect();
    db.run(&schema);
    let found = db.text(&format!("BEGIN READ ONLY; {check}"));
    let rows = shown
        .lines()
        .skip(2)
        .map(|row| row.split('|').map(str::trim).collect::<Vec<_>>().join("|"));
    assert_eq!(found, rows.collect::<Vec<_>>().join("\n"));
}
