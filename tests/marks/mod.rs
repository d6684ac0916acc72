//! The marks that keep IDs rising through crashes and moves.

mod database;
mod moves;
mod restarts;
mod server;
