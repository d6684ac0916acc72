//! The partitions that `snowflake_maintain_partitions()` creates.

use super::{CREATE_EVENTS, create, maintain, on_boxing_day};
use crate::{DENIED, INVALID};

#[test]
fn an_empty_table_starts_from_a_round_utc_time() {
    // Under the second layout, no tick begins at a round time.
    for layout in ["twitter", "epoch=1288834974657,tick=1s"] {
        let (server, mut db) = on_boxing_day(&format!("pg_snowflake.layout = '{layout}'"));
        db.run("SET timezone = 'Pacific/Auckland'; SET datestyle = German");
        for (step, first) in [
            ("1 hour", "p20301226_120000"),
            ("1 day", "p20301226"),
            ("7 days", "p20301223"),
            ("3 months", "p20301001"),
            ("1 year", "p20300101"),
        ] {
            let call = maintain(&format!("'{step}', '0', '1 year', dry_run => true"));
            db.gives(&call, &format!("would create {first}"));
        }
        db.gives(&maintain("'1 month', '0'"), "created p20301201");
        server.freeze_clock("2031-02-26 12:00:00");
        db.gives(&maintain("'1 month', '7 days'"), "created p20310201\ncreated p20310301");
    }
}

#[test]
fn it_continues_from_the_last_bound_on_any_day() {
    let (server, mut db) = on_boxing_day("");
    db.run(&create("events", "2030-12-25 06:00Z", "2030-12-26", "7 days"));
    let weekly = maintain("'7 days', '7 days'");
    db.gives(&weekly, "created p20310101");
    server.freeze_clock("2030-12-27 12:00:00");
    db.gives(&weekly, "");
    server.freeze_clock("2031-01-01 06:00:00");
    db.gives(&weekly, "created p20310108");

    server.freeze_clock("2031-06-05 12:00:00");
    db.gives(&maintain("'7 days', '0', dry_run => true"), "would create p20310604");
    db.gives(
        "SELECT start, stop FROM snowflake_maintain_partitions('events', '7 days', '0', '8 days')
         WHERE action = 'created'",
        "2031-06-04 06:00:00+00|2031-06-11 06:00:00+00",
    );
}

#[test]
fn any_schedule_covers_the_time_ahead_and_spares_what_is_kept() {
    let (server, mut db) = on_boxing_day("");
    db.next_id();
    let mut random = fastrand::Rng::with_seed(11);
    for round in 0..40 {
        let [step, ahead, keep] = [(); 3].map(|()| {
            random.choice(["36 hours", "2 days", "7 days", "1 month", "1 month 1 day"]).unwrap()
        });
        let hours = random.u32(1..if round % 8 == 7 { 5000 } else { 200 });
        server.freeze_clock(&db.text(&format!("SELECT localtimestamp + '{hours} hours'")));
        let kept = format!(
            "SELECT count(*) FROM events WHERE id >= snowflake_min(now() - interval '{keep}')"
        );
        let before = db.text(&kept);
        let call = maintain(&format!("'{step}', '{ahead}', '{keep}'"));
        db.run(&call);
        db.gives(&format!("{call} WHERE action <> 'not dropped'"), "");
        db.gives(&kept, &before);
        db.run(&format!(
            "INSERT INTO events SELECT snowflake_min(t) + {round}
             FROM generate_series(now(), now() + '{ahead}', '12 hours') t"
        ));
    }
}

#[test]
fn odd_bounds_and_names_do_not_stop_it() {
    let (_server, mut db) = on_boxing_day("");
    for (name, from, to, step, created) in [
        ("legacy", "MINVALUE", "1000000", "1 day", "p20301226 p20301227 p20301228"),
        ("all", "0", "MAXVALUE", "1 day", ""),
        ("later", "snowflake_min('2030-12-27 08:00')", "MAXVALUE", "1 day", "p20301226 p20301227"),
        (
            "p20301226",
            "0",
            "snowflake_min('2030-12-26 03:00') + 7",
            "2 days",
            "p20301226_2 p20301228",
        ),
        ("berlin", "0", "snowflake_min('2030-10-01 00:00 Europe/Berlin')", "1 month", "p20301130"),
        ("tokyo", "0", "snowflake_min('2030-03-01 00:00 Asia/Tokyo')", "1 month", "p20301130"),
    ] {
        db.run(&format!(
            "BEGIN; CREATE TABLE events_{name} PARTITION OF events FOR VALUES FROM ({from}) TO ({to})"
        ));
        let rows = db.text(&maintain(&format!("'{step}', '2 days'")));
        assert_eq!(rows.replace("created ", "").replace('\n', " "), created, "{name}");
        db.run("INSERT INTO events VALUES (snowflake_min(now())), (snowflake_min(now() + '2 days')); ROLLBACK");
    }
}

#[test]
fn it_stops_where_the_layout_ends() {
    let (server, mut db) = on_boxing_day("");
    server.freeze_clock("2080-06-20 12:00:00");
    db.gives(&maintain("'1 month', '1 year'"), "created p20800601\ncreated p20800701");
    db.gives(&maintain("'1 month', '1 year'"), "");
}

