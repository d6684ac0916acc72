//! The stored formats. The literals here are what users have on disk, and may never change.

use super::{any_layout, for_seeds, layout};
use crate::id::error::Code;
use crate::id::generator::Reservation;
use crate::id::layout::{Layout, Node, Word};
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

/// As 0.1.0, a restore or a script leaves them.
fn unsealed(epoch: i64, shape: i64) -> [Word; 2] {
    [epoch, shape].map(|value| Word { value, seal: 0 })
}

#[test]
fn version_1_of_the_remembered_layout_opens() {
    let read = |epoch, shape| Layout::from_words(unsealed(epoch, shape), None);
    assert_eq!(read(1288834974657, 0x0800_0001_2945_85cc), Ok(Some(layout("twitter"))));
    assert_eq!(read(1409529600000, 0x0800_000a_27c8_9000), Ok(Some(layout("sonyflake"))));
    assert_eq!(
        layout("twitter").to_words().map(|word| word.value),
        [1288834974657, 0x0800_0001_2945_85cc]
    );
    assert_eq!(read(0, 0x1000_0001_2945_85cc).unwrap_err().code, Code::FeatureNotSupported);
    assert_eq!(read(0, 0x0800_0001_2985_85cc).unwrap_err().code, Code::DataCorrupted);
}

#[test]
fn a_remembered_layout_round_trips_and_other_words_never_panic() {
    for_seeds(5000, |rng| {
        let layout = any_layout(rng);
        let [epoch, shape] = layout.to_words().map(|word| word.value);
        assert_eq!(Layout::from_words(layout.to_words(), None), Ok(Some(layout)));
        assert_eq!(
            Layout::from_words(unsealed(epoch, shape), Some(any_layout(rng))),
            Ok(Some(layout))
        );
        let flipped = unsealed(epoch, shape ^ 1 << rng.u32(..64));
        assert_ne!(Layout::from_words(flipped, Some(layout)), Ok(Some(layout)));
        let noise = [(); 2].map(|()| Word { value: rng.i64(..), seal: rng.i64(..) });
        assert_ne!(Layout::from_words(noise, Some(layout)), Ok(Some(layout)));
    });
}

#[test]
fn a_margin_changes_no_layout_at_any_point_of_the_script() {
    for_seeds(5000, |rng| {
        let (layout, margin) = (any_layout(rng), rng.i64(0..=86_400_000) >> rng.u32(..27));
        let [epoch, shape] = layout.to_words();
        let [later_epoch, later_shape] = unsealed(epoch.value + margin, shape.value + margin);
        for half_done in [[later_epoch, shape], [epoch, later_shape]] {
            assert_eq!(Layout::from_words(half_done, None), Ok(Some(layout)));
        }
        assert_eq!(Layout::from_words([later_epoch, later_shape], Some(layout)), Ok(Some(layout)));
        assert_eq!(Layout::from_words(unsealed(margin, margin), Some(layout)), Ok(None));
    });
}
