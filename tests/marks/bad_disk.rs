//! The server's mark on a disk that hangs or fails.

use crate::NEXT;
use harness::{HOUR_MS, Server, Synced, eventually};

const EIO: i32 = 5;
const EINVAL: i32 = 22;

#[test]
fn behind_a_sync_that_hangs_callers_can_be_ended_and_seen() {
    let server = Server::with_disk("");
    let [mut syncer, mut waiter, mut db] = [(); 3].map(|()| server.connect());
    let (syncer_pid, waiter_pid) = (syncer.pid(), waiter.pid());
    let has_names = db.major_version() >= 17;
    let shows = |pid, event| {
        let event = if has_names { event } else { "Extension" };
        format!("wait_event = '{event}' FROM pg_stat_activity WHERE pid = {pid}")
    };
    // Not ahead of the true time, which libfaketime shows to the handler of a timeout.
    server.set_clock(-HOUR_MS);
    db.next_id();
    server.set_clock(0);
    server.hang_syncs(Synced::File);
    let syncing = std::thread::spawn(move || syncer.next_id());
    db.wait_until(&shows(syncer_pid, "SnowflakeMarkSync"));

    for call in [NEXT, "SELECT snowflake_advance(snowflake_min(now()))", "SELECT snowflake_reset()"]
    {
        db.refuses(
            &format!("SET LOCAL statement_timeout = '100ms'; {call}"),
            "57014",
            &["timeout"],
        );
    }
    db.run("SELECT * FROM snowflake_check(), snowflake_status");
    let waiting = std::thread::spawn(move || (waiter.next_id(), waiter.notices()));
    db.wait_until(&shows(waiter_pid, "SnowflakeMarkWait"));
    eventually("a warning", || server.log().contains("to sync pg_snowflake.mark"));

    server.release_syncs(Synced::File);
    let (id, notices) = waiting.join().unwrap();
    assert!(notices.contains("Check the disk"));
    assert_ne!(syncing.join().unwrap(), id);
}

#[test]
fn a_failed_sync_of_the_directory_is_redone() {
    for was_in_use in [false, true] {
        let mut server = Server::with_disk("");
        let mut db = server.connect();
        if was_in_use {
            db.next_id();
            std::fs::remove_file(server.path("data/pg_snowflake.mark")).unwrap();
        }
        server.set_clock(HOUR_MS);
        server.fail_syncs(Synced::Directory, EIO);
        for _ in 0..2 {
            db.refuses(NEXT, "58030", &["sync the directory", "Input/output error"]);
        }
        server.mend_syncs(Synced::Directory);
        let last = db.next_id();

        server.lose_power();
        server.set_clock(0);
        server.start();
        // A new database has no mark to fall back on.
        assert!(server.add_database("other").next_id() > last);
    }
}

#[test]
fn a_directory_that_cannot_be_synced_is_tolerated_and_a_file_is_not() {
    let server = Server::with_disk("");
    let mut db = server.connect();
    server.fail_syncs(Synced::Directory, EINVAL);
    db.next_id();
    let directory_syncs = server.syncs(Synced::Directory);

    server.set_clock(HOUR_MS);
    server.fail_syncs(Synced::File, EINVAL);
    db.refuses(NEXT, "58030", &["could not write"]);
    server.mend_syncs(Synced::File);
    db.next_id();
    assert_eq!(server.syncs(Synced::Directory), directory_syncs);
}
