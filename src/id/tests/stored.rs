//! The stored formats. The literals here are what users have on disk, and may never change.

use super::{any_layout, for_seeds, layout};
use crate::id::error::Code;
use crate::id::generator::Reservation;
use crate::id::layout::{Layout, Node};
use crate::id::server_mark::{Issuer, ServerMark, Unreadable};

const MARK: ServerMark = ServerMark {
    reservation: Reservation { until_ms: 0x0102_0304_0506, made_at_us: 0x0007_0809_0a0b_0c0d },
    issuer: Some(Issuer { node: Node { datacenter: 2, worker: 7 }, home_fingerprint: 0xaabb_ccdd }),
};

const MARK_VERSION_1: &[u8] = b"PGSNOWFL\x01\0\0\0\x06\x05\x04\x03\x02\x01\0\0\
    \x0d\x0c\x0b\x0a\x09\x08\x07\0\x02\0\0\0\x07\0\0\0\xdd\xcc\xbb\xaa\xfb\x44\xee\xb3";

#[test]
fn version_1_of_the_server_mark_opens() {
    assert_eq!(ServerMark::from_bytes(MARK_VERSION_1), Ok(MARK));
    let unused = ServerMark { reservation: Reservation::NONE, issuer: None };
    assert_eq!(ServerMark::from_bytes(&unused.to_bytes()), Ok(unused));
}

#[test]
fn any_damage_to_the_server_mark_is_noticed() {
    let whole = MARK.to_bytes();
    for bit in 0..whole.len() * 8 {
        let mut bytes = whole.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(ServerMark::from_bytes(&bytes).is_err(), "bit {bit}");
    }
    for length in 1..whole.len() {
        assert_eq!(ServerMark::from_bytes(&whole[..length]), Err(Unreadable::Damaged));
    }
    assert_eq!(ServerMark::from_bytes(&[&whole[..], b"\n"].concat()), Err(Unreadable::Damaged));
    assert_eq!(ServerMark::from_bytes(b""), Err(Unreadable::Empty));
    assert_eq!(ServerMark::from_bytes(b"PGSNOWFL\x02\0\0\0"), Err(Unreadable::Newer(2)));
}

#[test]
fn version_1_of_the_remembered_layout_opens() {
    assert_eq!(Layout::from_words(1288834974657, 0x0800_0001_2945_85cc), Ok(layout("twitter")));
    assert_eq!(Layout::from_words(1409529600000, 0x0800_000a_27c8_9000), Ok(layout("sonyflake")));
    let code = |shape| Layout::from_words(0, shape).unwrap_err().code;
    assert_eq!(code(0x1000_0001_2945_85cc), Code::FeatureNotSupported);
    assert_eq!(code(0x0800_0001_2985_85cc), Code::DataCorrupted);
}

#[test]
fn a_remembered_layout_round_trips_and_other_words_never_panic() {
    for_seeds(5000, |rng| {
        let layout = any_layout(rng);
        let (epoch, shape) = layout.to_words();
        assert_eq!(Layout::from_words(epoch, shape), Ok(layout));
        assert_ne!(Layout::from_words(epoch, shape ^ 1 << rng.u32(..64)), Ok(layout));
        assert_ne!(Layout::from_words(rng.i64(..), rng.i64(..)), Ok(layout));
    });
}
