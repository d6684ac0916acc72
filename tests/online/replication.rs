//! Both ends of logical replication, converted under random writes.

use super::writers::{TABLES, Writers};
use super::*;

#[test]
fn no_write_fails_or_is_lost_on_a_publisher_or_its_subscriber() {
    let (publisher, subscriber) = (server(), Server::with("pg_snowflake.worker_id = 2"));
    let (mut source, mut replica) = (publisher.connect(), subscriber.connect());
    source.run(SHOP);
    replica.run(SHOP);
    replica.run("DROP PUBLICATION shop; TRUNCATE orders CASCADE");
    replica.run(&format!(
        "CREATE SUBSCRIPTION shop CONNECTION '{}' PUBLICATION shop",
        publisher.conninfo()
    ));
    replica.wait_until("bool_and(srsubstate = 'r') FROM pg_subscription_rel");

    let writers = Writers::start(&publisher);
    // The publisher is widened first, so that its shadows pass a subscriber that has none.
    for (is_publisher, condition) in [(true, "phase <> 'switch'"), (false, "true"), (true, "true")]
    {
        let db = if is_publisher { &mut source } else { &mut replica };
        for step in steps(db, PLAN, condition) {
            db.run(&step);
            writers.wait_for_progress();
        }
    }
    source.wait_until("max(id) > 2 ^ 32 FROM orders");
    writers.stop(&mut source);

    for (columns, table) in TABLES {
        let wanted = checksum(&mut source, columns, table);
        eventually(table, || checksum(&mut replica, columns, table) == wanted);
    }
    replica.gives("SELECT apply_error_count FROM pg_stat_subscription_stats", "0");
}

#[test]
fn a_slot_that_sends_the_shadows_is_warned_of() {
    let server = server();
    let mut db = server.connect();
    db.run(&format!("{SMALL_SHOP}; CREATE PUBLICATION shop FOR TABLE orders"));
    let create =
        |name, plugin| format!("SELECT pg_create_logical_replication_slot('{name}', '{plugin}')");
    server.add_database("other").run(&create("elsewhere", "test_decoding"));
    db.run(&create("heeds", "pgoutput"));
    db.run(&create("ignores", "test_decoding"));
    db.gives(
        "SELECT severity, object FROM snowflake_convert_check('orders', 'id', true) WHERE object ~ 'slot'",
        "warning|replication slot ignores",
    );
    run(&mut db, PLAN, "phase = 'prepare'");
    db.run("INSERT INTO orders DEFAULT VALUES");
    db.holds(
        "bool_or(data ~ '_snowflake_id') FROM pg_logical_slot_get_changes('ignores', NULL, NULL)",
    );
}

#[test]
fn a_full_replica_identity_in_mid_conversion_stops_updates_until_it_is_set_back() {
    let server = server();
    let mut db = server.connect();
    db.run(&format!("{SMALL_SHOP}; CREATE PUBLICATION shop FOR TABLE orders"));
    run(&mut db, PLAN, "phase = 'prepare'");
    let update = "UPDATE orders SET amount = 0 WHERE id = 1";
    db.run("ALTER TABLE orders REPLICA IDENTITY FULL");
    db.refuses(update, "42P10", &["replica identity"]);
    db.run(&format!("ALTER TABLE orders REPLICA IDENTITY DEFAULT; {update}"));
}
