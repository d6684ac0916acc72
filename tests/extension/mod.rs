//! The extension as PostgreSQL sees it.

mod conventions;
mod hijacking;
mod layers;
mod manual;
mod soundness;
