//! The generator's state machine. It is told the time and answers with what to do next.
//!
//! The next ID is the smallest one with our node that
//! - exceeds the last ID,
//! - has a time after the floor, which stands for IDs that we know of only from a mark, and for
//!   those of our node's earlier holders, and
//! - is not in a tick before the clock's at the call.
//!
//! It is issued once the clock is near enough, and the lease and both marks cover its time.

use super::layout::{FieldKind, Layout, Node};
use super::lease::Lease;
use super::refusal::Refusal;
use super::rules::{Policy, Rules};
use super::time::Clock;

/// How far past an ID's time a reservation reaches, and so the longest wait after a restart.
pub const RESERVATION_MS: i64 = 1000;

/// A reservation is renewed this long before it ends, so that only one caller waits for the disk.
const RENEWAL_MARGIN_MS: i64 = 250;

/// With `spread`, a tick's sequence starts at random below this, or below half of a narrow one.
const SPREAD: i64 = 256;

/// Stands for no ID or no time, and is less than every real one.
const NONE: i64 = i64::MIN;

/// What the server's mark holds: no ID has a time after `until_ms`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Reservation {
    pub until_ms: i64,
    /// The generator's pace at the time. A clock that has reached it is not behind.
    pub made_at_us: i64,
}

impl Reservation {
    pub const NONE: Self = Self { until_ms: NONE, made_at_us: NONE };
}

/// No ID that the database generated has a time after `until_ms`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DatabaseMark {
    pub until_ms: i64,
    /// The signature. Its high bits are a random number that the generator chooses at each start.
    /// Its own mark tells it nothing new. Any other, even an equal one, may stand for IDs that another
    /// server made in the time that we have reserved, so the next ID must lie beyond it.
    pub author: i64,
}

/// Less than this is what `setval` or `nextval` leaves in place of a signature.
const LEAST_AUTHOR: i64 = 1 << 32;

impl DatabaseMark {
    /// The signature's low bits: the [`Node::digest`] of the database's last ID, by which a copy
    /// knows its source's node. A mark that version 0.3.0 or earlier signed has random bits there.
    pub fn node_digest(self) -> Option<i64> {
        Some(self.author & Node::DIGEST_MASK).filter(|&it| it != 0 && self.author >= LEAST_AUTHOR)
    }
}

/// One call, across the attempts that it takes.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    count: i64,
    called_at_us: Option<i64>,
    has_waited: bool,
}

