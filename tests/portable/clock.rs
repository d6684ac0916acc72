//! The clock's settings, and crashes on a clock that is slow.

use crate::{AN_HOUR_BACK, NEXT, NEXT_TICK, NOON, NOT_READY};
use harness::{HOUR_MS, Load, Server};

#[test]
fn each_policy_applies_while_the_clock_is_behind() {
    let server = Server::portable(Some(0));
    let mut db = server.owner();
    server.freeze_clock(NOON);
    let id = db.next_id();
    server.freeze_clock(AN_HOUR_BACK);
    assert_eq!(db.next_id(), id + 1);
    db.gives(
        "SELECT severity, problem FROM snowflake_check()",
        "warning|the clock is 3600000 milliseconds behind the snowflake generator",
    );
    db.gives(
        "SELECT last_id, ahead_of_clock FROM snowflake_status",
        &format!("{}|01:00:00", id + 1),
    );

    db.run("SELECT snowflake_configure(on_clock_rollback => ' Error')");
    db.refuses(NEXT, NOT_READY, &["is 3600000 milliseconds behind", "on_clock_rollback"]);
    db.gives("SELECT severity FROM snowflake_check()", "error");
    server.freeze_clock("2040-01-03 11:59:59.5005");
    assert_eq!(db.next_id(), id + 2);

    for policy in ["continue", "wait", "error"] {
        server.freeze_clock("2040-01-01 12:00:00");
        db.run(&format!("SELECT snowflake_configure(on_clock_rollback => '{policy}')"));
        db.refuses(NEXT, NOT_READY, &["max_clock_rollback", "snowflake_reset()"]);
    }
    db.run("SELECT snowflake_reset()");
    assert!(db.notices().contains("may repeat") && db.next_id() < id);

    server.freeze_clock("2009-01-01 00:00:00");
    db.run("SELECT snowflake_reset()");
    db.refuses(NEXT, "22008", &["in the future"]);
    server.freeze_clock("2080-07-10 17:30:30.2085");
    db.gives("SELECT severity, problem ~ 'runs out' FROM snowflake_check()", "warning|t");
    db.next_id();
    db.refuses("SELECT count(*) FROM snowflake_next_batch(4096)", "2200H", &["no IDs left"]);
}

#[test]
fn a_call_that_waits_says_so_and_holds_up_nobody() {
    let server = Server::portable(Some(0));
    let (mut db, mut waiter) = (server.owner(), server.owner());
    let id = db.next_id();
    db.run("SELECT snowflake_configure(on_clock_rollback => 'wait')");
    server.set_clock(-HOUR_MS);
    let is_asleep =
        format!("wait_event = 'PgSleep' FROM pg_stat_activity WHERE pid = {}", waiter.pid());
    std::thread::scope(|scope| {
        let call = scope.spawn(|| waiter.next_id());
        db.wait_until(&is_asleep);
        db.run(&format!("SELECT snowflake_advance({id})"));
        assert!(!call.is_finished());
        server.set_clock(0);
        assert!(call.join().unwrap() > id);
    });
    assert!(waiter.notices().contains("s for the clock"));
}

#[test]
fn a_burst_stays_within_max_drift_and_outlasts_a_step_back() {
    let server = Server::portable(Some(0));
    let (mut db, mut burst) = (server.owner(), server.owner());
    server.freeze_clock(NOON);
    db.run("SELECT snowflake_configure(layout => '41/10/2', max_drift => '1ms', sequence_start => 'zero')");
    let mut wait_for = |step: &str| {
        let before = db.text("SELECT last_value FROM snowflake_mark");
        std::thread::scope(|scope| {
            let call =
                scope.spawn(|| burst.number("SELECT max(id) FROM snowflake_next_batch(4) id"));
            db.wait_until("last_value & 65535 > 3 FROM snowflake_internal.count");
            db.gives("SELECT last_value FROM snowflake_mark", &before);
            server.freeze_clock(step);
            call.join().unwrap()
        })
    };
    let last = server.owner().number("SELECT max(id) FROM snowflake_next_batch(8) id");
    assert_eq!(wait_for(NEXT_TICK), last + (1 << 12));
    assert_eq!(wait_for(AN_HOUR_BACK), last + (2 << 12));
}

