//! Clients insert under a primary key while seeded random faults hit the servers.
//!
//! Besides the key, two things are checked: each client's IDs rise, and no ID is below one that
//! any client had already been given. The second finds a repeat even of an ID that was lost.

use crate::Goal;
use fastrand::Rng;
use harness::{HOUR_MS, Server, Session};
use std::collections::BTreeMap;
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// The table is emptied this often, so that making a standby stays quick.
const TRIM_AT_ROWS: i64 = 3_000_000;

#[derive(Default)]
struct Shared {
    primary: RwLock<String>,
    greatest_id: AtomicI64,
    ids: AtomicI64,
    is_over: AtomicBool,
}

fn client(shared: &Shared, rng: &mut Rng) {
    while !shared.is_over.load(SeqCst) {
        let conninfo = shared.primary.read().unwrap().clone();
        let Ok(mut db) = Session::open(&format!("{conninfo} application_name=client")) else {
            sleep(Duration::from_millis(20));
            continue;
        };
        while !shared.is_over.load(SeqCst) {
            if !insert(shared, &mut db, rng) {
                break;
            }
        }
    }
}

/// Gives false if a fault ended the connection.
fn insert(shared: &Shared, db: &mut Session, rng: &mut Rng) -> bool {
    let count = [1, 100, 20_000][rng.usize(..3)];
    let ids = match rng.bool() {
        true => format!("SELECT snowflake_next() FROM generate_series(1, {count})"),
        false => format!("SELECT snowflake_next_batch({count})"),
    };
    let before = shared.greatest_id.load(SeqCst);
    let outcome = db.attempt(&format!(
        "WITH new AS (INSERT INTO ids {ids} RETURNING id)
         SELECT min(id), max(id), bool_and(id > previous)
         FROM (SELECT id, lag(id, 1, -1::bigint) OVER () previous FROM new) pairs"
    ));
    let row = match outcome {
        Ok(row) => row,
        Err(error) if error.starts_with("ERROR") => panic!("{error}"),
        Err(_) => return false,
    };
    let [first, last, has_risen] = row.split('|').collect::<Vec<_>>()[..] else { panic!("{row}") };
    assert!(
        has_risen == "t" && first.parse::<i64>().unwrap() > before,
        "IDs fell: {row} after {before}"
    );
    shared.greatest_id.fetch_max(last.parse().unwrap(), SeqCst);
    shared.ids.fetch_add(count, SeqCst);
    true
}

/// The standby is synchronous, because commits that a failover loses are outside the promises.
fn fail_over(primary: &mut Server, clock_ms: i64, shared: &Shared) {
    let mut standby = primary.standby();
    standby.set_clock(clock_ms);
    standby.start();
    primary.reload("synchronous_standby_names = '*'");
    primary.connect().wait_until("count(*) = 1 FROM pg_stat_replication WHERE sync_state = 'sync'");
    standby.catch_up_with(primary);
    sleep(Duration::from_millis(300));
    primary.stop("immediate");
    standby.promote();
    *shared.primary.write().unwrap() = standby.conninfo();
    *primary = standby;
}

/// The clock stays within max_clock_rollback of every reading that it has had.
fn strike(primary: &mut Server, shared: &Shared, rng: &mut Rng) -> &'static str {
    let clock_ms = rng.i64(-HOUR_MS..HOUR_MS) >> rng.u32(..20);
    let fault = rng.u32(..10);
    primary.set_clock(clock_ms);
    match fault {
        0..4 => "clock steps",
        4..6 => {
            let clients = "SELECT min(pid) FROM pg_stat_activity WHERE application_name = 'client'";
            primary.kill_backend(primary.connect().number(clients));
            "killed backends"
        }
        6 => {
            primary.restart("fast");
            "clean restarts"
        }
        7..9 => {
            primary.restart("immediate");
            "immediate stops"
        }
        _ => {
            fail_over(primary, clock_ms - HOUR_MS, shared);
            "failovers"
        }
    }
}

pub fn run(&Goal { seed, ids, faults, limit }: &Goal) {
    let (start, mut rng) = (Instant::now(), Rng::with_seed(seed));
    let mut primary = Server::with_clock(0, "max_wal_size = 256MB\nwal_keep_size = 512MB");
    primary.connect().run("CREATE TABLE ids (id bigint PRIMARY KEY)");
    let shared = &Shared { primary: primary.conninfo().into(), ..Shared::default() };
    let mut struck = BTreeMap::new();

    std::thread::scope(|scope| {
        let clients = [(); 3].map(|()| {
            let mut rng = rng.fork();
            scope.spawn(move || client(shared, &mut rng))
        });
        let has_failed = || clients.iter().any(|client| client.is_finished());
        let mut trimmed_at = 0;
        let run = std::panic::AssertUnwindSafe(|| {
            while shared.ids.load(SeqCst) < ids || struck.values().sum::<i64>() < faults {
                let before = shared.ids.load(SeqCst);
                sleep(Duration::from_millis(rng.u64(..2000)));
                harness::eventually("an insert", || {
                    shared.ids.load(SeqCst) > before || has_failed()
                });
                assert!(
                    !has_failed() && start.elapsed() < limit,
                    "stopped at {before} IDs, {struck:?}"
                );
                if before > trimmed_at + TRIM_AT_ROWS {
                    primary.connect().run("TRUNCATE ids");
                    trimmed_at = before;
                }
                *struck.entry(strike(&mut primary, shared, &mut rng)).or_insert(0) += 1;
            }
        });
        let outcome = std::panic::catch_unwind(run);
        shared.is_over.store(true, SeqCst);
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    });
    println!(
        "seed {seed}: {} IDs and {} faults in {} s, no duplicate and no fall\n{struck:?}",
        shared.ids.load(SeqCst),
        struck.values().sum::<i64>(),
        start.elapsed().as_secs()
    );
}
