//! The glue between PostgreSQL and [`crate::id`].

mod call;
mod clock;
mod database;
pub mod functions;
pub mod generate;
mod mark_file;
mod report;
mod schema;
mod sequence;
pub mod settings;
mod shared;

#[cfg(any(test, feature = "pg_test"))]
pub mod tests;
