//! The marks that keep IDs rising through crashes and moves.

mod bad_disk;
mod database;
mod moves;
mod power_loss;
mod replay;
mod restarts;
mod scripts;
mod server;
