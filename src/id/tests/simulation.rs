//! Backends call the generator in a random interleaving, while faults fall between any two steps,
//! the three steps of a reservation included. Every ID is checked against the promises.

use super::registry::Registry;
use super::{NOW_MS, any_layout, any_node, for_seeds};
use crate::id::generator::{
    Block, DatabaseMark, Generator, Permit, RESERVATION_MS, Request, Reservation, Step,
};
use crate::id::layout::{Layout, Node};
use crate::id::lease::{Application, Holding, Lease};
use crate::id::refusal::Refusal;
use crate::id::rules::{Policy, Rules};
use crate::id::time::Clock;
use fastrand::Rng;
use std::cell::Cell;

const DAY_US: i64 = 86_400_000_000;

#[derive(Clone, Copy, Default)]
struct Database {
    mark: DatabaseMark,
    greatest_id: Option<i64>,
}

/// A statement keeps the settings that it began with.
#[derive(Clone, Copy)]
struct Statement {
    rules: Rules,
    node: Node,
    permit: Permit,
    mark: DatabaseMark,
    /// The call in progress, and the clock when it began.
    call: Option<(Request, Clock)>,
}

#[derive(Clone, Copy)]
enum Renewal {
    Chosen(Reservation),
    Written(Reservation),
}

struct World<'a> {
    rng: &'a mut Rng,
    clock: Clock,
    rules: Rules,
    node: Node,
    generator: Generator,
    /// If there is one, the node is leased from it.
    registry: Option<Registry>,
    holding: Holding,
    disk: Reservation,
    renewal: Option<Renewal>,
    /// Backend `n` is connected to database `n % 2`.
    backends: [Option<Statement>; 4],
    databases: [Database; 2],
    committed: [Database; 2],
    greatest_id: Option<i64>,
    /// Whether anything has happened that may put the clock behind.
    is_disturbed: bool,
    /// Counts crashes. Each life is another holder to the registry.
    life: u32,
    checked: u64,
}

impl<'a> World<'a> {
    fn new(rng: &'a mut Rng, leases: bool) -> Self {
        let lasts = |layout: &Layout| layout.expires_at_ms() > NOW_MS;
        let layout = std::iter::repeat_with(|| any_layout(rng)).find(lasts).unwrap();
        Self {
            clock: Clock { wall_us: NOW_MS * 1000, monotonic_us: 0 },
            rules: any_rules(rng, layout),
            node: any_node(rng, &layout),
            generator: Generator::new(rng.u64(..)),
            registry: leases.then(|| Registry::new(rng, &layout)),
            holding: Holding::default(),
            disk: Reservation::NONE,
            renewal: None,
            backends: [None; 4],
            databases: Default::default(),
            committed: Default::default(),
            greatest_id: None,
            is_disturbed: false,
            life: 0,
            checked: 0,
            rng,
        }
    }

    fn any_span_us(&mut self, most: i64) -> i64 {
        self.rng.i64(0..=most) >> self.rng.u32(..most.ilog2())
    }

    fn pass(&mut self, microseconds: i64) {
        self.clock.wall_us += microseconds;
        self.clock.monotonic_us += microseconds;
    }

    fn step(&mut self, has_clock_faults: bool) {
        let (backend, span_us) = (self.rng.usize(..4), self.any_span_us(3_000_000));
        match self.rng.u32(..200) {
            0..8 => self.lease(has_clock_faults),
            8..120 => self.call(backend),
            120..150 => self.renew(),
            150..170 => self.pass(span_us),
            170..180 => self.backends[backend] = None,
            180..190 => self.committed[backend % 2] = self.databases[backend % 2],
            190..193 => {
                self.rules = any_rules(self.rng, self.rules.layout);
                self.node = any_node(self.rng, &self.rules.layout);
            }
            193..195 => self.crash(),
            _ if !has_clock_faults => {}
            195..198 => {
                self.clock.wall_us += self.any_span_us(2 * DAY_US) - self.any_span_us(2 * DAY_US);
                self.is_disturbed = true;
                // A call in progress may go by either reading.
                for (_, began) in self.backends.iter_mut().flatten().flat_map(|it| &mut it.call) {
                    began.wall_us = began.wall_us.min(self.clock.wall_us);
                }
            }
            198 => self.advance(backend % 2),
            _ => self.move_away(),
        }
    }

