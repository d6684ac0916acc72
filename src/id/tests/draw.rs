//! The node of `worker_id = random`.

use super::{any_layout, any_node, for_seeds, layout};
use crate::id::draw::{Draw, Pool};
use crate::id::layout::{FieldKind, Node};
use std::collections::BTreeSet;

#[test]
fn every_node_but_the_last_and_the_inherited_one_is_drawn() {
    for (text, datacenter, count) in
        [("twitter", None, 1022), ("twitter", Some(0), 30), ("js53", None, 14)]
    {
        let (layout, mut rng) = (layout(text), fastrand::Rng::with_seed(1));
        let pool = Pool::new(&layout, datacenter).unwrap();
        let inherited = Node { datacenter: 0, worker: 1 };
        let drawn = BTreeSet::from_iter((0..30_000).map(|_| {
            let mut draw = Draw::default();
            draw.avoid(inherited.digest(), 1);
            draw.settle(pool, &mut rng);
            layout.node_bits(draw.node(pool).unwrap()) >> layout.field(FieldKind::Worker).shift
        }));
        assert_eq!((drawn.len(), drawn.last()), (count, Some(&(count as i64))));
        assert!(!drawn.contains(&1));
    }
}

#[test]
fn a_node_is_never_that_of_the_last_mark_or_the_newest_and_changes_only_then() {
    for_seeds(2000, |rng| {
        let layout = any_layout(rng);
        let datacenter = rng.bool().then(|| any_node(rng, &layout).datacenter);
        let Ok(pool) = Pool::new(&layout, datacenter) else {
            let workers = layout.field(FieldKind::Worker).max() + 1;
            return assert!(datacenter.map_or(layout.node_count(), |_| workers) < 4);
        };
        let (mut draw, mut marks) = (Draw::default(), Vec::new());
        for _ in 0..20 {
            let (before, inherited) = (draw.node(pool), pool.node_for(rng.u64(..)));
            let until_ms = rng.i64(1..);
            marks.push((until_ms, inherited));
            draw.avoid(inherited.digest(), until_ms);
            draw.settle(pool, rng);
            let node = draw.node(pool).unwrap();
            assert!(node != inherited && node != marks.iter().max_by_key(|it| it.0).unwrap().1);
            assert!(before.is_none_or(|it| it == node || it.digest() == inherited.digest()));
            assert!(layout.compose((layout.epoch_ms() * 1000).into(), node, 0).is_ok());
            assert!(datacenter.is_none_or(|it| it == node.datacenter));
        }
    });
}
