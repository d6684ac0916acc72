//! What a holder asks for, and what it makes of the answers.

use super::{NOW_MS, any_layout, for_seeds, layout};
use crate::id::generator::{Generator, Request, Step};
use crate::id::layout::Node;
use crate::id::lease::{Holding, Lease, Progress};
use crate::id::refusal::Refusal;
use crate::id::rules::{Policy, Rules};
use crate::id::survey::Survey;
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
    let held = holding("twitter");
    assert_eq!([0, 600, 86_400].map(|age| seconds_asked(&held, age)), [60, 660, 21_600]);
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
        held.give_up();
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

#[test]
fn an_outage_is_established_after_five_seconds_and_any_grant_ends_it() {
    let at = |seconds: i64| seconds * 1_000_000;
    let (mut held, mut progress) = (holding("twitter"), Progress::default());
    progress.follow(&held, at(1));
    assert!(!progress.should_give_up(at(10), at(14)) && !progress.should_give_up(at(14), at(16)));
    assert!(progress.should_give_up(at(12), at(17)) && progress.should_give_up(at(18), at(18)));
    held.give_up();
    progress.follow(&held, at(19));
    assert!(progress.is_outage_established(at(19)) && progress.unrenewed_ms(at(19)) == 18_000);

    held.accept(Lease { until_ms: NOW_MS + 99_000, ..GRANT }, None, after(20));
    progress.follow(&held, at(20));
    assert!(!progress.should_give_up(at(20), at(20)));
    progress.note_outage(at(30));
    assert!(!progress.should_give_up(at(34), at(34)) && progress.should_give_up(at(35), at(35)));
}

#[test]
fn two_pools_conflict_exactly_when_they_share_a_node() {
    for_seeds(2000, |rng| {
        let pools = [(); 2].map(|()| rng.u32(..) & rng.u32(..) & rng.u32(..));
        let [one, other] = pools.map(|pool| {
            let ranges = (0..32).filter(|bit| pool >> bit & 1 == 1);
            let ranges: Vec<_> =
                ranges.map(|bit| format!("[{},{})", 2 * bit, 2 * bit + 2)).collect();
            Survey::new("twitter", "1", &format!("{{{}}}", ranges.join(",")))
        });
        let first = (pools[0] & pools[1]).trailing_zeros();
        let wanted = format!("their pools overlap, first at datacenter 0, worker {}", 2 * first);
        assert_eq!(one.conflict_with(&other), (first < 32).then_some(wanted));
    });
}
