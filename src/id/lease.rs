//! The right to use a node, and a holder's side of getting it from the registry.
//!
//! A lease is an interval of *ID time*, and the generator checks each ID's own time against it. The
//! registry starts a node's next grant after its last one ends. So no two holders of a node can
//! make the same ID, whatever their clocks say, and nobody has to notice that a lease has ended.

use super::layout::{FieldKind, Layout, Node};
use super::refusal::Refusal;
use super::time::Clock;

/// What a new holder asks for. A server that keeps crashing then ties up each node only this long.
const FIRST_LENGTH_MS: i64 = 60_000;

/// Two copies of one machine's memory share a lease until one of them renews it, so even a long
/// lease is renewed this often.
const LONGEST_PAUSE_MS: i64 = 10_000;

/// How long a call waits for a lease: enough to start the worker, and to get past a silent host.
const PATIENCE_US: i64 = 5_000_000;

pub fn renewal_interval_ms(length_ms: i64) -> i64 {
    (length_ms / 4).min(LONGEST_PAUSE_MS)
}

/// IDs with this node may have times from `from_ms` to `until_ms`, both included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Lease {
    pub node: Node,
    pub from_ms: i64,
    pub until_ms: i64,
}

impl Lease {
    /// Allows no ID.
    pub const NONE: Self =
        Self { node: Node { datacenter: 0, worker: 0 }, from_ms: i64::MIN, until_ms: i64::MIN };

    /// What a node that is set by hand amounts to.
    pub fn forever(node: Node) -> Self {
        Self { node, from_ms: i64::MIN, until_ms: i64::MAX }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Application {
    pub from_ms: i64,
    pub until_ms: i64,
    /// To be extended, if nobody has been granted its node since.
    pub held: Option<Lease>,
    /// When to apply again, if this succeeds.
    pub renew_after_ms: i64,
}

/// Lives in shared memory alone: a lease that could be read from disk could be read by a clone.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Holding {
    lease: Lease,
    /// The fleet's, which came with the grant. The default stands for one that is invalid.
    layout: Layout,
    since_monotonic_us: i64,
    is_held: bool,
}

impl Holding {
    pub fn lease(&self) -> Option<Lease> {
        self.is_held.then_some(self.lease)
    }

    /// The lease as a caller with these settings may use it.
    pub fn lease_under(&self, layout: &Layout, datacenter: Option<i32>) -> Result<Lease, Refusal> {
        let node = self.lease.node;
        let fits = |kind, value: i32| (0..=layout.field(kind).max()).contains(&value.into());
        let is_elsewhere = datacenter.is_some_and(|wanted| wanted != node.datacenter);
        if !self.is_held || self.layout == Layout::default() || is_elsewhere {
            Ok(Lease::NONE)
        } else if *layout != self.layout {
            Err(Refusal::NotTheFleetsLayout { fleets: self.layout })
        } else if fits(FieldKind::Datacenter, node.datacenter)
            && fits(FieldKind::Worker, node.worker)
        {
            Ok(self.lease)
        } else {
            Err(Refusal::LeasedNodeTooWide { node })
        }
    }

    /// `reach_ms` is how far the generator has come, which may be ahead of the clock.
    pub fn application(
        &self,
        layout: &Layout,
        longest_ms: i64,
        reach_ms: i64,
        clock: Clock,
    ) -> Application {
        let age_ms =
            if self.is_held { (clock.monotonic_us - self.since_monotonic_us) / 1000 } else { 0 };
        let length_ms = (FIRST_LENGTH_MS + age_ms).min(longest_ms);
        let now_ms = clock.wall_ms().max(reach_ms);
        Application {
            // An ID's time is the start of its tick, and the next ID may need the next tick.
            from_ms: layout.epoch_ms() + layout.tick_at(now_ms) * layout.tick_ms(),
            until_ms: now_ms + length_ms + layout.tick_ms() - 2,
            held: self.lease(),
            renew_after_ms: renewal_interval_ms(length_ms),
        }
    }

    /// Whether it is time to take a node from any registry that will give one.
    pub fn is_running_out(&self, longest_ms: i64, reach_ms: i64, clock: Clock) -> bool {
        let margin_ms = longest_ms.min(FIRST_LENGTH_MS) / 2;
        self.lease().is_none_or(|it| it.until_ms < clock.wall_ms().max(reach_ms) + margin_ms)
    }

    /// Gives whether the grant extends the lease. If not, the old lease is dropped at once, because
    /// a copy of this server may be the one that extended it.
    pub fn accept(&mut self, grant: Lease, layout: Option<Layout>, clock: Clock) -> bool {
        let is_extension = self.lease().is_some_and(|held| {
            held.node == grant.node && held.until_ms.checked_add(1) == Some(grant.from_ms)
        });
        if is_extension {
            self.lease.until_ms = grant.until_ms;
        } else {
            (self.lease, self.since_monotonic_us) = (grant, clock.monotonic_us);
        }
        (self.layout, self.is_held) = (layout.unwrap_or_default(), true);
        is_extension
    }

    /// For when the registry answers that the lease is not ours to extend.
    pub fn give_up(&mut self) {
        self.is_held = false;
    }
}

/// What has happened since the last grant, on the monotonic clock. Whoever looks brings it up to
/// date from the lease itself, so it holds whatever has become of the worker.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Progress {
    until_ms: i64,
    renewed_us: i64,
    /// Zero if there is no outage.
    outage_since_us: i64,
}

impl Progress {
    pub fn follow(&mut self, holding: &Holding, now_us: i64) {
        let until_ms = holding.lease.until_ms;
        if until_ms != self.until_ms {
            *self = Self { until_ms, renewed_us: now_us, outage_since_us: 0 };
        }
    }

    pub fn unrenewed_ms(&self, now_us: i64) -> i64 {
        (now_us - self.renewed_us) / 1000
    }

    pub fn note_outage(&mut self, since_us: i64) {
        if self.outage_since_us == 0 || since_us < self.outage_since_us {
            self.outage_since_us = since_us;
        }
    }

    pub fn end_outage(&mut self) {
        self.outage_since_us = 0;
    }

    /// In such an outage calls fail at once. If each waited, they would use up the server's connections.
    pub fn is_outage_established(&self, now_us: i64) -> bool {
        self.outage_since_us != 0 && now_us - self.outage_since_us >= PATIENCE_US
    }

    /// A call that has waited in vain establishes an outage for those that follow.
    pub fn should_give_up(&mut self, waiting_since_us: i64, now_us: i64) -> bool {
        if now_us - waiting_since_us >= PATIENCE_US {
            self.note_outage(waiting_since_us);
        }
        self.is_outage_established(now_us)
    }
}
