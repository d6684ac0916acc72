//! `snowflake_create_partitions()`.

use super::{CREATE_EVENTS, slices};
use crate::{DENIED, INVALID};
use harness::{Server, Session};

fn home_of(db: &mut Session, time: &str) -> String {
    db.text(&format!(
        "INSERT INTO events VALUES (snowflake_min('{time}')) RETURNING tableoid::regclass"
    ))
}

#[test]
fn slices_are_utc_and_a_rerun_adds_only_what_is_missing() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(&format!("{CREATE_EVENTS}; SET timezone = 'America/New_York'; SET datestyle = German"));
    let days = |stop| slices("events", "2030-03-09 00:00Z", stop, "1 day");
    db.gives(&days("2030-03-11 00:00Z"), "events_p20300309\nevents_p20300310");
    db.gives(&days("2030-03-11 00:01Z"), "events_p20300311");
    db.gives(&days("2030-03-11 00:01Z"), "");
    assert_eq!(home_of(&mut db, "2030-03-10 23:59:59.999Z"), "events_p20300310");
    assert_eq!(home_of(&mut db, "2030-03-11 00:00Z"), "events_p20300311");

    db.gives(
        &slices("events", "2031-01-31 00:00Z", "2031-04-01 00:00Z", "1 month"),
        "events_p20310131\nevents_p20310228\nevents_p20310331",
    );
    db.gives(
        &slices("events", "2032-01-01 23:00Z", "2032-01-02 00:01Z", "1 hour"),
        "events_p20320101_230000\nevents_p20320102_000000",
    );
}

#[test]
fn it_does_not_queue_behind_readers_or_writers() {
    let server = Server::new();
    let (mut db, mut user) = (server.connect(), server.connect());
    db.run(&format!("{CREATE_EVENTS}; {}", slices("events", "yesterday", "tomorrow", "1 year")));
    user.run("BEGIN; TABLE events; INSERT INTO events DEFAULT VALUES");
    db.run("SET lock_timeout = '5s'");
    db.gives(&slices("events", "2070-01-01", "2070-01-02", "1d"), "events_p20700101");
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
    let call = slices(r#""a.b"."x""; %s""#, "2030-01-01", "2030-01-02", "1d");
    server.connect_with("user=clerk").refuses(&call, DENIED, &[]);
    db.gives(&call, r#""a.b"."x""; %s_p20300101""#);
    db.gives("SELECT tableowner FROM pg_tables WHERE tablename LIKE '%p20300101'", "The Owner");
}

#[test]
fn a_refusal_gives_the_reason_and_changes_nothing() {
    let server = Server::new();
    let mut db = server.connect();
    let long_name = "x".repeat(54);
    db.run(&format!(
        "{CREATE_EVENTS}; {}; CREATE TABLE rest PARTITION OF events DEFAULT;
         INSERT INTO events VALUES (snowflake_min('2031-01-02 12:00Z'));
         CREATE TABLE events_p20320102 (); CREATE TABLE {long_name} (id bigint) PARTITION BY RANGE (id)",
        slices("events", "2030-01-03", "2030-01-04", "1d")
    ));
    let count = "SELECT count(*) FROM pg_class";
    let before = db.text(count);
    for (call, sqlstate, phrase) in [
        (
            slices("events", "2029-12-31", "2030-01-05", "2d"),
            "42P17",
            "overlap public.events_p20300103",
        ),
        (
            slices("events", "2031-01-01", "2031-01-05", "1d"),
            "23514",
            "public.rest has rows that belong in public.events_p20310102",
        ),
        (slices("events", "2032-01-01", "2032-01-05", "1d"), "42P07", "events_p20320102 is taken"),
        (slices(&long_name, "2030-01-01", "2030-01-02", "1d"), "42622", "too long"),
        (slices("events", "2033-01-01", "2033-01-01 00:00:01", "500us"), INVALID, "one tick"),
        (slices("events", "2033-01-01", "2033-01-02", "-1d"), INVALID, "one tick"),
        (slices("events", "2033-01-01", "2033-01-01 02:46:41", "1s"), "54000", "more than 10000"),
        (slices("events", "2033-01-01", "infinity", "1d"), INVALID, "finite"),
        (slices("events", "2000-01-01", "2000-01-02", "1d"), "22008", "outside the layout"),
        (slices("rest", "2033-01-01", "2033-01-02", "1d"), "42809", "not range-partitioned"),
    ] {
        db.refuses(&call, sqlstate, &[phrase]);
    }
    db.gives(count, &before);
}

#[test]
fn months_that_would_leave_the_first_are_refused() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    for (zone, start, stop, step, count) in [
        ("Europe/Berlin", "2027-03-01", "2027-06-01", "1 month", None),
        ("Europe/Berlin", "2027-05-01", "2027-06-01", "1 month", None),
        ("Europe/Berlin", "2027-03-01", "2028-03-01", "1 year", None),
        ("Asia/Tokyo", "2027-07-01", "2028-01-01", "3 months", None),
        ("Asia/Kolkata", "2027-12-01 03:00", "2028-02-01", "1 month", None),
        ("Europe/Berlin", "2027-01-01", "2028-01-01", "1 month", Some(12)),
        ("Europe/Berlin", "2027-04-01", "2028-01-01", "1 month", Some(10)),
        ("Europe/Berlin", "2027-03-01 00:00 UTC", "2027-06-01 00:00 UTC", "1 month", Some(3)),
        ("Europe/Berlin", "2027-03-15", "2027-05-01", "1 month", Some(2)),
        ("Europe/Berlin", "2027-03-01", "2027-04-15", "30 days", Some(2)),
        ("America/New_York", "2027-07-01", "2028-07-01", "1 month", Some(12)),
    ] {
        db.run(&format!("BEGIN; SET LOCAL timezone = '{zone}'"));
        let call = slices("events", start, stop, step);
        match count {
            Some(count) => assert_eq!(db.text(&call).lines().count(), count, "{zone} {call}"),
            None => drop(db.refuses(&call, INVALID, &["counted in UTC", zone])),
        }
        db.run("ROLLBACK");
    }
}
