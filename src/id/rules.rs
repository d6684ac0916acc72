//! What the settings ask of the generator.

use super::layout::Layout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    Continue,
    Wait,
    Error,
}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub layout: Layout,
    pub max_drift_ms: i64,
    pub on_clock_rollback: Policy,
    pub max_clock_rollback_ms: i64,
    pub spread: bool,
}
