//! `snowflake_convert()`, where it refuses.

use super::{assert_found, convert};
use crate::NOT_READY;
use harness::Server;

/// The check, the dry run and the real one must all name everything, and nothing else.
#[track_caller]
fn assert_blocked(server: &Server, schema: &str, blockers: &[&str]) {
    let mut db = server.connect();
    db.run(&format!("BEGIN; {schema}; SAVEPOINT ready"));
    assert_found(&mut db, "error", blockers);
    for dry_run in [true, false] {
        db.refuses(&format!("SELECT snowflake_convert('t', 'id', {dry_run})"), NOT_READY, blockers);
        db.run("ROLLBACK TO ready");
    }
    db.run("ROLLBACK");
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
        ("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY); CREATE TABLE o (n int DEFAULT nextval('t_id_seq'))", "identity sequence public.t_id_seq is also used by default value for column n"),
        ("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY); CREATE TABLE o (n int DEFAULT nextval('t_id_seq'::text))", "identity sequence public.t_id_seq is also used by default value for column n"),
        ("CREATE TYPE shape AS (id int); CREATE TABLE t OF shape", "it is in a typed table"),
        ("CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w; CREATE TABLE t (id serial);
          CREATE FOREIGN TABLE far () INHERITS (t) SERVER s", "public.far.id cannot be widened: it is in a foreign table"),
        ("CREATE TABLE t (id serial); CREATE TABLE o (id int); CREATE TABLE c () INHERITS (t, o)", "public.c.id cannot be widened: it is inherited from more than one"),
        ("CREATE TABLE t (id serial); CREATE INDEX i ON t USING brin (id int4_bloom_ops)", "index public.i has the operator class int4_bloom_ops"),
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
    let by_expression = "CREATE TABLE t (id bigserial, k int) PARTITION BY LIST ((k % 2));
         CREATE TABLE even PARTITION OF t FOR VALUES IN (0) PARTITION BY RANGE ((id / 1000));
         CREATE TABLE t1 PARTITION OF even FOR VALUES FROM (0) TO (1000)";
    assert_blocked(&server, by_expression, &["public.t has no partition for the next ID"]);
    let mut db = server.connect();
    db.run(&format!(
        "BEGIN; {by_expression}; CREATE TABLE t2 PARTITION OF even FOR VALUES FROM (1000) TO (MAXVALUE);
         {}; INSERT INTO t (k) VALUES (0); ROLLBACK",
        convert("t")
    ));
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
        &["holds 9000000000000000000, which as an ID is more than a day in the future"],
    );
    server.reload("pg_snowflake.worker_id = ''");
    assert_blocked(&server, "CREATE TABLE t (id serial)", &["pg_snowflake.worker_id is not set"]);
}

