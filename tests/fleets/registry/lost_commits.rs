//! A registry that has forgotten a grant, as after a failover to an asynchronous standby.

use super::{FULL, Grant, MINUTE_MS, Request, minute_from_now};
use harness::{DAY_MS, HOUR_MS, Server};

const HAS_NOTICED: &str = "lost_commits_at IS NOT NULL FROM snowflake_registry.status";

/// A promoted standby with one node, and that node's grant of an hour, which it never heard of.
fn after_failover() -> (Server, Grant) {
    let mut primary = Server::registry_of("twitter", "[0,0]", "[0,0]");
    let (mut standby, mut db) = (primary.standby(), primary.connect());
    let request = minute_from_now(&mut db);
    let forgotten = Request { until: request.from + HOUR_MS, ..request }.send(&mut db);
    primary.stop("immediate");
    standby.start();
    standby.promote();
    (standby, forgotten)
}

#[test]
fn its_holder_keeps_the_node_and_the_operator_is_told() {
    for token in [None, Some(1)] {
        let (registry, forgotten) = after_failover();
        let mut db = registry.connect();
        let request = Request { token, ..minute_from_now(&mut db) };
        assert_eq!(request.extending(forgotten).send(&mut db).from, forgotten.until + 1);
        assert_eq!(db.notices(), "");
        db.holds(HAS_NOTICED);
        assert!(registry.log().contains("the snowflake registry has lost commits"));
    }
}

#[test]
fn two_holders_of_one_node_are_parted_whoever_reaches_further() {
    for rivals_length in [MINUTE_MS, 2 * HOUR_MS] {
        let (registry, forgotten) = after_failover();
        let mut db = registry.connect();
        let request = minute_from_now(&mut db);
        let rivals = Request { until: request.from + rivals_length, ..request }.send(&mut db);
        db.run(
            "UPDATE snowflake_registry._nodes SET holder = 'rival';
             SELECT snowflake_registry.add_nodes('twitter', '[0,0]', '[1,1]')",
        );
        assert_eq!(request.extending(forgotten).with_token(1).send(&mut db).node, (0, 1));
        db.holds(HAS_NOTICED);
        db.gives(
            "SELECT granted_until_ms FROM snowflake_registry._nodes WHERE worker_id = 0",
            &forgotten.until.max(rivals.until).to_string(),
        );
    }
}

#[test]
fn a_loss_is_noticed_after_the_rival_has_renewed() {
    let (registry, forgotten) = after_failover();
    let mut db = registry.connect();
    let request = minute_from_now(&mut db);
    let rivals = Request { until: request.from + 2 * HOUR_MS, ..request }.send(&mut db);
    request.extending(rivals).send(&mut db);
    db.run("UPDATE snowflake_registry._nodes SET holder = 'rival'");
    db.refuses(&request.extending(forgotten).with_token(1).sql(), FULL, &[]);
    db.holds(HAS_NOTICED);
}

#[test]
fn a_lease_that_ended_or_is_another_registrys_is_no_loss() {
    let registry = Server::registry_of("twitter", "[0,0]", "[0,1]");
    let mut db = registry.connect();
    db.run("SELECT snowflake_registry.remove_nodes('[0,0]', '[1,1]')");
    let request = minute_from_now(&mut db).with_token(1);
    let ended = Request::minute_from(request.from - HOUR_MS).send(&mut db);
    request
        .extending(Grant { node: (0, 1), from: request.from, until: request.until })
        .send(&mut db);
    db.run("UPDATE snowflake_registry._nodes SET holder = 'successor'");
    db.refuses(&request.extending(ended).with_token(2).sql(), FULL, &[]);
    db.gives(&format!("SELECT {HAS_NOTICED}"), "f");
}

#[test]
fn a_refusal_does_not_undo_the_protection() {
    let (registry, forgotten) = after_failover();
    let mut db = registry.connect();
    let request = minute_from_now(&mut db).with_token(1);
    let elsewhere = Request { datacenter: Some(1), ..request };
    db.refuses(&elsewhere.extending(forgotten).sql(), "53000", &[]);
    db.refuses(&request.sql(), FULL, &[]);
}

#[test]
fn a_claim_that_no_request_could_have_got_uses_up_nothing() {
    let registry = Server::registry_of("twitter", "[0,0]", "[0,0]");
    let mut db = registry.connect();
    let request = minute_from_now(&mut db);
    let claim = Grant { node: (0, 0), from: 0, until: request.from + 32 * DAY_MS };
    assert_eq!(request.extending(claim).send(&mut db).until, request.until);
    db.gives(&format!("SELECT {HAS_NOTICED}"), "f");
}
