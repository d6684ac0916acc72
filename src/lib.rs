//! Snowflake IDs for PostgreSQL.
//!
//! A call flows one way: from a SQL function (`sql/`, `pg::api`) through the shared state
//! (`pg::driver`) to the pure state machine ([`id::generator`]). docs/internals/design.md has the reasons.

mod id;
mod pg;

pgrx::pg_module_magic!(name, version);

// Hands cargo-pgrx the handwritten SQL, as build.rs has joined it.
include!(concat!(env!("OUT_DIR"), "/install_script.rs"));

#[pgrx::pg_guard]
pub extern "C-unwind" fn _PG_init() {
    pg::install();
}

// `cargo pgrx test` looks for this module at the root.
#[cfg(test)]
use pg::tests::framework as pg_test;