#[test]
fn every_expression_that_rejects_the_next_id_is_named() {
    let server = Server::new();
    server.connect().run(
        "CREATE FUNCTION narrow(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1';
         CREATE FUNCTION ceiling_id() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1000';
         CREATE FUNCTION is_low(bigint) RETURNS boolean LANGUAGE sql AS 'SELECT $1 < ceiling_id()';
         CREATE DOMAIN short AS text CHECK (length(VALUE) < 10)",
    );
    for (columns, blocker) in [
        (
            "id bigserial, code varchar(12) GENERATED ALWAYS AS ('INV-' || id::text) STORED",
            "column public.t.code rejects the next ID: value too long",
        ),
        (
            "id bigserial, code short GENERATED ALWAYS AS (id::text) STORED",
            "column public.t.code rejects",
        ),
        (
            "id bigserial, n int GENERATED ALWAYS AS (id) STORED",
            "column public.t.n rejects the next ID: integer out of range",
        ),
        (
            "id bigserial, n numeric(12, 2) GENERATED ALWAYS AS (id / 100) STORED",
            "column public.t.n rejects",
        ),
        (
            "id bigserial, n bigint GENERATED ALWAYS AS (id / 2) STORED CHECK (n < 1000)",
            "t_n_check on public.t rejects",
        ),
        (
            "id bigserial); CREATE INDEX i ON t ((id::int)",
            "Index public.i rejects the next ID: integer out of range",
        ),
        (
            "id bigserial, k int); CREATE INDEX i ON t (k) WHERE (id::int > 0",
            "Index public.i rejects",
        ),
        (
            "id serial); CREATE INDEX i ON t (narrow(id)",
            "Index public.i does not work on bigint: function public.narrow(bigint)",
        ),
        (
            "id bigserial, CONSTRAINT i EXCLUDE USING gist (int4range(id::int, id::int) WITH &&)",
            "Index public.i rejects",
        ),
        (
            "id bigserial) PARTITION BY HASH ((id::int)); CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0",
            "The partition key of public.t rejects",
        ),
        (
            "id serial, k int NOT NULL DEFAULT 1, CHECK (id + k < 1000000)",
            "t_check on public.t rejects the next ID.",
        ),
        (
            "id serial, k int NOT NULL, CHECK (id + k < 1000000)",
            "t_check on public.t rejects the next ID.",
        ),
        ("id serial CHECK (id * 1000 > 0)", "rejects the next ID: bigint out of range"),
        ("id serial CHECK (id BETWEEN 1000 AND 9999)", "rejects the next ID."),
        ("id serial CHECK (is_low(id))", "rejects the next ID."),
        (
            "id serial, day date, CHECK (day + id > day)",
            "does not work on bigint: operator does not exist: date + bigint",
        ),
    ] {
        assert_blocked(&server, &format!("CREATE TABLE t ({columns})"), &[blocker]);
    }
}

#[test]
fn dependants_that_cannot_come_back_are_named() {
    let server = Server::new();
    server.connect().run(
        "CREATE ROLE clerk; CREATE ROLE deputy; CREATE TABLE t (id serial PRIMARY KEY, n int); ALTER TABLE t OWNER TO clerk;
         CREATE VIEW v AS TABLE t; ALTER VIEW v OWNER TO clerk; GRANT CREATE ON SCHEMA public TO clerk;
         CREATE FUNCTION narrow(int) RETURNS int LANGUAGE sql AS 'SELECT $1';
         CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'",
    );
    for (schema, blocker) in [
        (
            "CREATE VIEW w AS SELECT narrow(id) FROM t GROUP BY id",
            "view public.w does not work on bigint: function public.narrow(bigint)",
        ),
        ("CREATE VIEW w AS SELECT xmin AS made, narrow(id) FROM t", "view public.w does not work on bigint"),
        ("CREATE VIEW w AS SELECT n, narrow(id) FROM t GROUP BY id", "view public.w does not work on bigint"),
        (
            r#"CREATE SCHEMA "A b"; CREATE TABLE "A b"."T.\x" (t int REFERENCES t);
               CREATE VIEW w AS SELECT narrow(t) FROM "A b"."T.\x""#,
            "view public.w does not work on bigint",
        ),
        (
            "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM narrow(NEW.id); RETURN NEW; END';
             CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
            "public.f() is run by a trigger, and passes an ID to public.narrow(integer)",
        ),
        (
            "CREATE VIEW w AS SELECT id + 1 AS next FROM v; CREATE VIEW x AS SELECT repeat('x', next) FROM w",
            "view public.x does not work on bigint",
        ),
        (
            "CREATE VIEW w AS SELECT ARRAY[id] && '{1}'::int[] FROM t",
            "view public.w does not work on bigint",
        ),
        (
            "CREATE POLICY p ON t USING (narrow(id) > 0)",
            "policy p on table public.t does not work on bigint",
        ),
        (
            "CREATE RULE r AS ON DELETE TO t DO ALSO SELECT narrow(old.id)",
            "rule r on table public.t does not work",
        ),
        (
            "CREATE RULE r AS ON DELETE TO t WHERE narrow(old.id) = 1 DO INSTEAD NOTHING",
            "rule r on table public.t does not work",
        ),
        (
            "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW WHEN (narrow(new.id) > 0) EXECUTE FUNCTION pass()",
            "trigger g on table public.t does not work",
        ),
        (
            "CREATE FUNCTION f() RETURNS SETOF v LANGUAGE sql AS 'TABLE v'",
            "View public.v cannot be recreated: it is used by function public.f()",
        ),
        ("ALTER EXTENSION plpgsql ADD VIEW v", "it belongs to extension plpgsql"),
        ("CREATE VIEW w AS TABLE v; SET ROLE clerk", "public.w belongs to role postgres"),
        (
            "REVOKE CREATE ON SCHEMA public FROM clerk; SET ROLE clerk",
            "role clerk may not create in schema public",
        ),
        (
            "GRANT SELECT ON v TO deputy WITH GRANT OPTION; SET ROLE deputy; GRANT SELECT ON v TO PUBLIC; SET SESSION AUTHORIZATION clerk",
            "role deputy granted privileges on it",
        ),
        (
            "CREATE TRIGGER g BEFORE UPDATE OF id ON t EXECUTE FUNCTION pass(); REVOKE ALL ON FUNCTION pass FROM PUBLIC; SET ROLE clerk",
            "you may not execute public.pass()",
        ),
        (
            "DROP VIEW v; ALTER TABLE t ALTER id TYPE bigint, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; SET ROLE clerk",
            "greatest value of public.t.id cannot be read",
        ),
    ] {
        assert_blocked(&server, schema, &[blocker]);
    }
    let mut other = server.connect();
    other.run("CREATE TEMPORARY VIEW theirs AS TABLE t");
    assert_blocked(&server, "", &["it belongs to another session"]);
}