impl Request {
    /// For at least one ID and at most `count`.
    pub fn new(count: i64) -> Self {
        Self { count, called_at_us: None, has_waited: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<T> {
    /// Store `mark`, if there is one, before anybody uses the result.
    Done { result: T, mark: Option<DatabaseMark> },
    /// Ask again after this many microseconds, or sooner.
    Wait(i64),
    /// Ask again after storing [`Generator::due_reservation`].
    Reserve,
    /// Ask again with a lease that reaches further.
    Lease,
}

#[derive(Clone, Copy, Debug)]
pub struct Forecast {
    /// Above every ID so far, and above no later one, whichever node that has.
    pub least_id: i64,
    pub wait_us: i64,
    pub is_behind: bool,
    pub is_leased: bool,
}

/// `count` IDs, `step` apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub first: i64,
    pub count: i64,
    pub step: i64,
}

impl Iterator for Block {
    type Item = i64;

    #[inline]
    fn next(&mut self) -> Option<i64> {
        let id = (self.count > 0).then_some(self.first)?;
        self.count -= 1;
        self.first = id.saturating_add(self.step);
        Some(id)
    }
}

/// Lets its holder take the rest of a tick's sequence for up to a millisecond. Whatever allowed
/// one ID of the tick allows them all, so [`Generator::next_with_permit`] repeats no check.
/// The default allows nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Permit {
    run: u64,
    end_id: i64,
    step: i64,
    from_us: i64,
    until_us: i64,
}

impl Permit {
    #[inline]
    pub fn holds_at(&self, wall_us: i64) -> bool {
        (self.from_us..self.until_us).contains(&wall_us)
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Counters {
    pub ids_issued: i64,
    pub waits: i64,
    pub clock_rollbacks: i64,
}

/// Lives in shared memory, so it holds no pointers. What every call writes comes first. Sessions
/// that still hold an older library use it too, so its fields and their meaning never change.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Generator {
    last_id: i64,
    /// Changes whenever the next ID may be other than the last one's neighbour in its sequence.
    run: u64,
    counters: Counters,
    /// The layout of `last_id`.
    layout: Layout,
    /// Every new ID's time is after this.
    floor_ms: i64,
    /// The time by which IDs are issued. It is the clock, except while the clock is behind. Then it
    /// goes on from where the clock stood, at the rate of the monotonic clock, so that a burst is
    /// still held to the layout's rate and cannot run ahead without limit.
    pace_us: i64,
    last_clock_us: i64,
    last_monotonic_us: i64,
    is_behind: bool,
    /// The reservation to store next, and how far the one on disk reaches.
    wanted: Reservation,
    reserved_until_ms: i64,
    author: i64,
    random_state: u64,
}

impl Generator {
    /// `seed` must differ at each start. Call [`Self::resume`] before asking for IDs.
    pub fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self {
            last_id: NONE,
            run: 1,
            counters: Counters::default(),
            layout: Layout::default(),
            floor_ms: NONE,
            pace_us: NONE,
            last_clock_us: NONE,
            last_monotonic_us: 0,
            is_behind: false,
            wanted: Reservation::NONE,
            reserved_until_ms: NONE,
            author: random.i64(LEAST_AUTHOR..),
            random_state: random.get_seed(),
        }
    }

    /// Goes on from the reservation that the server made before it last stopped.
    pub fn resume(&mut self, stored: Reservation, clock: Clock) {
        self.floor_ms = stored.until_ms;
        self.pace_us = stored.made_at_us;
        self.last_monotonic_us = clock.monotonic_us;
    }

    /// Forgets every ID. The marks that it wrote become foreign, so they still protect their data.
    pub fn reset(&mut self) {
        let fresh = Self::new(self.random_state);
        *self = Self { run: self.run + 1, counters: self.counters, ..fresh };
    }

    /// The path that nearly every ID of a burst takes. The permit must hold at the time of the call.
    #[inline]
    pub fn next_with_permit(&mut self, permit: &Permit) -> Option<i64> {
        if self.run != permit.run || self.last_id >= permit.end_id {
            return None;
        }
        self.last_id += permit.step;
        self.counters.ids_issued += 1;
        Some(self.last_id)
    }

    pub fn next(
        &mut self,
        rules: &Rules,
        lease: Lease,
        request: &mut Request,
        clock: Clock,
        mark: DatabaseMark,
    ) -> Result<Step<(Block, Permit)>, Refusal> {
        let (id, wait_us) = self.choose(rules, lease, request, clock, mark)?;
        let time_ms = rules.layout.time_ms_of(id);
        if time_ms > lease.until_ms {
            return Ok(Step::Lease);
        }
        if wait_us > 0 {
            self.counters.waits += i64::from(!request.has_waited);
            request.has_waited = true;
            return Ok(Step::Wait(wait_us));
        }
        // Stored, because an older library knows the generator's marks by the whole of this number.
        self.author = self.signature(lease.node.digest());
        Ok(self
            .once_covered(time_ms, mark, self.author, |this| this.issue(id, request.count, clock)))
    }

    /// [`Self::next`], if it leaves the caller nothing to store, wait for or report. Otherwise it
    /// changes nothing. The mark may have been read without its lock: if a reset has come between,
    /// its author is no longer ours.
    pub fn next_if_routine(
        &mut self,
        rules: &Rules,
        lease: Lease,
        count: i64,
        clock: Clock,
        mark: DatabaseMark,
    ) -> Option<(Block, Permit)> {
        let mut trial = *self;
        let step = trial.next(rules, lease, &mut Request::new(count), clock, mark);
        let Ok(Step::Done { result, mark: None }) = step else { return None };
        if mark.author != self.author || trial.is_behind || trial.due_reservation().is_some() {
            return None;
        }
        *self = trial;
        Some(result)
    }

