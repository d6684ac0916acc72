//! An application that writes at random, and makes each write in a copy of its tables too.

use super::checksum;
use harness::{Server, Session, eventually};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::JoinHandle;

const WRITERS: i64 = 2;

pub const TABLES: [(&str, &str); 3] = [
    ("id, parent, amount, edits", "orders"),
    ("order_id, line, amount", "items"),
    ("\"Order\", line", "\"Item Notes\""),
];

/// The copy is never converted, and has the same cascades and triggers.
const COPY: &str = r#"
    UPDATE orders SET parent = id - 2 WHERE id > 2; UPDATE orders SET parent = NULL WHERE id <= 2;
    CREATE SCHEMA copy;
    CREATE TABLE copy.orders (id bigint PRIMARY KEY, amount int DEFAULT 0, edits int DEFAULT 0,
        parent bigint REFERENCES copy.orders ON UPDATE CASCADE ON DELETE SET NULL);
    CREATE TABLE copy.items (order_id bigint REFERENCES copy.orders ON UPDATE CASCADE ON DELETE CASCADE,
        line int, amount int DEFAULT 0, UNIQUE (order_id, line));
    CREATE TABLE copy."Item Notes" ("Order" bigint, line int, FOREIGN KEY ("Order", line)
        REFERENCES copy.items (order_id, line) ON UPDATE CASCADE ON DELETE SET NULL ("Order"));
    CREATE FUNCTION copy.count_edit() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN NEW.edits := OLD.edits + 1; RETURN NEW; END';
    CREATE TRIGGER count_edit BEFORE UPDATE ON copy.orders FOR EACH ROW EXECUTE FUNCTION copy.count_edit()"#;

pub struct Writers {
    commits: Arc<AtomicU64>,
    should_stop: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Writers {
    pub fn start(server: &Server) -> Self {
        let mut db = server.connect();
        db.run(COPY);
        for (columns, table) in TABLES {
            db.run(&format!("INSERT INTO copy.{table} ({columns}) SELECT {columns} FROM {table}"));
        }
        let (commits, should_stop) =
            (Arc::new(AtomicU64::new(0)), Arc::new(AtomicBool::new(false)));
        let threads = (0..WRITERS).map(|writer| {
            let (mut db, commits, stop) = (server.connect(), commits.clone(), should_stop.clone());
            std::thread::spawn(move || {
                let mut random = fastrand::Rng::with_seed(writer as u64);
                while !stop.load(Relaxed) {
                    // Each has its own rows, so any deadlock is the conversion's doing.
                    let id = random.i64(1..1000) * WRITERS + writer;
                    write(&mut db, id, random.u8(0..6));
                    commits.fetch_add(1, Relaxed);
                    std::thread::sleep(std::time::Duration::from_millis(5));
                }
            })
        });
        Self { threads: threads.collect(), commits, should_stop }
    }

    pub fn wait_for_progress(&self) {
        let wanted = self.commits.load(Relaxed) + 12;
        eventually("some writes", || {
            self.commits.load(Relaxed) >= wanted || self.threads.iter().any(JoinHandle::is_finished)
        });
    }

    /// No write may have failed, and the tables must equal their copies.
    pub fn stop(self, db: &mut Session) {
        self.should_stop.store(true, Relaxed);
        self.threads.into_iter().for_each(|thread| thread.join().unwrap());
        for (columns, table) in TABLES {
            assert_eq!(
                checksum(db, columns, table),
                checksum(db, columns, &format!("copy.{table}"))
            );
        }
    }
}

fn write(db: &mut Session, id: i64, kind: u8) {
    db.run("BEGIN");
    let sql = match kind {
        0 => {
            let new = db.number("INSERT INTO orders DEFAULT VALUES RETURNING id");
            db.run(&format!("INSERT INTO copy.orders (id) VALUES ({new})"));
            format!("INSERT INTO @items (order_id, line) VALUES ({new}, 1)")
        }
        1 => format!(
            "UPDATE @items SET amount = amount + 1 WHERE order_id = {id};
             UPDATE @orders SET amount = amount + 1 WHERE id = {id}"
        ),
        2 => format!("DELETE FROM @orders WHERE id = {id}"),
        3 => format!(
            "UPDATE @orders SET id = id + 1000000 WHERE id = {id}
             AND NOT EXISTS (SELECT FROM @orders WHERE id = {id} + 1000000)"
        ),
        4 => format!(
            "INSERT INTO @orders AS o (id) VALUES ({id}) ON CONFLICT (id) DO UPDATE SET amount = o.amount + 5"
        ),
        _ => format!(
            "SELECT id FROM large_totals WHERE id = {id};
             UPDATE @items SET line = line + 2 WHERE order_id = {id} AND line % 2 = 0"
        ),
    };
    db.run(&format!("{}; {}; COMMIT", sql.replace('@', "public."), sql.replace('@', "copy.")));
}
