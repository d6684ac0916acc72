//! The recipes of the manual's page.

use super::{PAGE, on_boxing_day};
use harness::documented;

#[test]
fn the_first_example_and_the_backfill_work() {
    let [first] = documented(PAGE, "Partitioning", "sql");
    let [backfill] = documented(PAGE, "Partitions for a given period", "sql");
    let (_server, mut db) = on_boxing_day("");
    db.run("DROP TABLE events");
    db.gives(
        &first,
        "created|public.events_p20301201|2030-12-01 00:00:00+00|2031-01-01 00:00:00+00|\n\
         created|public.events_p20310101|2031-01-01 00:00:00+00|2031-02-01 00:00:00+00|",
    );
    db.gives(&backfill, "events_p20250101\nevents_p20250201\nevents_p20250301");
}

#[test]
fn a_view_gives_the_recent_rows() {
    let [first] = documented(PAGE, "Partitioning", "sql");
    let [recent] = documented(PAGE, "Reading recent rows", "sql");
    let (_server, mut db) = on_boxing_day("");
    db.run(&format!("DROP TABLE events; {first}"));
    db.run("INSERT INTO events VALUES (snowflake_min(now() - interval '2 hours'), 'too old')");
    let rows = db.text(&recent);
    assert!(rows.ends_with("|signed in") && !rows.contains("too old"), "{rows}");
}
