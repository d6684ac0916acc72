//! The backfill's settings, and its progress as others see it.

use super::*;
use crate::{DENIED, INVALID};
use harness::documented;

const PAGE: &str = "docs/guides/converting-online.md";

fn prepared_backfill(db: &mut Session) -> String {
    db.run(SMALL_SHOP);
    run(db, PLAN, "phase = 'prepare'");
    steps(db, PLAN, "step = 1").remove(0)
}

#[test]
fn batches_have_the_chosen_size_and_another_role_sees_the_progress() {
    let server = Server::new();
    let mut db = server.connect();
    let backfill = prepared_backfill(&mut db);
    let [_, progress] = documented(PAGE, "Pace and watch the backfill", "sql");
    db.run("CREATE ROLE watcher LOGIN");
    let mut watcher = server.connect_with("user=watcher");

    let mut slow = server.connect();
    slow.run("SET snowflake_convert.batch_size = 1000; SET snowflake_convert.pause = ' 1 Hour'");
    let (pid, step) = (slow.pid(), backfill.clone());
    let running = std::thread::spawn(move || (slow.attempt(&step), slow));
    wait_until_asleep(&mut db, pid);
    watcher.gives(&progress, "backfill 44%, fills: public.items");
    db.run(&format!("SELECT pg_cancel_backend({pid})"));
    let (outcome, mut slow) = running.join().unwrap();
    outcome.unwrap_err();
    slow.gives("SHOW application_name", "");

    let filled_last = db.number("SELECT max(xmin::text::bigint) FROM items");
    db.run("SET snowflake_convert.batch_size = 30");
    db.run(&backfill);
    db.holds(&format!(
        "max(rows) = 30 FROM (SELECT count(*) AS rows FROM items WHERE xmin::text::bigint > {filled_last} GROUP BY xmin::text) batches"
    ));
}

#[test]
fn it_waits_for_a_standby_that_lags() {
    let primary = Server::new();
    let mut db = primary.connect();
    let backfill = prepared_backfill(&mut db);
    let mut standby = primary.standby();
    standby.start();
    db.wait_until("count(replay_lsn) = 1 FROM pg_stat_replication");
    let mut replica = standby.connect();
    replica.run("SELECT pg_wal_replay_pause()");
    replica.wait_until("pg_get_wal_replay_pause_state() = 'paused'");

    let [settings, progress] = documented(PAGE, "Pace and watch the backfill", "sql");
    let mut filler = primary.connect();
    filler.run(&format!("{settings}; SET snowflake_convert.max_lag = '20kB'"));
    let running = std::thread::spawn(move || filler.attempt(&backfill));
    eventually("the wait", || {
        db.text(&progress).contains("waits for standbys") || running.is_finished()
    });
    assert!(!running.is_finished());
    replica.run("SELECT pg_wal_replay_resume()");
    running.join().unwrap().unwrap();
}

#[test]
fn it_waits_for_the_older_snapshots_of_a_standby() {
    for slot in ["", "kept"] {
        let primary = Server::with("autovacuum = off");
        let mut db = primary.connect();
        db.run("CREATE ROLE app LOGIN; CREATE SCHEMA app AUTHORIZATION app");
        let mut owner = primary.connect_with("user=app");
        prepared_backfill(&mut owner);
        db.run("SELECT pg_create_physical_replication_slot('kept')");
        let mut standby = primary.standby();
        standby.configure(&format!(
            "hot_standby_feedback = on\nwal_receiver_status_interval = 1\nprimary_slot_name = '{slot}'"
        ));
        standby.start();
        let mut reader = standby.connect();
        reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
        db.wait_until(
            "bool_or(coalesce(backend_xmin, s.xmin) IS NOT NULL) FROM pg_stat_replication, pg_replication_slots s",
        );

        let running = std::thread::spawn(move || {
            run(&mut owner, PLAN, "true");
            owner.notices()
        });
        let [_, progress] = documented(PAGE, "Pace and watch the backfill", "sql");
        eventually("the wait", || {
            db.text(&progress).contains("waits for older") || running.is_finished()
        });
        // The wait must outlast the standby's next reports.
        let later = db.text("SELECT now() + interval '2 s'");
        db.wait_until(&format!("reply_time > '{later}' FROM pg_stat_replication"));
        standby.catch_up_with(&primary);
        reader.gives("SELECT count(id) FROM app.orders", "2000");
        assert!(!running.is_finished());
        reader.run("COMMIT");
        let told = running.join().unwrap();
        assert!(
            told.contains(if slot.is_empty() { "on standby" } else { "slot \"kept\"" }),
            "{told}"
        );
    }
}

#[test]
fn a_setting_that_cannot_be_followed_is_refused() {
    let server = Server::new();
    server.connect().run("CREATE ROLE app LOGIN; CREATE SCHEMA app AUTHORIZATION app");
    let mut db = server.connect_with("user=app");
    let backfill = prepared_backfill(&mut db);
    for (setting, values) in [
        ("batch_size", ["0", "many", "9999999999"]),
        ("pause", ["50", "-1s", "soon"]),
        ("max_lag", ["100", "5s", "-1MB"]),
    ] {
        for value in values {
            db.run(&format!("SET snowflake_convert.{setting} = '{value}'"));
            db.refuses(&backfill, INVALID, &[setting, value, "such as"]);
        }
        db.run(&format!("RESET snowflake_convert.{setting}"));
    }
    db.run("SET snowflake_convert.max_lag = '1gb'");
    db.refuses(&backfill, DENIED, &["GRANT pg_read_all_stats TO app"]);
}
