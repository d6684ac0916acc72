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
