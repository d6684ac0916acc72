//! Time queries in shapes and set-ups that the planner treats in ways of their own.

use super::{CREATE_EVENTS, explain, with_and_without_rewriting, with_events};
use crate::OUT_OF_RANGE;
use harness::Server;

#[test]
fn odd_queries_answer_as_they_do_without_rewriting() {
    let (_server, mut db) = with_events();
    db.run("CREATE ROLE reader; GRANT SELECT ON plain, sliced TO reader; SET ROLE reader");
    for query in [
        "SELECT max(@), generate_series(1, 2) FROM plain ORDER BY 1",
        "SELECT max(snowflake_time(id, 'twitter')), generate_series(1, 2) FROM sliced ORDER BY 1",
        "WITH few AS MATERIALIZED (SELECT id FROM sliced WHERE n < 9)
         SELECT count(*) FROM plain WHERE n = 20 OR EXISTS (SELECT FROM few WHERE @ = snowflake_time(plain.id))",
        "SELECT max(@) FROM plain WHERE n = 0 OR EXISTS (SELECT FROM sliced WHERE @ = snowflake_time(plain.id))",
        "SELECT @, n FROM plain WHERE n < 3 GROUP BY ROLLUP (id, n) ORDER BY @ DESC, n",
    ] {
        let [rewritten, written] = with_and_without_rewriting(&mut db, query);
        assert_eq!(rewritten, written, "{query}");
    }
}

#[test]
fn a_join_on_time_keeps_its_estimate() {
    let (_server, mut db) = with_events();
    db.run("CREATE TABLE timed AS SELECT snowflake_time(id) at FROM plain; ANALYZE timed");
    for join in [
        "plain JOIN timed ON @ = at",
        "timed LEFT JOIN sliced ON @::date = at::date",
        "plain JOIN timed ON @ BETWEEN at AND at + '1h'",
        "plain JOIN timed ON @ < at OR @ = at + '1h'",
    ] {
        let plans = with_and_without_rewriting(&mut db, &format!("EXPLAIN SELECT FROM {join}"));
        let [rewritten, written] = plans
            .each_ref()
            .map(|plan| plan.split(' ').find(|it| it.starts_with("rows=")).unwrap());
        assert_eq!(rewritten, written, "{plans:?}");
    }
}

#[test]
fn a_date_is_checked_again_only_where_clocks_go_back_across_midnight() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE t (id bigint PRIMARY KEY); SET track_functions = 'all';
         INSERT INTO t SELECT snowflake_min('2021-11-07'::timestamptz + n * interval '10min')
         FROM generate_series(-300, 300) n",
    );
    for (zone, is_checked) in
        [("UTC", false), ("America/Havana", false), ("AAA3BBB,M3.2.0,M11.1.0/0:30", true)]
    {
        db.run(&format!("BEGIN; SET timezone = '{zone}'"));
        let calls = "SELECT coalesce(sum(calls), 0)::bigint FROM pg_stat_xact_user_functions
                     WHERE funcname = 'snowflake_time'";
        let before = db.number(calls);
        db.holds("count(*) >= 144 FROM t WHERE snowflake_time(id)::date = '2021-11-07'");
        assert_eq!(db.number(calls) > before, is_checked, "{zone}");
        db.run("COMMIT");
    }
}

