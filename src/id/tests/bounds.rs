use super::{any_layout, for_seeds};
use crate::id::layout::bounds::{Test, ZoneSpan, first_showing, last_showing_less};
use crate::id::time::Instant;

#[test]
fn an_id_is_within_a_bound_exactly_if_its_time_passes_the_test() {
    for_seeds(5000, |rng| {
        let layout = any_layout(rng);
        let id = [0, layout.max_id(), rng.i64(0..=layout.max_id())][rng.usize(..3)];
        let time = Instant::from(layout.time_ms_of(id)) * 1000;
        let tick = Instant::from(layout.tick_ms()) * 1000;
        for at in [-1 << 63, -tick, -1, 0, 1, tick - 1, tick, 1 << 63].map(|step| time + step) {
            let is_within = Test::ALL.map(|test| {
                let bound = layout.bound(test, at);
                assert!(bound.is_none_or(|bound| layout.holds(bound)));
                bound.is_some_and(|it| if test.is_lower_bound() { id >= it } else { id <= it })
            });
            assert_eq!(is_within, [time < at, time <= at, time >= at, time > at]);
        }
    });
}

#[test]
fn a_local_time_is_found_however_the_clocks_jump() {
    for_seeds(5000, |rng| {
        let mut edges = [-40, rng.i128(-12..12), rng.i128(-12..12), rng.i128(-12..12), 40];
        edges.sort();
        let span = |it: &[Instant]| ZoneSpan { start: it[0], end: it[1], offset: rng.i128(-9..9) };
        let spans: Vec<_> = edges.windows(2).map(span).collect();
        let shown = |at| at + spans.iter().find(|span| at < span.end).unwrap().offset;
        let local = rng.i128(-5..5);
        assert_eq!(first_showing(local, &spans), (-40..40).find(|&at| shown(at) >= local));
        assert_eq!(last_showing_less(local, &spans), (-40..40).rfind(|&at| shown(at) < local));
    });
}
