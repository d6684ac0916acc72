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
    let problems = db.text("SELECT problem FROM snowflake_convert_check('t', 'id') WHERE object <> 'public.audit.row_id' ORDER BY split_part(object, '.', 2)");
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
        (
            "CREATE TABLE t (id bigserial, code text GENERATED ALWAYS AS (lpad(id::text, 8, '0')) STORED)".into(),
            "generated column code of table public.t cuts an ID to a fixed width",
        ),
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
    let [schema, check] = documented("docs/guides/converting.md", "Checking first", "sql");
    let [shown] = documented("docs/guides/converting.md", "Checking first", "text");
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

#[test]
fn a_narrow_column_is_found_among_tables_of_one_name() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t (id serial PRIMARY KEY); CREATE SCHEMA other;
         CREATE TABLE other.audit_log (note text, row_id int REFERENCES t);
         CREATE TABLE audit_log (row_id int REFERENCES audit_log (n), n int UNIQUE)",
    );
    let stores = ["stores an ID in the narrow column public.audit_log.row_id"];
    for (target, warnings) in [
        ("public.audit_log", &stores[..]),
        ("audit_log", &stores),
        ("public.audit_log (row_id)", &stores),
        ("other.audit_log (row_id)", &[]),
    ] {
        db.run(&format!(
            "CREATE OR REPLACE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql
                 AS 'BEGIN INSERT INTO {target} VALUES (NEW.id); RETURN NEW; END';
             CREATE OR REPLACE TRIGGER keep AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION keep()"
        ));
        assert_found(&mut db, "warning", warnings);
    }
}

#[test]
fn a_sequence_with_a_common_name_is_found_only_where_a_sequence_belongs() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE SEQUENCE id; CREATE TABLE t (id bigint DEFAULT nextval('id'));
         CREATE FUNCTION reads() RETURNS json LANGUAGE sql AS $$SELECT json_build_object('id', id) FROM t$$;
         CREATE FUNCTION draws() RETURNS bigint LANGUAGE sql AS $$SELECT nextval('public.id')$$;
         CREATE FUNCTION peeks() RETURNS bigint LANGUAGE sql AS $$SELECT last_value FROM id$$",
    );
    assert_found(&mut db, "warning", &["public.draws()", "public.peeks()"]);
}
