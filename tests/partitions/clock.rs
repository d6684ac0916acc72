//! Retention when the clock jumps, or the bounds were made under another layout.

use super::{create, maintain, on_boxing_day};
use harness::{Server, Session};

const DAILY: &str = "'1 day', '2 days', '5 days'";
const ROWS: &str = "SELECT count(*) FROM events";

/// The table has a row for each day from 21 to 26 December, and nothing that has expired.
fn with_six_days_of_rows(settings: &str) -> (Server, Session) {
    let (server, mut db) = on_boxing_day(settings);
    db.run(&create("events", "2030-12-21", "2030-12-29", "1 day"));
    db.run(
        "SELECT snowflake_next();
         INSERT INTO events SELECT snowflake_min(now() - n * interval '1 day') FROM generate_series(0, 5) n",
    );
    db.gives(&maintain(DAILY), "");
    (server, db)
}

fn dropped(db: &mut Session) -> String {
    db.text(&format!("{} WHERE action = 'dropped'", maintain(DAILY))).replace("dropped ", "")
}

#[test]
fn no_run_drops_under_a_clock_that_jumped_and_retention_goes_on_once_it_is_corrected() {
    let (server, mut db) = with_six_days_of_rows("");
    server.freeze_clock("2031-12-26 23:59:00");
    db.gives(
        &format!("{} WHERE action = 'would drop'", maintain(&format!("{DAILY}, false, true"))),
        "",
    );
    for time in
        ["2031-12-26 23:59:00", "2031-12-26 23:59:00", "2031-12-29 00:00:00", "2031-12-31 23:59:30"]
    {
        server.freeze_clock(time);
        assert_eq!(dropped(&mut db), "", "{time}");
    }
    assert!(db.notices().contains(
        "events_p20301226 was not dropped: no partition covers 2030-12-29 00:00:00+00 to 2031-12-26 00:00:00+00"
    ));
    // A second jump, and one past the end of the layout.
    for time in ["2033-01-01 00:00:00", "2099-01-01 00:00:00"] {
        server.freeze_clock(time);
        assert_eq!(dropped(&mut db), "", "{time}");
    }
    db.gives(ROWS, "6");

    server.freeze_clock("2030-12-26 23:59:00");
    assert_eq!(dropped(&mut db), "");
    for day in 27..=31 {
        server.freeze_clock(&format!("2030-12-{day} 00:00:01"));
        assert_eq!(dropped(&mut db), format!("p203012{}", day - 6));
    }
}

#[test]
fn the_partitions_of_one_jump_do_not_vouch_for_the_next() {
    let (server, mut db) = with_six_days_of_rows("");
    let run = maintain("'1 day', '14 days', '5 days'");
    for time in ["2031-12-26 12:00:00", "2030-12-27 12:00:00", "2031-01-02 12:00:00"] {
        server.freeze_clock(time);
        db.run(&run);
    }
    db.run("INSERT INTO events VALUES (snowflake_min(now()))");
    // The clock is a year ahead again, where the first jump left partitions.
    server.freeze_clock("2032-01-02 12:00:00");
    db.run(&run);
    db.gives(ROWS, "1");
}

#[test]
fn a_call_without_any_unit_drops_nothing() {
    let (_server, mut db) = with_six_days_of_rows("");
    db.refuses(&maintain("'1', '7', '30'"), "22023", &["keep is only 30 seconds"]);
    db.gives(ROWS, "6");
}

#[test]
fn a_jump_drops_nothing_when_the_present_gets_no_partition() {
    let (server, mut db) = with_six_days_of_rows("");
    db.run("CREATE TABLE rest PARTITION OF events DEFAULT");
    server.freeze_clock("2031-12-26 12:00:00");
    db.run("INSERT INTO events DEFAULT VALUES");
    assert_eq!(dropped(&mut db), "");
    db.gives(ROWS, "7");
}

#[test]
fn filling_in_only_the_last_days_does_not_vouch_for_a_jump() {
    let (server, mut db) = with_six_days_of_rows("");
    server.freeze_clock("2031-12-26 12:00:00");
    db.run(&maintain(DAILY));
    db.run(&create("events", "2031-12-19", "2031-12-26", "1 day"));
    assert_eq!(dropped(&mut db), "p20311219\np20311220");
    db.gives(ROWS, "6");
}

#[test]
fn after_missed_runs_the_old_rows_go_once_keep_has_really_passed() {
    let (server, mut db) = with_six_days_of_rows("");
    for (day, rows) in [(10, "6"), (12, "6"), (14, "6"), (15, "6"), (16, "0")] {
        server.freeze_clock(&format!("2031-01-{day} 00:00:01"));
        db.run(&maintain(DAILY));
        db.gives(ROWS, rows);
    }
}

#[test]
fn the_reported_call_releases_what_is_held() {
    let (server, mut db) = with_six_days_of_rows("");
    server.freeze_clock("2031-03-10 12:00:00");
    db.run("SET timezone = 'Asia/Tokyo'; SET datestyle = 'SQL, DMY'");
    let remedy = db.text(&format!(
        "SELECT DISTINCT split_part(detail, ', run ', 2)
         FROM snowflake_maintain_partitions('events', {DAILY}) WHERE action = 'not dropped'"
    ));
    db.gives(&remedy, "events_p20301229");
    db.run(&maintain(DAILY));
    db.gives(ROWS, "0");
}

#[test]
fn a_late_run_and_a_hand_made_bound_hold_nothing_back() {
    let (server, mut db) = with_six_days_of_rows("");
    db.run(
        "CREATE TABLE by_hand PARTITION OF events
         FOR VALUES FROM (snowflake_min('2030-12-29') + 1) TO (snowflake_min('2030-12-30'))",
    );
    server.freeze_clock("2030-12-30 23:00:00");
    let dry_run = maintain(&format!("{DAILY}, dry_run => true"));
    assert_eq!(db.text(&dry_run).matches("would drop").count(), 4);
    assert_eq!(dropped(&mut db).lines().count(), 4);
}

#[test]
fn a_table_restored_under_another_layout_keeps_its_rows() {
    // Each pair is tried both ways, so that the rows look too old once and too young once.
    for pair in [["twitter", "discord"], ["twitter", "js53"], ["twitter", "sonyflake"]] {
        for [from, to] in [pair, [pair[1], pair[0]]] {
            let (source, _) = with_six_days_of_rows(&format!("pg_snowflake.layout = '{from}'"));
            let (target, mut db) = on_boxing_day(&format!("pg_snowflake.layout = '{to}'"));
            db.run("DROP TABLE events; SELECT snowflake_next()");
            target.psql(&source.run("pg_dump", &["--table=events*"]));
            for _ in 0..3 {
                assert_eq!(dropped(&mut db), "", "{from} to {to}");
            }
            db.run("INSERT INTO events DEFAULT VALUES");
            db.gives(ROWS, "7");
        }
    }
}
