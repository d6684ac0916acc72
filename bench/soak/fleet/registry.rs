//! One of the fleet's two registries. Its pool is kept small, so that nodes change hands often.

use super::faults::MAX_AHEAD_MS;
use fastrand::Rng;
use harness::{Server, Session, Stalled};
use std::ops::Range;
use std::time::{Duration, Instant};

/// Half of the default layout's.
const MOST_NODES: i64 = 512;

enum Fault {
    Down,
    Stalled { _postmaster: Stalled },
    StandbyAway,
    LosingReplies,
}

pub struct Registry {
    /// With its end. Before the server, so that a stall ends before the server is stopped.
    fault: Option<(Fault, Instant)>,
    pub server: Server,
    admin: Session,
    /// The pool, where a node is its datacenter times 32 plus its worker.
    nodes: Range<i64>,
    pub lost_replies: i64,
    /// When it was healthy and had a free node. The last span goes on while `is_good`.
    good_spans: Vec<Range<Instant>>,
    is_good: bool,
}

impl Registry {
    pub fn new(index: i64) -> Self {
        let first = index * MOST_NODES;
        let mut server = Server::registry_of("twitter", &format!("[{0},{0}]", first / 32), "[0,0]");
        server.set_clock(0);
        server.restart("fast");
        let (admin, nodes) = (server.connect(), first..first + 1);
        let good_spans = Vec::new();
        Self { fault: None, server, admin, nodes, lost_replies: 0, good_spans, is_good: false }
    }

    /// Gives the fault's name.
    pub fn strike(&mut self, rng: &mut Rng) -> &'static str {
        if self.fault.is_some() || rng.u32(..5) == 0 {
            self.server.set_clock(rng.i64(-MAX_AHEAD_MS..MAX_AHEAD_MS) >> rng.u32(..4));
            return "steps of a registry's clock";
        }
        self.note(false);
        let (fault, name) = match rng.u32(..4) {
            0 => (Fault::Down, "registry outages"),
            1 => (Fault::Stalled { _postmaster: self.server.stall() }, "registry stalls"),
            2 => (Fault::StandbyAway, "waits for a standby"),
            _ => (Fault::LosingReplies, "spells of lost replies"),
        };
        match fault {
            Fault::Down => self.server.stop("immediate"),
            Fault::StandbyAway | Fault::LosingReplies => self.server.require_standby("nobody"),
            Fault::Stalled { .. } => {}
        }
        // Many outlast both a lease and a call's wait for the next one.
        let length = Duration::from_millis(rng.u64(..16_000) >> rng.u32(..3));
        self.fault = Some((fault, Instant::now() + length));
        name
    }

    /// Ends a fault that is over, and adds a node if none is free.
    pub fn tend(&mut self) {
        match self.fault.take_if(|(_, until)| *until < Instant::now()) {
            Some((Fault::Down, _)) => {
                self.server.start();
                self.admin = self.server.connect();
            }
            Some((Fault::StandbyAway | Fault::LosingReplies, _)) => self.server.require_standby(""),
            _ => {}
        }
        match self.fault {
            Some((Fault::LosingReplies, _)) => {
                self.lost_replies += self.server.lose_waiting_replies()
            }
            Some(_) => {}
            None => self.keep_a_node_free(),
        }
    }

    fn keep_a_node_free(&mut self) {
        let status =
            self.admin.text("SELECT free_nodes, lost_commits_at FROM snowflake_registry.status");
        assert!(status.ends_with('|'), "a registry believes that it has lost commits: {status}");
        self.note(status != "0|");
        if !self.is_good && self.nodes.end - self.nodes.start < MOST_NODES {
            let (datacenter, worker) = (self.nodes.end / 32, self.nodes.end % 32);
            self.nodes.end += self.admin.number(&format!(
                "SELECT snowflake_registry.add_nodes('twitter', '[{datacenter},{datacenter}]', '[{worker},{worker}]')"
            ));
        }
    }

    fn note(&mut self, is_good: bool) {
        let now = Instant::now();
        match self.good_spans.last_mut().filter(|_| self.is_good) {
            Some(span) => span.end = now,
            None => self.good_spans.extend(is_good.then_some(now..now)),
        }
        self.is_good = is_good;
    }

    /// Whether it had been healthy, with a free node, for this long at that moment.
    pub fn was_good(&self, at: Instant, for_at_least: Duration) -> bool {
        self.good_spans.iter().any(|span| span.start + for_at_least <= at && at <= span.end)
    }
}
