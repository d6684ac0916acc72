//! What one caller sees of the state machine.

use super::{NOW_MS, layout};
use crate::id::generator::{DatabaseMark, Generator, Request, Step};
use crate::id::layout::{Node, Parts};
use crate::id::lease::Lease;
use crate::id::refusal::Refusal;
use crate::id::rules::{Policy, Rules};
use crate::id::time::Clock;

const HOUR_MS: i64 = 3_600_000;

struct Caller {
    generator: Generator,
    rules: Rules,
    node: Node,
    clock: Clock,
    mark: DatabaseMark,
    syncs: i64,
}

impl Caller {
    fn new(layout_text: &str, max_drift_ms: i64) -> Self {
        let rules = Rules {
            layout: layout(layout_text),
            max_drift_ms,
            on_clock_rollback: Policy::Continue,
            max_clock_rollback_ms: 24 * HOUR_MS,
            spread: true,
        };
        let clock = Clock { wall_us: NOW_MS * 1000, monotonic_us: 0 };
        let node = Node { datacenter: 0, worker: 5 };
        Self {
            generator: Generator::new(1),
            rules,
            node,
            clock,
            mark: Default::default(),
            syncs: 0,
        }
    }

    fn pass_us(&mut self, microseconds: i64) {
        self.clock.wall_us += microseconds;
        self.clock.monotonic_us += microseconds;
    }

    /// Time passes only in the waits.
    fn try_next(&mut self) -> Result<i64, Refusal> {
        let mut request = Request::new(1);
        loop {
            let step = self.generator.next(
                &self.rules,
                Lease::forever(self.node),
                &mut request,
                self.clock,
                self.mark,
            )?;
            if let Some(reservation) = self.generator.due_reservation() {
                self.generator.confirm(reservation);
                self.syncs += 1;
            }
            match step {
                Step::Done { result: (block, _), mark } => {
                    self.mark = mark.unwrap_or(self.mark);
                    return Ok(block.first);
                }
                Step::Wait(microseconds) => self.pass_us(microseconds),
                Step::Reserve => {}
                Step::Lease => panic!("a hand-set node needs no lease"),
            }
        }
    }

    fn next(&mut self) -> Parts {
        let id = self.try_next().unwrap();
        self.rules.layout.decode(id).unwrap()
    }

    fn skip(&mut self, count: i64) -> Parts {
        (0..count).map(|_| self.next()).reduce(|_, last| last).unwrap()
    }
}

#[test]
fn the_classic_algorithm_starts_at_zero_and_waits_for_the_next_tick() {
    let mut caller = Caller::new("twitter", 0);
    caller.rules.spread = false;
    for position in 0..3 * 4096 {
        let parts = caller.next();
        assert_eq!(i64::from(parts.sequence), position % 4096);
        assert_eq!(parts.time_ms, NOW_MS + position / 4096);
        assert_eq!(parts.time_ms, caller.clock.wall_ms());
    }
    assert_eq!(caller.generator.counters().waits, 2);
}

#[test]
fn a_burst_borrows_up_to_max_drift_and_gets_the_full_rate() {
    let mut caller = Caller::new("twitter", 10);
    let first = caller.next();
    let last = caller.skip(20 * 4096);
    assert_eq!((last.time_ms, last.sequence), (NOW_MS + 20, first.sequence));
    assert_eq!(caller.clock.wall_ms(), NOW_MS + 10);
    assert_eq!(caller.generator.counters().clock_rollbacks, 0);
}

#[test]
fn spread_makes_remainders_even_at_low_rates() {
    let mut caller = Caller::new("twitter", 1000);
    let mut counts = [0; 256];
    for _ in 0..256 * 200 {
        caller.pass_us(4000);
        counts[caller.try_next().unwrap() as usize % 256] += 1;
    }
    assert!(counts.iter().all(|count| (140..260).contains(count)), "{counts:?}");
}

#[test]
fn a_lowered_node_moves_to_the_next_tick() {
    for text in ["twitter", "sonyflake"] {
        let mut caller = Caller::new(text, 1000);
        let before = caller.try_next().unwrap();
        caller.node.worker = 4;
        assert!(caller.try_next().unwrap() > before);
        assert_eq!(caller.next().node.worker, 4);
    }
}

