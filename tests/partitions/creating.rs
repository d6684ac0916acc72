//! `snowflake_create_partitions()`.

use super::{CREATE_EVENTS, create, maintain, on_boxing_day};
use crate::{DENIED, INVALID};
use harness::{Server, Session};

fn home_of(db: &mut Session, time: &str) -> String {
    db.text(&format!(
        "INSERT INTO events VALUES (snowflake_min('{time}')) RETURNING tableoid::regclass"
    ))
}

#[test]
fn partitions_are_utc_and_a_rerun_adds_only_what_is_missing() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(&format!("{CREATE_EVENTS}; SET timezone = 'America/New_York'; SET datestyle = German"));
    let days = |stop| create("events", "2030-03-09 00:00Z", stop, "1 day");
    db.gives(&days("2030-03-11 00:00Z"), "events_p20300309\nevents_p20300310");
    db.gives(&days("2030-03-11 00:01Z"), "events_p20300311");
    db.gives(&days("2030-03-11 00:01Z"), "");
    assert_eq!(home_of(&mut db, "2030-03-10 23:59:59.999Z"), "events_p20300310");
    assert_eq!(home_of(&mut db, "2030-03-11 00:00Z"), "events_p20300311");

    db.gives(
        &create("events", "2031-01-31 00:00Z", "2031-04-01 00:00Z", "1 month"),
        "events_p20310131\nevents_p20310228\nevents_p20310331",
    );
    db.gives(
        &create("events", "2032-01-01 23:00Z", "2032-01-02 00:01Z", "1 hour"),
        "events_p20320101_230000\nevents_p20320102_000000",
    );
}

#[test]
fn it_does_not_queue_behind_readers_or_writers() {
    let server = Server::new();
    let (mut db, mut user) = (server.connect(), server.connect());
    db.run(&format!("{CREATE_EVENTS}; {}", create("events", "yesterday", "tomorrow", "1 year")));
    user.run("BEGIN; TABLE events; INSERT INTO events DEFAULT VALUES");
    db.run("SET lock_timeout = '5s'");
    db.gives(&create("events", "2070-01-01", "2070-01-02", "1d"), "events_p20700101");
}

#[test]
fn it_takes_any_name_and_the_callers_rights() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        r#"CREATE ROLE "The Owner"; CREATE ROLE clerk LOGIN; CREATE SCHEMA "a.b" AUTHORIZATION "The Owner";
           GRANT USAGE ON SCHEMA "a.b" TO clerk;
           CREATE TABLE "a.b"."x""; %s" ("I d" bigint) PARTITION BY RANGE ("I d");
           CREATE TABLE "a.b".rest PARTITION OF "a.b"."x""; %s" DEFAULT;
           ALTER TABLE "a.b"."x""; %s" OWNER TO "The Owner""#,
    );
    let call = create(r#""a.b"."x""; %s""#, "2030-01-01", "2030-01-02", "1d");
    server.connect_with("user=clerk").refuses(&call, DENIED, &[]);
    db.gives(&call, r#""a.b"."x""; %s_p20300101""#);
    db.gives("SELECT tableowner FROM pg_tables WHERE tablename LIKE '%p20300101'", "The Owner");
}

#[test]
fn a_refusal_gives_the_reason_and_changes_nothing() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(&format!(
        "{CREATE_EVENTS}; {}; CREATE TABLE rest PARTITION OF events DEFAULT;
         INSERT INTO events VALUES (snowflake_min('2031-01-02 12:00Z'))",
        create("events", "2030-01-03", "2030-01-04", "1d")
    ));
    let count = "SELECT count(*) FROM pg_class";
    let before = db.text(count);
    for (call, sqlstate, phrase) in [
        (
            create("events", "2031-01-01", "2031-01-05", "1d"),
            "23514",
            "public.rest has rows that belong in public.events_p20310102",
        ),
        (create("events", "2033-01-01", "2033-01-01 00:00:01", "500us"), INVALID, "one tick"),
        (create("events", "2033-01-01", "2033-01-02", "-1d"), INVALID, "negative"),
        (create("events", "2033-01-01", "2033-01-02", "0"), INVALID, "one tick"),
        (create("events", "2033-01-02", "2033-01-01", "1d"), INVALID, "the earlier first"),
        (create("events", "2033-01-01", "2033-01-01 02:46:41", "1s"), "54000", "more than 10000"),
        (create("events", "2033-01-01", "infinity", "1d"), INVALID, "finite"),
        (create("events", "2000-01-01", "2000-01-02", "1d"), "22008", "outside the layout"),
        (create("rest", "2033-01-01", "2033-01-02", "1d"), "42809", "not range-partitioned"),
    ] {
        db.refuses(&call, sqlstate, &[phrase]);
    }
    db.gives(count, &before);
}

