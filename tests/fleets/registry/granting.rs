//! What `lease` grants, and that grants never overlap.

use super::{FULL, Grant, MINUTE_MS, Request, minute_from_now, now_ms};
use crate::INVALID;
use harness::{DAY_MS, HOUR_MS, Server, Session};

/// Leases like a holder whose clock steps, who loses replies, and who is sometimes copied.
fn erratic_caller(mut db: Session, seed: u64) -> Vec<Grant> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut grants, mut skew) = (Vec::<Grant>::new(), 0);
    let mut held = None;
    while grants.len() < 300 {
        if random.u8(..10) == 0 {
            skew = *random.choice(&[-HOUR_MS, -MINUTE_MS, -20, 0, 0, 20]).unwrap();
        }
        let (from, token) = (now_ms(&mut db) + skew, random.bool().then(|| random.u128(..)));
        let request =
            Request { from, until: from + random.i64(0..10), datacenter: None, held, token };
        match request.attempt(&mut db) {
            Ok(grant) => {
                assert!(grant.from <= grant.until && grant.until >= request.until, "{grant:?}");
                grants.push(grant);
                held = match random.u8(..10) {
                    0 | 1 => held,
                    2 => None,
                    3 => random.choice(&grants).copied(),
                    _ => Some(grant),
                };
            }
            Err(error) => assert!(error.contains(FULL), "{error}"),
        }
    }
    grants
}

#[test]
fn concurrent_callers_never_get_overlapping_grants() {
    let registry = Server::registry_of("twitter", "[0,1]", "[0,2]");
    let callers: Vec<_> = (0..6)
        .map(|seed| {
            let mut db = registry.connect_with("user=fleet");
            let level = ["read committed", "repeatable read", "serializable"][seed % 3];
            db.run(&format!("SET default_transaction_isolation = '{level}'"));
            std::thread::spawn(move || erratic_caller(db, seed as u64))
        })
        .collect();
    let mut grants: Vec<_> = callers.into_iter().flat_map(|it| it.join().unwrap()).collect();
    grants.sort();
    for pair in grants.windows(2) {
        assert!(pair[0].node != pair[1].node || pair[0].until < pair[1].from, "{pair:?}");
    }
    registry.connect().holds("lost_commits_at IS NULL FROM snowflake_registry.status");
}

#[test]
fn of_two_copies_that_extend_at_once_one_wins_at_any_isolation_level() {
    let registry = Server::registry();
    let mut admin = registry.connect();
    for level in ["read committed", "repeatable read", "serializable"] {
        let first = minute_from_now(&mut admin);
        let held = first.send(&mut admin);
        admin
            .run("BEGIN; SELECT FROM snowflake_registry._nodes WHERE holder = 'tester' FOR UPDATE");
        let copies = [(); 2].map(|()| {
            let mut db = registry.connect();
            db.run(&format!("SET default_transaction_isolation = '{level}'"));
            // It asks for no more than it has, and must still raise the node's time.
            std::thread::spawn(move || first.extending(held).send(&mut db))
        });
        admin.wait_until("count(*) = 2 FROM pg_locks WHERE NOT granted");
        admin.run("COMMIT");
        let grants = copies.map(|copy| copy.join().unwrap());
        let extensions: Vec<_> = grants.into_iter().filter(|it| it.node == held.node).collect();
        assert_eq!(extensions, [Grant { from: held.until + 1, until: held.until + 1, ..held }]);
    }
}

#[test]
fn a_slow_caller_jumps_ahead_only_when_it_must() {
    let registry = Server::registry_of("twitter", "[0,0]", "[0,19]");
    let mut db = registry.connect();
    let now = now_ms(&mut db);
    let recent = Request::minute_from(now - 2 * MINUTE_MS);
    let slow = Request::minute_from(now - HOUR_MS);
    for _ in 0..19 {
        assert_eq!(recent.send(&mut db).from, recent.from);
    }
    assert_eq!(slow.send(&mut db).from, slow.from);
    let jump = slow.send(&mut db);
    assert!([recent.until + 1, slow.until + 1].contains(&jump.from), "{jump:?}");
    assert_eq!(jump.until - jump.from, MINUTE_MS);
}

#[test]
fn a_fast_caller_takes_nothing_from_a_live_holder() {
    let registry = Server::registry_of("twitter", "[0,0]", "[7,7]");
    let mut db = registry.connect();
    let now = now_ms(&mut db);
    let held = Request { until: now + HOUR_MS, ..Request::minute_from(now) }.send(&mut db);
    let fast = Request::minute_from(now + 2 * HOUR_MS);
    db.refuses(&fast.sql(), FULL, &["no free node"]);
    let extension = Grant { node: (0, 7), from: held.until + 1, until: fast.until };
    assert_eq!(fast.extending(held).send(&mut db), extension);
    db.gives(
        "SELECT state, holder, extract(epoch FROM granted_until) * 1000 FROM snowflake_registry.nodes",
        &format!("leased|tester|{}.000000", fast.until),
    );
}

#[test]
fn a_caller_stays_within_its_datacenter() {
    let registry = Server::registry();
    let mut db = registry.connect();
    let request = minute_from_now(&mut db);
    let within = |datacenter| Request { datacenter: Some(datacenter), ..request };
    let held = within(3).send(&mut db);
    assert_eq!(held.node.0, 3);
    assert_eq!(within(3).extending(held).send(&mut db).node, held.node);
    let held = within(4).send(&mut db);
    assert_eq!(within(5).extending(held).send(&mut db).node.0, 5);
    db.refuses(&within(32).sql(), FULL, &["in datacenter 32"]);
}

#[test]
fn a_bad_request_uses_up_nothing() {
    let registry = Server::registry();
    let mut db = registry.connect();
    let now = now_ms(&mut db);
    let call = |arguments: &str| format!("CALL snowflake_registry.lease({arguments})");
    for from in [now - DAY_MS, now + DAY_MS + HOUR_MS, now / 1000, i64::MIN, i64::MAX] {
        db.refuses(&call(&format!("'a', '{from}', '{from}'")), INVALID, &["a day or more"]);
    }
    for until in [now - 1, now + 30 * DAY_MS + 1, i64::MIN, i64::MAX] {
        db.refuses(&call(&format!("'a', {now}, '{until}'")), INVALID, &["30 days"]);
    }
    db.refuses(&call(&format!("repeat('a', 1025), {now}, {now}")), INVALID, &["1024 bytes"]);
    for nulls in ["NULL, 1, 1", "'a', NULL, 1", "'a', 1, NULL"] {
        db.refuses(&call(nulls), "22004", &["must not be null"]);
    }
    let longest = Request { until: now + 30 * DAY_MS, ..Request::minute_from(now) };
    db.run("BEGIN");
    db.refuses(&longest.sql(), "2D000", &[]);
    db.run("ROLLBACK");
    db.holds("bool_and(granted_until IS NULL) FROM snowflake_registry.nodes");
    assert_eq!(longest.send(&mut db).until, longest.until);
}
