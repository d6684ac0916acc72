//! The data moves to a server whose clock is an hour behind.

use crate::{CREATE_ORDERS, INSERT_ORDER, INSERT_ORDERS, NEXT, NOT_READY};
use harness::{HOUR_MS, Installation, Load, Server, Session};

/// Anything that the server's own mark knew at the time of a backup is outdated by this.
const LATER_MS: i64 = HOUR_MS / 6;

fn with_orders(settings: &str) -> Server {
    let server = Server::with_clock(0, settings);
    server.connect().run(&format!("{CREATE_ORDERS}; {INSERT_ORDERS}"));
    server
}

fn slow_and_empty(settings: &str) -> Server {
    let server = Server::with_clock(-HOUR_MS, settings);
    server.connect().run("DROP EXTENSION pg_snowflake");
    server
}

#[track_caller]
fn assert_continues(db: &mut Session) {
    let greatest = db.number("SELECT max(id) FROM orders");
    assert!(db.number(INSERT_ORDER) > greatest);
}

#[test]
fn a_promoted_standby_continues() {
    let mut primary = with_orders("");
    let mut standby = primary.standby();
    standby.set_clock(-HOUR_MS);
    standby.start();
    primary.set_clock(LATER_MS);
    let last = primary.connect().number(INSERT_ORDERS);
    standby.catch_up_with(&primary);

    let mut db = standby.connect();
    db.refuses(NEXT, "25006", &["read-only"]);
    db.holds("count(snowflake_decode(id)) = 400 FROM orders");
    db.gives("SELECT worker_id, ids_issued FROM snowflake_status", "1|0");

    primary.stop("immediate");
    standby.promote();
    assert!(db.number(INSERT_ORDER) > last);
}

#[test]
fn an_id_that_was_only_selected_reaches_the_standby() {
    let mut primary = with_orders("wal_writer_delay = 10s");
    let mut standby = primary.standby();
    standby.start();
    primary.set_clock(LATER_MS);
    let selected = primary.connect().next_id();
    standby.catch_up_with(&primary);
    primary.stop("immediate");
    standby.promote();
    assert!(standby.connect().next_id() > selected);
}

#[test]
fn point_in_time_recovery_continues() {
    let source = with_orders("archive_mode = on\narchive_command = 'cp %p ../%f'");
    let mut restored = source.base_backup();
    let mut db = source.connect();
    source.set_clock(LATER_MS);
    let last = db.number(INSERT_ORDERS);
    db.run("SELECT pg_create_restore_point('before_the_mistake')");
    db.run("DELETE FROM orders");
    let segment = db.text("SELECT pg_walfile_name(pg_switch_wal())");
    db.wait_until(&format!("last_archived_wal >= '{segment}' FROM pg_stat_archiver"));

    restored.configure(&format!(
        "archive_mode = off\nrestore_command = 'cp {} %p'
         recovery_target_name = before_the_mistake\nrecovery_target_action = promote",
        source.path("%f")
    ));
    restored.write("data/recovery.signal", "");
    restored.set_clock(-HOUR_MS);
    restored.start();
    let mut db = restored.connect();
    db.wait_until("NOT pg_is_in_recovery()");
    assert_eq!(db.number("SELECT max(id) FROM orders"), last);
    assert_continues(&mut db);
}

#[test]
fn a_plain_dump_continues_and_keeps_its_layout() {
    let source = with_orders("pg_snowflake.layout = discord");
    let times = "SELECT max(snowflake_time(id)) FROM orders";
    let target = slow_and_empty("");
    target.psql(&source.run("pg_dump", &[]));

    let mut db = target.connect();
    assert_eq!(db.text(times), source.connect().text(times));
    db.refuses(INSERT_ORDER, NOT_READY, &["\"twitter\"", "\"discord\""]);
    target.reload("pg_snowflake.layout = discord");
    assert_continues(&mut db);
}

#[test]
fn a_parallel_dump_under_load_continues() {
    let source = with_orders("");
    let loads = [(); 2].map(|()| Load::start(&source, INSERT_ORDERS));
    source.run("pg_dump", &["-Fd", "-j3", "-fdump", "--no-sync"]);
    for load in loads {
        load.stop();
    }
    let target = slow_and_empty("");
    target.run("pg_restore", &["-j3", "-dpostgres", "--exit-on-error", &source.path("dump")]);
    assert_continues(&mut target.connect());
}

#[test]
fn the_owner_of_a_database_can_dump_its_mark() {
    let source = with_orders("");
    source.connect().run("CREATE ROLE owner LOGIN; ALTER TABLE orders OWNER TO owner");
    let target = slow_and_empty("");
    target.psql(&source.run("pg_dump", &["-Uowner", "-dpostgres", "--no-owner"]));
    assert_continues(&mut target.connect());
}

#[test]
fn pg_upgrade_continues() {
    let settings = "pg_snowflake.worker_id = 1\npg_snowflake.layout = sonyflake";
    let old = Server::initialized(Installation::named_by("SNOWFLAKE_UPGRADE_FROM")).ready(settings);
    old.connect().run(&format!(
        "{CREATE_ORDERS}; {INSERT_ORDERS}; CREATE INDEX ON orders (snowflake_time(id, 'sonyflake'));
         CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_next()) PARTITION BY RANGE (id);
         SELECT snowflake_create_partitions('events', now() - interval '1d', now() + '1d', '1d');
         INSERT INTO events DEFAULT VALUES"
    ));
    let mut new = old.upgrade(Installation::under_test());
    new.set_clock(-HOUR_MS);
    new.start();
    let mut db = new.connect();
    db.holds("count(*) = 1 FROM events WHERE snowflake_during(id, tstzrange(now(), now() + '2h'))");
    new.reload(settings);
    assert_continues(&mut db);
}

#[test]
fn a_database_made_from_a_template_continues() {
    let mut server = with_orders("");
    server.run("createdb", &["--maintenance-db=template1", "--template=postgres", "copy"]);
    // Without the server's mark, only the copied one can know.
    server.stop("fast");
    std::fs::remove_file(server.path("data/pg_snowflake.mark")).unwrap();
    server.set_clock(-HOUR_MS);
    server.start();
    assert_continues(&mut server.connect_with("dbname=copy"));
}
