//! The marks that keep IDs rising through crashes and moves.

mod database;
mod moves;
mod power_loss;
mod restarts;
mod server;
