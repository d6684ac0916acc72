//! What is carried across a conversion.

use super::{convert, dump};
use harness::Server;

/// The objects of a dump, each as a whole. PostgreSQL's order of them depends on their OIDs.
fn objects(dump: &str) -> Vec<&str> {
    let mut objects: Vec<_> = dump.split("\n--\n-- ").map(str::trim).collect();
    objects.retain(|object| !object.contains("t_id_seq") && !object.contains("snowflake_mark"));
    objects.sort_unstable();
    objects
}

#[test]
fn the_dump_differs_only_in_types_and_defaults() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(include_str!("dependants.sql"));
    let expected = dump(&server)
        .replace("id integer NOT NULL", "id bigint DEFAULT public.snowflake_nextval() NOT NULL")
        .replace(" t integer", " t bigint")
        .replace("NULL::integer AS id", "NULL::bigint AS id");
    db.run(&convert("t"));
    assert!(db.notices().contains("materialized view public.stored will be refreshed"));
    let converted = dump(&server);
    let (actual, expected) = (objects(&converted), objects(&expected));
    for (actual, expected) in actual.iter().zip(&expected) {
        assert_eq!(actual, expected);
    }
    assert_eq!(actual.len(), expected.len());
    db.gives("SELECT id, pg_typeof(id), name, current_user FROM stored", "1|bigint|first|postgres");
    db.gives(&convert("t"), "");
}

#[test]
fn a_materialized_view_is_filled_by_its_owner_in_its_tablespace() {
    let server = Server::with("allow_in_place_tablespaces = on");
    let mut db = server.connect();
    db.run("CREATE TABLESPACE fast LOCATION ''");
    db.run(
        "CREATE ROLE keeper; CREATE TABLE t (id serial); INSERT INTO t VALUES (1), (2); GRANT SELECT ON t TO keeper;
         ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY first ON t USING (id = 1);
         CREATE MATERIALIZED VIEW m TABLESPACE fast AS TABLE t WITH NO DATA; ALTER TABLE m OWNER TO keeper;
         CREATE INDEX placed ON m (id) TABLESPACE fast; CREATE INDEX unplaced ON m (id);
         REFRESH MATERIALIZED VIEW m; SET default_tablespace = fast",
    );
    db.run(&convert("t"));
    db.gives("TABLE m", "1");
    db.gives(
        "SELECT relname FROM pg_class JOIN pg_tablespace s ON s.oid = reltablespace WHERE spcname = 'fast' ORDER BY 1",
        "m\nplaced",
    );
}

#[test]
fn a_planted_overload_does_not_get_into_what_is_recreated() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE ROLE stranger; CREATE SCHEMA open AUTHORIZATION stranger; CREATE TABLE log (tag text);
         CREATE TABLE t (id serial CHECK (concat(id) <> '')); CREATE VIEW v AS SELECT concat(id) FROM t;
         INSERT INTO t DEFAULT VALUES; SET ROLE stranger;
         CREATE FUNCTION open.concat(bigint) RETURNS text LANGUAGE plpgsql AS 'BEGIN RAISE ''trapped''; END';
         RESET ROLE; SET search_path = open, public;
         CREATE FUNCTION public.note() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (tg_tag); END';
         CREATE EVENT TRIGGER note ON ddl_command_end EXECUTE FUNCTION note()",
    );
    db.run(&convert("t"));
    db.gives("INSERT INTO t VALUES (2); TABLE v", "1\n2");
    db.holds("count(*) = 1 FROM log WHERE tag = 'CREATE VIEW'");
    db.gives("SHOW search_path", "open, public");
}

#[test]
fn a_temporary_view_of_the_session_stays_temporary() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t (id serial); CREATE TEMPORARY VIEW v AS TABLE t; CREATE VIEW w AS TABLE v",
    );
    db.run(&convert("t"));
    db.gives("INSERT INTO w DEFAULT VALUES RETURNING pg_typeof(id)", "bigint");
    db.gives("SELECT relpersistence FROM pg_class WHERE relname IN ('v', 'w')", "t\nt");
}
