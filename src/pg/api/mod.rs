//! The C side of the functions that sql/native declares.
//!
//! They are `#[pg_extern(sql = false)]`, because the SQL is handwritten. pgrx exports each as
//! `NAME_wrapper`, and [`symbols`] adds the names that released versions' SQL uses.

mod check;
mod marks;
mod next;
mod read;
mod status;
mod symbols;
mod text;
mod types;

pub use next::install;
