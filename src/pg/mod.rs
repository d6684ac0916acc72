//! The glue between PostgreSQL and [`crate::id`].

pub mod api;
pub mod driver;
pub mod guc;
mod marks;
pub mod planner;
mod shared;
mod sys;

#[cfg(any(test, feature = "pg_test"))]
pub mod tests;
