//! `snowflake_convert()`, where it refuses.

use crate::NOT_READY;
use harness::Server;

/// The dry run and the real one must both name everything, and nothing else.
#[track_caller]
fn assert_blocked(server: &Server, schema: &str, blockers: &[&str]) {
    let mut db = server.connect();
    for dry_run in [true, false] {
        db.run(&format!("BEGIN; {schema}"));
        let call = format!("SELECT snowflake_convert('t', 'id', {dry_run})");
        let error = db.refuses(&call, NOT_READY, blockers);
        let detail = error.split_once("DETAIL: ").unwrap().1.split_once("\nHINT").unwrap().0;
        assert_eq!(detail.lines().count(), blockers.len(), "{detail}");
        db.run("ROLLBACK");
    }
}

#[test]
fn all_that_blocks_widening_is_named_at_once() {
    assert_blocked(
        &Server::new(),
        "CREATE TABLE t (id serial PRIMARY KEY, twice bigint GENERATED ALWAYS AS (id * 2) STORED, other int);
         CREATE TABLE child (t int REFERENCES t);
         CREATE VIEW v AS SELECT id FROM t;
         CREATE VIEW harmless AS SELECT other FROM t;
         CREATE MATERIALIZED VIEW m AS SELECT t FROM child;
         CREATE RULE r AS ON DELETE TO t WHERE old.id = 1 DO INSTEAD NOTHING;
         CREATE POLICY p ON child USING (t > 0);
         CREATE TRIGGER g BEFORE UPDATE OF id ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
         CREATE FUNCTION f() RETURNS int RETURN (SELECT max(id) FROM t);
         CREATE PUBLICATION pub FOR TABLE t WHERE (id > 0);
         CREATE TABLE history (rows child[])",
        &[
            "generated column twice of table public.t",
            "function public.f()",
            "publication pub",
            "column rows of table public.history stores",
        ],
    );
}

#[test]
fn columns_of_the_wrong_kind_are_named() {
    let server = Server::new();
    for (schema, blocker) in [
        ("CREATE TABLE t (id int) PARTITION BY HASH ((id + 1)); CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0)", "public.t.id cannot be widened: it is in the partition key"),
        ("CREATE DOMAIN d AS bigint; CREATE TABLE t (id d)", "public.t.id has the domain public.d"),
        ("CREATE TABLE t (id uuid)", "public.t.id has type uuid"),
        ("CREATE TABLE t (id numeric PRIMARY KEY)", "public.t.id has type numeric"),
        ("CREATE DOMAIN d AS int; CREATE TABLE t (id serial UNIQUE); CREATE TABLE c (t d REFERENCES t (id))", "public.c.t has the domain"),
        ("CREATE SEQUENCE s; CREATE TABLE t (id bigint DEFAULT nextval('s') * 2)", "custom default"),
        ("CREATE TABLE p (id serial); CREATE TABLE t () INHERITS (p)", "convert its parent"),
        ("CREATE TABLE p (id serial PRIMARY KEY); CREATE TABLE t (id int REFERENCES p)", "takes its values from public.p"),
        ("CREATE ROLE clerk; CREATE TABLE t (id serial PRIMARY KEY); CREATE TABLE c (t int REFERENCES t);
          ALTER TABLE t OWNER TO clerk; SET ROLE clerk", "public.c belongs to role postgres"),
    ] {
        assert_blocked(&server, schema, &[blocker]);
    }
}

#[test]
fn what_would_reject_or_meet_the_next_id_is_named() {
    let server = Server::new();
    assert_blocked(
        &server,
        "CREATE TABLE t (id bigserial) PARTITION BY RANGE (id);
         CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (1000000)",
        &["public.t has no partition for the next ID"],
    );
    assert_blocked(
        &server,
        "CREATE TABLE t (id serial PRIMARY KEY CONSTRAINT small CHECK (id < 1000000), n int,
                         CONSTRAINT harmless CHECK (id > 0 AND n IS NOT NULL));
         CREATE TABLE c (t bigint REFERENCES t CONSTRAINT narrow CHECK (t::int > 0))",
        &["small on public.t rejects", "narrow on public.c rejects"],
    );
    assert_blocked(
        &server,
        "CREATE TABLE t (id bigserial); INSERT INTO t VALUES (9000000000000000000)",
        &["run snowflake_advance(9000000000000000000) first"],
    );
    server.reload("pg_snowflake.worker_id = ''");
    assert_blocked(&server, "CREATE TABLE t (id serial)", &["pg_snowflake.worker_id is not set"]);
}

#[test]
fn a_wrong_name_is_explained() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(r#"CREATE TABLE t ("Id" int, "ID" int); CREATE VIEW v AS SELECT 1 id"#);
    db.refuses("SELECT snowflake_convert('t', 'id')", "42702", &["ambiguous", "Id,ID"]);
    db.refuses("SELECT snowflake_convert('t', 'key')", "42703", &["\"key\""]);
    db.refuses("SELECT snowflake_convert('v', 'id')", "42809", &["not a table"]);
}
