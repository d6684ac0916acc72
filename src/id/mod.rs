//! Everything that needs no server: no pgrx, no I/O, no `unsafe`.
#![forbid(unsafe_code)]

pub mod error;
pub mod generator;
pub mod layout;
mod layout_text;
mod layout_words;
pub mod refusal;
pub mod server_mark;
pub mod settings;
pub mod text;
pub mod time;

#[cfg(test)]
mod tests;