#[test]
fn partitions_far_from_a_constant_date_are_not_planned() {
    let (_server, mut db) = with_events();
    db.run("SELECT snowflake_create_partitions('sliced', '2030-01-11', '2030-02-11', '1 day')");
    db.run("INSERT INTO sliced SELECT snowflake_min(snowflake_time(id) + '10 days'), n FROM plain");
    db.run("SET plan_cache_mode = force_generic_plan");
    for condition in
        ["@::date = '2030-01-10'", "@ <= timestamp '2030-01-10'", "@::date > '2030-01-10'"]
    {
        let query = format!("SELECT count(*) FROM sliced WHERE {condition}");
        db.run(&format!(
            "DEALLOCATE ALL; PREPARE it AS {}",
            query.replace('@', "snowflake_time(id)")
        ));
        // One plan serves zones that are as far from UTC as any can be.
        for zone in ["UTC", "AAA+167", "AAA-167"] {
            db.run(&format!("SET timezone = '{zone}'"));
            let [_, written] = with_and_without_rewriting(&mut db, &query);
            db.gives("EXECUTE it", &written);
        }
    }
    db.run("SET timezone = UTC");
    let (plan, _) =
        explain(&mut db, "SELECT FROM sliced WHERE snowflake_time(id)::date = '2030-01-01'");
    assert!(plan.contains(r#""Subplans Removed": 9,"#), "{plan}");
}

#[test]
fn a_kept_bound_follows_its_arguments_the_zone_and_the_layout() {
    let server = Server::new();
    let mut db = server.connect();
    db.holds(
        "count(DISTINCT _snowflake_bound(now(), test)) = 2 FROM unnest('{<=, >}'::text[]) test",
    );
    // PL/pgSQL keeps a call's state until the transaction ends.
    db.run(
        "CREATE FUNCTION bound(day date) RETURNS bigint LANGUAGE plpgsql
             AS $$BEGIN RETURN _snowflake_bound(day, '>='); END$$",
    );
    db.holds(
        "bool_and(CASE WHEN set_config('timezone', zone, true) <> ''
                       THEN bound(day) = snowflake_min(day::timestamptz) END)
         FROM (VALUES ('UTC', date '2030-01-01'), ('Asia/Tokyo', '2030-01-01'), ('Asia/Tokyo', '2030-01-02')) it (zone, day)",
    );
    let follows = "bound('2030-01-01') = snowflake_min('2030-01-01')";
    db.run("BEGIN");
    db.holds(follows);
    server.reload("pg_snowflake.layout = discord");
    db.holds(follows);
}

#[test]
fn a_merge_does_not_take_an_invalid_id_for_lacking_a_source() {
    let server = Server::new();
    let mut db = server.connect();
    db.run("CREATE TABLE t (id bigint PRIMARY KEY); INSERT INTO t VALUES (-1), (1)");
    let merge = "WITH kept AS MATERIALIZED (SELECT id FROM t WHERE snowflake_time(id) < now())
                 MERGE INTO t USING kept ON t.id = kept.id WHEN NOT MATCHED BY SOURCE THEN DELETE";
    if db.major_version() >= 17 {
        db.refuses(merge, OUT_OF_RANGE, &["snowflake ID"]);
    } else {
        db.run(&merge.replace("NOT MATCHED BY SOURCE", "MATCHED"));
        db.gives("TABLE t", "-1");
    }
}

#[test]
fn a_standby_and_parallel_workers_serve_an_extension_in_a_quoted_schema() {
    let server = Server::with(r#"search_path = 'public, "Odd Name"'"#);
    let mut db = server.connect();
    db.run(r#"DROP EXTENSION pg_snowflake; CREATE SCHEMA "Odd Name""#);
    db.run(&format!(r#"CREATE EXTENSION pg_snowflake SCHEMA "Odd Name"; {CREATE_EVENTS}"#));
    db.next_id();
    let mut standby = server.standby();
    standby.start();
    let mut db = standby.connect();
    db.run(
        "SET search_path = public; SET timezone = 'Asia/Tokyo'; SET parallel_setup_cost = 0;
         SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0",
    );
    let query = r#"SELECT sum(n) FROM sliced WHERE "Odd Name".@::date BETWEEN '2030-01-03' AND '2030-01-05'"#;
    let [rewritten, written] = with_and_without_rewriting(&mut db, query);
    assert_eq!(rewritten, written);
    let [plan, _] = with_and_without_rewriting(&mut db, &format!("EXPLAIN {query}"));
    assert!(plan.contains("Gather") && plan.contains("_snowflake_bound"), "{plan}");
}

#[test]
fn a_row_that_leaves_the_day_while_it_is_waited_for_is_not_taken() {
    let (server, mut db) = with_events();
    db.run("BEGIN; UPDATE plain SET id = snowflake_min('2031-01-01') WHERE n = 0");
    let mut waiter = server.connect_with("options=-ctimezone=UTC");
    let is_waiting = format!("pg_blocking_pids({}) <> '{{}}'", waiter.pid());
    let first = std::thread::spawn(move || {
        waiter.number(
            "SELECT n::bigint FROM plain WHERE snowflake_time(id)::date = '2030-01-01'
             ORDER BY snowflake_time(id) LIMIT 1 FOR UPDATE",
        )
    });
    db.wait_until(&is_waiting);
    db.run("COMMIT");
    assert_eq!(first.join().unwrap(), 1);
}
