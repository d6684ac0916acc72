//! What happens to the fleet. A copy always replaces a server, and its source goes on generating.

use super::clients::{History, Shared};
use fastrand::Rng;
use harness::{HOUR_MS, Installation, Server, Stalled, children_of};
use std::time::Duration;

/// Leases are short, so that they run out and change hands all through the run.
const SETTINGS: &str = "pg_snowflake.lease_duration = 2s\nwal_keep_size = 64MB";

/// A clock that is ahead keeps its node from others for that long, so steps forward are small.
pub const MAX_AHEAD_MS: i64 = 8000;

pub struct Fleet {
    pub servers: Vec<Server>,
    /// Whether the nodes are random.
    pub draws: bool,
    /// The places of a server and of its promoted standby, from which it can be rewound.
    splits: Vec<(usize, usize)>,
}

/// Most often near the true time: servers can collide only while their IDs' times are close.
fn clock_offset_ms(rng: &mut Rng) -> i64 {
    match rng.u32(..10) {
        0 => -rng.i64(0..HOUR_MS) >> rng.u32(..10),
        1..3 => rng.i64(-MAX_AHEAD_MS..MAX_AHEAD_MS) >> rng.u32(..3),
        _ => rng.i64(-300..300),
    }
}

impl Fleet {
    /// Every server is a copy of the first, so all have one configuration.
    pub fn new(size: usize, node_settings: &str, draws: bool) -> Self {
        let first = Server::initialized(Installation::under_test());
        // Small WAL files make copies quick.
        first.run("pg_resetwal", &["--wal-segsize=1", "data"]);
        first.set_clock(0);
        let mut servers = vec![first.ready(&format!("{SETTINGS}\n{node_settings}"))];
        servers[0].connect().next_id();
        for _ in 1..size {
            let mut copy = servers[0].base_backup();
            copy.set_clock(0);
            copy.start();
            servers.push(copy);
        }
        Self { servers, draws, splits: Vec::new() }
    }

    /// Moves a server's clock, most often does more to it, and gives the fault's name.
    pub fn strike(&mut self, place: usize, shared: &Shared, rng: &mut Rng) -> &'static str {
        let source = (place + rng.usize(1..self.servers.len())) % self.servers.len();
        if self.draws {
            return self.split_with_random_nodes(place, source, shared, rng);
        }
        let clock_ms = clock_offset_ms(rng);
        self.servers[place].set_clock(clock_ms);
        let split = self.splits.iter().find(|(old, _)| *old == place);
        if let Some(&(_, promoted)) = split.filter(|_| rng.bool()) {
            self.rewind(place, promoted, shared);
            return "rewinds";
        }
        if let Some(worker) = self.servers[place].lease_worker().filter(|_| rng.u32(..12) == 0) {
            let processes = [children_of(&worker), vec![worker]].concat();
            let _stalled: Vec<_> = processes.iter().map(|pid| Stalled::process(pid)).collect();
            // Some outlast a lease, and none a call's wait for the next one.
            std::thread::sleep(Duration::from_millis(rng.u64(..2500)));
            return "stalls of a lease's worker";
        }
        match rng.u32(..18) {
            ..5 => "clock steps",
            5..7 => {
                let clients = "FROM pg_stat_activity WHERE application_name = 'client'";
                let mut db = self.servers[place].connect();
                db.wait_until(&format!("count(*) > 0 {clients}"));
                self.servers[place].kill_backend(db.number(&format!("SELECT min(pid) {clients}")));
                "killed backends"
            }
            7..9 => {
                self.servers[place].restart("immediate");
                "immediate stops"
            }
            9 => {
                self.servers[place].restart("fast");
                "clean restarts"
            }
            10..13 => {
                let greatest_id = shared.greatest_id(source);
                let mut clone = self.servers[source].base_backup();
                clone.set_clock(clock_ms);
                clone.start();
                self.servers[place] = clone;
                self.begin_history(place, greatest_id, shared);
                "clones"
            }
            13.. => {
                let standby = self.servers[source].standby();
                standby.set_clock(clock_ms);
                self.servers[place] = standby;
                self.promote(place, source, shared);
                "promotions"
            }
        }
    }

    fn split_with_random_nodes(
        &mut self,
        place: usize,
        source: usize,
        shared: &Shared,
        rng: &mut Rng,
    ) -> &'static str {
        self.servers[place] = self.servers[source].standby();
        self.servers[place].set_clock(0);
        // The node of the server that has just gone may be drawn again, so its drift must pass first.
        std::thread::sleep(Duration::from_millis(1100));
        let restarts = rng.bool();
        if restarts {
            self.servers[source].restart("immediate");
            self.servers[source].connect().next_id();
        }
        self.promote(place, source, shared);
        if restarts { "promotions after the primary drew again" } else { "promotions" }
    }

    fn begin_history(&mut self, place: usize, greatest_id: i64, shared: &Shared) {
        *shared.histories[place].lock().unwrap() = History::of(&self.servers[place], greatest_id);
        self.splits.retain(|&(old, promoted)| old != place && promoted != place);
    }

    /// Starts a standby, and promotes it beside its primary: a split brain.
    fn promote(&mut self, place: usize, primary: usize, shared: &Shared) {
        self.servers[place].start();
        // The clients store nothing, so it takes a checkpoint to flush the mark that covers their IDs.
        let greatest_id = shared.greatest_id(primary);
        self.servers[primary].connect().run("CHECKPOINT");
        self.servers[place].catch_up_with(&self.servers[primary]);
        self.begin_history(place, greatest_id, shared);
        self.servers[place].promote();
        self.splits.push((primary, place));
    }

    /// The server forgets all that it did since the split, follows the other, and is promoted again.
    fn rewind(&mut self, place: usize, promoted: usize, shared: &Shared) {
        self.servers[place].stop("fast");
        // pg_rewind learns the source's timeline from its last checkpoint.
        self.servers[promoted].connect().run("CHECKPOINT");
        let source = format!("--source-server={}", self.servers[promoted].conninfo());
        self.servers[place].run("pg_rewind", &["-Ddata", &source, "-R", "--no-sync"]);
        self.promote(place, promoted, shared);
    }
}