    fn call(&mut self, backend: usize) {
        let (rules, node, clock) = (self.rules, self.node, self.clock);
        let fresh = Statement {
            rules,
            node,
            permit: Permit::default(),
            mark: Default::default(),
            call: None,
        };
        let mut statement = self.backends[backend].take().unwrap_or(fresh);
        let database = backend % 2;
        let mark = self.databases[database].mark;
        let lease = match self.registry {
            Some(_) => self.holding.lease_under(&rules.layout, None).unwrap(),
            None => Lease::forever(statement.node),
        };
        // The driver drops a permit when the database's mark changes.
        if statement.call.is_none()
            && statement.mark == mark
            && statement.permit.holds_at(clock.wall_us)
            && let Some(first) = self.generator.next_with_permit(&statement.permit)
        {
            self.check(Block { first, count: 1, step: 0 }, &statement, clock, database);
        } else if statement.call.is_none()
            && self.rng.bool()
            && let Some((block, permit)) =
                self.generator.next_if_routine(&statement.rules, lease, 1, clock, mark)
        {
            (statement.permit, statement.mark) = (permit, mark);
            self.check(block, &statement, clock, database);
        } else {
            let count = if self.rng.bool() { 1 } else { self.rng.i64(1..5000) };
            let new_call = (Request::new(count), clock);
            let any = Lease::forever(any_node(self.rng, &rules.layout));
            let forecast = self.generator.forecast(&statement.rules, any, clock, mark).ok();
            assert!(forecast.is_none_or(|it| Some(it.least_id) > self.greatest_id), "previews");
            let (mut request, began) = statement.call.take().unwrap_or(new_call);
            match self.generator.next(&statement.rules, lease, &mut request, clock, mark) {
                Ok(Step::Done { result: (block, permit), mark: raised }) => {
                    self.databases[database].mark = raised.unwrap_or(mark);
                    (statement.permit, statement.mark) = (permit, raised.unwrap_or(mark));
                    self.check(block, &statement, began, database);
                }
                Ok(Step::Reserve) => {
                    assert!(self.generator.due_reservation().is_some(), "it would spin");
                    statement.call = Some((request, began));
                }
                Ok(Step::Lease) => {
                    assert!(self.registry.is_some());
                    statement.call = Some((request, began));
                }
                Ok(Step::Wait(microseconds)) => {
                    self.check_wait(microseconds, &statement.rules);
                    let slept = microseconds * self.rng.i64(0..=2) / 2;
                    self.pass(slept);
                    statement.call = Some((request, began));
                }
                Err(refusal) => assert!(self.is_disturbed || refusal == Refusal::LayoutEnded),
            }
        }
        self.backends[backend] = Some(statement);
    }

    /// Waits don't pile up, however many restarts there are.
    fn check_wait(&self, microseconds: i64, rules: &Rules) {
        let longest_ms = MAX_DRIFT_MS + RESERVATION_MS + rules.layout.tick_ms();
        assert!(self.is_disturbed || microseconds <= longest_ms * 1000);
    }

    fn check(&mut self, block: Block, statement: &Statement, began: Clock, database: usize) {
        let Rules { layout, max_drift_ms, on_clock_rollback, .. } = statement.rules;
        let last = block.first + (block.count - 1) * block.step;
        assert!(Some(block.first) > self.greatest_id, "order and restarts");
        assert!(Some(block.first) > self.databases[database].greatest_id, "moves");
        for id in [block.first, last] {
            let parts = layout.decode(id).unwrap();
            match &self.registry {
                Some(registry) => assert!(registry.has_granted(self.life, parts), "leases"),
                None => assert_eq!(parts.node, statement.node, "fleets"),
            }
            assert_eq!(
                self.databases[database].mark.node_digest(),
                Some(parts.node.digest()),
                "copies"
            );
            assert!(parts.time_ms + layout.tick_ms() > began.wall_ms(), "time, from below");
            let may_lead = self.is_disturbed && on_clock_rollback == Policy::Continue;
            assert!(may_lead || parts.time_ms <= self.clock.wall_ms() + max_drift_ms, "time");
        }
        self.greatest_id = Some(last);
        self.databases[database].greatest_id = Some(last);
        self.checked += 1;
    }

