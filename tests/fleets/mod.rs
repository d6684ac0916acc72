//! Several servers.

mod hand_set;
mod patroni;
mod recipes;
mod registry;
