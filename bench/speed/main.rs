//! The benchmark. docs/benchmark.md has its method and its results.

mod generating;
mod inserting;
mod measure;
mod reading;

use harness::Server;

fn main() {
    let sections: &[(&str, fn())] = &[
        ("one client", generating::one_client),
        ("two clients", generating::two_clients),
        ("batches", generating::batches),
        ("memory", generating::memory),
        ("bulk inserts", inserting::in_bulk),
        ("single inserts", inserting::singly),
        ("idle spells and syncs", inserting::after_idle_spells),
        ("decoding", reading::decoding),
        ("time queries", reading::time_queries),
    ];
    let only = std::env::args().nth(1).unwrap_or_default();
    println!("{}", server("").connect().text("SELECT version()"));
    for (name, run) in sections.iter().filter(|(name, _)| name.contains(&only)) {
        println!("\n# {name}");
        run();
    }
}

/// Durable, as in production, and with room enough that no checkpoint falls in a run.
fn server(settings: &str) -> Server {
    Server::with(&format!(
        "fsync = on\nshared_buffers = 512MB\nmax_wal_size = 8GB\ncheckpoint_timeout = 1h
         autovacuum = off\nmax_parallel_workers_per_gather = 0\n{settings}"
    ))
}
