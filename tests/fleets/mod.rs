//! Several servers.

mod hand_set;
mod leases;
mod patroni;
mod recipes;
mod registry;
