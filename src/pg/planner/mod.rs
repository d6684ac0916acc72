//! Help for the planner. Nothing here bears on the IDs that are generated.

pub mod constant_bounds;

pub fn install() {}
