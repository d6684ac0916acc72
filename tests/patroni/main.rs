//! The recipes of docs/guides/patroni.md, under Patroni. `make test-patroni` runs them.

use harness::{Etcd, Member, Server, Session, documented, eventually, pointed_at};
use std::collections::BTreeSet;

const PAGE: &str = "docs/guides/patroni.md";
const CREATE_ORDERS: &str =
    "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next(), item text)";
const NEXT: &str = "SELECT snowflake_next()";
const NOT_READY: &str = "55000";

/// Every ID that a client was given, including those of rows that a rewind discards.
#[derive(Default)]
struct Issued(BTreeSet<i64>);

impl Issued {
    #[track_caller]
    fn insert_on(&mut self, db: &mut Session) -> Vec<i64> {
        let insert =
            "INSERT INTO orders (item) SELECT 'tea' FROM generate_series(1, 2000) RETURNING id";
        let ids: Vec<i64> = db.text(insert).lines().map(|id| id.parse().unwrap()).collect();
        for &id in &ids {
            assert!(self.0.insert(id), "{id} was issued twice");
        }
        ids
    }

    /// The new primary's IDs must follow all earlier ones.
    #[track_caller]
    fn continue_on(&mut self, primary: &Member) {
        let last = self.0.last().copied();
        assert!(Some(self.insert_on(&mut primary.once_primary())[0]) > last);
    }

    /// Writes on both until their IDs have often had the same millisecond, as duplicates would.
    fn race(&mut self, mut primaries: [Session; 2]) {
        let mut ticks = [BTreeSet::new(), BTreeSet::new()];
        eventually("both primaries to use the same milliseconds", || {
            let batches = std::thread::scope(|scope| {
                let writers =
                    primaries.each_mut().map(|db| scope.spawn(|| Self::default().insert_on(db)));
                writers.map(|writer| writer.join().unwrap())
            });
            for (ticks, ids) in ticks.iter_mut().zip(batches) {
                ticks.extend(ids.iter().map(|id| id >> 22));
                ids.into_iter().for_each(|id| assert!(self.0.insert(id), "{id} was issued twice"));
            }
            ticks[0].intersection(&ticks[1]).count() >= 30
        });
    }
}

fn create_orders(leader: &Member) {
    leader.once_primary().run(&format!("CREATE EXTENSION pg_snowflake; {CREATE_ORDERS}"));
}

fn switch_over(from: &Member, to: &Member) {
    to.follow(from);
    from.shell(&format!("patronictl switchover --force --candidate {}", to.name));
    from.follow(to);
}

fn reinitialize(member: &Member, leader: &Member) {
    member.follow(leader);
    let started = member.once("true").text("SELECT pg_postmaster_start_time()");
    leader.shell(&format!("patronictl reinit --force shop {}", member.name));
    member.once(&format!("pg_postmaster_start_time() > '{started}'"));
    assert!(member.home.log().contains("Removing data directory"));
}

#[test]
fn members_with_one_configuration_never_repeat_an_id() {
    let [configure] = documented(PAGE, "With leases", "sh");
    let [mut registry, other] =
        ["[8,13]", "[14,19]"].map(|it| Server::registry_of("twitter", "(,)", it));
    let (etcd, mut issued) = (Etcd::start(), Issued::default());
    let first = Member::start(&etcd, "first", "");
    create_orders(&first);
    let mut second = Member::start(&etcd, "second", "");
    second.follow(&first);
    first.shell(&pointed_at([&registry, &other], &configure));
    for member in [&first, &second] {
        member.once("current_setting('pg_snowflake.worker_id', true) = 'lease'");
    }
    issued.continue_on(&first);

    // A switchover with a registry down, then one back to a member that was copied afresh.
    registry.stop("immediate");
    second.once("string_agg(severity, ',') = 'warning' FROM snowflake_check()");
    switch_over(&first, &second);
    issued.continue_on(&second);
    registry.start();
    reinitialize(&first, &second);
    switch_over(&second, &first);
    issued.continue_on(&first);

    // A split brain.
    second.follow(&first);
    first.signal_patroni("STOP");
    issued.race([first.once_primary(), second.once_primary()]);
    first.signal_patroni("CONT");
    first.follow(&second);
    assert!(first.home.log().contains("pg_rewind exit code=0"));
    issued.continue_on(&second);

    // A failover to the rewound member, whose clock is now ten minutes slow.
    first.follow(&second);
    first.home.set_clock(-600_000);
    second.crash();
    issued.continue_on(&first);
    first.once_primary().holds("snowflake_time(snowflake_next()) > now() + '5 minutes'");
    println!("{} IDs under leases, none twice", issued.0.len());
}

#[test]
fn listed_hosts_repeat_no_id_in_a_split_brain() {
    let [configure] = documented(PAGE, "With a list of hosts", "sh");
    let (etcd, mut issued) = (Etcd::start(), Issued::default());
    let first = Member::start(&etcd, "db-a", "");
    create_orders(&first);
    let second = Member::start(&etcd, "db-b", "");
    second.follow(&first);
    first.shell(&configure);
    for (member, worker) in [(&first, 1), (&second, 2)] {
        member.once(&format!("worker_id = {worker} FROM snowflake_status"));
    }
    issued.continue_on(&first);
    switch_over(&first, &second);
    issued.continue_on(&second);

    first.follow(&second);
    second.signal_patroni("STOP");
    issued.race([first.once_primary(), second.once_primary()]);
    second.signal_patroni("CONT");

    let unlisted = Member::start(&etcd, "staging", "");
    unlisted.once("problem ~ 'is not in pg_snowflake.hosts' FROM snowflake_check()");
}

#[test]
fn each_member_keeps_its_hand_set_node() {
    let [local] = documented(PAGE, "With hand-set nodes", "yaml");
    let (etcd, mut issued) = (Etcd::start(), Issued::default());
    let mut generates_as = |member: &Member, worker| {
        issued.continue_on(member);
        member
            .once_primary()
            .gives("SELECT worker_id FROM snowflake_decode(snowflake_next())", worker);
    };
    let first = Member::start(&etcd, "first", &local);
    create_orders(&first);
    generates_as(&first, "1");
    let second = Member::start(&etcd, "second", &local.replace('1', "2"));
    reinitialize(&second, &first);
    switch_over(&first, &second);
    generates_as(&second, "2");

    // Patroni drops the include, and the copy doesn't inherit the leader's node.
    let include = "postgresql:\n  parameters:\n    include_if_exists: ../node.conf";
    let forgotten = Member::start(&etcd, "forgotten", include);
    forgotten.home.write("node.conf", "pg_snowflake.worker_id = 3");
    switch_over(&second, &forgotten);
    forgotten.once_primary().refuses(NEXT, NOT_READY, &["is not set"]);
}
