//! What a registry says of itself, by which a server can tell that two don't go together.

use super::layout::{Layout, Node};
use std::ops::Range;

/// A node's number in a pool is its datacenter, followed by this many bits of worker.
const WORKER_BITS: u32 = 31;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Survey {
    /// None if it is invalid, or not yet fixed.
    pub layout: Option<Layout>,
    pub has_free_node: bool,
    /// In order, and apart.
    pool: Vec<Range<i64>>,
}

impl Survey {
    /// From the columns of `snowflake_registry._survey`, where a pool is as in `{[0,8),[16,20)}`.
    pub fn new(layout: &str, free_nodes: &str, pool: &str) -> Self {
        let bounds: Vec<i64> = pool.split(['[', ',', ')']).flat_map(str::parse).collect();
        Self {
            layout: layout.parse().ok().filter(|_| !layout.is_empty()),
            has_free_node: free_nodes != "0",
            pool: bounds.as_chunks().0.iter().map(|&[start, end]| start..end).collect(),
        }
    }

    /// Why grants of the two could give the same ID.
    pub fn conflict_with(&self, other: &Self) -> Option<String> {
        if let Some((own, others)) = self.layout.zip(other.layout).filter(|(a, b)| a != b) {
            return Some(format!("their layouts are {} and {}", own.describe(), others.describe()));
        }
        let shared = self.pool.iter().find_map(|own| {
            let next = other.pool.get(other.pool.partition_point(|it| it.end <= own.start))?;
            (next.start < own.end).then_some(next.start.max(own.start))
        })?;
        let (datacenter, worker) = (shared >> WORKER_BITS, shared % (1 << WORKER_BITS));
        let node = Node { datacenter: datacenter as i32, worker: worker as i32 };
        Some(format!("their pools overlap, first at {node}"))
    }
}
