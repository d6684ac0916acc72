//! The registry has made a grant, and its holder has not heard.

use super::{NODE, WAITS_FOR_STANDBY, leasing_from, nodes_ever_granted, renew, stuck_on};
use harness::Server;

fn lose_a_reply(registry: &Server) {
    harness::eventually("a reply to lose", || registry.lose_waiting_replies() > 0);
}

#[test]
fn three_holders_on_five_nodes_keep_theirs_while_the_standby_is_away() {
    let registry = Server::registry_of("twitter", "[0,0]", "[0,4]");
    let holders = [(); 3].map(|()| leasing_from(&registry, ""));
    let nodes = holders.each_ref().map(|holder| holder.connect().text(NODE));
    registry.require_standby("nobody");
    holders.iter().for_each(|holder| holder.reload(""));
    for holder in &holders {
        holder
            .connect()
            .wait_until("count(*) = 1 FROM snowflake_check() WHERE hint ~ 'Cause: [^i]'");
    }
    // The renewals that their holders have given up now commit.
    registry.require_standby("");
    for (holder, node) in holders.iter().zip(nodes) {
        let mut db = holder.connect();
        db.wait_until("count(*) = 0 FROM snowflake_check()");
        renew(holder, &mut db);
        db.gives(NODE, &node);
    }
    registry.connect().gives("TABLE snowflake_registry.status", "2|3|");
}

#[test]
fn a_first_request_takes_one_node_however_often_it_is_tried() {
    let registry = Server::registry();
    let server = stuck_on(&registry);
    (0..3).for_each(|_| lose_a_reply(&registry));
    registry.require_standby("");
    server.connect().wait_until("lease_until IS NOT NULL FROM snowflake_status");
    assert_eq!(nodes_ever_granted(&registry), 1);
}

#[test]
fn a_repeated_grant_is_not_used_before_the_standby_has_it() {
    let mut primary = Server::registry();
    let mut standby = primary.standby();
    standby.start();
    primary.require_standby("*");
    let hosts = format!("host={},{} user=fleet dbname=postgres", primary.host(), standby.host());
    let server = leasing_from(&primary, &format!("pg_snowflake.registry = '{hosts}'"));
    let mut db = server.connect();
    let node = db.text(NODE);

    standby.stop("fast");
    let held = db.text("SELECT lease_until FROM snowflake_status");
    server.reload("");
    lose_a_reply(&primary);
    // The primary alone has the grant. Its repeat must wait as the first try did.
    db.wait_until("count(*) = 1 FROM snowflake_check()");
    primary.connect().wait_until(WAITS_FOR_STANDBY);
    db.gives("SELECT lease_until FROM snowflake_status", &held);

    primary.stop("immediate");
    standby.start();
    standby.promote();
    renew(&server, &mut db);
    db.gives(NODE, &node);
    standby.connect().gives("TABLE snowflake_registry.status", "1023|1|");
}
