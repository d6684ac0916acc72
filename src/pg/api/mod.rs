//! The C side of the functions that sql/native declares.
//!
//! They are `#[pg_extern(sql = false)]`, because the SQL is handwritten. pgrx exports each as
//! `NAME_wrapper`, and [`released`] adds the symbols that 0.1.0's SQL names.

mod check;
mod marks;
mod next;
mod read;
mod released;
mod status;
mod text;
mod types;
