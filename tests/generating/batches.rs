//! `snowflake_next_batch()`.

use crate::INVALID;
use harness::{Load, Server};

#[test]
fn a_batch_ascends_among_other_callers() {
    for layout in ["twitter", "sonyflake"] {
        let server = Server::with(&format!("pg_snowflake.layout = {layout}"));
        let mut db = server.connect();
        db.run("CREATE TABLE taken (id bigint PRIMARY KEY, n bigint)");
        let load = Load::start(&server, "INSERT INTO taken SELECT snowflake_next() RETURNING id");
        db.run("INSERT INTO taken SELECT * FROM snowflake_next_batch(30000) WITH ORDINALITY");
        load.stop();
        db.holds(
            "count(*) = 30000 AND array_agg(n ORDER BY id) = array_agg(n ORDER BY n)
             AND max(id) = snowflake_current() AND bool_and(worker_id = 1)
             FROM taken, snowflake_decode(id) WHERE n > 0",
        );
    }
}

#[test]
fn every_count_is_handled() {
    let server = Server::new();
    let mut db = server.connect();
    db.gives(
        "SELECT count(id) FROM unnest('{0,1,NULL,5000}'::int[]) n
         LEFT JOIN snowflake_next_batch(n) id ON true GROUP BY n ORDER BY n",
        "0\n1\n5000\n0",
    );
    db.refuses("SELECT snowflake_next_batch(-1)", INVALID, &["count -1"]);
}

#[test]
fn a_batch_streams_and_can_be_cancelled() {
    let server = Server::new();
    let mut db = server.connect();
    db.holds("count(*) = 3 FROM (SELECT snowflake_next_batch(2147483647) LIMIT 3) ids");
    db.holds("ids_issued <= 2 * 4096 FROM snowflake_status");
    db.run("SET statement_timeout = '200ms'");
    db.refuses("SELECT count(*) FROM (SELECT snowflake_next_batch(2147483647)) ids", "57014", &[]);
}
