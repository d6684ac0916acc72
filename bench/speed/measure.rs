//! Interleaving runs, and printing their medians.

use harness::{Server, Session};
use std::time::Instant;

/// A name, and the SQL that it stands for.
pub type Contender = (&'static str, String);

pub fn milliseconds(db: &mut Session, sql: &str) -> f64 {
    let start = Instant::now();
    db.run(sql);
    start.elapsed().as_secs_f64() * 1000.0
}

/// The sizes of the large tables. SNOWFLAKE_BENCH_ROWS gives others, separated by commas.
pub fn row_counts() -> Vec<u32> {
    let sizes = std::env::var("SNOWFLAKE_BENCH_ROWS").unwrap_or("1000000,10000000".into());
    let count =
        |size: &str| size.trim().parse().expect("SNOWFLAKE_BENCH_ROWS is not a list of numbers");
    sizes.split(',').map(count).collect()
}

pub fn percentile(samples: &mut [f64], percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() * percent / 100]
}

/// The ratios are to the first row.
pub fn print(title: &str, contenders: &[Contender], figures: &[f64]) {
    println!("{title}");
    for ((name, _), figure) in contenders.iter().zip(figures) {
        println!("  {name:<36}{figure:>10.3}{:>8.3}x", figure / figures[0]);
    }
}

/// Each round runs every contender once, starting with a different one. Gives the medians.
pub fn compare(
    title: &str,
    rounds: usize,
    contenders: &[Contender],
    mut run: impl FnMut(&str) -> f64,
) -> Vec<f64> {
    let mut samples = vec![Vec::new(); contenders.len()];
    for round in 0..rounds {
        for turn in 0..contenders.len() {
            let index = (round + turn) % contenders.len();
            samples[index].push(run(&contenders[index].1));
        }
    }
    let medians: Vec<_> = samples.iter_mut().map(|samples| percentile(samples, 50)).collect();
    print(&format!("{title}, median of {rounds}"), contenders, &medians);
    medians
}

/// One pgbench run picks among the contenders at random, so that they share all its noise.
pub fn compare_latency(server: &Server, title: &str, protocol: &str, contenders: &[Contender]) {
    let mut arguments = ["-n", "-c1", "-T8", "--log", "--log-prefix=latency", "-M", protocol]
        .map(String::from)
        .to_vec();
    for (index, (_, script)) in contenders.iter().enumerate() {
        server.write(&format!("{index}.sql"), script);
        arguments.push(format!("-f{index}.sql"));
    }
    let mut pgbench = server
        .command("pgbench")
        .args(arguments)
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    assert!(pgbench.wait().unwrap().success());

    let mut samples = vec![Vec::new(); contenders.len()];
    let log = std::fs::read_to_string(server.path(&format!("latency.{}", pgbench.id()))).unwrap();
    for line in log.lines() {
        let fields: Vec<_> = line.split(' ').collect();
        samples[fields[3].parse::<usize>().unwrap()].push(fields[2].parse::<f64>().unwrap());
    }
    let means: Vec<_> = samples.iter().map(|it| it.iter().sum::<f64>() / it.len() as f64).collect();
    print(&format!("{title}, mean µs"), contenders, &means);
    let tails: Vec<_> = samples.iter_mut().map(|samples| percentile(samples, 99)).collect();
    print(&format!("{title}, 99th percentile µs"), contenders, &tails);
}