#[test]
fn rows_in_the_default_partition_block_only_their_own_partition() {
    let (_server, mut db) = on_boxing_day("");
    db.run("CREATE TABLE rest PARTITION OF events DEFAULT; INSERT INTO events DEFAULT VALUES");
    db.gives(&maintain("'1 day', '1 day'"), "not created p20301226\ncreated p20301227");
    assert!(db.notices().contains("public.rest has rows that belong in it"));
    db.run("DELETE FROM rest");
    db.gives(&maintain("'1 day', '1 day'"), "created p20301226");
}

#[test]
fn bad_arguments_are_refused() {
    let (server, mut db) = on_boxing_day("");
    for (arguments, sqlstate, phrase) in [
        ("NULL, '1d'", "22004", "NULL"),
        ("'1d', '1d', '1d', NULL", "22004", "NULL"),
        ("'1d', '1d', '1d', false, NULL", "22004", "NULL"),
        ("'0', '1d'", INVALID, "longer than zero"),
        ("'1us', '1d'", INVALID, "one tick"),
        ("'-1 month 30 days 1 hour', '1d'", INVALID, "step must"),
        ("'1d', '-1 hour'", INVALID, "ahead must"),
        ("'1d', '1d', '30 days ago'", INVALID, "keep must"),
        ("'1d', '1d', '1 month -29 days'", INVALID, "keep must"),
        ("'1d', '7 days', '30'", INVALID, "keep is only 30 seconds"),
        ("'1d', '7 days', '3650'", INVALID, "keep is only 3650 seconds"),
        ("'1 month', '1 month', '6m'", INVALID, "keep is only 360 seconds"),
        ("'1 hour', '1 day', '720'", INVALID, "keep is only 720 seconds"),
        ("'1d', '7', '30 days'", INVALID, "ahead is only 7 seconds"),
        ("'1d', '365'", INVALID, "Write the unit"),
        ("'1s', '1 year'", "54000", "more than 10000"),
    ] {
        db.refuses(&maintain(arguments), sqlstate, &[phrase]);
    }
    for short_on_purpose in
        ["'1 year', '1 hour', '1 hour'", "'1d', '15 min', '0'", "'10s', '30', '30'"]
    {
        db.run(&maintain(&format!("{short_on_purpose}, dry_run => true")));
    }
    db.run("CREATE ROLE clerk LOGIN");
    server.connect_with("user=clerk").refuses(&maintain("'1d', '1d'"), DENIED, &[]);
    db.holds("NOT EXISTS (SELECT FROM pg_inherits)");
    db.run(&format!("DROP TABLE events; {}", CREATE_EVENTS.replace("RANGE", "HASH")));
    db.refuses(&maintain("'1d', '1d'"), "42809", &["not range-partitioned"]);
}

#[test]
fn a_default_partition_that_the_owner_cannot_read_stops_nothing_else() {
    for closing in [
        "ALTER TABLE rest ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY, OWNER TO clerk",
        "ALTER TABLE rest OWNER TO postgres",
    ] {
        let (_server, mut db) = on_boxing_day("");
        db.run(&format!(
            "CREATE ROLE clerk; GRANT CREATE ON SCHEMA public TO clerk; ALTER TABLE events OWNER TO clerk;
             CREATE TABLE rest PARTITION OF events DEFAULT; INSERT INTO events DEFAULT VALUES;
             {closing}; SET ROLE clerk"
        ));
        db.gives(&maintain("'1 day', '1 day'"), "not created p20301226\ncreated p20301227");
    }
}

#[test]
fn long_names_are_shortened_between_characters() {
    let (_server, mut db) = on_boxing_day("");
    let (long, short) = ("é".repeat(31), "é".repeat(25));
    for (table, partition) in [("a", "é_p20301226"), ("b", "_p20301226_2")] {
        db.run(&format!("CREATE TABLE {long}{table} (id bigint) PARTITION BY RANGE (id)"));
        db.gives(
            &format!(
                "SELECT partition FROM snowflake_maintain_partitions('{long}{table}', '1d', '0')"
            ),
            &format!("public.\"{short}{partition}\""),
        );
    }
}

#[test]
fn partitions_of_a_published_table_can_be_updated() {
    let (_server, mut db) = on_boxing_day("");
    db.run(
        "ALTER TABLE events DROP CONSTRAINT events_pkey; CREATE INDEX ON events (n);
         CREATE UNIQUE INDEX by_id ON events (id); CREATE PUBLICATION changes FOR TABLE events",
    );
    for identity in ["FULL", "USING INDEX by_id"] {
        db.run(&format!("BEGIN; ALTER TABLE events REPLICA IDENTITY {identity}"));
        db.run(&maintain("'1 day', '0'"));
        db.gives("INSERT INTO events DEFAULT VALUES; UPDATE events SET n = 1 RETURNING n", "1");
        db.run("ROLLBACK");
    }
}

#[test]
fn partitions_get_the_access_method_that_postgresql_would_give() {
    let (_server, mut db) = on_boxing_day("");
    db.run("CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler");
    // Earlier versions give a partitioned table none.
    if db.major_version() >= 17 {
        db.run("ALTER TABLE events SET ACCESS METHOD other");
    } else {
        db.run("SET default_table_access_method = other");
    }
    db.run(&maintain("'1 day', '0'"));
    db.gives(
        "SELECT amname FROM pg_class JOIN pg_am am ON am.oid = relam WHERE relname = 'events_p20301226'",
        "other",
    );
}
