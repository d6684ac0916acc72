//! The benchmark. docs/reference/benchmark.md has its method and its results.

mod chart;
mod converting;
mod following;
mod functions;
mod generating;
mod generators;
mod inserting;
mod instructions;
mod leasing;
mod measure;
mod online;
mod portable;
mod reading;

use harness::Server;

fn main() {
    let sections: &[(&str, fn())] = &[
        ("loops", generators::in_loops),
        ("one client in a burst", generators::in_a_burst),
        ("instructions", instructions::for_a_first_call),
        ("leases", leasing::beside_hand_set),
        ("portable edition", portable::beside_instagrams_method),
        ("portable hard loads", portable::under_hard_loads),
        ("two clients", generating::two_clients),
        ("batches", generating::batches),
        ("memory", generating::memory),
        ("bulk inserts", inserting::in_bulk),
        ("single inserts", inserting::singly),
        ("idle spells and syncs", inserting::after_idle_spells),
        ("decoding", reading::decoding),
        ("every function", functions::in_both_editions),
        ("time queries", reading::time_queries),
        ("conversion at tenfold sizes", converting::tenfold_sizes),
        ("online conversion", online::beside_snowflake_convert),
        ("following a table", following::at_tenfold_sizes),
        ("rewritten queries", reading::rewritten_queries),
        ("other queries' planning", instructions::for_planning_other_queries),
    ];
    let only = std::env::var("ONLY").unwrap_or_default().to_lowercase().replace(',', " ");
    let words: Vec<_> = only.split_whitespace().collect();
    let names: Vec<_> = sections.iter().map(|(name, _)| name.to_lowercase()).collect();
    if let Some(word) = words.iter().find(|word| !names.iter().any(|name| name.contains(*word))) {
        eprintln!("error: no section has {word:?} in its name. They are: {}", names.join(", "));
        std::process::exit(2);
    }
    // Words that are together in one name, such as "single inserts", mean that section alone.
    let phrase = words.join(" ");
    let wanted = if names.iter().any(|it| it.contains(&phrase)) { vec![&*phrase] } else { words };

    let version = server("").connect().text("SHOW server_version");
    println!("PostgreSQL {version}");
    for (name, (_, run)) in names.iter().zip(sections) {
        if wanted.iter().any(|word| name.contains(word)) {
            println!("\n# {name}");
            run();
        }
    }
    if let Ok(path) = std::env::var("CHART") {
        std::fs::write(path, chart::draw(version.split(' ').next().unwrap())).unwrap();
    }
}

/// Durable, as in production, and with room enough that no checkpoint falls in a run.
fn server(settings: &str) -> Server {
    Server::with(&format!(
        "fsync = on\nshared_buffers = 512MB\nmax_wal_size = 8GB\ncheckpoint_timeout = 1h
         autovacuum = off\nmax_parallel_workers_per_gather = 0\n{settings}"
    ))
}
