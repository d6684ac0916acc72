//! The clock moves under a running server.

use crate::{CREATE_ORDERS, INSERT_ORDER, NEXT, NOT_READY};
use harness::{DAY_MS, HOUR_MS, Server, Session, documented};
use std::thread::JoinHandle;

/// The clock stands still, half a millisecond into a tick, so that every figure is exact.
const NOON: &str = "2040-01-03 12:00:00.0005";
const NEXT_TICK: &str = "2040-01-03 12:00:00.0015";
const STEPS_BACK: [(&str, i64); 2] =
    [("2040-01-03 11:59:59.9955", 5), ("2040-01-03 11:00:00.0005", HOUR_MS)];
const TWO_DAYS_BACK: &str = "2040-01-01 12:00:00.0005";

/// A classic generator that has issued one ID, at noon.
fn at_noon(policy: &str) -> (Server, Session, i64) {
    let server = Server::with_clock(
        0,
        &format!(
            "pg_snowflake.on_clock_rollback = {policy}
             pg_snowflake.max_drift = 0\npg_snowflake.sequence_start = zero"
        ),
    );
    server.freeze_clock(NOON);
    let mut db = server.connect();
    let id = db.next_id();
    (server, db, id)
}

/// A call to `snowflake_next()` that is asleep.
struct Waiter {
    pid: i64,
    call: JoinHandle<(Result<String, String>, String)>,
}

impl Waiter {
    fn start(server: &Server) -> Self {
        let (mut db, mut observer) = (server.connect(), server.connect());
        let pid = db.pid();
        let call = std::thread::spawn(move || (db.attempt(NEXT), db.notices()));
        let event = if observer.major_version() >= 17 { "SnowflakeClock" } else { "Extension" };
        observer
            .wait_until(&format!("wait_event = '{event}' FROM pg_stat_activity WHERE pid = {pid}"));
        Self { pid, call }
    }

    /// Waits for the tick after noon's, by using up that one.
    fn for_next_tick(server: &Server) -> (Self, i64) {
        let last = server.connect().number("SELECT max(id) FROM snowflake_next_batch(4095) id");
        (Self::start(server), last)
    }

    fn id(self) -> i64 {
        self.call.join().unwrap().0.unwrap().parse().unwrap()
    }

    fn error(self) -> String {
        self.call.join().unwrap().0.unwrap_err()
    }

    fn notices(self) -> String {
        self.call.join().unwrap().1
    }
}

#[test]
fn continue_goes_on_from_the_last_id() {
    for (time, _) in STEPS_BACK {
        let (server, mut db, id) = at_noon("continue");
        server.freeze_clock(time);
        assert_eq!(db.next_id(), id + 1);
        let ticks =
            db.number("SELECT count(DISTINCT id >> 22) FROM snowflake_next_batch(40000) id");
        assert_eq!(ticks, 10);
        db.gives("SELECT clock_rollbacks FROM snowflake_status", "1");
        assert_eq!(server.log().matches("behind the snowflake generator").count(), 1);
        assert_eq!(db.notices(), "");
    }
}

#[test]
fn wait_sleeps_until_the_clock_has_caught_up() {
    for (time, _) in STEPS_BACK {
        let (server, _, id) = at_noon("wait");
        server.freeze_clock(time);
        let waiter = Waiter::start(&server);
        server.freeze_clock(NOON);
        assert_eq!(waiter.id(), id + 1);
    }
}

#[test]
fn error_says_by_how_much() {
    let (server, mut db, id) = at_noon("error");
    for (time, by_ms) in STEPS_BACK {
        server.freeze_clock(time);
        db.refuses(
            NEXT,
            NOT_READY,
            &[&format!("is {by_ms} milliseconds behind"), "on_clock_rollback"],
        );
    }
    server.freeze_clock(NOON);
    assert_eq!(db.next_id(), id + 1);
}

#[test]
fn two_days_is_refused_under_every_policy() {
    for policy in ["continue", "wait", "error"] {
        let (server, mut db, id) = at_noon(policy);
        server.freeze_clock(TWO_DAYS_BACK);
        let by = format!("is {} milliseconds behind", 2 * DAY_MS);
        db.refuses(NEXT, NOT_READY, &[&by, "max_clock_rollback", "snowflake_reset()"]);
        server.freeze_clock(NOON);
        assert_eq!(db.next_id(), id + 1);
    }
}

#[test]
fn the_policy_applies_in_the_middle_of_a_wait_for_the_next_tick() {
    for policy in ["continue", "wait", "error"] {
        for time in [STEPS_BACK[0].0, STEPS_BACK[1].0, TWO_DAYS_BACK] {
            let (server, mut db, _) = at_noon(policy);
            let (waiter, last) = Waiter::for_next_tick(&server);
            server.freeze_clock(time);
            if policy == "error" || time == TWO_DAYS_BACK {
                assert!(waiter.error().contains("milliseconds behind"));
                continue;
            }
            if policy == "wait" {
                db.wait_until("clock_rollbacks = 1 FROM snowflake_status");
                assert!(!waiter.call.is_finished());
                server.freeze_clock(NEXT_TICK);
            }
            assert_eq!(waiter.id(), last - 4095 + (1 << 22));
        }
    }
}

