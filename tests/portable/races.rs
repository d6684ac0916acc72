//! Each race is forced, by pausing calls in the middle, with the clock standing still. It is run on the
//! real text, and again without the safeguard that it is about, when it must go wrong.

use crate::{AN_HOUR_BACK, NEXT, NEXT_TICK, NOON, UNINSTALL, managed_server};
use harness::{Server, Session, eventually, portable_script};
use std::thread::JoinHandle;

/// A call stops at the point that its session names, for as long as that point's lock is held.
const PAUSE: &str = "
    CREATE FUNCTION public.pause(point text) RETURNS boolean RETURN
        point IS DISTINCT FROM current_setting('race.pause', true)
        OR pg_advisory_xact_lock_shared(hashtext(point)) IS NOT NULL";

const DRAW: &str = "drawn := nextval('snowflake_internal.count');";
const READ_MARK: &str = "mark := pg_sequence_last_value('\"ids\".snowflake_mark');";
const WRITE_COUNT: &str = "PERFORM setval('snowflake_internal.count', start_ms * 65536 + place);";
const WRITE_MARK: &str = "PERFORM setval('\"ids\".snowflake_mark', start_ms);";
const LAST_CHECK: &str = "AND snowflake_internal.is_stored_exactly((settings).layout)";
const PRESENT_TICK_IS_NEW: &str = "WHEN pg_sequence_last_value('\"ids\".snowflake_mark')\n";
const LOCK: &str = "LOCK TABLE snowflake_internal.turnstile IN SHARE UPDATE EXCLUSIVE MODE;";
const PAUSE_AFTER_DRAW: &str = "PERFORM public.pause('drawn');";
const PAUSE_BEFORE_WRITE: &str = "PERFORM public.pause('write');";

#[track_caller]
fn replaced(script: &str, old: &str, new: &str) -> String {
    assert!(script.contains(old), "the script no longer has: {old}");
    script.replace(old, new)
}

fn script_with_pauses() -> String {
    let script = replaced(&portable_script("ids"), DRAW, &format!("{DRAW} {PAUSE_AFTER_DRAW}"));
    let script = replaced(&script, WRITE_COUNT, &format!("{PAUSE_BEFORE_WRITE} {WRITE_COUNT}"));
    let script = replaced(&script, LAST_CHECK, &format!("{LAST_CHECK} AND public.pause('write')"));
    replaced(&script, LOCK, &format!("PERFORM public.pause('lock'); {LOCK}"))
}

struct Race<'a> {
    server: &'a Server,
    db: Session,
}

struct Call {
    point: &'static str,
    result: JoinHandle<Result<String, String>>,
}

impl Race<'_> {
    fn configure(&mut self, arguments: &str) {
        self.db.run(&format!("SELECT snowflake_configure({arguments})"));
    }

    /// Returns when the call has reached the point, waits for another call, or is over.
    fn call(&mut self, point: &'static str) -> Call {
        let mut caller = self.server.owner();
        self.db.run(&format!("SELECT pg_advisory_lock(hashtext('{point}'))"));
        let pid = caller.number(&format!("SET race.pause = '{point}'; SELECT pg_backend_pid()"));
        let result = std::thread::spawn(move || caller.attempt(NEXT));
        let is_blocked = format!("SELECT pg_blocking_pids({pid}) <> '{{}}'");
        eventually("a call to stop", || result.is_finished() || self.db.text(&is_blocked) == "t");
        Call { point, result }
    }

    fn resume(&mut self, call: Call) -> i64 {
        self.db.run(&format!("SELECT pg_advisory_unlock(hashtext('{}'))", call.point));
        call.result.join().unwrap().unwrap().parse().unwrap()
    }

    /// In Mastodon's layout, the draw after a tick's last looks like the first of the next. This leaves one
    /// place, and closes the tick, so that the next call takes that place in vain and opens another.
    fn fill_a_tick(&mut self) {
        self.configure("0, layout => 'mastodon'");
        self.db.next_id();
        self.db.run("SELECT setval('snowflake_internal.count', last_value | 65534) FROM snowflake_internal.count");
        self.db.run("SELECT setval('snowflake_internal.stamp', 1)");
    }

    /// Whether IDs rise through a script, on a clock that is behind.
    fn survives(&mut self, script: &str) -> bool {
        let before = self.db.number("SELECT max(id) FROM snowflake_next_batch(3) id");
        self.server.freeze_clock(AN_HOUR_BACK);
        self.db.run(script);
        self.db.attempt(NEXT).is_ok_and(|id| id.parse::<i64>().unwrap() > before)
    }

    fn is_turnstile_free(&mut self) -> bool {
        let locks = "SELECT count(*) FROM pg_locks WHERE relation = 'snowflake_internal.turnstile'::regclass";
        self.db.number(locks) == 0
    }
}

