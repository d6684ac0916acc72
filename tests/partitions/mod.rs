//! Tables that are partitioned by their IDs.

mod access;
mod callers;
mod clock;
mod creating;
mod events;
mod existing;
mod extending;
mod locking;
mod problems;
mod recipes;
mod retention;

use events::{CREATE_EVENTS, PAGE, on_boxing_day};

/// Makes `events_old`. It ends at the last midnight, since a gap after it would hold retention back.
const CREATE_OLD: &str = "CREATE TABLE events_old PARTITION OF events
    FOR VALUES FROM (snowflake_min('2020-01-01')) TO (snowflake_min(date_trunc('day', now(), 'UTC')))";

fn create(table: &str, start: &str, stop: &str, step: &str) -> String {
    format!("SELECT snowflake_create_partitions('{table}', '{start}', '{stop}', '{step}')")
}

/// Gives lines such as `created p20301226`. `arguments` are those after the table.
fn maintain(arguments: &str) -> String {
    format!(
        "SELECT action || ' ' || replace(partition, 'public.events_', '')
         FROM snowflake_maintain_partitions('events', {arguments})"
    )
}
