//! The tail and the horizon: how fast they read, how late they deliver, and what they cost writers.

use crate::measure::{compare, percentile, row_counts};
use crate::server;
use harness::{Server, Session};
use std::time::{Duration, Instant};

const BACKLOG: u32 = 100_000;
const WRITERS: usize = 8;
const RUN: Duration = Duration::from_secs(5);

const PLAIN: &str = "events WHERE id > AFTER ORDER BY id LIMIT 1000";
const TAIL: &str = "snowflake_tail(NULL::events, AFTER, 1000)";
const SETTLED: &str = "events WHERE id > AFTER AND id <= HORIZON ORDER BY id LIMIT 1000";

pub fn at_tenfold_sizes() {
    for rows in row_counts() {
        measure(rows);
    }
}

fn measure(rows: u32) {
    let server = server("");
    let mut db = server.connect();
    db.run(&format!(
        "CREATE TABLE events (id bigint DEFAULT snowflake_next(), sent timestamptz DEFAULT clock_timestamp(), body text);
         INSERT INTO events (body) SELECT md5(n::text) FROM generate_series(1, {rows}) n;
         ALTER TABLE events ADD PRIMARY KEY (id)"
    ));
    db.run("VACUUM ANALYZE");
    db.run("CHECKPOINT");
    println!("{rows} rows");

    let sources =
        [("plain query", PLAIN), ("snowflake_tail", TAIL), ("snowflake_horizon", SETTLED)]
            .map(|(name, source)| (name, source.to_string()));
    let backlog = BACKLOG.min(rows - 1);
    let start =
        db.number(&format!("SELECT id FROM events ORDER BY id DESC OFFSET {backlog} LIMIT 1"));
    compare("thousand rows a second, catching up in batches of 1000", 7, &sources, |source| {
        let (began, mut after) = (Instant::now(), start);
        while !read_on(&mut db, source, &mut after).is_empty() {}
        f64::from(backlog) / began.elapsed().as_secs_f64() / 1000.0
    });
    let end = greatest_id(&mut db);
    compare("ms for a call that finds nothing", 201, &sources, |source| {
        let began = Instant::now();
        assert!(read_on(&mut db, source, &mut { end }).is_empty());
        began.elapsed().as_secs_f64() * 1000.0
    });

    println!(
        "{WRITERS} writers whose transactions stay open for 0 to 10 ms, and a poll every 5 ms"
    );
    println!("  {:<18}{:>12}{:>8}{:>18}{:>10}", "", "written/s", "lost", "median delay ms", "99th");
    beside_writers(&server, "no consumer", None);
    for (name, source) in &sources {
        beside_writers(&server, name, Some(source));
    }
}

fn greatest_id(db: &mut Session) -> i64 {
    db.number("SELECT max(id) FROM events")
}

/// Fetches the next rows, moves `after` past them, and gives the milliseconds since each one's INSERT.
fn read_on(db: &mut Session, source: &str, after: &mut i64) -> Vec<f64> {
    let mut source = source.replace("AFTER", &after.to_string());
    if source.contains("HORIZON") {
        source = source.replace("HORIZON", &db.text("CALL snowflake_horizon('events')"));
    }
    let rows = db.text(&format!(
        "SELECT id, date_part('epoch', clock_timestamp() - sent) * 1000, body FROM {source}"
    ));
    let delay_of = |row: &str| {
        let mut columns = row.split('|');
        *after = columns.next().unwrap().parse().unwrap();
        columns.next().unwrap().parse::<f64>().unwrap()
    };
    rows.lines().map(delay_of).collect()
}

fn beside_writers(server: &Server, name: &str, source: Option<&str>) {
    let mut db = server.connect();
    let start = greatest_id(&mut db);
    let (mut after, mut delays) = (start, Vec::new());
    let began = Instant::now();
    std::thread::scope(|threads| {
        for seed in 0..WRITERS {
            let (mut writer, mut random) =
                (server.connect(), fastrand::Rng::with_seed(seed as u64));
            threads.spawn(move || {
                while began.elapsed() < RUN {
                    writer.run("BEGIN; INSERT INTO events (body) VALUES ('new')");
                    std::thread::sleep(Duration::from_micros(random.u64(0..10_000)));
                    writer.run("COMMIT");
                }
            });
        }
        while began.elapsed() < RUN {
            delays.extend(source.map_or(Vec::new(), |it| read_on(&mut db, it, &mut after)));
            std::thread::sleep(Duration::from_millis(5));
        }
    });
    let seconds = began.elapsed().as_secs_f64();
    let written = db.number(&format!("SELECT count(*) FROM events WHERE id > {start}"));
    print!("  {name:<18}{:>12.0}", written as f64 / seconds);
    if source.is_some() {
        let due =
            db.number(&format!("SELECT count(*) FROM events WHERE id > {start} AND id <= {after}"));
        let [median, slow] = [50, 99].map(|percent| percentile(&mut delays, percent));
        print!("{:>8}{median:>18.1}{slow:>10.1}", due - delays.len() as i64);
    }
    println!();
}
