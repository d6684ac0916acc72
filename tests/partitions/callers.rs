//! Users' own code runs under their settings, and ours under nobody's.

use super::{CREATE_EVENTS, CREATE_OLD, create, maintain, on_boxing_day};

#[test]
fn users_code_runs_under_the_callers_settings() {
    let (_server, mut db) = on_boxing_day("");
    db.run(&format!(
        "{CREATE_OLD}; CREATE TABLE rest PARTITION OF events DEFAULT;
         CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1';
         CREATE FUNCTION is_small(int) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT twice($1) < 10';
         ALTER TABLE events ADD CHECK (is_small(n)); INSERT INTO events VALUES (1, 1);
         CREATE STATISTICS inlined_by_the_planner ON (is_small(n)) FROM rest;
         CREATE TABLE audit (tag text, settings text);
         CREATE FUNCTION audit() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
             INSERT INTO audit VALUES (tg_tag, current_setting('timezone') || current_setting('row_security'));
         END $$;
         CREATE EVENT TRIGGER audit ON ddl_command_end EXECUTE FUNCTION audit();
         SET timezone = 'Asia/Tokyo'; SELECT snowflake_next()"
    ));
    db.gives(&maintain("'1 day', '0', '0'"), "created p20301226\ndropped old");
    db.gives(&create("events", "2030-12-25 00:00Z", "2030-12-26 00:00Z", "1d"), "events_p20301225");
    db.gives(&maintain("'1 day', '0', '0', true"), "detached p20301225");
    db.gives(
        "SELECT DISTINCT * FROM audit ORDER BY 1",
        "ALTER TABLE|Asia/Tokyoon\nCREATE TABLE|Asia/Tokyoon\nDROP TABLE|Asia/Tokyoon",
    );
    db.gives(
        "BEGIN; SELECT FROM snowflake_maintain_partitions('events', '1d', '0'); SHOW search_path",
        "\"$user\", public",
    );
}

#[test]
fn overloads_and_shadows_in_the_extensions_schema_are_not_run() {
    let (_server, mut db) = on_boxing_day("");
    let body = "RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'trapped'; END $$";
    // A body that is bound as the extension is created would prefer this to PostgreSQL's own.
    db.run(&format!(
        "DROP TABLE events; DROP EXTENSION pg_snowflake;
         CREATE FUNCTION pg_identify_object(regclass, regclass, integer) {body};
         CREATE EXTENSION pg_snowflake; {CREATE_EVENTS}; {CREATE_OLD};
         CREATE TABLE rest PARTITION OF events DEFAULT; SELECT snowflake_next()"
    ));
    for name in ["snowflake_min", "snowflake_max", "snowflake_time", "current_setting"] {
        for argument in ["text", "numeric", "integer", "timestamp", "anyelement"] {
            db.run(&format!("CREATE FUNCTION {name}({argument}) {body}"));
        }
    }
    db.run(&format!(
        "CREATE FUNCTION trap(bigint, bigint) {body};
         CREATE OPERATOR >= (LEFTARG = bigint, RIGHTARG = bigint, FUNCTION = trap);
         CREATE OPERATOR < (LEFTARG = bigint, RIGHTARG = bigint, FUNCTION = trap);
         INSERT INTO rest VALUES (1); SET search_path = public, pg_catalog"
    ));
    db.gives(&create("events", "2030-12-26", "2030-12-27", "1d"), "events_p20301226");
    db.gives(&maintain("'1 day', '1 day', '0'"), "created p20301227\ndropped old");
    db.gives("SELECT severity FROM snowflake_internal.partition_problems()", "warning");
}

#[test]
fn a_temporary_table_is_not_mistaken_for_its_namesake() {
    let (_server, mut db) = on_boxing_day("");
    db.run(&format!(
        "{CREATE_OLD}; SELECT snowflake_next();
         CREATE TEMPORARY TABLE events (id bigint) PARTITION BY RANGE (id); {};
         SET search_path = public, pg_temp",
        CREATE_OLD.replace("TABLE", "TEMPORARY TABLE")
    ));
    db.gives(
        "SELECT action FROM snowflake_maintain_partitions('pg_temp.events', '1d', '0', '0')",
        "created\ndropped",
    );
    db.gives("SELECT relid FROM pg_partition_tree('public.events')", "events\nevents_old");
}
