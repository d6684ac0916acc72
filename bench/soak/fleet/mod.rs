//! Servers with one configuration generate at once while seeded random faults hit them.
//!
//! No ID may be given twice by any of them, each server's IDs must rise, and each must generate again
//! after every fault. The only error allowed is that a server has no lease, and only while neither
//! registry has one to give. With `WORKER_ID=random`, every fault is a promotion after which the old
//! primary goes on writing.

mod clients;
mod faults;
mod ledger;
mod registry;

use crate::Goal;
use clients::{History, Shared, client};
use fastrand::Rng;
use faults::Fleet;
use registry::Registry;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::sleep;
use std::time::{Duration, Instant};

const CLIENTS_A_SERVER: usize = 2;

/// A server that takes longer to generate after a fault is taken to be stuck.
const MAX_RECOVERY: Duration = Duration::from_secs(120);

/// In an outage calls fail at once, and a server learns of its end at its next try, a second later.
const TIME_TO_NOTICE: Duration = Duration::from_secs(2);

/// Strikes until the goal is met and every server generates again. Gives the count of each fault.
fn strike_all(
    goal: &Goal,
    fleet: &mut Fleet,
    registries: &[Mutex<Registry>; 2],
    shared: &Shared,
    rng: &mut Rng,
    has_failed: impl Fn() -> bool,
) -> BTreeMap<&'static str, i64> {
    let (start, mut struck) = (Instant::now(), BTreeMap::new());
    // For each server: when it was last hit, and its greatest ID then.
    let mut hits = vec![(start, -1); fleet.servers.len()];
    loop {
        let (ids, faults) = (shared.ledger.lock().unwrap().ids, struck.values().sum::<i64>());
        assert!(!has_failed() && start.elapsed() < goal.limit, "stopped at {ids} IDs, {struck:?}");
        let (ready, waiting): (Vec<_>, _) =
            (0..hits.len()).partition(|&place| shared.greatest_id(place) > hits[place].1);
        for &place in &waiting {
            let log = || fleet.servers[place].log();
            assert!(hits[place].0.elapsed() < MAX_RECOVERY, "a server is stuck:\n{}", log());
        }
        let is_done = ids >= goal.ids && faults >= goal.faults;
        if is_done && waiting.is_empty() {
            return struck;
        }
        // Faults and IDs keep pace with each other, so that the faults are spread over all the IDs.
        let ids_a_fault = goal.ids / goal.faults.max(1) + 1;
        shared.quota.store(ids_a_fault * (faults + 2), SeqCst);
        if faults == goal.faults || ids < ids_a_fault * faults || ready.len() < 2 {
            sleep(Duration::from_millis(50));
            continue;
        }
        let place = ready[rng.usize(..ready.len())];
        let name = if !fleet.draws && rng.u32(..6) == 0 {
            registries[rng.usize(..2)].lock().unwrap().strike(rng)
        } else {
            let name = fleet.strike(place, shared, rng);
            hits[place] = (Instant::now(), shared.greatest_id(place));
            name
        };
        *struck.entry(name).or_insert(0) += 1;
        if (faults + 1) % 100 == 0 {
            eprintln!("{} faults and {ids} IDs in {} s", faults + 1, start.elapsed().as_secs());
        }
    }
}

pub fn run(goal: &Goal, servers: usize, worker_id: Option<&str>) {
    let draws = worker_id == Some("random");
    assert!(!draws || servers == 2, "random keeps only a source and its copy apart: set SERVERS=2");
    let (start, mut rng) = (Instant::now(), Rng::with_seed(goal.seed));
    let registries = [0, 1].map(Registry::new);
    let node_settings = match (worker_id, registries.each_ref().map(|it| &it.server)) {
        // With a datacenter there are 31 nodes, so a draw that avoided nothing would soon show.
        _ if draws => "pg_snowflake.worker_id = random\npg_snowflake.datacenter_id = 1".into(),
        (Some(worker_id), _) => format!("pg_snowflake.worker_id = {worker_id}"),
        (None, [first, second]) => first.lease_settings() + &second.named_in("second_registry"),
    };
    let (mut fleet, registries) =
        (Fleet::new(servers, &node_settings, draws), &registries.map(Mutex::new));
    let shared = &Shared {
        histories: fleet.servers.iter().map(|server| History::of(server, -1).into()).collect(),
        ledger: Default::default(),
        refusals: Default::default(),
        quota: 0.into(),
        is_over: false.into(),
    };
    let struck = std::thread::scope(|scope| {
        let start_client = |index| {
            let mut rng = rng.fork();
            scope.spawn(move || client(shared, index % servers, &mut rng))
        };
        let mut threads: Vec<_> = (0..servers * CLIENTS_A_SERVER).map(start_client).collect();
        threads.extend(registries.iter().map(|registry| {
            scope.spawn(|| {
                while !shared.is_over.load(SeqCst) {
                    registry.lock().unwrap().tend();
                    sleep(Duration::from_millis(50));
                }
            })
        }));
        let has_failed = || threads.iter().any(|thread| thread.is_finished());
        // The fleet moves in, so that its servers stop at the end or at a failure, and free the clients.
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(move || {
            strike_all(goal, &mut fleet, registries, shared, &mut rng, has_failed)
        }));
        shared.is_over.store(true, SeqCst);
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });

    let (ledger, refusals) = (shared.ledger.lock().unwrap(), shared.refusals.lock().unwrap());
    let registries = registries.each_ref().map(|registry| registry.lock().unwrap());
    let [avoidable, unexcused] = [Duration::ZERO, TIME_TO_NOTICE].map(|length| {
        refusals.iter().filter(|&&at| registries.iter().any(|it| it.was_good(at, length))).count()
    });
    println!(
        "seed {}, {servers} servers: {} IDs and {} faults in {} s, {} duplicates and no fall
{} of the IDs came from single calls, they had {} nodes, and {} replies were lost
{} calls found no lease, {avoidable} while one registry was healthy and had a free node, \
and {unexcused} when it had been so for {TIME_TO_NOTICE:?}\n{struck:?}",
        goal.seed,
        ledger.ids,
        struck.values().sum::<i64>(),
        start.elapsed().as_secs(),
        ledger.duplicates,
        ledger.single_ids,
        ledger.nodes(),
        registries.iter().map(|registry| registry.lost_replies).sum::<i64>(),
        refusals.len(),
    );
    assert_eq!(ledger.first_duplicate, None, "this was the first duplicate");
    assert_eq!(unexcused, 0, "calls failed though a registry could have served them");
}
