//! Where a call gets its node: from the settings, from a draw, or from a lease.

use crate::id::draw::Pool;
use crate::id::error::Result;
use crate::id::generator::{DatabaseMark, Generator};
use crate::id::layout::{Layout, Node};
use crate::id::lease::Lease;
use crate::id::refusal::Refusal;
use crate::id::server_mark::ServerMark;
use crate::id::settings::NodeSource;
use crate::pg::marks::server;
use crate::pg::shared::{NodeState, Shared};
use crate::pg::sys::config_files::is_reload_pending;

#[derive(Clone, Copy)]
pub enum Authority {
    Fixed(Node),
    Drawn { state: &'static NodeState, pool: Pool },
    Leased { state: &'static NodeState, datacenter: Option<i32> },
}

impl Authority {
    pub fn of(source: NodeSource) -> Result<Self> {
        Ok(match source {
            NodeSource::Fixed(node) => Self::Fixed(node),
            NodeSource::Drawn(pool) => Self::Drawn { state: NodeState::get()?, pool },
            NodeSource::Leased { datacenter } => {
                Self::Leased { state: NodeState::get()?, datacenter }
            }
        })
    }

    /// None if the node is leased, or not yet drawn.
    pub fn own_node(self, shared: &Shared) -> Option<Node> {
        match self {
            Self::Fixed(node) => Some(node),
            Self::Drawn { state, pool } => state.with_draw(shared, |_, draw| draw.node(pool)),
            Self::Leased { .. } => None,
        }
    }

    /// Keeps the first draw from giving the node in the server's mark. It reads the file, so it is
    /// apart from [`Self::draw_if_needed`], which runs under a lock.
    pub(super) fn prepare_draw(self, shared: &Shared) -> Result<()> {
        if let Self::Drawn { state, .. } = self
            && self.own_node(shared).is_none()
            && let Some(ServerMark { issuer: Some(issuer), reservation }) = server::read()?
        {
            state.with_draw(shared, |_, draw| {
                draw.avoid(issuer.node.digest(), reservation.until_ms)
            });
        }
        Ok(())
    }

    /// Leaves the server with a node other than the one that this database inherited.
    pub(super) fn draw_if_needed(self, shared: &Shared, mark: DatabaseMark) {
        let Self::Drawn { state, pool } = self else { return };
        state.with_draw(shared, |generator, draw| {
            if let Some(digest) = mark.node_digest()
                && (draw.node(pool).is_none() || !generator.has_signed(mark))
            {
                draw.avoid(digest, mark.until_ms);
            }
            generator.with_random(|random| draw.settle(pool, random));
        });
    }

    /// Runs `work` under the generator's lock, with the right to a node as it is then. Before the
    /// first draw, the pool's first node stands in, for the sake of forecasts.
    #[inline]
    pub(super) fn with_generator<T>(
        self,
        shared: &Shared,
        layout: &Layout,
        work: impl FnOnce(&mut Generator, std::result::Result<Lease, Refusal>) -> T,
    ) -> T {
        match self {
            Self::Fixed(node) => {
                shared.with_generator(|generator| work(generator, Ok(Lease::forever(node))))
            }
            Self::Drawn { state, pool } => state.with_draw(shared, |generator, draw| {
                work(generator, Ok(Lease::forever(draw.node(pool).unwrap_or(pool.node_for(0)))))
            }),
            Self::Leased { state, datacenter } => {
                state.with_leasing(shared, |generator, leasing| {
                    // In a statement that began before a reload, the worker's setting is the newer.
                    let datacenter = datacenter.filter(|_| !is_reload_pending());
                    work(generator, leasing.holding.lease_under(layout, datacenter))
                })
            }
        }
    }
}