#[test]
fn continuing_is_paced_by_the_monotonic_clock() {
    let mut caller = Caller::new("js53", 0);
    caller.next();
    caller.clock.wall_us -= HOUR_MS * 1000;
    assert_eq!(caller.skip(100 * 256).time_ms, NOW_MS + 100);
    assert_eq!(caller.clock.monotonic_us, 100_000);
    assert_eq!(caller.generator.counters().clock_rollbacks, 1);

    caller.pass_us(HOUR_MS * 1000 + 5000);
    assert_eq!(caller.next().time_ms, caller.clock.wall_ms());
    assert!(!caller.generator.is_behind());
}

#[test]
fn the_other_policies_wait_or_say_by_how_much() {
    let mut caller = Caller::new("twitter", 0);
    caller.next();
    caller.clock.wall_us -= 5000;
    caller.rules.on_clock_rollback = Policy::Error;
    assert_eq!(caller.try_next(), Err(Refusal::ClockBehind { by_ms: 5 }));
    caller.rules.on_clock_rollback = Policy::Wait;
    assert_eq!(caller.next().time_ms, NOW_MS);
    assert_eq!(caller.clock.monotonic_us, 5000);

    caller.clock.wall_us -= 48 * HOUR_MS * 1000;
    for policy in [Policy::Continue, Policy::Wait, Policy::Error] {
        caller.rules.on_clock_rollback = policy;
        assert_eq!(caller.try_next(), Err(Refusal::ClockTooFarBehind { by_ms: 48 * HOUR_MS }));
    }
}

#[test]
fn steady_use_syncs_less_than_twice_a_second() {
    let mut caller = Caller::new("twitter", 1000);
    for _ in 0..60_000 {
        caller.pass_us(1000);
        caller.next();
    }
    assert!((60..120).contains(&caller.syncs), "{}", caller.syncs);
}

#[test]
fn nothing_wraps_at_either_end_of_the_layout() {
    let mut caller = Caller::new(&format!("epoch={NOW_MS} time=1 worker=3 sequence=1"), 1000);
    caller.clock.wall_us -= 1;
    assert_eq!(caller.try_next(), Err(Refusal::ClockBeforeEpoch { clock_ms: NOW_MS - 1 }));
    caller.pass_us(1);
    let ids: Vec<_> = (0..5).map(|_| caller.try_next()).collect();
    assert_eq!(ids, [Ok(10), Ok(11), Ok(26), Ok(27), Err(Refusal::LayoutEnded)]);
}

#[test]
fn a_wild_database_mark_is_refused_and_moves_nothing() {
    let mut caller = Caller::new("twitter", 1000);
    caller.mark.until_ms = i64::MAX;
    assert!(matches!(caller.try_next(), Err(Refusal::DatabaseTooFarAhead { .. })));
    caller.mark = DatabaseMark::default();
    assert_eq!(caller.next().time_ms, NOW_MS);
}

#[test]
fn a_step_within_max_drift_is_absorbed_in_the_middle_of_a_burst() {
    for policy in [Policy::Continue, Policy::Wait, Policy::Error] {
        let mut caller = Caller::new("js53", 100);
        (caller.rules.on_clock_rollback, caller.rules.max_clock_rollback_ms) = (policy, 0);
        caller.skip(200 * 256);
        caller.clock.wall_us -= 100_000;
        assert_eq!(caller.skip(256).time_ms, caller.clock.wall_ms() + 100);
        caller.clock.wall_us -= 102_000;
        assert!(caller.try_next().is_err());
    }
}

#[test]
fn any_margin_within_the_limit_may_be_added_to_the_mark_of_a_burst() {
    for limit_ms in [0, 1, 500, 5000, 24 * HOUR_MS] {
        let mut caller = Caller::new("js53", 1000);
        caller.rules.max_clock_rollback_ms = limit_ms;
        caller.skip(1001 * 256);
        caller.mark = DatabaseMark { until_ms: caller.mark.until_ms + limit_ms, author: 0 };
        let margin_end_ms = caller.mark.until_ms;
        assert!(caller.skip(3000 * 256).time_ms > margin_end_ms);
    }
}
