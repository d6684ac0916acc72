//! Getting fields and times out of IDs, and querying by them.

mod decoding;
mod during;
mod generated;
mod inlining;
mod recipes;
mod rights;
mod time_answers;
mod time_corners;
mod time_costs;
mod time_errors;
mod time_plans;
mod time_safeguards;

/// An ID a minute for ten days from 1 January 2030, in `plain` and in the daily partitions of `sliced`.
const CREATE_EVENTS: &str = "
    SET timezone = 'UTC';
    CREATE TABLE plain (id bigint PRIMARY KEY, n int);
    CREATE TABLE sliced (LIKE plain INCLUDING ALL) PARTITION BY RANGE (id);
    SELECT snowflake_create_partitions('sliced', '2030-01-01', '2030-01-11', '1 day');
    INSERT INTO plain SELECT snowflake_min('2030-01-01'::timestamptz + n * interval '1min') + n, n
    FROM generate_series(0, 14399) n;
    INSERT INTO sliced TABLE plain;
    ANALYZE plain, sliced";

fn with_events() -> (harness::Server, harness::Session) {
    let server = harness::Server::new();
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    db.next_id();
    (server, db)
}

/// `@` stands for the time of `id`.
fn with_and_without_rewriting(db: &mut harness::Session, query: &str) -> [String; 2] {
    ["on", "off"].map(|state| {
        let query = query.replace('@', "snowflake_time(id)");
        db.text(&format!("SET LOCAL pg_snowflake.plan_time_queries = {state}; {query}"))
    })
}

/// Runs a statement and undoes it. Gives its plan, and how many rows its table scans looked at.
fn explain(db: &mut harness::Session, statement: &str) -> (String, i64) {
    db.run("BEGIN");
    let plan = db.text(&format!("EXPLAIN (ANALYZE, TIMING off, FORMAT json) {statement}"));
    db.run("ROLLBACK");
    let rows = db.number(&format!(
        r#"SELECT coalesce(sum(((node->'Actual Rows')::float + coalesce((node->'Rows Removed by Filter')::float, 0))
                               * (node->'Actual Loops')::float), 0)::bigint
           FROM jsonb_path_query($plan${plan}$plan$, 'strict $.** ? (exists (@."Relation Name") && @."Node Type" like_regex "Scan")') node"#
    ));
    (plan, rows)
}

#[track_caller]
fn assert_reads_at_most(db: &mut harness::Session, most: i64, statement: &str) -> String {
    let (plan, rows) = explain(db, statement);
    assert!((1..=most).contains(&rows), "{statement}\nread {rows} rows\n{plan}");
    plan
}