    /// What [`Self::next`] would do, or why it would refuse.
    pub fn forecast(
        mut self,
        rules: &Rules,
        lease: Lease,
        clock: Clock,
        mark: DatabaseMark,
    ) -> Result<Forecast, Refusal> {
        let (id, wait_us) = self.choose(rules, lease, &mut Request::new(1), clock, mark)?;
        let is_leased = rules.layout.time_ms_of(id) <= lease.until_ms;
        let (first_of_tick, _) = rules.layout.tick_ids(rules.layout.tick_of(id));
        let least_id = first_of_tick.max(self.last_id + 1);
        Ok(Forecast { least_id, wait_us, is_behind: self.is_behind, is_leased })
    }

    /// Makes every later ID greater than `id`, which must fit the layout.
    pub fn advance(
        &mut self,
        rules: &Rules,
        id: i64,
        clock: Clock,
        mark: DatabaseMark,
    ) -> Result<Step<()>, Refusal> {
        let time_ms = rules.layout.time_ms_of(id);
        let by_ms = time_ms - clock.wall_ms();
        if by_ms > rules.max_clock_rollback_ms.max(rules.max_drift_ms) {
            return Err(Refusal::AdvanceTooFar { id, by_ms });
        }
        self.catch_up(rules, clock, mark)?;
        if by_ms > rules.max_drift_ms {
            self.move_pace_to(time_ms, clock);
        } else if clock.wall_us > self.pace_us {
            self.move_pace_to(clock.wall_ms(), clock);
        }
        if id > self.last_id {
            self.last_id = id;
            self.run += 1;
        }
        let signature = self.signature(mark.node_digest().unwrap_or(0));
        Ok(self.once_covered(time_ms, mark, signature, |_| ()))
    }

    /// The reservation to store now, if the current one is near its end.
    pub fn due_reservation(&self) -> Option<Reservation> {
        let gain_ms = self.wanted.until_ms.saturating_sub(self.reserved_until_ms);
        (gain_ms > RESERVATION_MS - RENEWAL_MARGIN_MS).then_some(self.wanted)
    }

    /// To be called when a reservation is safely on disk.
    pub fn confirm(&mut self, stored: Reservation) {
        self.reserved_until_ms = stored.until_ms;
    }

    /// To be called before the server's mark is replaced: until then, nothing is known to be on disk.
    pub fn forget_reservation(&mut self) {
        self.reserved_until_ms = NONE;
    }

    pub fn has_reservation(&self) -> bool {
        self.reserved_until_ms != NONE
    }

    pub fn has_signed(&self, mark: DatabaseMark) -> bool {
        mark.author & !Node::DIGEST_MASK == self.signature(0)
    }

    fn signature(&self, node_digest: i64) -> i64 {
        self.author & !Node::DIGEST_MASK | node_digest
    }

    pub fn with_random<T>(&mut self, work: impl FnOnce(&mut fastrand::Rng) -> T) -> T {
        let mut random = fastrand::Rng::with_seed(self.random_state);
        let result = work(&mut random);
        self.random_state = random.get_seed();
        result
    }

    pub fn revoke_permits(&mut self) {
        self.run += 1;
    }

