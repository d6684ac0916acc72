//! Time slices of a partitioned table.

mod callers;
mod companions;
mod creating;
mod extending;
mod locking;
mod problems;
mod recipes;
mod retention;

use harness::{Server, Session};

const PAGE: &str = "docs/partitions.md";
const CREATE_EVENTS: &str = "CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_next(),
                                                  n int CHECK (n > 0)) PARTITION BY RANGE (id)";
/// Makes `events_old`, which has expired under any `keep` that the tests use.
const CREATE_OLD: &str = "CREATE TABLE events_old PARTITION OF events
    FOR VALUES FROM (snowflake_min('2020-01-01')) TO (snowflake_min('2020-02-01'))";

fn slices(table: &str, start: &str, stop: &str, step: &str) -> String {
    format!("SELECT snowflake_create_partitions('{table}', '{start}', '{stop}', '{step}')")
}

/// Gives lines such as `created p20301226`. `arguments` are those after the table.
fn maintain(arguments: &str) -> String {
    format!(
        "SELECT action || ' ' || replace(partition, 'public.events_', '')
         FROM snowflake_maintain_partitions('events', {arguments})"
    )
}

/// A server whose clock stands at noon on Thursday 26 December 2030, with `events` and no slices.
fn on_boxing_day(settings: &str) -> (Server, Session) {
    let server = Server::with_clock(0, settings);
    server.freeze_clock("2030-12-26 12:00:00");
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    (server, db)
}
