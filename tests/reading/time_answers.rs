//! Queries on `snowflake_time(id)` answer as they do on a column that stores the time.

use harness::Server;

#[test]
fn rows_of_one_tick_still_tie() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t (id bigint PRIMARY KEY, n int, at timestamptz); SET enable_seqscan = off;
         INSERT INTO t SELECT id, -n, snowflake_time(id)
         FROM generate_series(0, 29) n, LATERAL (SELECT (n / 3 << 22) + n % 3) ids (id)",
    );
    for query in [
        "SELECT n FROM t ORDER BY @, n LIMIT 4",
        "SELECT n FROM t ORDER BY @ DESC, id DESC LIMIT 4",
        "SELECT n FROM t ORDER BY @ DESC, id LIMIT 4",
        "SELECT @ FROM t ORDER BY @ FETCH FIRST 4 ROWS WITH TIES",
        "SELECT DISTINCT @ FROM t ORDER BY 1 LIMIT 4",
        "SELECT DISTINCT ON (@) @ FROM t ORDER BY 1 LIMIT 4",
        "SELECT @, count(*) FROM t GROUP BY 1 ORDER BY 1 LIMIT 4",
        "SELECT rank() OVER (ORDER BY @) FROM t ORDER BY @ LIMIT 4",
        "SELECT * FROM (SELECT @ FROM t ORDER BY 1 DESC LIMIT 4 FOR UPDATE) it UNION ALL SELECT max(@) FROM t",
        "SELECT count(*), min(@) FROM t HAVING max(@) > '2000-01-01'",
    ] {
        let expected = db.text(&query.replace('@', "at"));
        db.gives(&query.replace('@', "snowflake_time(id)"), &expected);
    }
}

#[test]
fn a_cached_plan_follows_the_zone_and_the_layout() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t (id bigint PRIMARY KEY);
         INSERT INTO t SELECT snowflake_min('2030-01-01 00:00Z'::timestamptz + n * interval '1h')
         FROM generate_series(-24, 24) n",
    );
    let query = "SELECT (SELECT count(*) FROM t WHERE snowflake_time(id) > timestamptz '2030-01-01 00:00Z'),
                        (SELECT count(*) FROM t WHERE snowflake_time(id) > timestamp '2030-01-01 00:00'),
                        (SELECT count(*) FROM t WHERE snowflake_time(id)::date >= '2030-01-01'),
                        (SELECT max(snowflake_time(id)) FROM t)";
    db.run(&format!("PREPARE cached AS {query}"));
    let mut plain = server.connect_with("options=-cpg_snowflake.plan_time_queries=off");
    let mut compare_after = |change: &str| {
        db.run(change);
        for zone in ["UTC", "Asia/Tokyo"].map(|zone| format!("SET timezone = '{zone}'")) {
            db.gives(&format!("{zone}; EXECUTE cached"), &plain.text(&format!("{zone}; {query}")));
        }
    };
    compare_after("");
    server.reload("pg_snowflake.layout = discord");
    compare_after("");
    compare_after("SELECT snowflake_next(); DISCARD PLANS");
    server.reload("pg_snowflake.layout = twitter");
    compare_after("SELECT snowflake_reset(true)");
}
