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

/// A request to the registry.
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
    has_failed: bool,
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
        // After a failure the registry may have made a grant that we never heard of. Then this
        // application gets another node, so it starts slowly again.
        let is_steady = self.is_held && !self.has_failed;
        let age_ms =
            if is_steady { (clock.monotonic_us - self.since_monotonic_us) / 1000 } else { 0 };
        let length_ms = (FIRST_LENGTH_MS + age_ms).min(longest_ms);
        let now_ms = clock.wall_ms().max(reach_ms);
        Application {
            // An ID's time is the start of its tick, and the next ID may need the next tick.
            from_ms: layout.epoch_ms() + layout.tick_at(now_ms) * layout.tick_ms(),
            until_ms: now_ms + length_ms + layout.tick_ms() - 2,
            held: self.lease(),
            renew_after_ms: (length_ms / 4).min(LONGEST_PAUSE_MS),
        }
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
        (self.layout, self.is_held, self.has_failed) = (layout.unwrap_or_default(), true, false);
        is_extension
    }

    /// `is_lost`: the registry answered that the lease is not ours to extend.
    pub fn note_failure(&mut self, is_lost: bool) {
        self.has_failed = true;
        self.is_held &= !is_lost;
    }
}
