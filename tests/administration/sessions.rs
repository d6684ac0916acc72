//! What a session keeps, and what it shows to others.

use crate::NEXT;
use harness::{HOUR_MS, Load, Server, Session, Synced, eventually};

#[test]
fn the_syncing_session_and_those_behind_it_show_their_wait_events() {
    let server = Server::with_disk("");
    let mut observer = server.connect();
    observer.next_id();
    server.hang_syncs(Synced::File);
    server.set_clock(HOUR_MS);
    let callers = ["SnowflakeMarkSync", "SnowflakeMarkWait"].map(|event| {
        let mut session = server.connect();
        let pid = session.pid();
        let caller = std::thread::spawn(move || session.run(NEXT));
        let event = if observer.major_version() < 17 { "Extension" } else { event };
        observer.wait_until(&format!(
            "(wait_event_type, wait_event) = ('Extension', '{event}') FROM pg_stat_activity WHERE pid = {pid}"
        ));
        caller
    });
    server.release_syncs(Synced::File);
    for caller in callers {
        caller.join().unwrap();
    }
}

/// PostgreSQL's own locks have capitals in their names.
fn name_of_contended_lock(observer: &mut Session) -> String {
    let mut name = String::new();
    eventually("a wait for the generator's lock", || {
        name = observer.text(
            "SELECT wait_event FROM pg_stat_activity
             WHERE wait_event_type = 'LWLock' AND wait_event = lower(wait_event) LIMIT 1",
        );
        !name.is_empty()
    });
    name
}

#[test]
fn the_lock_has_its_name_in_sessions_that_know_the_generator() {
    for (preload, at_first) in [("''", "extension"), ("pg_snowflake", "pg_snowflake")] {
        // So wide a sequence that the callers never sleep for the clock.
        let server = Server::with(&format!(
            "shared_preload_libraries = {preload}\npg_snowflake.layout = '41/1/21'"
        ));
        let burst = "SELECT max(snowflake_next()) FROM generate_series(1, 20000)";
        let loads = [(); 6].map(|()| Load::start(&server, burst));
        let mut observer = server.connect();
        // From 19, the name is in shared memory.
        let at_first = if observer.major_version() >= 19 { "pg_snowflake" } else { at_first };
        assert_eq!(name_of_contended_lock(&mut observer), at_first);
        observer.run("TABLE snowflake_status");
        assert_eq!(name_of_contended_lock(&mut observer), "pg_snowflake");
        for load in loads {
            load.stop();
        }
    }
}
