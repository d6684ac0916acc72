//! Moving existing keys to `snowflake_next()`.

mod blockers;
mod in_place;
