//! Snowflake IDs for PostgreSQL.
//!
//! A call flows one way: from a SQL function (`sql/`, [`pg::functions`]) through the shared state
//! ([`pg::generate`]) to the pure state machine ([`id::generator`]). docs/design.md has the reasons.

mod id;
mod pg;

pgrx::pg_module_magic!(name, version);

#[pgrx::pg_guard]
pub extern "C-unwind" fn _PG_init() {
    pg::settings::define();
}

// `cargo pgrx test` looks for this module at the root.
#[cfg(test)]
use pg::tests::framework as pg_test;
