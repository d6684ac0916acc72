//! The library writes its sequences' pages itself, so replaying the WAL must give the very same pages.

use crate::{CREATE_ORDERS, INSERT_ORDERS, NEXT};
use harness::Server;

/// Without the checksum, which only a page on disk has.
const PAGES: &str = "
    SELECT name, md5(overlay(get_raw_page(name, 0) PLACING '\\x0000' FROM 9))
    FROM unnest('{snowflake_mark,snowflake_layout_epoch,snowflake_layout_shape}'::text[]) name";

#[test]
fn a_standby_that_checks_every_record_has_the_primarys_pages() {
    // Replay stops at a page that differs from the primary's, but takes a record that is a whole page
    // on trust. Ours are, so they are compared here.
    let primary = Server::with("wal_consistency_checking = all");
    let mut standby = primary.standby();
    standby.start();
    let (mut db, mut copy) = (primary.connect(), standby.connect());
    db.run(&format!("CREATE EXTENSION pageinspect; {CREATE_ORDERS}"));
    for change in [
        INSERT_ORDERS,
        "SELECT setval('snowflake_mark', last_value + 100) FROM snowflake_mark",
        NEXT,
        "SELECT snowflake_advance(snowflake_min(now() + '1min'))",
        "ALTER SEQUENCE snowflake_mark RESTART",
        NEXT,
        "SELECT setval('snowflake_layout_epoch', last_value + 100) FROM snowflake_layout_epoch",
        "SELECT snowflake_reset()",
        NEXT,
        "SELECT snowflake_reset(forget_layout => true)",
        INSERT_ORDERS,
    ] {
        db.run(change);
        let lsn = db.text("SELECT pg_current_wal_flush_lsn()");
        copy.wait_until(&format!("pg_last_wal_replay_lsn() >= '{lsn}'"));
        assert_eq!(copy.text(PAGES), db.text(PAGES), "after {change}");
    }
}
