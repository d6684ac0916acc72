//! The two durable records of how far IDs have come. docs/internals/design.md says why there are two.

pub mod database;
pub mod server;