#[test]
fn a_wait_can_be_ended_and_blocks_nobody() {
    let server = Server::with_clock(0, "pg_snowflake.on_clock_rollback = wait");
    let mut db = server.connect();
    let id = db.next_id();
    server.set_clock(-HOUR_MS);
    let waiter = Waiter::start(&server);

    db.gives("SELECT waits FROM snowflake_status", "1");
    db.run("BEGIN; SET LOCAL statement_timeout = '100ms'");
    db.refuses(NEXT, "57014", &["statement timeout"]);
    db.run("ROLLBACK");
    // The waiter keeps the policy that its statement began with.
    server.reload("pg_snowflake.on_clock_rollback = continue");
    assert!(db.next_id() > id);
    db.run("SET lock_timeout = '10s'; ALTER SEQUENCE snowflake_mark CACHE 1");

    db.run(&format!("SELECT pg_cancel_backend({})", waiter.pid));
    assert!(waiter.error().contains("due to user request"));
}

#[test]
fn a_step_within_max_drift_is_absorbed() {
    let server = Server::with_clock(0, "pg_snowflake.on_clock_rollback = error");
    server.freeze_clock(NOON);
    let mut db = server.connect();
    let id = db.next_id();
    server.freeze_clock(STEPS_BACK[0].0);
    assert_eq!(db.next_id(), id + 1);
    db.gives("SELECT clock_rollbacks, ahead_of_clock FROM snowflake_status", "1|00:00:00.005");
}

#[test]
fn the_documented_recovery_follows_a_clock_that_ran_a_year_ahead() {
    let [reset, advance] =
        documented("docs/guides/operations.md", "After a clock ran far ahead", "sql");
    let mut server = Server::with_clock(0, "");
    let (mut db, mut other) = (server.connect(), server.add_database("other"));
    db.run(CREATE_ORDERS);
    let sound = db.number(INSERT_ORDER);
    server.set_clock(365 * DAY_MS);
    let premature = db.number(INSERT_ORDER);
    other.next_id();
    server.set_clock(0);
    db.refuses(INSERT_ORDER, NOT_READY, &["once ran ahead", "snowflake_reset() in each"]);

    server.restart("fast");
    let (mut db, mut other) = (server.connect(), server.connect_with("dbname=other"));
    db.refuses(INSERT_ORDER, NOT_READY, &["snowflake_reset() in each"]);
    db.run(&reset);
    assert!(db.notices().contains("may repeat"));
    db.run(&advance);
    assert!((sound + 1..premature).contains(&db.number(INSERT_ORDER)));

    other.refuses(NEXT, NOT_READY, &["this database's sequence snowflake_mark"]);
    other.run(&reset);
    assert!(other.next_id() < premature);
    server.restart("immediate");
    assert!(server.connect().number(INSERT_ORDER) < premature);
}

#[test]
fn a_step_within_max_drift_is_absorbed_in_a_burst() {
    let server =
        Server::with_clock(0, "pg_snowflake.layout = js53\npg_snowflake.on_clock_rollback = error");
    server.freeze_clock(NOON);
    let mut db = server.connect();
    // Up to the last tick that max_drift allows, and all of it.
    db.run("SELECT snowflake_advance(snowflake_max(now() + '1s'))");
    server.freeze_clock("2040-01-03 11:59:59.9805");
    let waiter = Waiter::start(&server);
    server.freeze_clock(NEXT_TICK);
    db.gives(&format!("SELECT snowflake_time({}) - now()", waiter.id()), "00:00:00.9995");
}

#[test]
fn a_long_wait_says_why_and_its_remedy_works() {
    let long_tick = "pg_snowflake.layout = 'tick=1h time=20 worker=5 sequence=20'";
    type Cause = fn(&mut Server);
    let causes: [(&str, Cause); 2] = [
        (long_tick, |server| server.restart("fast")),
        ("pg_snowflake.max_drift = 1h", |server| {
            server.connect().run("SELECT snowflake_advance(snowflake_min(now() + '30min'))");
            server.connect().next_id();
            server.reload("pg_snowflake.max_drift = 1s");
        }),
    ];
    for (settings, cause) in causes {
        let mut server = Server::with_clock(0, settings);
        server.freeze_clock(NOON);
        let before = server.connect().next_id();
        cause(&mut server);
        let mut db = server.connect();
        db.holds("count(*) = 1 FROM snowflake_check() WHERE severity = 'warning' AND problem ~ 'would wait'");
        let waiter = Waiter::start(&server);
        db.run(&format!("SELECT pg_cancel_backend({})", waiter.pid));
        let warning = waiter.notices();
        assert!(warning.contains("s for the clock"), "{warning}");
        let enough = warning.split_once("max_drift to ").unwrap().1.split_once(',').unwrap().0;
        server.reload(&format!("pg_snowflake.max_drift = {enough}"));
        assert!(db.next_id() > before);
    }
}
