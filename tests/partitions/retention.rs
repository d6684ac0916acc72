//! The partitions that `snowflake_maintain_partitions()` drops or detaches, and those that it spares.

use super::{CREATE_OLD, create, maintain, on_boxing_day};

const MONTHLY: &str = "'1 month', '0', '30 days'";

#[test]
fn a_partition_goes_only_when_its_upper_bound_has_expired() {
    let (server, mut db) = on_boxing_day("");
    db.next_id();
    db.run(&create("events", "2030-09-01", "2031-01-01", "1 month"));
    db.run(
        "ALTER TABLE events_p20301201 RENAME TO events_p20200101;
         ALTER TABLE events_p20300901 RENAME TO events_p20990101",
    );
    db.gives(&maintain("'1 month', '0'"), "");
    db.gives(
        &maintain(&format!("{MONTHLY}, dry_run => true")),
        "would drop p20990101\nwould drop p20301001",
    );
    db.gives(&maintain(MONTHLY), "dropped p20990101\ndropped p20301001");
    db.holds("to_regclass('events_p20301001') IS NULL");

    db.run("INSERT INTO events VALUES (snowflake_min('2030-12-01') - 1)");
    server.freeze_clock("2030-12-30 23:59:59.9995");
    db.gives(&maintain(MONTHLY), "");
    server.freeze_clock("2030-12-31 00:00:00.0005");
    db.gives(&maintain(&format!("{MONTHLY}, true, true")), "would detach p20301101");
    db.gives(&maintain(&format!("{MONTHLY}, detach => true")), "detached p20301101");
    db.gives("SELECT (SELECT count(*) FROM events), count(*) FROM events_p20301101", "0|1");
}

#[test]
fn legacy_and_default_partitions_stay() {
    let (_server, mut db) = on_boxing_day("");
    db.next_id();
    db.run(&format!(
        "CREATE TABLE rest PARTITION OF events DEFAULT;
         CREATE TABLE a PARTITION OF events FOR VALUES FROM (MINVALUE) TO (-5);
         CREATE TABLE b PARTITION OF events FOR VALUES FROM (-5) TO (1000000);
         CREATE TABLE c PARTITION OF events FOR VALUES FROM (1000000) TO (snowflake_min('2010-11-05'));
         CREATE TABLE d PARTITION OF events
             FOR VALUES FROM (snowflake_min('2010-11-05')) TO (snowflake_min('2020-01-01')); {CREATE_OLD}"
    ));
    db.gives(&maintain("'1 year', '0', '0'"), "created p20301226\ndropped old");
}

#[test]
fn nothing_goes_under_a_layout_that_is_only_guessed() {
    let (_server, mut db) = on_boxing_day("");
    db.run(CREATE_OLD);
    db.gives(&maintain("'1 year', '0', '0'"), "created p20301226\nnot dropped old");
    assert!(db.notices().contains("does not remember a layout"));
    db.run("SELECT nextval('snowflake_layout_epoch'), nextval('snowflake_layout_shape')");
    db.gives(&maintain("'1 year', '0', '0'"), "not dropped old");
    db.run("SELECT snowflake_reset(true)");
    db.gives(&maintain("'1 year', '0', '0', true"), "not detached old");
    db.next_id();
    db.gives(&maintain("'1 year', '0', '0'"), "dropped old");
}

#[test]
fn a_failure_to_drop_undoes_nothing_else() {
    let (_server, mut db) = on_boxing_day("");
    db.next_id();
    db.run(&create("events", "2030-08-01", "2030-12-01", "1 month"));
    db.run(
        "CREATE VIEW august AS TABLE events_p20300801; CREATE TABLE notes (event bigint REFERENCES events);
         INSERT INTO events VALUES (snowflake_min('2030-09-09')); INSERT INTO notes SELECT id FROM events",
    );
    db.gives(
        &maintain(MONTHLY),
        "created p20301201\nnot dropped p20300801\nnot dropped p20300901\ndropped p20301001",
    );
    let warnings = db.notices();
    assert!(
        warnings.contains("WARNING: partition public.events_p20300801 was not dropped"),
        "{warnings}"
    );
    assert!(warnings.contains("violates foreign key"), "{warnings}");
    db.gives("SELECT count(*) FROM pg_inherits WHERE inhparent = 'events'::regclass", "4");
}

#[test]
fn an_old_snapshot_does_not_drop_what_was_detached_since() {
    let (server, mut db) = on_boxing_day("");
    db.next_id();
    db.run(CREATE_OLD);
    db.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    server.connect().run("ALTER TABLE events DETACH PARTITION events_old");
    db.refuses(&maintain(MONTHLY), "40001", &["have changed"]);
    db.run("ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ");
    db.gives(&maintain(MONTHLY), "created p20301201");
}

#[test]
fn an_old_snapshot_does_not_drop_what_has_new_bounds() {
    let (server, mut db) = on_boxing_day("");
    db.run(&format!("{CREATE_OLD}; SELECT snowflake_next(); {}", maintain("'1 month', '0'")));
    db.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    server.connect().run(
        "ALTER TABLE events DETACH PARTITION events_old;
         ALTER TABLE events ATTACH PARTITION events_old FOR VALUES FROM (0) TO (snowflake_min('2030-12-01'))",
    );
    db.gives(&maintain("'1 month', '0', '0'"), "not dropped old");
    db.run("COMMIT; TABLE events_old");
}

#[test]
fn a_table_that_takes_an_expired_partitions_name_in_mid_call_is_not_dropped() {
    let (_server, mut db) = on_boxing_day("");
    db.run(&format!(
        "{CREATE_OLD}; SELECT snowflake_next(); CREATE TABLE precious ();
         CREATE FUNCTION swap() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
             ALTER TABLE events_old RENAME TO archive; ALTER TABLE precious RENAME TO events_old;
         END $$;
         CREATE EVENT TRIGGER swap ON ddl_command_start WHEN TAG IN ('DROP TABLE') EXECUTE FUNCTION swap()"
    ));
    db.gives(&maintain("'1 month', '0', '0'"), "created p20301226\nnot dropped old");
    db.run("TABLE precious");
}

#[test]
fn a_backlog_is_spread_over_runs() {
    let (_server, mut db) = on_boxing_day("");
    db.run("ALTER TABLE events DROP CONSTRAINT events_pkey; SELECT snowflake_next()");
    db.run(&create("events", "2029-11-19", "2030-12-26", "1 day"));
    let call =
        "SELECT action, count(*) FROM snowflake_maintain_partitions('events', '1 year', '0', '0')
                GROUP BY 1 ORDER BY 1";
    db.gives(call, "created|1\ndropped|400\nnot dropped|2");
    db.gives(call, "dropped|2");
}

#[test]
fn a_keep_that_reaches_before_the_calendar_keeps_everything() {
    let (_server, mut db) = on_boxing_day("");
    db.run(&format!("{CREATE_OLD}; SELECT snowflake_next()"));
    db.gives(&maintain("'20 years', '0', '9999 years'"), "created p20301226");
}