    /// One exchange with the registry, whose reply may be lost, while a rival takes what it can.
    fn lease(&mut self, has_rivals: bool) {
        let rivals_lead_ms = self.any_span_us(600_000_000) / 1000;
        let Some(registry) = &mut self.registry else { return };
        let (layout, clock) = (self.rules.layout, self.clock);
        let longest_ms = [1000, 60_000, 6 * 3_600_000][self.rng.usize(..3)];
        let application =
            self.holding.application(&layout, longest_ms, self.generator.reach_ms(), clock);
        let true_ms = NOW_MS + clock.monotonic_us / 1000;
        if has_rivals && self.rng.u32(..8) == 0 {
            // With our lease in hand, it is a copy of our memory.
            let held = application.held.filter(|_| self.rng.bool());
            let until_ms = application.until_ms + rivals_lead_ms;
            registry.lease(
                self.rng,
                u32::MAX,
                Application { held, until_ms, ..application },
                true_ms,
            );
        }
        self.generator.revoke_permits();
        match registry.lease(self.rng, self.life, application, true_ms) {
            _ if self.rng.u32(..10) == 0 => {}
            None => self.holding.give_up(),
            Some(grant) => {
                let is_extension = self.holding.accept(grant, Some(layout), clock);
                self.is_disturbed |= !is_extension && grant.from_ms > clock.wall_ms();
            }
        }
    }

    fn renew(&mut self) {
        self.renewal = match self.renewal {
            None => self.generator.due_reservation().map(Renewal::Chosen),
            Some(Renewal::Chosen(reservation)) => {
                self.disk = reservation;
                Some(Renewal::Written(reservation))
            }
            Some(Renewal::Written(reservation)) => {
                self.generator.confirm(reservation);
                None
            }
        };
    }

    fn advance(&mut self, database: usize) {
        let layout = self.rules.layout;
        let at = self.clock.wall_us + self.any_span_us(DAY_US) - 1000;
        let (first, last) = layout.ids_at(at.into());
        let id = self.rng.i64(first..=last.max(first)).min(layout.max_id());
        self.is_disturbed = true;
        loop {
            let Database { mark, greatest_id } = self.databases[database];
            match self.generator.advance(&self.rules, id, self.clock, mark) {
                Ok(Step::Done { mark: raised, .. }) => {
                    let greatest_id = greatest_id.max(Some(id));
                    self.databases[database] =
                        Database { mark: raised.unwrap_or(mark), greatest_id };
                    self.greatest_id = self.greatest_id.max(Some(id));
                    return;
                }
                Ok(_) => self.renew(),
                Err(_) => return,
            }
        }
    }

    /// Loses the memory, and what the databases had not committed.
    fn crash(&mut self) {
        self.generator = Generator::new(self.rng.u64(..));
        self.generator.resume(self.disk, self.clock);
        (self.holding, self.life) = (Holding::default(), self.life + 1);
        self.databases = self.committed;
        self.backends = [None; 4];
        self.renewal = None;
    }

    /// The databases go to a server that has no mark of its own, and a slower clock.
    fn move_away(&mut self) {
        self.clock.wall_us -= self.any_span_us(DAY_US);
        self.is_disturbed = true;
        self.disk = Reservation::NONE;
        self.greatest_id = None;
        self.crash();
    }
}

const MAX_DRIFT_MS: i64 = 3000;

fn any_rules(rng: &mut Rng, layout: Layout) -> Rules {
    let policies = [Policy::Continue, Policy::Continue, Policy::Wait, Policy::Error];
    Rules {
        layout,
        max_drift_ms: [0, 5, 1000, MAX_DRIFT_MS][rng.usize(..4)],
        on_clock_rollback: policies[rng.usize(..4)],
        max_clock_rollback_ms: DAY_US / 1000,
        spread: rng.bool(),
    }
}

fn simulate(has_clock_faults: bool, leases: bool) {
    let checked = Cell::new(0);
    for_seeds(2000, |rng| {
        let mut world = World::new(rng, leases);
        (0..2000).for_each(|_| world.step(has_clock_faults));
        checked.set(checked.get() + world.checked);
    });
    let least = if leases { 100_000 } else { 400_000 };
    assert!(checked.get() > least, "only {} calls got an ID", checked.get());
}

#[test]
fn bursts_reloads_and_crashes_never_put_the_clock_behind() {
    simulate(false, false);
}

#[test]
fn the_promises_hold_through_clock_steps_and_moves() {
    simulate(true, false);
}

#[test]
fn every_id_lies_in_a_lease_and_the_promises_hold_across_changes_of_node() {
    simulate(true, true);
}
