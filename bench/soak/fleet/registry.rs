//! The fleet's registry, whose pool is kept small so that nodes change hands as often as they can.

use super::faults::MAX_AHEAD_MS;
use fastrand::Rng;
use harness::Server;
use std::time::{Duration, Instant};

pub struct Registry {
    pub server: Server,
    down_until: Option<Instant>,
    nodes: i64,
}

impl Registry {
    pub fn new() -> Self {
        let mut server = Server::registry_of("twitter", "[0,0]", "[0,0]");
        server.set_clock(0);
        server.restart("fast");
        Self { server, down_until: None, nodes: 1 }
    }

    /// One fault in ten is the registry's. Gives its name.
    pub fn perhaps_strike(&mut self, rng: &mut Rng) -> Option<&'static str> {
        match rng.u32(..20) {
            0 if self.down_until.is_none() => {
                self.server.stop("immediate");
                // A few outlast both a lease and a call's wait for the next one.
                let outage = Duration::from_millis(rng.u64(..10_000) >> rng.u32(..4));
                self.down_until = Some(Instant::now() + outage);
                Some("registry outages")
            }
            1 => {
                self.server.set_clock(rng.i64(-MAX_AHEAD_MS..MAX_AHEAD_MS) >> rng.u32(..4));
                Some("steps of the registry's clock")
            }
            _ => None,
        }
    }

    /// Ends an outage that is over, and adds a node if none is free.
    pub fn tend(&mut self) {
        if self.down_until.take_if(|until| *until < Instant::now()).is_some() {
            self.server.start();
        }
        if self.down_until.is_none() && self.nodes < 1024 {
            let (datacenter, worker) = (self.nodes / 32, self.nodes % 32);
            self.nodes += self.server.connect().number(&format!(
                "SELECT CASE WHEN 'free' IN (SELECT state FROM snowflake_registry.nodes) THEN 0
                 ELSE snowflake_registry.add_nodes('twitter', '[{datacenter},{datacenter}]', '[{worker},{worker}]') END"
            ));
        }
    }
}