#[test]
fn months_that_start_on_the_first_of_any_zone_stay_there() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    for (zone, start, stop, step) in [
        ("Europe/Berlin", "2027-03-01", "2027-06-01", "1 month"),
        ("Europe/Berlin", "2027-05-01", "2028-06-01", "1 month"),
        ("Europe/Berlin", "2027-03-01", "2029-03-01", "1 year"),
        ("Asia/Tokyo", "2027-07-01", "2028-01-01", "3 months"),
        ("Asia/Kolkata", "2027-12-01 03:00", "2028-04-01", "1 month"),
        ("America/New_York", "2027-07-01", "2028-07-01", "1 month"),
    ] {
        db.run(&format!("BEGIN; SET LOCAL timezone = '{zone}'"));
        db.run(&create("events", start, stop, step));
        // The hour allows for daylight saving time.
        db.gives(
            "SELECT DISTINCT extract(day FROM snowflake_time(upper(ids)::bigint) + '1 hour')
             FROM snowflake_internal.partition_ranges('events')",
            "1",
        );
        db.run("ROLLBACK");
    }
}

const FILL_FORTY_DAYS: &str =
    "SELECT snowflake_create_partitions('events', now() - interval '40 days', now(), '1 day')";

#[test]
fn it_fills_in_the_past_in_step_with_maintenance() {
    for layout in ["twitter", "epoch=1288834974657,tick=1s"] {
        let (_server, mut db) = on_boxing_day(&format!("pg_snowflake.layout = '{layout}'"));
        db.run(&maintain("'1 day', '2 days'"));
        db.gives(&create("events", "2030-12-01 09:00Z", "2030-12-02", "1d"), "events_p20301201");
        assert_eq!(db.text(FILL_FORTY_DAYS).lines().count(), 39);
        db.gives(FILL_FORTY_DAYS, "");
        db.gives(
            "SELECT count(*), count(DISTINCT upper(ids) - lower(ids))
             FROM snowflake_internal.partition_ranges('events')",
            "43|1",
        );
        assert_eq!(home_of(&mut db, "2030-11-16 00:00Z"), "events_p20301116");
    }
}

#[test]
fn any_period_is_covered_whatever_is_there_already() {
    let (_server, mut db) = on_boxing_day("");
    db.run("CREATE TABLE events_p20300101 ()");
    let mut random = fastrand::Rng::with_seed(27);
    for _ in 0..40 {
        let step = random.choice(["36 hours", "2 days", "7 days", "1 month"]).unwrap();
        let start = format!("timestamptz '2030-01-01 00:00Z' + '{} hours'", random.u32(..5000));
        let stop = format!("{start} + '{} hours'", random.u32(1..400));
        let call =
            format!("SELECT snowflake_create_partitions('events', {start}, {stop}, '{step}')");
        db.run(&call);
        db.gives(&call, "");
        db.holds(&format!(
            "range_agg(ids) @> numrange(snowflake_min({start}), snowflake_min({stop}))
             FROM snowflake_internal.partition_ranges('events')"
        ));
    }
}
