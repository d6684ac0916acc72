//! What an operator can see.

mod check;
mod exporter;
mod registries;
mod status;