    pub fn last_id(&self) -> Option<i64> {
        (self.last_id != NONE).then_some(self.last_id)
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn counters(&self) -> Counters {
        self.counters
    }

    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    pub fn ahead_of_clock_ms(&self, clock: Clock) -> i64 {
        self.latest_time_ms().saturating_sub(clock.wall_ms()).max(0)
    }

    /// How far a lease must reach, if that is beyond the clock. A call goes by the time at which it
    /// began, which the pace has, even if the clock has stepped back since.
    pub fn reach_ms(&self) -> i64 {
        self.latest_time_ms().max(self.pace_us / 1000)
    }

    fn latest_time_ms(&self) -> i64 {
        self.last_id().map_or(NONE, |id| self.layout.time_ms_of(id)).max(self.floor_ms)
    }

    /// The next ID, and the microseconds until it may be issued.
    fn choose(
        &mut self,
        rules: &Rules,
        lease: Lease,
        request: &mut Request,
        clock: Clock,
        mark: DatabaseMark,
    ) -> Result<(i64, i64), Refusal> {
        if clock.wall_ms() < rules.layout.epoch_ms() {
            return Err(Refusal::ClockBeforeEpoch { clock_ms: clock.wall_ms() });
        }
        self.catch_up(rules, clock, mark)?;
        self.raise_floor(rules, lease.from_ms.saturating_sub(1), clock)
            .map_err(|by_ms| Refusal::LeaseTooFarAhead { by_ms })?;
        // Going by the clock at the call means that a slow sync cannot outdate its own reservation.
        let called_at_us = *request.called_at_us.get_or_insert(clock.wall_us);
        let id = self.candidate(rules, lease.node, called_at_us)?;
        let time_us = rules.layout.time_ms_of(id).saturating_mul(1000);
        self.pace_us = self.pace_us.max(called_at_us);
        Ok((id, self.wait_for(rules, time_us, clock)?))
    }

    /// Moves the floor past a mark that someone else wrote, and past the IDs of an earlier layout.
    fn catch_up(&mut self, rules: &Rules, clock: Clock, mark: DatabaseMark) -> Result<(), Refusal> {
        // Our own mark covers only IDs that `last_id` covers too. Jumping past it would push
        // IDs a reservation further ahead at every call.
        if !self.has_signed(mark) {
            self.raise_floor(rules, mark.until_ms, clock)
                .map_err(|by_ms| Refusal::DatabaseTooFarAhead { by_ms })?;
        }
        if rules.layout != self.layout {
            self.floor_ms = self.latest_time_ms();
            self.last_id = NONE;
            self.layout = rules.layout;
            self.run += 1;
        }
        Ok(())
    }

    /// Fails, with the distance, if that is too far ahead of the clock.
    fn raise_floor(&mut self, rules: &Rules, floor_ms: i64, clock: Clock) -> Result<(), i64> {
        if floor_ms <= self.floor_ms {
            return Ok(());
        }
        let by_ms = floor_ms.saturating_sub(clock.wall_ms());
        // A healthy server's mark is ahead by up to this much, which is simply waited out.
        let healthy_ms = rules.max_drift_ms + RESERVATION_MS;
        if by_ms > healthy_ms + rules.max_clock_rollback_ms {
            return Err(by_ms);
        }
        if by_ms > healthy_ms {
            // The clock is behind. The pace stays within max_clock_rollback, or the call would fail.
            self.move_pace_to(clock.wall_ms() + by_ms.min(rules.max_clock_rollback_ms - 1), clock);
        }
        self.floor_ms = floor_ms;
        self.run += 1;
        Ok(())
    }

    fn move_pace_to(&mut self, time_ms: i64, clock: Clock) {
        self.pace_us = self.pace_us.max(time_ms * 1000);
        self.last_monotonic_us = clock.monotonic_us;
    }

    fn candidate(&mut self, rules: &Rules, node: Node, called_at_us: i64) -> Result<i64, Refusal> {
        let layout = &rules.layout;
        let sequence = layout.field(FieldKind::Sequence);
        let first_of = |tick| layout.tick_ids(tick).0 | layout.node_bits(node);
        let after_floor = layout.tick_at(self.floor_ms).saturating_add(1);
        let mut tick = layout.tick_at(called_at_us.div_euclid(1000)).max(after_floor);
        let mut spread = rules.spread;

        if let Some(last_id) = self.last_id() {
            let last_tick = layout.tick_of(last_id);
            // Counting from our own first ID also serves when the last ID has another node's bits.
            let position =
                ((last_id - first_of(last_tick)) >> sequence.shift).saturating_add(1).max(0);
            if tick <= last_tick && position <= sequence.max() {
                return Ok(first_of(last_tick) + (position << sequence.shift));
            }
            tick = tick.max(last_tick + 1);
            // A burst needs the whole of each tick.
            spread &= !(tick == last_tick + 1 && sequence.get(last_id) == sequence.max());
        }
        if tick > layout.last_tick() {
            return Err(Refusal::LayoutEnded);
        }
        let starts = 0..SPREAD.min(sequence.max() / 2 + 1);
        let start = if spread { self.with_random(|random| random.i64(starts)) } else { 0 };
        Ok(first_of(tick) + (start << sequence.shift))
    }

    /// Keeps the pace, and gives the microseconds until an ID of this time may be issued.
    fn wait_for(&mut self, rules: &Rules, time_us: i64, clock: Clock) -> Result<i64, Refusal> {
        let due_us = time_us - rules.max_drift_ms * 1000;
        let elapsed_us = clock.monotonic_us - self.last_monotonic_us;
        // A step back of no more than max_drift is absorbed: at worst, the call waits that long.
        let is_behind =
            clock.wall_us < due_us && clock.wall_us + rules.max_drift_ms * 1000 < self.pace_us;
        let has_stepped = clock.wall_us < self.last_clock_us;
        self.counters.clock_rollbacks += i64::from(has_stepped || (is_behind && !self.is_behind));
        self.is_behind = is_behind;
        self.last_clock_us = clock.wall_us;
        self.last_monotonic_us = clock.monotonic_us;
        if !is_behind {
            self.pace_us = clock.wall_us;
            return Ok(due_us - clock.wall_us);
        }

        // The pace never passes the next ID's time. While nobody calls it therefore stands still,
        // and the clock gains on it until it has caught up.
        self.pace_us = (self.pace_us + elapsed_us).min(time_us);
        let by_ms = (self.pace_us - clock.wall_us + 999) / 1000;
        match rules.on_clock_rollback {
            _ if by_ms > rules.max_clock_rollback_ms => Err(Refusal::ClockTooFarBehind { by_ms }),
            Policy::Continue => Ok(due_us - self.pace_us),
            Policy::Wait => Ok(due_us - clock.wall_us),
            Policy::Error => Err(Refusal::ClockBehind { by_ms }),
        }
    }

    /// Does `act` if the server's mark covers this time, and has the database's raised to cover it.
    fn once_covered<T>(
        &mut self,
        time_ms: i64,
        mark: DatabaseMark,
        author: i64,
        act: impl FnOnce(&mut Self) -> T,
    ) -> Step<T> {
        // Never below the floor: the mark on disk must go on covering what it covered before.
        let until_ms = (time_ms + RESERVATION_MS).max(self.floor_ms);
        if until_ms > self.wanted.until_ms {
            self.wanted = Reservation { until_ms, made_at_us: self.pace_us };
        }
        if time_ms > self.reserved_until_ms {
            return Step::Reserve;
        }
        // Within the server's mark, so that a restart finds nothing new in the database's.
        let until_ms = self.reserved_until_ms.min(time_ms + RESERVATION_MS);
        let has_new_node = self.has_signed(mark) && mark.author != author;
        let is_due = time_ms > mark.until_ms || has_new_node;
        Step::Done { result: act(self), mark: is_due.then_some(DatabaseMark { until_ms, author }) }
    }

    fn issue(&mut self, first: i64, wanted: i64, clock: Clock) -> (Block, Permit) {
        let sequence = self.layout.field(FieldKind::Sequence);
        let step = 1 << sequence.shift;
        let end_id = first | sequence.max() << sequence.shift;
        let count = wanted.min(sequence.max() - sequence.get(first) + 1);
        if self.last_id | sequence.max() << sequence.shift != end_id {
            self.run += 1;
        }
        self.last_id = first + (count - 1) * step;
        self.counters.ids_issued += count;

        let tick_end_ms = self.layout.time_ms_of(first) + self.layout.tick_ms();
        let until_us = (clock.wall_us + 1000).min(tick_end_ms.saturating_mul(1000));
        let permit = Permit { run: self.run, end_id, step, from_us: clock.wall_us, until_us };
        (Block { first, count, step }, permit)
    }
}
