//! What users built on the portable edition's functions for reading IDs.

use harness::{Installation, Server};

#[test]
fn views_indexes_keys_and_generated_columns_survive_the_upgrade_from_0_3_0() {
    let built = Installation::named_by("SNOWFLAKE_RELEASED").0.with_file_name("releases");
    let server = Server::managed(Installation::under_test(), None);
    let mut db = server.owner();
    db.run(&std::fs::read_to_string(built.join("0.3.0/portable.sql")).unwrap());
    db.run(
        "SELECT snowflake_configure(worker_id => 1);
         CREATE TABLE t (id bigint DEFAULT snowflake_next(),
             at timestamptz GENERATED ALWAYS AS (snowflake_time(id, 'twitter')) STORED,
             code text GENERATED ALWAYS AS (snowflake_to_text(id)) STORED CHECK (snowflake_from_text(code) = id))
             PARTITION BY RANGE (snowflake_time(id, 'twitter'));
         CREATE TABLE early PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
         CREATE TABLE late PARTITION OF t FOR VALUES FROM ('2020-01-01') TO (MAXVALUE);
         CREATE INDEX by_time ON late (snowflake_time(id, 'twitter'));
         CREATE VIEW v AS SELECT snowflake_time(id), (snowflake_decode(id)).*, snowflake_min(at) FROM t
             WHERE snowflake_during(id, '(,)') ORDER BY id;
         INSERT INTO t DEFAULT VALUES",
    );
    let before = db.text("TABLE v");
    server.owner().install_portable();
    // This session still has the expressions of the key and the index as 0.3.0 inlined them.
    db.gives("TABLE v", &before);
    db.run("INSERT INTO t DEFAULT VALUES");
    let mut db = server.owner();
    db.run("INSERT INTO t DEFAULT VALUES; SET enable_seqscan = off");
    let query = "SELECT count(*) FROM t WHERE snowflake_time(id, 'twitter') > '2021-01-01'";
    let plan = db.text(&format!("EXPLAIN {query}"));
    assert!(plan.contains("by_time") && !plan.contains("early"), "{plan}");
    db.gives(query, "3");
}
