//! A client that inserts in the background, and checks that its IDs rise.

use crate::{Server, Session, eventually};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::thread::JoinHandle;

pub struct Load {
    pub pid: i64,
    last_id: Arc<AtomicI64>,
    should_stop: Arc<AtomicBool>,
    client: JoinHandle<Option<String>>,
}

impl Load {
    /// Repeats a statement that gives one ID, and returns once that has worked.
    pub fn start(server: &Server, sql: &str) -> Self {
        let (mut session, sql): (Session, String) = (server.connect(), sql.into());
        let (last_id, should_stop) =
            (Arc::new(AtomicI64::new(0)), Arc::new(AtomicBool::new(false)));
        let (pid, last, stop) = (session.pid(), last_id.clone(), should_stop.clone());
        let client = std::thread::spawn(move || {
            while !stop.load(Relaxed) {
                let id = match session.attempt(&sql) {
                    Ok(id) => id.parse().unwrap(),
                    Err(error) => return Some(error),
                };
                assert!(last.swap(id, Relaxed) < id, "a client saw its IDs fall");
            }
            None
        });
        let load = Self { pid, last_id, should_stop, client };
        load.wait_for_progress();
        load
    }

    pub fn wait_for_progress(&self) {
        let before = self.last_id.load(Relaxed);
        eventually("an insert", || {
            self.last_id.load(Relaxed) > before || self.client.is_finished()
        });
    }

    /// The last ID. No statement may have failed.
    #[track_caller]
    pub fn stop(self) -> i64 {
        self.should_stop.store(true, Relaxed);
        assert_eq!(self.client.join().unwrap(), None);
        self.last_id.load(Relaxed)
    }

    /// The last ID before a crash ended the connection.
    #[track_caller]
    pub fn crashed(self) -> i64 {
        let error = self.client.join().unwrap().unwrap();
        assert!(!error.starts_with("ERROR"), "{error}");
        self.last_id.load(Relaxed)
    }
}
