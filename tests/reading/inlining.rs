//! The portable edition's functions are inlined by the planner. They must still act as the native ones.

use harness::Server;

#[test]
fn no_stored_value_may_depend_on_the_databases_layout() {
    let server = Server::new();
    let mut db = server.connect();
    db.next_id();
    db.run("CREATE TABLE t (id bigint, at timestamptz)");
    for (value, kind) in [
        ("snowflake_time(id)", "timestamptz"),
        ("snowflake_during(id, '[2020-01-01,)')", "boolean"),
        ("snowflake_min(at)", "bigint"),
        ("id - snowflake_max('2020-01-01')", "bigint"),
        ("snowflake_compose(at, 0, 0, 0)", "bigint"),
    ] {
        for statement in [
            format!("CREATE INDEX ON t (({value}))"),
            format!("ALTER TABLE t ADD x {kind} GENERATED ALWAYS AS ({value}) STORED"),
            format!("CREATE TABLE p (LIKE t) PARTITION BY RANGE (({value}))"),
        ] {
            db.refuses(&statement, "42P17", &[]);
        }
    }
}

#[test]
fn a_volatile_argument_is_evaluated_once() {
    let server = Server::new();
    let mut db = server.connect();
    db.next_id();
    db.run("CREATE SEQUENCE calls");
    let (id, time) = ("nextval('calls')", "now() + nextval('calls') * interval '1s'");
    for layout in ["", ", 'twitter'"] {
        for call in [
            format!("snowflake_time({id}{layout})"),
            format!("snowflake_decode({id}{layout})"),
            format!("snowflake_during({id}, '(,)'{layout})"),
            format!("snowflake_during(1, tstzrange(NULL, {time}){layout})"),
            format!("snowflake_min({time}{layout})"),
            format!("snowflake_max({time}{layout})"),
            format!("snowflake_compose({time}, 0, 0, 0{layout})"),
            format!("snowflake_from_text(snowflake_to_text({id}))"),
        ] {
            db.run(&format!("SELECT setval('calls', 1); SELECT {call} FROM generate_series(1, 3)"));
            assert_eq!(db.number("SELECT currval('calls')"), 4, "{call}");
        }
    }
}

#[test]
fn a_null_gives_null_and_a_call_that_is_not_reached_gives_no_error() {
    let server = Server::new();
    let mut db = server.connect();
    db.next_id();
    db.run("CREATE TABLE t AS SELECT NULL::bigint id, NULL::timestamptz at, NULL::text layout");
    db.gives(
        "SELECT num_nonnulls(snowflake_time(id), snowflake_time(id, 'js53'), snowflake_time(1, layout),
                             snowflake_min(at), snowflake_max(at), snowflake_compose(at, 0, 0, 0),
                             snowflake_compose(now(), id::int, 0, 0), snowflake_during(id, '(,)'),
                             CASE WHEN id = 1 THEN snowflake_time(-1) END,
                             CASE WHEN id = 1 THEN snowflake_compose('1999-01-01', 0, 0, 0) END) FROM t",
        "0",
    );
}

#[test]
fn the_search_path_changes_no_result() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(&format!("CREATE TABLE t AS {}", crate::NEXT));
    let query = "
        SELECT public.snowflake_decode(id), public.snowflake_to_text(id, 'base32'),
               public.snowflake_from_text(public.snowflake_to_text(id)) FROM public.t t (id)";
    let expected = db.text(query);
    let mut db = server.connect();
    db.run(
        "CREATE SCHEMA mine; CREATE TABLE mine.bytea (); CREATE TABLE mine.int4range ();
         DO $$ DECLARE it record; BEGIN
             FOR it IN SELECT proname, oidvectortypes(proargtypes) arguments FROM pg_proc
                       WHERE proname ~ '^(int[48](and|shr|ge|eq)|(octet_)?length|substr|convert_to)$' LOOP
                 EXECUTE format('CREATE FUNCTION mine.%I(%s) RETURNS int RETURN 0', it.proname, it.arguments);
             END LOOP;
         END $$;
         SET search_path = mine, pg_catalog",
    );
    db.gives(query, &expected);
}
