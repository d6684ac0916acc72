//! Following a table with `snowflake_tail` and `snowflake_horizon`. These run on both editions.

mod future;
mod horizon;
mod load;
mod recipes;
mod refusals;
mod renaming;
mod rights;
mod rows;
mod snapshots;
mod writers;

use harness::{Server, Session};

const CREATE_EVENTS: &str =
    "CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_next(), body text)";
/// `leaf` takes the bodies that begin with a to m, and is two levels down.
const CREATE_TREE: &str = "
    CREATE TABLE events (id bigint NOT NULL DEFAULT snowflake_next(), body text) PARTITION BY RANGE (body);
    CREATE INDEX ON events (id);
    CREATE TABLE branch PARTITION OF events DEFAULT PARTITION BY RANGE (body);
    CREATE TABLE leaf PARTITION OF branch FOR VALUES FROM ('a') TO ('n');
    CREATE TABLE other_leaf PARTITION OF branch DEFAULT";
const BUSY: &str = "55P03";
const PATIENTLY: &str = "0, wait => '3 min'";
const AT_ONCE: &str = "0, wait => '0'";
const HORIZON: &str = "CALL snowflake_horizon('events')";

fn insert(table: &str, body: &str) -> String {
    format!("INSERT INTO {table} (body) VALUES ('{body}') RETURNING id")
}

/// The bodies, with spaces between them. `arguments` are those after the table.
fn tail(table: &str, arguments: &str) -> String {
    format!("SELECT string_agg(body, ' ') FROM snowflake_tail(NULL::{table}, {arguments})")
}

/// Calls the horizon patiently, and gives the bodies up to it.
fn up_to_horizon(table: &str) -> String {
    format!(
        "DO $$ DECLARE h bigint; BEGIN
             CALL snowflake_horizon('{table}', '3 min', horizon => h);
             PERFORM set_config('test.horizon', h::text, true);
         END $$;
         SELECT string_agg(body, ' ' ORDER BY id) FROM {table}
         WHERE id <= current_setting('test.horizon')::bigint"
    )
}

/// A role that may only read `table`, in transactions that may not write.
fn reader(server: &Server, table: &str) -> Session {
    server.connect().run(&format!("CREATE ROLE reader LOGIN; GRANT SELECT ON {table} TO reader"));
    server.connect_with("user=reader options='-c default_transaction_read_only=on'")
}

/// Runs `meanwhile` when `query` has begun to wait for writers, and gives the query's outcome.
fn while_waiting(server: &Server, query: &str, meanwhile: impl FnOnce()) -> Result<String, String> {
    let (mut consumer, query) = (server.connect(), query.to_string());
    let pid = consumer.pid();
    let call = std::thread::spawn(move || consumer.attempt(&query));
    let is_asleep = format!("SELECT wait_event FROM pg_stat_activity WHERE pid = {pid}");
    let mut observer = server.connect();
    harness::eventually("the wait", || {
        call.is_finished() || observer.text(&is_asleep) == "PgSleep"
    });
    meanwhile();
    call.join().unwrap()
}
