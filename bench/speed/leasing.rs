//! A server that leases its node, beside one whose node is set by hand.

use crate::generators::{count_of, in_a_loop, microseconds_a_turn};
use crate::measure::{compare, milliseconds};
use crate::server;
use harness::Server;
use std::thread::sleep;
use std::time::Duration;

pub fn beside_hand_set() {
    let registry = Server::registry();
    registry.reload("fsync = on");
    // With the shortest lease, renewals fall into the runs four times a second.
    let leased = registry.lease_settings() + "pg_snowflake.lease_duration = 1s";
    let mut servers = [server(""), server(&leased)];
    let contenders = [("hand-set", "0".into()), ("leased", "1".into())];
    let index = |contender: &str| contender.parse::<usize>().unwrap();

    let mut sessions = servers.each_ref().map(Server::connect);
    for db in &mut sessions {
        db.run("CREATE TABLE orders (id bigint DEFAULT snowflake_next() PRIMARY KEY, n int)");
        db.run("SET synchronous_commit = off");
        db.next_id();
    }
    for statement in ["PERFORM snowflake_next()", "INSERT INTO orders (n) VALUES (1)"] {
        compare(&format!("µs for {statement} in a loop"), 101, &contenders, |it| {
            microseconds_a_turn(&mut sessions[index(it)], &in_a_loop(statement))
        });
    }
    compare("ms for 100,000 in one query", 41, &contenders, |it| {
        // Longer than their ticks take, so that no run waits for the clock.
        sleep(Duration::from_millis(25));
        milliseconds(&mut sessions[index(it)], &count_of("snowflake_next()", 100_000))
    });

    compare("ms for the first ID after a start", 7, &contenders, |it| {
        // Restarts in quick succession would wait for the mark, which reaches a second past the last ID.
        sleep(Duration::from_secs(1));
        servers[index(it)].restart("fast");
        milliseconds(&mut servers[index(it)].connect(), "SELECT snowflake_next()")
    });
}
