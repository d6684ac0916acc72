//! The bytes of the server's mark file. docs/internals/design.md has the format.

use super::generator::{DatabaseMark, Reservation};
use super::layout::Node;

const MAGIC: &[u8; 8] = b"PGSNOWFL";
const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ServerMark {
    pub reservation: Reservation,
    /// Who last generated with this file, unless it leased. A copy that kept its source's node
    /// leaves the source here, so that the health check goes on warning.
    pub issuer: Option<Issuer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Issuer {
    pub node: Node,
    /// A fingerprint of the host and the data directory, which changes when they are copied.
    pub home_fingerprint: u32,
}

impl Issuer {
    /// Another server that has generated with this one's node, as far as the marks tell.
    ///
    /// A standby's own mark is as old as its base backup, but `database` has followed the primary.
    /// Pass it only before the server has made a reservation since it started.
    pub fn twin(self, stored: Option<ServerMark>, database: Option<DatabaseMark>) -> Option<Self> {
        if let Some(earlier) = stored.and_then(|it| it.issuer).filter(|it| it.node == self.node) {
            return (earlier != self).then_some(earlier);
        }
        let database = database.filter(|it| it.node_digest() == Some(self.node.digest()))?;
        let is_ours = stored.is_some_and(|it| database.until_ms <= it.reservation.until_ms);
        (!is_ours).then_some(Self { home_fingerprint: !self.home_fingerprint, ..self })
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Unreadable {
    Empty,
    Damaged,
    Newer(u32),
}

impl ServerMark {
    pub fn to_bytes(self) -> Vec<u8> {
        let nobody = Issuer { node: Node { datacenter: -1, worker: -1 }, home_fingerprint: 0 };
        let issuer = self.issuer.unwrap_or(nobody);
        let mut bytes = MAGIC.to_vec();
        bytes.extend(FORMAT_VERSION.to_le_bytes());
        bytes.extend(self.reservation.until_ms.to_le_bytes());
        bytes.extend(self.reservation.made_at_us.to_le_bytes());
        bytes.extend(issuer.node.datacenter.to_le_bytes());
        bytes.extend(issuer.node.worker.to_le_bytes());
        bytes.extend(issuer.home_fingerprint.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Unreadable> {
        if bytes.is_empty() {
            return Err(Unreadable::Empty);
        }
        let mut rest = bytes.strip_prefix(MAGIC).ok_or(Unreadable::Damaged)?;
        let version = u32::from_le_bytes(take(&mut rest)?);
        if version > FORMAT_VERSION {
            return Err(Unreadable::Newer(version));
        }
        let until_ms = i64::from_le_bytes(take(&mut rest)?);
        let made_at_us = i64::from_le_bytes(take(&mut rest)?);
        let datacenter = i32::from_le_bytes(take(&mut rest)?);
        let worker = i32::from_le_bytes(take(&mut rest)?);
        let home_fingerprint = u32::from_le_bytes(take(&mut rest)?);
        let issuer =
            (worker >= 0).then_some(Issuer { node: Node { datacenter, worker }, home_fingerprint });
        let mark = Self { reservation: Reservation { until_ms, made_at_us }, issuer };
        // This compares the version, the checksum and the length in one go.
        if mark.to_bytes() == bytes { Ok(mark) } else { Err(Unreadable::Damaged) }
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Unreadable> {
    let (head, rest) = bytes.split_first_chunk().ok_or(Unreadable::Damaged)?;
    *bytes = rest;
    Ok(*head)
}
