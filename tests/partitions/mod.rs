//! Time slices of a partitioned table.

mod callers;
mod creating;
mod events;
mod extending;
mod locking;
mod problems;
mod recipes;
mod retention;

use events::{CREATE_EVENTS, CREATE_OLD, PAGE, on_boxing_day};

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
