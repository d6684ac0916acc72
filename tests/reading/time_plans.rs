//! Queries on `snowflake_time(id)` are planned as those on `id` are.

use super::{CREATE_EVENTS, assert_reads_at_most, explain};
use harness::Server;

const FORMS: [&str; 2] = ["snowflake_time(id)", "snowflake_time(id, 'twitter')"];

/// `@` stands for the time. Each has the most rows that it may read, and the slices that it may scan.
const CONDITIONS: [(&str, i64, usize); 10] = [
    ("@ > '2030-01-10 23:00Z'", 60, 1),
    ("'2030-01-01 01:00Z' >= @", 61, 1),
    ("NOT @ >= timestamp '2030-01-01 01:00'", 60, 1),
    ("@ = '2030-01-05 12:00Z'", 1, 1),
    ("@ BETWEEN '2030-01-05 12:00Z' AND '2030-01-05 13:00Z'", 61, 1),
    ("@ > current_setting('app.now')::timestamptz - interval '1h'", 60, 1),
    ("@ >= date '2030-01-05' AND @ < date '2030-01-06'", 1440, 1),
    ("@::date = '2030-01-05'", 1440, 1),
    ("date '2030-01-09' < date(@)", 1440, 1),
    ("@ < '2030-01-01 01:00Z' OR @ > '2030-01-10 23:00Z'", 120, 2),
];

#[test]
fn conditions_use_the_key_and_prune_on_a_connections_first_query() {
    let server = Server::with("timezone = UTC\napp.now = '2030-01-11'");
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    for is_remembered in [false, true] {
        if is_remembered {
            db.next_id();
        }
        for (condition, rows, slices) in CONDITIONS {
            for condition in FORMS.map(|time| condition.replace('@', time)) {
                let mut db = server.connect();
                let query = format!("SELECT * FROM sliced WHERE {condition}");
                let plan = assert_reads_at_most(&mut db, rows, &query);
                assert_eq!(plan.matches(r#"Relation Name": "sliced_p"#).count(), slices, "{plan}");
                for start in ["SELECT * FROM plain", "UPDATE plain SET n = 0", "DELETE FROM sliced"]
                {
                    assert_reads_at_most(&mut db, rows, &format!("{start} WHERE {condition}"));
                }
            }
        }
    }
}

#[test]
fn views_joins_parameters_and_subqueries_use_the_key() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    db.run(
        "CREATE TABLE alerts AS SELECT timestamptz '2030-01-05 12:00Z' moment; ANALYZE alerts;
         CREATE DOMAIN key AS bigint; CREATE TABLE keyed (id key PRIMARY KEY);
         INSERT INTO keyed SELECT id FROM plain; ANALYZE keyed;
         SET plan_cache_mode = force_generic_plan; SET random_page_cost = 1.1",
    );
    for time in FORMS {
        db.run(&format!(
            "DEALLOCATE ALL;
             CREATE OR REPLACE VIEW dated AS SELECT *, {time} at FROM sliced;
             CREATE OR REPLACE VIEW fenced WITH (security_barrier) AS TABLE dated;
             CREATE OR REPLACE VIEW joined AS SELECT *, {time} at FROM plain UNION ALL SELECT *, {time} FROM sliced;
             PREPARE period(timestamptz, timestamp) AS SELECT * FROM dated WHERE at >= $1 AND at < $2"
        ));
        for query in [
            "SELECT * FROM dated WHERE at > '2030-01-10 23:00Z'",
            "SELECT * FROM fenced WHERE at > '2030-01-10 23:00Z'",
            "SELECT * FROM joined WHERE at > '2030-01-10 23:30Z'",
            "SELECT * FROM joined WHERE snowflake_time(id) > '2030-01-10 23:30Z'",
            "SELECT * FROM keyed WHERE @ > '2030-01-10 23:00Z'",
            "DELETE FROM dated WHERE at > '2030-01-10 23:00Z'",
            "EXECUTE period('2030-01-05 12:00Z', '2030-01-05 13:00')",
            "SELECT * FROM alerts JOIN dated ON at BETWEEN moment AND moment + '1h'",
            "SELECT * FROM alerts LEFT JOIN plain ON moment = @",
            "SELECT * FROM plain WHERE @ = (SELECT moment FROM alerts)",
            "SELECT (SELECT sum(n) FROM plain WHERE @ BETWEEN moment AND moment + '1h') FROM alerts",
            "DELETE FROM plain WHERE id IN (SELECT id FROM plain WHERE @ > '2030-01-10 23:00Z' LIMIT 20)",
        ] {
            assert_reads_at_most(&mut db, 62, &query.replace('@', time));
        }
    }
}

#[test]
fn estimates_are_those_of_handwritten_bounds() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    let mut estimate = |condition: &str| -> f64 {
        let plan = db.text(&format!("EXPLAIN SELECT * FROM plain WHERE {condition}"));
        plan.split(" rows=").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
    };
    for (condition, handwritten) in [
        ("@ > '2030-01-10 18:00Z'", "id > snowflake_max('2030-01-10 18:00Z')"),
        ("@ < timestamp '2030-01-01 06:00'", "id < snowflake_min('2030-01-01 06:00Z')"),
        ("@::date = '2030-01-05'", "snowflake_during(id, '[2030-01-05, 2030-01-06)')"),
    ] {
        for time in FORMS {
            let ratio = estimate(&condition.replace('@', time)) / estimate(handwritten);
            assert!((0.98..1.02).contains(&ratio), "{condition}: {ratio}");
        }
    }
}

