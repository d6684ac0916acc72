//! The node of `worker_id = random`.
//!
//! A copy of a server must not draw the node that its source is using. It learns that node from the
//! marks that it inherited: the server's, and each database's at the first call there.

use super::error::{Result, invalid};
use super::layout::{FieldKind, Layout, Node};
use fastrand::Rng;

/// The nodes to draw from: those of one datacenter or of all, except the last, which is for backfills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool {
    first_datacenter: i32,
    worker_bits: u32,
    size: u64,
}

impl Pool {
    pub fn new(layout: &Layout, datacenter: Option<i32>) -> Result<Self> {
        let worker_bits = layout.field(FieldKind::Worker).bits;
        let size = datacenter.map_or(layout.node_count(), |_| 1 << worker_bits) as u64 - 1;
        if size <= AVOIDED as u64 {
            return Err(invalid("pg_snowflake.worker_id is \"random\", but there are fewer than 3 nodes to draw from")
                .detail(format!("The layout is {}, and the last node is kept for backfills.", layout.describe()))
                .hint("Set it to a number, or use a layout with more worker bits."));
        }
        Ok(Self { first_datacenter: datacenter.unwrap_or(0), worker_bits, size })
    }

    pub fn node_for(self, ticket: u64) -> Node {
        let place = ticket % self.size;
        Node {
            datacenter: self.first_datacenter + (place >> self.worker_bits) as i32,
            worker: (place % (1 << self.worker_bits)) as i32,
        }
    }
}

/// How many inherited nodes a draw avoids. A pool has at least one more.
const AVOIDED: usize = 2;

/// Lives in shared memory, and starts as zeros.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Draw {
    /// Zero until the first draw. It gives a node in any pool, so a reload needs no new draw.
    ticket: u64,
    /// The [`Node::digest`] of the newest inherited mark, which has the node that the source is
    /// most likely to be using, and that of the last other mark that was met.
    avoided: [i64; AVOIDED],
    newest_ms: i64,
}

impl Draw {
    pub fn node(&self, pool: Pool) -> Option<Node> {
        (self.ticket != 0).then(|| pool.node_for(self.ticket))
    }

    /// Takes note of an inherited mark, by its node and its time.
    pub fn avoid(&mut self, digest: i64, until_ms: i64) {
        if digest != self.avoided[0] {
            self.avoided[1] = digest;
            if until_ms > self.newest_ms {
                self.avoided.reverse();
            }
        }
        self.newest_ms = self.newest_ms.max(until_ms);
    }

    /// Draws if there is no node yet, or if it has turned out to be one to avoid.
    pub fn settle(&mut self, pool: Pool, random: &mut Rng) {
        while self.node(pool).is_none_or(|node| self.avoided.contains(&node.digest())) {
            self.ticket = random.u64(..);
        }
    }
}
