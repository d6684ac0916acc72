//! What wraps PostgreSQL's C. None of it knows about IDs.

pub mod clock;
pub mod report;
pub mod sequence;