#[test]
fn the_newest_and_oldest_rows_come_from_the_ends_of_the_index() {
    let server = Server::new();
    server.connect().run(CREATE_EVENTS);
    for (query, rows) in [
        ("SELECT n FROM # ORDER BY @ DESC LIMIT 10", 10),
        ("SELECT *, @ FROM # ORDER BY @, id LIMIT 10", 10),
        (
            "SELECT * FROM (SELECT n, @ at FROM #) dated WHERE at < '2030-01-05' ORDER BY at DESC LIMIT 10",
            10,
        ),
        ("SELECT * FROM # ORDER BY @ DESC, n LIMIT 10", 25),
        (
            "SELECT * FROM # WHERE @ < '2030-01-05' ORDER BY @ DESC FETCH FIRST 10 ROWS WITH TIES",
            25,
        ),
        (
            "SELECT * FROM (SELECT n, @ at FROM # UNION ALL SELECT n, @ FROM plain) it ORDER BY at LIMIT 10",
            25,
        ),
        ("SELECT max(@) FROM #", 1),
        ("SELECT min(at), max(at) FROM (SELECT @ at FROM #) dated WHERE at > '2030-01-05'", 2),
    ] {
        for table in ["plain", "sliced"] {
            for time in FORMS {
                let query = query.replace('#', table).replace('@', time);
                let plan = assert_reads_at_most(&mut server.connect(), rows, &query);
                assert!(!plan.contains("stand_in"), "{plan}");
            }
        }
    }
}

#[test]
fn plans_on_the_time_itself_stay() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    let time = FORMS[1];
    db.run(&format!(
        "CREATE TABLE indexed AS TABLE plain; CREATE INDEX ON indexed ({time});
         CREATE TABLE by_time (LIKE plain) PARTITION BY RANGE ({time});
         CREATE TABLE by_time_old PARTITION OF by_time DEFAULT;
         CREATE TABLE by_time_new PARTITION OF by_time FOR VALUES FROM ('2030-01-10 23:00Z') TO (MAXVALUE);
         CREATE TABLE by_n (LIKE plain) PARTITION BY LIST (n);
         CREATE TABLE by_n_all (n int, id bigint NOT NULL); CREATE INDEX ON by_n_all ({time});
         ALTER TABLE by_n ATTACH PARTITION by_n_all DEFAULT;
         CREATE TABLE parent (LIKE plain);
         CREATE TABLE child_old (CHECK ({time} < '2030-01-10 23:00Z')) INHERITS (parent);
         CREATE TABLE child_new (CHECK ({time} >= '2030-01-10 23:00Z')) INHERITS (parent);
         INSERT INTO by_time TABLE plain; INSERT INTO by_n TABLE plain;
         INSERT INTO child_old TABLE by_time_old; INSERT INTO child_new TABLE by_time_new;
         CREATE INDEX ON plain (snowflake_time(n, 'twitter')); CREATE INDEX ON plain (snowflake_time(id, 'discord'));
         ANALYZE"
    ));
    for table in ["indexed", "by_time", "by_n", "parent", "plain"] {
        let query = format!("SELECT * FROM {table} WHERE {time} >= '2030-01-10 23:00Z'");
        assert_reads_at_most(&mut db, 60, &query);
    }
    assert_reads_at_most(&mut db, 5, &format!("SELECT * FROM indexed ORDER BY {time} LIMIT 5"));
    assert_reads_at_most(&mut db, 1, &format!("SELECT max({time}) FROM by_n"));
    db.run("CREATE TABLE bare AS SELECT id, snowflake_time(id) at FROM plain; ANALYZE bare");
    let (plan, _) =
        explain(&mut db, "SELECT FROM bare a JOIN bare b ON snowflake_time(a.id) = b.at");
    assert!(!plan.contains("Nested Loop"), "{plan}");
}

#[test]
fn a_foreign_server_gets_constant_bounds_and_needs_none_of_our_functions() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(CREATE_EVENTS);
    db.next_id();
    let mut shard = server.add_database("shard");
    shard.run("CREATE TABLE plain (id bigint PRIMARY KEY); DROP EXTENSION IF EXISTS pg_snowflake");
    shard.run(&db.text(
        "SELECT 'INSERT INTO plain VALUES (' || string_agg(id::text, '), (') || ')' FROM plain",
    ));
    db.run(&format!(
        "CREATE EXTENSION postgres_fdw;
         CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw
             OPTIONS (host '{}', dbname 'shard', extensions 'pg_snowflake', use_remote_estimate 'on');
         CREATE USER MAPPING FOR postgres SERVER shard;
         CREATE TABLE above (id bigint) PARTITION BY RANGE (id);
         CREATE FOREIGN TABLE far PARTITION OF above DEFAULT SERVER shard OPTIONS (table_name 'plain');
         CREATE TABLE alerts AS SELECT timestamptz '2030-01-10 23:00Z' moment; ANALYZE alerts;
         SET plan_cache_mode = force_generic_plan",
        server.host()
    ));
    for table in ["far", "above"] {
        for time in FORMS {
            let query = format!("SELECT * FROM {table} WHERE {time} < '2030-01-01 01:00Z'");
            assert_reads_at_most(&mut db, 60, &query);
        }
        for condition in
            ["'twitter') > $1", "$2) > $1", "$2) > '2030-01-10 23:00Z'", "'twitter') > moment"]
        {
            let query = format!(
                "SELECT count(*) FROM alerts, {table} WHERE snowflake_time(id, {condition}"
            );
            db.run(&format!("DEALLOCATE ALL; PREPARE it(timestamptz, text) AS {query}"));
            db.gives("EXECUTE it('2030-01-10 23:00Z', 'twitter')", "59");
        }
    }
}
