//! Rewriting a query on `snowflake_time(id)` raises no error of its own.

use super::{assert_reads_at_most, with_and_without_rewriting, with_events};
use crate::DENIED;

#[test]
fn unions_domains_and_pruned_partitions_raise_nothing() {
    let (_server, mut db) = with_events();
    db.run(
        "CREATE VIEW ev AS SELECT n, snowflake_time(id) t, 'a' kind, n + 1 divisor FROM plain
                 UNION ALL SELECT n, snowflake_time(id), 'b', 0 FROM sliced;
         CREATE TABLE u AS SELECT generate_series(-1, 2) n;
         CREATE DOMAIN recent AS bigint CHECK (snowflake_time(VALUE, 'twitter') > '2020-01-01Z');
         CREATE TABLE parent (id bigint); CREATE TABLE child () INHERITS (parent);
         INSERT INTO child SELECT id FROM plain;
         CREATE SCHEMA aside; CREATE FUNCTION aside.same(int) RETURNS int IMMUTABLE RETURN $1;
         CREATE TABLE listed (LIKE plain) PARTITION BY LIST (n);
         CREATE TABLE one PARTITION OF listed FOR VALUES IN (1); INSERT INTO one SELECT * FROM plain WHERE n = 1;
         CREATE TABLE two PARTITION OF listed FOR VALUES IN (2);
         CREATE FUNCTION fragile(int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT aside.same($1)';
         CREATE INDEX ON two (fragile(n)); ALTER SCHEMA aside RENAME TO gone",
    );
    for query in [
        "SELECT n, t FROM u LEFT JOIN ev USING (n) ORDER BY ev.t",
        "SELECT t, count(*) FROM ev WHERE n < 3 GROUP BY ROLLUP (t) ORDER BY t",
        // PostgreSQL rules the second branch out before it would divide by its zero.
        "SELECT count(*) FROM ev WHERE kind < 'b' AND 9 / divisor > 0 AND t < '2030-01-02'",
        "SELECT count(*) FROM ev WHERE kind < 'b' AND (9 / divisor > 0 OR t < '2030-01-02')",
        "SELECT count(*) FROM listed WHERE n = 1 AND snowflake_time(id, 'twitter') < '2030-01-02'",
        "SELECT count(*) FROM parent WHERE snowflake_time(id, 'twitter') < '2030-01-02'",
    ] {
        let [rewritten, written] = with_and_without_rewriting(&mut db, query);
        assert_eq!(rewritten, written, "{query}");
    }
}

#[test]
fn the_right_to_call_snowflake_time_is_all_that_counts() {
    let (_server, mut db) = with_events();
    db.run(
        "CREATE ROLE reader; CREATE ROLE stranger; GRANT SELECT ON plain TO PUBLIC;
         GRANT EXECUTE ON FUNCTION snowflake_time(bigint), snowflake_time(bigint, text) TO reader;
         SET plan_cache_mode = force_generic_plan;
         PREPARE constant AS SELECT count(*) FROM plain WHERE snowflake_time(id) < '2030-01-02 00:00Z';
         PREPARE it(date) AS SELECT count(*) FROM plain WHERE snowflake_time(id)::date = $1",
    );
    let (constant, it) = ("EXECUTE constant", "EXECUTE it('2030-01-02')");
    // Each plan is cached when the rights, and then the role, change under it.
    for change in
        ["SET ROLE reader", "RESET ROLE; REVOKE ALL ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC"]
    {
        for change in [change, "SET ROLE reader"] {
            db.run(change);
            db.gives(it, "1440");
            assert_reads_at_most(&mut db, 1440, constant);
        }
    }
    for query in [
        "SELECT count(*) FROM plain WHERE snowflake_time(id, 'twitter') > now() + '1y'",
        "SELECT min(@), max(@) FROM plain",
    ] {
        let [rewritten, written] = with_and_without_rewriting(&mut db, query);
        assert_eq!(rewritten, written, "{query}");
    }
    db.run("SET ROLE stranger");
    db.refuses(constant, DENIED, &["function snowflake_time"]);
    let [grant] = harness::documented("docs/guides/time.md", "Rights", "sql");
    db.run(&format!("RESET ROLE; {grant} SET ROLE reader"));
    assert_reads_at_most(&mut db, 1440, it);
}

#[test]
fn the_manuals_cursor_can_be_written_through() {
    let (_server, mut db) = with_events();
    let [declare] = harness::documented("docs/guides/time.md", "Cursors", "sql");
    db.run(&format!("ALTER TABLE sliced RENAME TO events; {declare} FETCH recent"));
    db.gives("DELETE FROM events WHERE CURRENT OF recent RETURNING n", "12960");
}

#[test]
fn a_text_that_is_tested_first_is_not_made_into_a_bound() {
    let (_server, mut db) = with_events();
    db.run(
        r#"CREATE INDEX ON plain (n); SET plan_cache_mode = force_generic_plan;
           CREATE VIEW twice AS TABLE plain UNION ALL TABLE sliced;
           CREATE TABLE asked (since varchar, doc jsonb); INSERT INTO asked VALUES ('', '{"since": 0}');
           ANALYZE asked"#,
    );
    let prepared = |query, then| {
        format!("DEALLOCATE ALL; PREPARE it(text) AS SELECT count(*) FROM {query}; {then}")
    };
    for query in [
        "sliced WHERE $1 = '' OR @ > $1::timestamptz",
        "sliced WHERE $1 <> '' AND @::date = $1::date",
        "twice WHERE $1 <> '' AND @ > now() - $1::interval",
        "(SELECT * FROM sliced WHERE @ > $1::timestamp) it WHERE $1 <> ''",
        "plain WHERE ($1 <> '' AND @ BETWEEN $1::timestamptz AND now()) OR ($1 = '' AND n = 3)",
        "asked LEFT JOIN plain ON since <> '' AND @ BETWEEN since::timestamptz AND since::timestamptz + '1h'",
        "asked LEFT JOIN plain ON doc ? 'until' AND @ BETWEEN (doc ->> 'since')::date AND (doc ->> 'until')::date",
        "asked WHERE (SELECT count(*) FROM sliced WHERE since = '' OR @ > since::timestamptz) > 0",
    ] {
        let [rewritten, written] =
            with_and_without_rewriting(&mut db, &prepared(query, "EXECUTE it('')"));
        assert_eq!(rewritten, written, "{query}");
    }
    // Neither a second bound nor a test within the bound stands in the way.
    for query in [
        "plain a JOIN plain b ON a.id = b.id AND snowflake_time(a.id) >= $1::timestamptz
         WHERE snowflake_time(b.id) >= $1::timestamptz - interval '1h'",
        "sliced WHERE snowflake_time(id) >= coalesce(nullif($1, '')::timestamptz, '-infinity')",
        "sliced WHERE snowflake_time(id) >= CASE WHEN $1 <> '' THEN $1::timestamptz END",
    ] {
        db.run(&prepared(query, ""));
        assert_reads_at_most(&mut db, 1440, "EXECUTE it('2030-01-10 23:00Z')");
    }
}

#[test]
fn a_condition_may_be_nested_about_as_deeply_as_without_rewriting() {
    let (_server, mut db) = with_events();
    db.run("SET max_stack_depth = '300kB'; CREATE TABLE other AS SELECT now() at, 1 k");
    for (start, before, middle, after) in [
        ("SELECT FROM plain WHERE @ >", "", "now()", " + '1s'"),
        ("DELETE FROM plain WHERE @ > now() AND 0 <", "", "n", " + 1"),
        ("SELECT max(@) FROM plain WHERE 0 <", "", "n", " + 1"),
        ("SELECT FROM plain, other WHERE", "(n < k OR n > k AND ", "@ > at", ")"),
    ] {
        let mut plan = |state, depth| {
            let (before, after) = (before.repeat(depth), after.repeat(depth));
            let query =
                format!("{start} {before}{middle}{after}").replace('@', "snowflake_time(id)");
            db.attempt(&format!(
                "SET LOCAL pg_snowflake.plan_time_queries = {state}; EXPLAIN {query}"
            ))
        };
        let too_deep = (50..).step_by(50).find(|&depth| plan("off", depth).is_err()).unwrap();
        assert!(too_deep > 100, "{start}");
        assert_eq!(plan("on", too_deep - 70).err(), None, "{start}");
    }
}
