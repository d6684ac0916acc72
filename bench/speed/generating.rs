//! Making IDs, with nothing to store them in.

use crate::generators::count_of;
use crate::measure::{compare, milliseconds};
use crate::server;
use harness::Server;
use std::time::{Duration, Instant};

/// Two thousand million IDs a second, so that the sequence is never the limit.
const WIDE: &str = "pg_snowflake.layout = 'time=41 worker=1 sequence=21'";

/// Millions of IDs a second, and the cores that the two backends kept busy.
fn sustain(server: &Server, sql: &str, warm_up_ms: u64, measured_ms: u64) -> (f64, f64) {
    let client = || {
        let mut db = server.connect();
        let schedstat = format!("/proc/{}/schedstat", db.pid());
        let cpu_seconds = || {
            let line = std::fs::read_to_string(&schedstat).unwrap();
            line.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9
        };
        let mut run_for = |ms| {
            let (start, cpu_before, mut ids) = (Instant::now(), cpu_seconds(), 0);
            while start.elapsed() < Duration::from_millis(ms) {
                ids += db.number(sql);
            }
            let elapsed = start.elapsed().as_secs_f64();
            (ids as f64 / 1e6 / elapsed, (cpu_seconds() - cpu_before) / elapsed)
        };
        run_for(warm_up_ms);
        run_for(measured_ms)
    };
    std::thread::scope(|scope| {
        let [a, b] = [scope.spawn(client), scope.spawn(client)].map(|it| it.join().unwrap());
        (a.0 + b.0, a.1 + b.1)
    })
}

pub fn two_clients() {
    let snowflakes = count_of("snowflake_next()", 100_000);
    let wide = server(WIDE);
    wide.connect().run("CREATE SEQUENCE plain");
    let contenders = [
        ("nextval", count_of("nextval('plain')", 100_000)),
        ("snowflake_next", snowflakes.clone()),
    ];
    compare("millions a second, wide layout", 7, &contenders, |sql| {
        sustain(&wide, sql, 100, 1000).0
    });

    // Even on a slow machine the warm-up uses up this drift, so that no borrowed time is counted.
    let (rate, cores) = sustain(&server("pg_snowflake.max_drift = 50ms"), &snowflakes, 2000, 5000);
    let percent = rate / 4.096 * 100.0;
    println!(
        "default layout: {rate:.3} million a second, {percent:.1}% of its ceiling, on {cores:.2} cores"
    );
}

pub fn batches() {
    let server = server(WIDE);
    let mut db = server.connect();
    for count in [1_000_000, 10_000_000] {
        let batch = format!("SELECT count(id) FROM (SELECT snowflake_next_batch({count}) id) g");
        let contenders = [
            ("snowflake_next", count_of("snowflake_next()", count)),
            ("snowflake_next_batch", batch),
        ];
        compare(&format!("ms for {count}, wide layout"), 5, &contenders, |sql| {
            milliseconds(&mut db, sql)
        });
    }
}

pub fn memory() {
    let server = server("");
    let mut db = server.connect();
    let status = format!("/proc/{}/status", db.pid());
    let mut peak_after = |sql: String| {
        db.run(&sql);
        let status = std::fs::read_to_string(&status).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        println!("peak resident {} after {sql}", peak.trim());
    };
    for count in [1_000_000, 10_000_000] {
        peak_after(count_of("snowflake_next()", count));
        peak_after(format!("SELECT count(*) FROM (SELECT snowflake_next_batch({count})) g"));
    }
    let shared =
        db.text("SELECT allocated_size FROM pg_shmem_allocations WHERE name = 'pg_snowflake'");
    println!("shared: {shared} bytes");
}
