//! Clients that take IDs from one place in the fleet, whichever server is there.

use super::ledger::{Ledger, runs_in};
use fastrand::Rng;
use harness::{Server, Session};
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// A server's history, which a crash continues, and which a copy or a rewind replaces.
pub struct History {
    conninfo: String,
    /// The greatest ID of this history. Every later statement must give greater ones.
    pub greatest_id: AtomicI64,
}

impl History {
    pub fn of(server: &Server, greatest_id: i64) -> Arc<Self> {
        let conninfo =
            server.conninfo() + " application_name=client target_session_attrs=read-write";
        Arc::new(Self { conninfo, greatest_id: greatest_id.into() })
    }
}

pub struct Shared {
    pub histories: Vec<Mutex<Arc<History>>>,
    pub ledger: Mutex<Ledger>,
    /// When calls failed because their server had no lease.
    pub refusals: Mutex<Vec<Instant>>,
    /// Past this many IDs the clients slow down, and leave the processors to the faults.
    pub quota: AtomicI64,
    pub is_over: AtomicBool,
}

impl Shared {
    pub fn history(&self, place: usize) -> Arc<History> {
        self.histories[place].lock().unwrap().clone()
    }

    pub fn greatest_id(&self, place: usize) -> i64 {
        self.history(place).greatest_id.load(SeqCst)
    }
}

pub fn client(shared: &Shared, place: usize, rng: &mut Rng) {
    while !shared.is_over.load(SeqCst) {
        let history = shared.history(place);
        let Ok(mut db) = Session::open(&history.conninfo) else {
            sleep(Duration::from_millis(30));
            continue;
        };
        // A rewound server is at the same address, with another history.
        let is_current = || Arc::ptr_eq(&history, &shared.history(place));
        while !shared.is_over.load(SeqCst) && is_current() {
            if !take(shared, &history, &mut db, rng) {
                break;
            }
        }
    }
}

/// Gives false if a fault ended the connection.
fn take(shared: &Shared, history: &History, db: &mut Session, rng: &mut Rng) -> bool {
    let (is_batch, mut size) = (rng.bool(), rng.usize(..3));
    if shared.ledger.lock().unwrap().ids > shared.quota.load(SeqCst) {
        sleep(Duration::from_millis(rng.u64(..40)));
        size = rng.usize(..2);
    }
    // The faked clock makes each reading slow, and a batch reads it once for many IDs.
    let count = if is_batch { [100, 5000, 100_000] } else { [1, 100, 2000] }[size];
    let ids = match is_batch {
        true => format!("SELECT snowflake_next_batch({count})"),
        false => format!("SELECT snowflake_next() FROM generate_series(1, {count})"),
    };
    let sql = format!("SELECT string_agg(int8send(id), '') FROM ({ids}) ids (id)");
    let before = history.greatest_id.load(SeqCst);
    let rows = match db.client.query_typed(&sql, &[]) {
        Ok(rows) => rows,
        Err(error) => match error.as_db_error().filter(|it| it.severity() == "ERROR") {
            Some(error) if error.message().starts_with("this server has no lease") => {
                shared.refusals.lock().unwrap().push(Instant::now());
                sleep(Duration::from_millis(30));
                return true;
            }
            Some(error) => panic!("{error}"),
            None => return false,
        },
    };
    let bytes: &[u8] = rows[0].get(0);
    assert_eq!(bytes.len(), 8 * count);
    let runs = runs_in(bytes);
    let last = runs.iter().fold(before, |previous, run| {
        assert!(run.start > previous, "IDs fell from {previous} to {}", run.start);
        run.end - 1
    });
    history.greatest_id.fetch_max(last, SeqCst);
    shared.ledger.lock().unwrap().add(runs, is_batch);
    true
}
