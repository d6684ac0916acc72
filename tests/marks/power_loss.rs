//! The power fails, unsynced writes are lost, and the server comes back with its clock behind.

use crate::NEXT;
use harness::{HOUR_MS, Server, Synced, eventually};

/// The database `other` has no mark of its own, so it shows what the server's mark alone does.
fn server_with_unused_database() -> Server {
    let server = Server::with_disk("");
    server.add_database("other");
    server
}

fn first_id_after_power_loss(server: &mut Server) -> i64 {
    server.lose_power();
    server.set_clock(-HOUR_MS);
    server.start();
    server.connect_with("dbname=other").next_id()
}

#[test]
fn a_new_mark_survives() {
    let mut server = server_with_unused_database();
    let last = server.connect().next_id();
    assert!(first_id_after_power_loss(&mut server) > last);
}

#[test]
fn a_renewed_mark_survives() {
    let mut server = server_with_unused_database();
    let mut db = server.connect();
    db.next_id();
    server.set_clock(HOUR_MS);
    let last = db.next_id();
    assert!(first_id_after_power_loss(&mut server) > last);
}

#[test]
fn no_id_is_issued_before_its_mark_is_on_the_disk() {
    let mut server = server_with_unused_database();
    let mut db = server.connect();
    let last = db.next_id();
    let syncs = server.syncs(Synced::File);
    server.hang_syncs(Synced::File);
    server.set_clock(HOUR_MS);
    let call = std::thread::spawn(move || db.attempt(NEXT));
    eventually("the sync", || server.syncs(Synced::File) > syncs || call.is_finished());
    server.connect().gives("SELECT last_id FROM snowflake_status", &last.to_string());

    server.stop("immediate");
    server.release_syncs(Synced::File);
    call.join().unwrap().expect_err("the call should have ended with the server");
    assert!(first_id_after_power_loss(&mut server) > last);
}

#[test]
fn a_failed_sync_issues_nothing_and_is_tried_again() {
    const EIO: i32 = 5;
    let mut server = server_with_unused_database();
    let mut db = server.connect();
    let mut last = 0;
    // The first round creates the file, and the second renews it.
    for round in 0..2 {
        server.set_clock(round * HOUR_MS);
        server.fail_syncs(Synced::File, EIO);
        db.refuses(NEXT, "58030", &["pg_snowflake.mark", "Input/output error"]);
        db.gives("SELECT ids_issued FROM snowflake_status", &round.to_string());
        server.mend_syncs(Synced::File);
        last = db.next_id();
    }
    assert!(first_id_after_power_loss(&mut server) > last);
}
