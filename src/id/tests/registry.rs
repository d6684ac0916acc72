//! A model of the registry, which remembers every grant so that IDs can be checked against them.

use super::any_node;
use crate::id::layout::{Layout, Node, Parts};
use crate::id::lease::{Application, Lease};
use fastrand::Rng;

pub struct Registry {
    pool: Vec<Node>,
    grants: Vec<(u32, Lease)>,
}

impl Registry {
    pub fn new(rng: &mut Rng, layout: &Layout) -> Self {
        Self { pool: (0..16).map(|_| any_node(rng, layout)).collect(), grants: Vec::new() }
    }

    fn granted_until_ms(&self, node: Node) -> i64 {
        let latest = self.grants.iter().rfind(|(_, grant)| grant.node == node);
        latest.map_or(i64::MIN, |(_, grant)| grant.until_ms)
    }

    pub fn lease(
        &mut self,
        rng: &mut Rng,
        holder: u32,
        wanted: Application,
        now_ms: i64,
    ) -> Option<Lease> {
        let grant = match wanted.held.filter(|it| self.granted_until_ms(it.node) == it.until_ms) {
            Some(held) => {
                let from_ms = held.until_ms + 1;
                Lease { node: held.node, from_ms, until_ms: wanted.until_ms.max(from_ms) }
            }
            None => {
                rng.shuffle(&mut self.pool);
                let is_free =
                    |node: &&Node| self.granted_until_ms(**node) < now_ms.max(wanted.from_ms);
                let node = *self.pool.iter().find(is_free)?;
                let from_ms = wanted.from_ms.max(self.granted_until_ms(node) + 1);
                Lease { node, from_ms, until_ms: from_ms + wanted.until_ms - wanted.from_ms }
            }
        };
        self.grants.push((holder, grant));
        Some(grant)
    }

    pub fn has_granted(&self, holder: u32, id: Parts) -> bool {
        self.grants.iter().rev().any(|(to, grant)| {
            (*to, grant.node) == (holder, id.node)
                && (grant.from_ms..=grant.until_ms).contains(&id.time_ms)
        })
    }
}