/// Gives whether all went well.
type Scenario = fn(&mut Race) -> bool;

/// Each case has the text to replace so as to take its safeguard out.
fn check(cases: &[(&str, &str, &str, Scenario)]) {
    let server = managed_server(Some(0));
    server.owner().run(PAUSE);
    let whole = script_with_pauses();
    for &(name, safeguard, instead, scenario) in cases {
        for (script, is_safe) in [(&whole, true), (&replaced(&whole, safeguard, instead), false)] {
            server.freeze_clock(NOON);
            let mut race = Race { server: &server, db: server.owner() };
            assert_eq!(race.db.attempt(&format!("{UNINSTALL}; {script}")), Ok(String::new()));
            race.configure("5, sequence_start => 'zero'");
            // A NULL would let open_present_tick get as far as its pause.
            race.db.run("SELECT setval('snowflake_internal.last_node', 0)");
            assert_eq!(scenario(&mut race), is_safe, "{name}");
        }
    }
}

fn two_openers(race: &mut Race, first_stops_at: &'static str) -> bool {
    let (first, second) = (race.call(first_stops_at), race.call("nowhere"));
    race.resume(first) != race.resume(second)
}

#[test]
fn only_one_call_opens_a_tick() {
    check(&[
        ("two find that the clock has moved", LOCK, "", |race| {
            race.db.next_id();
            race.server.freeze_clock(NEXT_TICK);
            two_openers(race, "write")
        }),
        ("two find no tick open", LOCK, "", |race| two_openers(race, "write")),
        (
            "one is overtaken on its way to the lock",
            PRESENT_TICK_IS_NEW,
            &format!("WHEN true OR {}", &PRESENT_TICK_IS_NEW[5..]),
            |race| {
                race.db.next_id();
                race.server.freeze_clock(NEXT_TICK);
                two_openers(race, "lock")
            },
        ),
    ]);
}

#[test]
fn a_draw_counts_only_in_a_tick_that_was_open_before_it() {
    check(&[
        (
            "the mark is read before the draw",
            PAUSE_AFTER_DRAW,
            &format!("{PAUSE_AFTER_DRAW} {READ_MARK} stamp := snowflake_internal.tick_stamp();"),
            |race| {
                race.fill_a_tick();
                let (opener, drawer) = (race.call("write"), race.call("drawn"));
                race.resume(opener) != race.resume(drawer)
            },
        ),
        (
            "the mark is written last",
            PAUSE_BEFORE_WRITE,
            &format!(
                "PERFORM setval('snowflake_internal.stamp', settings.stamp); {WRITE_MARK} {PAUSE_BEFORE_WRITE}"
            ),
            |race| {
                race.fill_a_tick();
                two_openers(race, "write")
            },
        ),
        (
            "a full tick has no more places",
            "least((settings).layout.max_sequence,",
            "least(NULL,",
            |race| {
                race.db.text("SELECT count(DISTINCT id) FROM snowflake_next_batch(5000) id")
                    == "5000"
            },
        ),
    ]);
}

