//! The view `snowflake_status`.

use crate::DENIED;
use harness::Server;

#[test]
fn it_shows_the_generator() {
    let server = Server::with("pg_snowflake.worker_id = ''\npg_snowflake.layout = js53");
    let mut db = server.connect();
    db.gives(
        "SELECT datacenter_id, worker_id, last_id, ahead_of_clock, ids_issued, waits, clock_rollbacks,
                expires_at, layout LIKE '%worker=4 sequence=8' FROM snowflake_status",
        "0|||00:00:00|0|0|0|2094-09-07 15:47:35.552+00|t",
    );
    db.run("ALTER SYSTEM SET pg_snowflake.worker_id = 5");
    server.reload("pg_snowflake.max_drift = 0");
    let last = db.number("SELECT max(id) FROM snowflake_next_batch(100000) id");
    db.gives(
        "SELECT worker_id, worker_id_source, last_id, ids_issued, waits > 0 FROM snowflake_status",
        &format!("5|{}|{last}|100000|t", server.path("data/postgresql.auto.conf")),
    );
}

#[test]
fn it_is_for_pg_monitor() {
    let server = Server::new();
    server.connect().run("CREATE ROLE clerk LOGIN; CREATE ROLE watcher LOGIN IN ROLE pg_monitor");
    server.connect_with("user=watcher").gives("SELECT worker_id FROM snowflake_status", "1");
    server.connect_with("user=clerk").refuses("TABLE snowflake_status", DENIED, &[]);
    server.connect_with("user=clerk").refuses("SELECT _snowflake_status()", DENIED, &[]);
}
