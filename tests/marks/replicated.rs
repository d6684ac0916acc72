//! Publications FOR ALL SEQUENCES, which copy ours too. They need PostgreSQL 19.

use harness::{HOUR_MS, Server, Session};

const INSERT: &str = "INSERT INTO orders DEFAULT VALUES RETURNING id";
const CREATE: &str = "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next())";
const REFRESH: &str = "ALTER SUBSCRIPTION everything REFRESH SEQUENCES";
const MARK: &str = "SELECT last_value FROM snowflake_mark";

fn publisher(settings: &str, set_up: &str) -> Server {
    let server = Server::with(&format!("wal_level = logical\n{settings}"));
    let publish = "CREATE PUBLICATION orders FOR TABLE orders; CREATE PUBLICATION sequences FOR ALL SEQUENCES";
    server.connect().run(&format!("{set_up}; {INSERT}; {publish}"));
    server
}

fn subscribe(db: &mut Session, publisher: &Server) {
    let from = format!("CONNECTION '{}' PUBLICATION orders, sequences", publisher.conninfo());
    synchronize(db, &format!("CREATE SUBSCRIPTION everything {from}"));
}

fn synchronize(db: &mut Session, command: &str) {
    db.run(command);
    db.wait_until("bool_and(srsubstate = 'r') FROM pg_subscription_rel");
}

fn subscriber(offset_ms: i64) -> Server {
    Server::with_clock(offset_ms, "pg_snowflake.worker_id = 2\nwal_retrieve_retry_interval = 100ms")
}

#[test]
fn a_subscriber_with_a_slow_clock_takes_over_after_a_refresh() {
    let (publisher, subscriber) = (publisher("", CREATE), subscriber(-HOUR_MS));
    let mut db = subscriber.connect();
    db.run(CREATE);
    subscribe(&mut db, &publisher);
    db.holds(
        "count(*) = 1 FROM snowflake_check() WHERE problem ~ '^subscription everything copies'",
    );
    let last = publisher.connect().number(INSERT);
    synchronize(&mut db, REFRESH);
    assert!(db.number(INSERT) > last);
    db.run("DROP SUBSCRIPTION everything");
    db.holds("count(*) = 0 FROM snowflake_check() WHERE problem ~ 'subscription'");
}

#[test]
fn a_subscriber_that_generates_keeps_rising_though_its_mark_is_lowered() {
    let (publisher, mut subscriber) = (publisher("", CREATE), subscriber(HOUR_MS));
    let mut db = subscriber.connect();
    db.run(CREATE);
    let (first, own_mark) = (db.number(INSERT), db.number(MARK));
    subscriber.set_clock(0);
    subscribe(&mut db, &publisher);
    assert_eq!(db.number(MARK), publisher.connect().number(MARK));
    let second = db.number(INSERT);
    assert!(second > first && db.number(MARK) >= own_mark);

    synchronize(&mut db, REFRESH);
    subscriber.restart("immediate");
    assert!(subscriber.connect().number(INSERT) > second);
}

#[test]
fn another_layout_stops_the_subscriber_from_generating() {
    let (publisher, subscriber) =
        (publisher("pg_snowflake.layout = discord", CREATE), subscriber(0));
    let mut db = subscriber.connect();
    db.run(&format!("{CREATE}; {INSERT}"));
    subscribe(&mut db, &publisher);
    db.refuses(INSERT, "55000", &["twitter", "discord"]);
}

#[test]
fn both_ends_are_converted_and_go_on_replicating() {
    let create = "CREATE TABLE orders (id serial PRIMARY KEY)";
    let (publisher, subscriber) = (publisher("", create), subscriber(0));
    let (mut source, mut replica) = (publisher.connect(), subscriber.connect());
    replica.run(create);
    subscribe(&mut replica, &publisher);
    for db in [&mut replica, &mut source] {
        let plan = "SELECT sql FROM snowflake_convert_plan('orders', 'id') ORDER BY step";
        for step in db.client.query(plan, &[]).unwrap() {
            db.run(step.get(0));
        }
    }
    let last = source.number(INSERT);
    synchronize(&mut replica, REFRESH);
    replica.wait_until(&format!("max(id) = {last} FROM orders"));
    assert!(replica.number(INSERT) > last);
}
