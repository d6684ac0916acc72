//! Several servers.

mod hand_set;
mod leases;
mod recipes;
mod registry;
