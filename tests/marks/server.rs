//! The server's mark, when its file is not as it should be.

use crate::NEXT;
use harness::{HOUR_MS, Server};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

const FILE: &str = "data/pg_snowflake.mark";

#[test]
fn an_unreadable_mark_stops_generating_until_it_is_mended() {
    let mut server = Server::with_clock(0, "");
    let mut last = server.connect().next_id();
    server.set_clock(-HOUR_MS);
    type Damage = fn(&mut Vec<u8>);
    let damages: [(Damage, _, _); 4] = [
        (|bytes| bytes[14] ^= 1, "XX001", ["is damaged", "remove the file"]),
        (|bytes| bytes.truncate(20), "XX001", ["is damaged", "remove the file"]),
        (Vec::clear, "XX001", ["is empty", "remove the file"]),
        (|bytes| bytes[8] = 2, "0A000", ["newer format 2", "Install"]),
    ];
    for (damage, sqlstate, phrases) in damages {
        server.stop("fast");
        let whole = fs::read(server.path(FILE)).unwrap();
        let mut bytes = whole.clone();
        damage(&mut bytes);
        server.write(FILE, &bytes);
        server.start();
        let mut db = server.connect();
        db.refuses(NEXT, sqlstate, &phrases);
        server.connect().refuses(NEXT, sqlstate, &["pg_snowflake.mark"]);
        db.gives("SELECT ids_issued FROM snowflake_status", "0");
        assert_eq!(fs::read(server.path(FILE)).unwrap(), bytes);

        if sqlstate == "XX001" {
            fs::remove_file(server.path(FILE)).unwrap();
        } else {
            server.write(FILE, whole);
        }
        let id = db.next_id();
        assert!(id > last);
        last = id;
    }
}

#[test]
fn a_read_only_mark_stops_generating_until_it_is_mended() {
    let server = Server::with_clock(0, "");
    let mut db = server.connect();
    let last = db.next_id();
    let set_mode = |mode| fs::set_permissions(server.path(FILE), Permissions::from_mode(mode));
    set_mode(0o400).unwrap();
    server.set_clock(HOUR_MS);
    db.refuses(NEXT, "58030", &["could not write", "pg_snowflake.mark", "Permission denied"]);
    db.gives("SELECT ids_issued FROM snowflake_status", "1");
    set_mode(0o600).unwrap();
    assert!(db.next_id() > last);
}

#[test]
fn the_mark_is_renewed_before_it_runs_out_and_only_in_use() {
    let server = Server::with_clock(0, "");
    let mut db = server.connect();
    let mut use_at = |time: &str| {
        server.freeze_clock(&format!("2040-01-01 00:00:{time}"));
        db.next_id();
        fs::read(server.path(FILE)).unwrap()
    };
    let first = use_at("00.0");
    assert_eq!(use_at("00.5"), first);
    let second = use_at("00.9");
    assert_ne!(second, first);

    server.freeze_clock("2040-01-01 00:01:00");
    db.run("SELECT * FROM snowflake_status; SELECT snowflake_time(1); CHECKPOINT");
    assert_eq!(fs::read(server.path(FILE)).unwrap(), second);
}