#[test]
fn a_childs_own_not_null_converts_or_is_named_with_a_way_round() {
    let server = Server::new();
    let mut db = server.connect();
    db.run("CREATE TABLE t (id serial); CREATE TABLE c (PRIMARY KEY (id)) INHERITS (t)");
    if db.major_version() >= 18 {
        assert_blocked(&server, "", &["its own constraint c_id_not_null is named unlike"]);
        db.run(
            "ALTER TABLE c NO INHERIT t; ALTER TABLE c RENAME CONSTRAINT c_id_not_null TO t_id_not_null;
             ALTER TABLE c INHERIT t",
        );
    }
    db.run(&super::convert("t"));
    super::assert_takes_snowflakes(&mut db, "c");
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

#[test]
fn a_materialized_view_that_cannot_be_put_back_is_named() {
    let server = Server::new();
    for (more, blocker) in [
        ("CREATE INDEX i ON m (int4range(id, id))", "Index public.i does not work on bigint"),
        (
            "CREATE INDEX i ON m USING brin (id int4_bloom_ops)",
            "index public.i has the operator class",
        ),
        (
            "CREATE VIEW v AS TABLE m; CREATE MATERIALIZED VIEW top AS TABLE v; REFRESH MATERIALIZED VIEW m WITH NO DATA",
            "public.top cannot be refreshed: it reads public.m",
        ),
    ] {
        let schema =
            format!("CREATE TABLE t (id serial); CREATE MATERIALIZED VIEW m AS TABLE t; {more}");
        assert_blocked(&server, &schema, &[blocker]);
    }
}

#[test]
fn nothing_is_recreated_from_an_old_snapshot() {
    let server = Server::new();
    let [mut db, mut other] = [(); 2].map(|()| server.connect());
    db.run("CREATE TABLE t (id serial); CREATE VIEW v AS TABLE t; GRANT SELECT ON v TO PUBLIC; CREATE TABLE bare (id serial)");
    db.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    other.run("REVOKE SELECT ON v FROM PUBLIC; INSERT INTO bare DEFAULT VALUES");
    db.run(&convert("bare"));
    assert!(db.notices().contains("A new foreign key or a higher ID may be missed"));
    db.gives("TABLE bare", "1");
    db.refuses(&convert("t"), NOT_READY, &["view public.v cannot be recreated", "READ COMMITTED"]);
}
