//! The extension as PostgreSQL sees it.

mod conventions;
