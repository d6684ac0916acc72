//! A conversion that waits for its locks holds none for long.

use super::convert;
use harness::{Server, Session};
use std::thread::{self, JoinHandle};

const TABLES: &str = "CREATE TABLE t (id serial PRIMARY KEY); CREATE TABLE c (t int REFERENCES t)";

fn start_converting(server: &Server) -> JoinHandle<String> {
    let mut converter = server.connect();
    thread::spawn(move || converter.text(&format!("SET lock_timeout = '10min'; {}", convert("t"))))
}

fn wait_for_waiter(watcher: &mut Session, table: &str) {
    watcher.wait_until(&format!(
        "count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = '{table}'::regclass"
    ));
}

#[test]
fn a_writer_that_locks_whole_tables_is_not_deadlocked() {
    for mode in ["ROW EXCLUSIVE", "EXCLUSIVE"] {
        let server = Server::new();
        let [mut writer, mut watcher] = [(); 2].map(|()| server.connect());
        writer.run(TABLES);
        writer.run(&format!("BEGIN; LOCK c IN {mode} MODE"));
        let converting = start_converting(&server);
        wait_for_waiter(&mut watcher, "c");
        writer.run("SET lock_timeout = '30s'; LOCK t IN EXCLUSIVE MODE; COMMIT");
        converting.join().unwrap();
    }
}

#[test]
fn the_locks_are_given_back_when_it_turns_out_to_need_more() {
    let server = Server::new();
    let [mut migrator, mut reader, mut writer] = [(); 3].map(|()| server.connect());
    writer.run(&format!("{TABLES}; CREATE TABLE late (n int)"));
    reader.run("BEGIN; TABLE late");
    migrator.run("BEGIN; ALTER TABLE late ADD FOREIGN KEY (n) REFERENCES t");
    let converting = start_converting(&server);
    wait_for_waiter(&mut writer, "t");
    migrator.run("COMMIT");
    wait_for_waiter(&mut writer, "late");
    writer.gives("SET lock_timeout = '30s'; INSERT INTO t DEFAULT VALUES RETURNING id", "1");
    reader.run("COMMIT");
    assert!(
        converting.join().unwrap().contains("ALTER TABLE public.late ALTER COLUMN n TYPE bigint")
    );
}

#[test]
fn autovacuum_is_made_to_yield() {
    let server = Server::with("autovacuum_naptime = 1");
    let mut db = server.connect();
    // At this pace it would take minutes.
    db.run(
        "CREATE TABLE t (id bigserial, filler char(500) DEFAULT '')
             WITH (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1, fillfactor = 10);
         INSERT INTO t SELECT FROM generate_series(1, 3000); SELECT pg_stat_force_next_flush()",
    );
    db.wait_until("count(*) > 0 FROM pg_locks WHERE relation = 't'::regclass AND mode = 'ShareUpdateExclusiveLock'");
    db.run(&format!("SET lock_timeout = '30s'; {}", convert("t")));
}
