//! Several servers.

mod hand_set;
mod registry;
mod patroni;
