//! Making IDs, with nothing to store them in.

use crate::measure::{Contender, compare, milliseconds};
use crate::server;
use harness::Server;
use std::time::{Duration, Instant};

/// Two thousand million IDs a second, so that the sequence is never the limit.
const WIDE: &str = "pg_snowflake.layout = 'time=41 worker=1 sequence=21'";

const RECIPE: &str = "
    CREATE FUNCTION recipe() RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE
        now_ms bigint := floor(extract(epoch FROM clock_timestamp()) * 1000);
    BEGIN
        RETURN (now_ms - 1288834974657) << 22 | (1 << 12) | nextval('plain') % 4096;
    END $$";

fn count_of(call: &str, count: u32) -> String {
    format!("SELECT count({call}) FROM (SELECT generate_series(1, {count})) g")
}

pub fn one_client() {
    let mut server = server("snowflake.node = 1");
    let is_installed = |server: &Server, name: &str| {
        server
            .connect()
            .number(&format!("SELECT count(*) FROM pg_available_extensions WHERE name = '{name}'"))
            > 0
    };
    let mut calls = vec![
        ("nextval", "nextval('plain')"),
        ("snowflake_next", "snowflake_next()"),
        ("reading the clock alone", "clock_timestamp()"),
        ("gen_random_uuid", "gen_random_uuid()"),
        ("PL/pgSQL recipe", "recipe()"),
    ];
    if server.connect().major_version() >= 18 {
        calls.push(("uuidv7", "uuidv7()"));
    }
    if is_installed(&server, "snowflake") {
        server.connect().run("CREATE EXTENSION snowflake; CREATE SEQUENCE edge");
        calls.push(("pgEdge snowflake", "snowflake.nextval('edge')"));
    }
    if is_installed(&server, "pg_snowid") {
        server.configure("shared_preload_libraries = pg_snowid");
        server.restart("fast");
        server.connect().run("CREATE EXTENSION pg_snowid");
        calls.push(("pg_snowid", "snowid_generate(1)"));
    }
    let mut db = server.connect();
    db.run(&format!("CREATE SEQUENCE plain; {RECIPE}"));
    let contenders: Vec<Contender> =
        calls.into_iter().map(|(name, call)| (name, count_of(call, 1_000_000))).collect();
    compare("ms for a million", 15, &contenders, |sql| milliseconds(&mut db, sql));
}

/// Millions of IDs a second, and the cores that the two backends kept busy.
fn sustain(server: &Server, sql: &str) -> (f64, f64) {
    let client = || {
        let mut db = server.connect();
        let schedstat = format!("/proc/{}/schedstat", db.pid());
        let cpu_seconds = || {
            let line = std::fs::read_to_string(&schedstat).unwrap();
            line.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9
        };
        let mut run_for = |seconds| {
            let (start, cpu_before, mut ids) = (Instant::now(), cpu_seconds(), 0);
            while start.elapsed() < Duration::from_secs(seconds) {
                ids += db.number(sql);
            }
            let elapsed = start.elapsed().as_secs_f64();
            (ids as f64 / 1e6 / elapsed, (cpu_seconds() - cpu_before) / elapsed)
        };
        // This uses up max_drift, so that no borrowed time is counted.
        run_for(2);
        run_for(10)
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
    compare("millions a second, wide layout", 7, &contenders, |sql| sustain(&wide, sql).0);

    let (rate, cores) = sustain(&server(""), &snowflakes);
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
        compare(&format!("ms for {count}, wide layout"), 9, &contenders, |sql| {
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
