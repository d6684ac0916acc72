//! The glue between PostgreSQL and [`crate::id`]. `layers.rs` says which module may import which.

mod api;
mod call;
mod driver;
mod guc;
mod lease;
mod marks;
mod planner;
mod shared;
mod sys;

#[cfg(test)]
mod layers;
#[cfg(any(test, feature = "pg_test"))]
pub mod tests;

/// Runs once in each process that loads the library.
pub fn install() {
    sys::report::keep_backtraces_for_bugs();
    shared::reserve_if_preloading();
    driver::shortcut::install();
    api::install();
    planner::install();
    // Last, because it reserves the prefix of the settings.
    guc::define();
}
