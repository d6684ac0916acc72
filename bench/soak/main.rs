//! The soak runs: one server, or a fleet. docs/reference/benchmark.md has their method and results.

mod fleet;
mod single;

use std::time::Duration;

/// A run goes on until it has had both this many IDs and this many faults, and fails at the limit.
pub struct Goal {
    seed: u64,
    ids: i64,
    faults: i64,
    limit: Duration,
}

fn option(name: &str) -> Option<i64> {
    std::env::var(name).ok().map(|value| value.trim().parse().expect(name))
}

fn main() {
    let goal = Goal {
        seed: option("SEED").unwrap_or(1) as u64,
        ids: option("IDS").unwrap_or(100_000_000),
        faults: option("FAULTS").unwrap_or(200),
        limit: Duration::from_secs(60 * option("MINUTES").unwrap_or(60) as u64),
    };
    match option("SERVERS").unwrap_or(1) {
        1 => single::run(&goal),
        servers @ 2..=16 => {
            fleet::run(&goal, servers as usize, std::env::var("WORKER_ID").ok().as_deref())
        }
        _ => panic!("SERVERS must be from 1 to 16"),
    }
}
