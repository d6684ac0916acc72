//! Every random test is seeded, so a failure repeats.

mod bounds;
mod draw;
mod generator;
mod layout;
mod lease;
mod registry;
mod settings;
mod simulation;
mod stored;
mod text;

use super::layout::{FieldKind, Layout, Node};
use fastrand::Rng;

/// 2026-01-01, in Unix milliseconds.
const NOW_MS: i64 = 1_767_225_600_000;

fn layout(text: &str) -> Layout {
    text.parse().unwrap()
}

fn for_seeds(count: u64, test: impl Fn(&mut Rng)) {
    for seed in 0..count {
        let run = std::panic::AssertUnwindSafe(|| test(&mut Rng::with_seed(seed)));
        assert!(std::panic::catch_unwind(run).is_ok(), "failed with seed {seed}");
    }
}

/// Any valid layout, with the fields in any order and often only a few bits wide.
fn any_layout(rng: &mut Rng) -> Layout {
    loop {
        let most = if rng.bool() { 4 } else { 31 };
        let mut widths = FieldKind::ALL.map(|kind| (kind, rng.u32(0..=most)));
        widths[0].1 = rng.u32(1..=62);
        rng.shuffle(&mut widths[1..]);
        let tick_ms = [1, 1, 10, 1000, rng.i64(1..=86_400_000)][rng.usize(..5)];
        let epoch_ms = rng.i64(-60_000_000_000_000..NOW_MS);
        if let Ok(layout) = Layout::new(epoch_ms, tick_ms, &widths) {
            return layout;
        }
    }
}

fn any_node(rng: &mut Rng, layout: &Layout) -> Node {
    let mut any = |kind| rng.i64(0..=layout.field(kind).max()) as i32;
    Node { datacenter: any(FieldKind::Datacenter), worker: any(FieldKind::Worker) }
}