#[test]
fn a_burst_keeps_to_the_layouts_rate_while_the_clock_is_behind() {
    let server = Server::portable(None);
    let mut db = server.owner();
    db.run(
        "SELECT snowflake_configure(layout => 'tick=10ms 38/10/2');
            SELECT snowflake_advance(snowflake_min(now() + '1h'))",
    );
    db.holds(
        "snowflake_time(max(id)) - snowflake_time(min(id)) <= clock_timestamp() - now() + '30ms'
         FROM snowflake_next_batch(200) id",
    );
}

#[test]
fn new_ids_exceed_the_committed_ones_after_a_crash_or_a_failover() {
    let mut server = Server::portable(Some(0));
    server.owner().run("CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next())");
    let mut standby = server.standby();
    standby.set_clock(-2 * HOUR_MS);
    standby.start();
    let load = Load::start(&server, "INSERT INTO t DEFAULT VALUES RETURNING id");
    load.wait_for_progress();
    standby.catch_up_with(&server);
    server.stop("immediate");
    let last = load.crashed();
    server.set_clock(-HOUR_MS);
    server.start();
    assert!(server.owner().next_id() > last);

    let mut db = standby.owner();
    db.refuses(NEXT, "25006", &[]);
    db.holds("bool_and(snowflake_during(id, '(,)')) FROM t");
    db.gives("SELECT worker_id, last_id FROM snowflake_status", "1|");
    db.gives("SELECT severity FROM snowflake_check()", "warning");
    standby.run("pg_dump", &["-Uapp", "-f/dev/null", "postgres"]);
    server.stop("immediate");
    standby.promote();
    db.holds("snowflake_next() > max(id) FROM t");
}

#[test]
fn a_long_tick_does_not_stall_after_an_advance_or_a_restart() {
    let mut server = Server::portable(Some(0));
    server.owner().run("SELECT snowflake_configure(layout => 'tick=1h 30/10/12')");
    let mut last = server.owner().next_id();
    server.restart("fast");
    let mut db = server.owner();
    db.run("SET statement_timeout = '30s'");
    for _ in 0..3 {
        let id = db.next_id();
        assert!(id > last);
        last = id + (1 << 12);
        db.run(&format!("SELECT snowflake_advance({last})"));
    }
}

#[test]
fn a_tick_opens_early_only_while_opening_is_slow() {
    let server = Server::portable(Some(0));
    let (mut db, mut caller, mut holder) = (server.owner(), server.owner(), server.owner());
    db.run("SELECT snowflake_configure(max_drift => '30ms')");
    let lead = "SELECT last_value - snowflake_internal.clock_ms() FROM snowflake_mark";
    let open_ahead = "SELECT snowflake_internal.open_tick_ahead('1s')";
    server.freeze_clock(NOON);
    db.next_id();
    db.run(open_ahead);
    db.gives(lead, "0");

    let is_waiting = format!("pg_blocking_pids({}) <> '{{}}'", caller.pid());
    holder.run("BEGIN; LOCK snowflake_internal.turnstile");
    std::thread::scope(|scope| {
        scope.spawn(|| caller.run(open_ahead));
        db.wait_until(&is_waiting);
        server.freeze_clock(NEXT_TICK);
        holder.run("COMMIT");
    });
    db.gives(lead, "30");
}

#[test]
fn advancing_to_an_id_that_was_issued_leaves_the_tick_open() {
    let server = Server::portable(Some(0));
    let mut db = server.owner();
    server.freeze_clock(NOON);
    db.run("SELECT snowflake_configure('random', layout => 'tick=1min 30/10/20')");
    let id = db.next_id();
    db.run(&format!("SELECT snowflake_advance({id})"));
    assert_eq!(db.next_id(), id + 1);
    db.run(&format!("SELECT snowflake_advance({id} + 2)"));
    assert!(db.next_id() > id + 2);
}
