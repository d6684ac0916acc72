//! What a holder asks for, and what it makes of the answers.

use super::{NOW_MS, any_layout, for_seeds, layout};
use crate::id::generator::{Generator, Request, Step};
use crate::id::layout::Node;
use crate::id::lease::{Holding, Lease};
use crate::id::refusal::Refusal;
use crate::id::rules::{Policy, Rules};
use crate::id::time::Clock;

const SIX_HOURS_MS: i64 = 6 * 3_600_000;
const GRANT: Lease =
    Lease { node: Node { datacenter: 1, worker: 20 }, from_ms: NOW_MS, until_ms: NOW_MS + 59_999 };

fn after(seconds: i64) -> Clock {
    Clock { wall_us: NOW_MS * 1000 + seconds * 1_000_000, monotonic_us: seconds * 1_000_000 }
}

fn holding(layout_text: &str) -> Holding {
    let mut holding = Holding::default();
    assert!(!holding.accept(GRANT, Some(layout(layout_text)), after(0)));
    holding
}

#[test]
fn leases_start_short_and_grow_with_age_but_are_renewed_often() {
    let seconds_asked = |holding: &Holding, age| {
        let wanted = holding.application(&layout("twitter"), SIX_HOURS_MS, i64::MIN, after(age));
        assert_eq!(wanted.renew_after_ms, 10_000);
        (wanted.until_ms + 1 - wanted.from_ms) / 1000
    };
    assert_eq!(seconds_asked(&Holding::default(), 500), 60);
    let mut held = holding("twitter");
    assert_eq!([0, 600, 86_400].map(|age| seconds_asked(&held, age)), [60, 660, 21_600]);
    held.note_failure(false);
    assert_eq!(seconds_asked(&held, 600), 60);
}

#[test]
fn an_application_covers_the_tick_of_the_next_id_and_the_one_after() {
    for_seeds(2000, |rng| {
        let (layout, latest_ms) = (any_layout(rng), NOW_MS + rng.i64(-100_000..100_000));
        let wanted = Holding::default().application(&layout, 1000, latest_ms, after(0));
        let tick_start_ms =
            layout.epoch_ms() + layout.tick_at(latest_ms.max(NOW_MS)) * layout.tick_ms();
        assert!(
            wanted.from_ms <= tick_start_ms && tick_start_ms + layout.tick_ms() <= wanted.until_ms
        );
    });
}

#[test]
fn only_a_grant_that_adjoins_the_lease_extends_it() {
    let adjoining = Lease { from_ms: GRANT.until_ms + 1, until_ms: NOW_MS + 99_000, ..GRANT };
    let after_a_gap = Lease { from_ms: adjoining.from_ms + 1, ..adjoining };
    let other_node = Lease { node: Node::default(), ..adjoining };
    let joined = Lease { from_ms: NOW_MS, ..adjoining };
    for (grant, result) in
        [(adjoining, joined), (after_a_gap, after_a_gap), (other_node, other_node)]
    {
        let mut held = holding("twitter");
        held.accept(grant, Some(layout("twitter")), after(1));
        assert_eq!(held.lease(), Some(result));
        held.note_failure(true);
        assert_eq!(held.lease(), None);
    }
}

#[test]
fn a_lease_serves_only_under_its_layout_and_datacenter() {
    let (held, twitter) = (holding("twitter"), layout("twitter"));
    assert_eq!(held.lease_under(&twitter, Some(1)), Ok(GRANT));
    assert_eq!(held.lease_under(&twitter, Some(2)), Ok(Lease::NONE));
    assert_eq!(
        held.lease_under(&layout("discord"), None),
        Err(Refusal::NotTheFleetsLayout { fleets: twitter })
    );
    assert_eq!(
        holding("js53").lease_under(&layout("js53"), None),
        Err(Refusal::LeasedNodeTooWide { node: GRANT.node })
    );
}

#[test]
fn a_call_that_began_before_the_clock_stepped_back_gets_its_lease() {
    let rules = Rules {
        layout: layout("twitter"),
        max_drift_ms: 1000,
        on_clock_rollback: Policy::Continue,
        max_clock_rollback_ms: SIX_HOURS_MS,
        spread: false,
    };
    let (mut generator, mut request) = (Generator::new(1), Request::new(1));
    let mut attempt = |generator: &mut Generator, lease, clock| {
        generator.next(&rules, lease, &mut request, clock, Default::default())
    };
    assert_eq!(attempt(&mut generator, Lease::NONE, after(0)), Ok(Step::Lease));
    let stepped = Clock { monotonic_us: 1, ..after(-3600) };
    let wanted = Holding::default().application(&rules.layout, 1000, generator.reach_ms(), stepped);
    let grant = Lease { from_ms: wanted.from_ms, until_ms: wanted.until_ms, ..GRANT };
    assert_eq!(attempt(&mut generator, grant, stepped), Ok(Step::Reserve));
}
