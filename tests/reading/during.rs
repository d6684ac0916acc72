//! `snowflake_during()`: its answers and its plans.

use crate::CREATE_ORDERS;
use harness::Server;

#[test]
fn it_agrees_with_the_time_of_the_id() {
    let server = Server::new();
    let mut db = server.connect();
    for layout in ["twitter", "sonyflake", "js53", "epoch=1960-01-01 tick=7s time=20 sequence=3"] {
        server.reload(&format!("pg_snowflake.layout = '{layout}'"));
        db.run("SELECT setseed(0.5)");
        db.holds(&format!(
            "bool_and(snowflake_during(id, period) = expected
                      AND snowflake_during(id, period, '{layout}') = expected)
             AND avg(expected::int) BETWEEN 0.1 AND 0.9
             FROM snowflake_layout_info() info,
             LATERAL (SELECT snowflake_max(expires_at - interval '1us')) last (last_id),
             LATERAL (SELECT 0 UNION SELECT last_id
                      UNION SELECT floor(random() * last_id)::bigint FROM generate_series(1, 20)) ids (id),
             LATERAL (SELECT ARRAY[NULL, '-infinity', 'infinity', epoch - '1y'::interval, expires_at + '1y']
                          || array_agg(snowflake_time(id) + offset_us * interval '1us')
                      FROM unnest(ARRAY[-7000000, -10000, -1000, -1, 0, 1, 500, 1000, 10000,
                                        (random() * 2e7 - 1e7)::int]) offset_us) times (times),
             unnest(times) low, unnest(times) high, unnest(ARRAY['[]', '[)', '(]', '()']) bounds,
             LATERAL (SELECT CASE WHEN low > high THEN 'empty' ELSE tstzrange(low, high, bounds) END) p (period),
             LATERAL (SELECT period @> snowflake_time(id)) e (expected)"
        ));
    }
    db.gives(
        "SELECT snowflake_during(-1, '(,)'), snowflake_during(1 << 30, '(,)'),
                num_nulls(snowflake_during(NULL, 'empty'), snowflake_during(1, NULL),
                          snowflake_during(1, '(,)', NULL))",
        "f|f|3",
    );
}

#[test]
fn one_hour_of_thirty_days_is_one_index_scan() {
    let server = Server::new();
    let mut db = server.connect();
    // Slices that start twelve hours from now keep the hour clear of a bound at any time of day.
    db.run(
        "CREATE TABLE events (id bigint PRIMARY KEY, body text) PARTITION BY RANGE (id);
         SELECT snowflake_create_partitions('events', now() - interval '29.5d', now(), '1d');
         INSERT INTO events SELECT snowflake_min(now() - n * interval '30s'), 'x' FROM generate_series(0, 84000) n;
         ANALYZE events;
         SET plan_cache_mode = force_generic_plan;
         PREPARE by_period(tstzrange) AS SELECT * FROM events WHERE snowflake_during(id, $1);
         PREPARE by_bounds(timestamptz, timestamptz) AS
             SELECT * FROM events WHERE snowflake_during(id, tstzrange($1, $2))",
    );
    db.holds("count(*) = 30 FROM pg_inherits WHERE inhparent = 'events'::regclass");
    let literal = db.text("SELECT quote_literal(tstzrange(now() - interval '1h', now()))");
    let select = "SELECT * FROM events WHERE snowflake_during";
    for query in [
        format!("{select}(id, {literal})"),
        format!("{select}(id, {literal}, 'twitter')"),
        format!("{select}(id, tstzrange(now() - interval '1h', now()))"),
        format!("{select}(id, tstzrange(now() - interval '1h', NULL), 'twitter')"),
        format!("EXECUTE by_period({literal})"),
        format!("EXECUTE by_bounds(lower({literal}::tstzrange), upper({literal}::tstzrange))"),
    ] {
        let plan = db.text(&format!("EXPLAIN (ANALYZE) {query}"));
        assert_eq!(plan.matches(" on events_p").count(), 1, "{query}\n{plan}");
        assert!(plan.contains("Index Scan") && plan.contains("Index Cond: ((id >="), "{plan}");
    }
}

#[test]
fn constant_bounds_are_planned_as_ids_and_follow_a_change_of_layout() {
    let server = Server::new();
    let (mut db, mut admin) = (server.connect(), server.connect());
    db.run(&format!(
        "{CREATE_ORDERS};
         PREPARE bounds AS SELECT snowflake_min('2030-01-01'), snowflake_max('2030-01-01'),
                                  snowflake_during(1, '[2015-01-01, 2015-01-02)')"
    ));
    let mut assert_layout = |layout: &str| {
        let expected = format!(
            "SELECT snowflake_min('2030-01-01', '{layout}'), snowflake_max('2030-01-01', '{layout}'),
                    snowflake_during(1, '[2015-01-01, 2015-01-02)', '{layout}')"
        );
        assert_eq!(db.text("EXECUTE bounds"), db.text(&expected));
        // The next check meets a plan that was made now.
        db.run("DISCARD PLANS; EXECUTE bounds");
        db.text(
            "EXPLAIN SELECT * FROM orders WHERE snowflake_during(id, '[2030-01-01, 2030-01-02)')",
        )
    };
    assert!(assert_layout("twitter").contains("snowflake_"));
    server.reload("pg_snowflake.layout = discord");
    admin.next_id();
    assert!(!assert_layout("discord").contains("snowflake_"));
    server.reload("pg_snowflake.layout = pgedge");
    assert_layout("discord");
    admin.run("SELECT snowflake_reset(true)");
    assert_layout("pgedge");
}