#[test]
fn a_change_closes_the_open_tick() {
    check(&[
        (
            "an open transaction has the old node at hand",
            "WHEN snowflake_internal.is_of_this_start(stamp # (settings).stamp)",
            "WHEN true",
            |race| {
                let mut old = race.server.owner();
                old.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT snowflake_next(), snowflake_next()");
                let before = old.next_id();
                race.configure("1");
                let ids = [before, old.next_id(), race.db.next_id(), old.next_id()];
                ids.is_sorted()
                    && old.number(&format!("SELECT (snowflake_decode({})).worker_id", ids[1])) == 1
            },
        ),
        (
            "an ID of a higher node is advanced to",
            "IF time_ms >= snowflake_internal.value_of(",
            "IF time_ms > snowflake_internal.value_of(",
            |race| {
                let foreign = race.db.next_id() + (1 << 12);
                race.db.run(&format!("SELECT snowflake_advance({foreign})"));
                race.db.next_id() > foreign
            },
        ),
    ]);
}

#[test]
fn a_script_takes_the_generator_nowhere_that_it_has_been() {
    check(&[
        (
            "the mark is restarted",
            "snowflake_internal.value_of('snowflake_internal.count') >> 16);",
            "0);",
            |race| race.survives("ALTER SEQUENCE snowflake_mark RESTART"),
        ),
        (
            "a young count is restarted",
            "greatest(snowflake_internal.value_of('\"ids\".snowflake_mark'),",
            "greatest(0,",
            |race| (0..2).all(|_| race.survives("ALTER SEQUENCE snowflake_internal.count RESTART")),
        ),
        (
            "both are restarted with a margin, so that neither has a last value",
            "EXECUTE format('SELECT last_value FROM %s', sequence) INTO value;",
            "value := 0;",
            |race| {
                race.db.next_id();
                let script = race.db.text(
                    "SELECT format('ALTER SEQUENCE %s.%s RESTART WITH %s;', schemaname, sequencename, last_value + 9)
                     FROM pg_sequences WHERE sequencename ~ 'mark|count'",
                );
                race.survives(&script)
            },
        ),
        (
            "a margin moves the mark within a long tick",
            "AND ((settings).layout.tick_ms = 1",
            "AND (true",
            |race| {
                race.configure("layout => 'epoch=2020-01-01 tick=1s time=32 worker=5 sequence=20'");
                race.db.next_id();
                race.db.run("SELECT setval('snowflake_internal.count', last_value + 70000) FROM snowflake_internal.count");
                let before = race.db.next_id();
                race.db.run("SELECT nextval('snowflake_mark')");
                race.db.next_id() > before
            },
        ),
    ]);
}

#[test]
fn the_lock_ends_with_the_call() {
    check(&[
        ("a transaction stays open", "RAISE SQLSTATE 'SF000';", "", |race| {
            ["snowflake_next()", "snowflake_advance(1)", "snowflake_reset()"].iter().all(|call| {
                let mut open = race.server.owner();
                open.run(&format!("BEGIN; SELECT {call}"));
                race.is_turnstile_free()
            })
        }),
        // What takes the lock's place here is the kind that outlasts an error.
        (
            "a call is cancelled",
            PAUSE_BEFORE_WRITE,
            &format!("PERFORM pg_advisory_lock(7); {PAUSE_BEFORE_WRITE}"),
            |race| {
                race.db.run("SELECT pg_advisory_lock(hashtext('write'))");
                let mut caller = race.server.owner();
                let pid = caller.number("SET race.pause = 'write'; SELECT pg_backend_pid()");
                std::thread::scope(|scope| {
                    scope.spawn(|| caller.refuses(NEXT, "57014", &[]));
                    race.db.wait_until(&format!("pg_blocking_pids({pid}) <> '{{}}'"));
                    race.db.run(&format!("SELECT pg_cancel_backend({pid})"));
                });
                caller.run("SELECT");
                race.db.number(&format!("SELECT count(*) FROM pg_locks WHERE pid = {pid}")) == 0
            },
        ),
    ]);
}
