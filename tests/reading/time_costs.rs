//! Rewriting a query on `snowflake_time(id)` takes no good plan away.

use super::{assert_reads_at_most, explain, with_and_without_rewriting, with_events};

#[test]
fn a_long_list_of_conditions_is_left_as_it_is() {
    let (_server, mut db) = with_events();
    for (joint, operator) in [(" OR ", "="), (" AND ", ">")] {
        for (count, is_rewritten) in [(100, true), (101, false), (10_000, false)] {
            let conditions =
                (0..count).map(|it| format!("@ {operator} '2030-01-05 00:00:00.{it:05}Z'"));
            let query = format!(
                "EXPLAIN SELECT count(*) FROM plain WHERE {}",
                Vec::from_iter(conditions).join(joint)
            );
            let [rewritten, written] = with_and_without_rewriting(&mut db, &query);
            assert_eq!(rewritten != written, is_rewritten, "{count} joined by{joint}");
        }
    }
}

#[test]
fn an_open_range_is_not_taken_for_a_narrow_one() {
    let (_server, mut db) = with_events();
    db.run("CREATE TABLE unanalyzed WITH (autovacuum_enabled = off) AS TABLE plain");
    db.run("SET plan_cache_mode = force_generic_plan");
    for query in [
        "plain WHERE @ < $1",
        "sliced WHERE @ <= $1::date",
        "plain WHERE @::date < $1::date",
        "plain WHERE snowflake_time(id, 'js53') > $1",
        "plain WHERE snowflake_time(id, $2) > $1",
        "plain WHERE @ < (SELECT $1)",
        "unanalyzed WHERE @ < '2030-01-05'",
    ] {
        let query = format!(
            "DEALLOCATE ALL; PREPARE it(timestamptz, text) AS SELECT FROM {query};
             EXPLAIN EXECUTE it('2030-01-11', 'twitter')"
        );
        let [rewritten, written] = with_and_without_rewriting(&mut db, &query).map(|plan| {
            plan.split(' ').find_map(|it| it.strip_prefix("rows=")?.parse::<f64>().ok()).unwrap()
        });
        assert!((0.9..1.1).contains(&(rewritten / written)), "{query}: {rewritten} for {written}");
    }
}

#[test]
fn a_join_can_still_begin_with_either_table() {
    let (_server, mut db) = with_events();
    db.run(
        "CREATE INDEX ON plain (n); CREATE TABLE few AS SELECT *, snowflake_time(id) at FROM plain LIMIT 5;
         CREATE TABLE flagged AS SELECT n, snowflake_time(id) at FROM plain OFFSET 7000 LIMIT 5;
         CREATE TABLE timed AS SELECT n, snowflake_time(id) at FROM plain; CREATE INDEX ON timed (at); ANALYZE",
    );
    for query in [
        "plain e WHERE EXISTS (SELECT FROM flagged f WHERE f.n = e.n AND f.at::date = snowflake_time(e.id)::date)",
        "plain e WHERE (n, snowflake_time(id)) IN (SELECT n, at FROM flagged)",
        "timed WHERE at IN (SELECT snowflake_time(id) FROM few)",
        "few LEFT JOIN timed ON timed.at <= snowflake_time(id) AND timed.at > '2000-01-01'",
        "few, LATERAL (SELECT FROM timed WHERE timed.at < snowflake_time(id)) it WHERE few.n = 2",
    ] {
        assert_reads_at_most(&mut db, 25, &format!("SELECT FROM {query}"));
    }
}

#[test]
fn what_is_keyed_on_the_time_still_serves_however_it_is_written() {
    let (server, mut db) = with_events();
    let last_hour = "'2030-01-10 23:00Z'";
    db.run(&format!(
        "CREATE FUNCTION quoted(bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE
             AS $$SELECT public.snowflake_time($1, 'twitter')$$;
         CREATE FUNCTION made(id bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE RETURN quoted(id);
         CREATE TABLE indexed AS TABLE plain; CREATE INDEX ON indexed (made(id));
         CREATE TABLE by_time (LIKE plain) PARTITION BY RANGE (quoted(id));
         CREATE TABLE by_time_old PARTITION OF by_time DEFAULT;
         CREATE TABLE by_time_new PARTITION OF by_time FOR VALUES FROM ({last_hour}) TO (MAXVALUE);
         INSERT INTO by_time TABLE plain;
         CREATE TABLE old AS TABLE by_time_old; ALTER TABLE old ADD CHECK (made(id) < {last_hour});
         CREATE TABLE new AS TABLE by_time_new;
         CREATE VIEW branches AS TABLE old UNION ALL TABLE new;
         CREATE VIEW undated AS SELECT snowflake_time(id, 'twitter') at FROM new UNION ALL SELECT NULL FROM old;
         CREATE TABLE by_n (LIKE plain) PARTITION BY LIST (n);
         CREATE TABLE by_n_all PARTITION OF by_n DEFAULT; INSERT INTO by_n TABLE plain; ANALYZE"
    ));
    let since = |table| format!("SELECT * FROM {table} WHERE made(id) >= {last_hour}");
    for table in ["indexed", "by_time", "branches"] {
        assert_reads_at_most(&mut db, 60, &since(table));
    }
    assert_reads_at_most(
        &mut db,
        60,
        &format!("SELECT * FROM undated WHERE at >= {last_hour} AND at <> now()"),
    );
    assert_reads_at_most(&mut db, 5, "SELECT * FROM indexed ORDER BY quoted(id) LIMIT 5");
    db.run("SET constraint_exclusion = on");
    assert_eq!(explain(&mut db, &since("old")).1, 0);

    // What a session has learnt of a table lasts only until the table changes.
    assert_eq!(explain(&mut db, &since("by_n")).1, 14400);
    server.connect().run("CREATE INDEX ON by_n_all (made(id)); ANALYZE by_n");
    assert_reads_at_most(&mut db, 60, &since("by_n"));
}
