//! The table that the tests partition.

use harness::{Server, Session};

pub const PAGE: &str = "docs/guides/partitions.md";
pub const CREATE_EVENTS: &str =
    "CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_next(),
                                                  n int CHECK (n > 0)) PARTITION BY RANGE (id)";

/// A server whose clock stands at noon on Thursday 26 December 2030, with `events` and no partitions.
pub fn on_boxing_day(settings: &str) -> (Server, Session) {
    let server = Server::with_clock(0, settings);
    server.freeze_clock("2030-12-26 12:00:00");
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    (server, db)
}
