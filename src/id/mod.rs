//! Everything that needs no server: no pgrx, no I/O, no `unsafe`.
#![forbid(unsafe_code)]

pub mod draw;
pub mod error;
pub mod generator;
pub mod layout;
pub mod lease;
pub mod refusal;
pub mod rules;
pub mod server_mark;
pub mod settings;
pub mod survey;
pub mod text;
pub mod time;

#[cfg(test)]
mod tests;
