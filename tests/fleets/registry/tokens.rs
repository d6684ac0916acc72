//! A request that is repeated gets the same grant, and nobody else does.

use super::{FULL, Request, minute_from_now};
use harness::Server;

#[test]
fn a_repeat_gets_the_same_grant_and_a_copy_is_parted_at_the_next_renewal() {
    let registry = Server::registry();
    let mut db = registry.connect_with("user=fleet");
    let request = minute_from_now(&mut db);
    let later = Request::minute_from(request.from + 25_000);
    let first = request.with_token(1).send(&mut db);
    assert_eq!(later.with_token(1).send(&mut db), first);
    let second = request.extending(first).with_token(2).send(&mut db);
    assert_eq!(later.extending(first).with_token(2).send(&mut db), second);

    assert_eq!(later.extending(second).with_token(3).send(&mut db).node, first.node);
    assert_ne!(later.extending(second).with_token(4).send(&mut db).node, first.node);
    registry.connect().gives("TABLE snowflake_registry.status", "1022|2|");
}

#[test]
fn a_token_counts_only_until_the_nodes_record_moves() {
    for is_withheld in [false, true] {
        let registry = Server::registry_of("twitter", "[0,0]", "[0,0]");
        let mut db = registry.connect();
        let request = minute_from_now(&mut db);
        let held = request.with_token(1).send(&mut db);
        db.run(&match is_withheld {
            true => "SELECT snowflake_registry.withhold_nodes('1 hour')".into(),
            false => request.extending(held).sql(),
        });
        db.refuses(&request.with_token(1).sql(), FULL, &[]);
        db.refuses(&request.extending(held).with_token(2).sql(), FULL, &[]);
        db.holds("lost_commits_at IS NULL FROM snowflake_registry.status");
    }
}

#[test]
fn a_repeat_waits_for_a_first_try_that_is_still_committing() {
    let registry = Server::registry();
    let mut admin = registry.connect();
    let request = minute_from_now(&mut admin).with_token(1);
    registry.require_standby("nobody");
    let tries = [(); 2].map(|()| {
        let mut db = registry.connect();
        // On a busy machine the second may reach its lock_timeout.
        std::thread::spawn(move || (0..).find_map(|_| request.attempt(&mut db).ok()).unwrap())
    });
    admin.wait_until(
        "count(*) = 2 FROM pg_stat_activity WHERE wait_event IN ('SyncRep', 'advisory')",
    );
    registry.require_standby("");
    let [one, other] = tries.map(|it| it.join().unwrap());
    assert_eq!(one, other);
}

#[test]
fn a_refusal_says_whether_the_lease_still_holds() {
    let registry = Server::registry_of("twitter", "[0,0]", "[0,0]");
    let mut db = registry.connect();
    let request = minute_from_now(&mut db).with_token(1);
    let held = request.send(&mut db);
    let unknown = super::Grant { node: (5, 5), ..held };
    db.run("SELECT snowflake_registry.remove_nodes('(,)', '(,)')");
    for grant in [held, unknown] {
        db.refuses(&request.extending(grant).with_token(2).sql(), "53000", &["no free node"]);
    }
}
