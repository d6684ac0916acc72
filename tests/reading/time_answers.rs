//! Queries on `snowflake_time(id)` answer as they do on a column that stores the time.

use fastrand::Rng;
use harness::{Server, Session};

/// Zones, each with a moment at which its clocks jump.
const JUMPS: [(&str, &str); 8] = [
    ("UTC", "2021-01-01 00:00Z"),
    ("Europe/Berlin", "2021-03-28 01:00Z"),
    ("Europe/Berlin", "2021-10-31 01:00Z"),
    // Midnight is skipped, and then comes twice.
    ("America/Havana", "2021-03-14 05:00Z"),
    ("America/Havana", "2021-11-07 05:00Z"),
    // From 00:01 back to 23:01, so the date goes back.
    ("America/St_Johns", "2010-11-07 02:31Z"),
    // 30 December is skipped.
    ("Pacific/Apia", "2011-12-30 10:00Z"),
    // The date goes back under rules that PostgreSQL extrapolates.
    ("AAA3BBB,M3.2.0,M11.1.0/0:30", "2021-11-07 02:30Z"),
];

const LAYOUTS: [&str; 3] = [
    "epoch=2005-01-01 time=41 worker=10 sequence=12",
    "epoch=2005-01-01 tick=10ms time=39 sequence=8 worker=6",
    "epoch=1960-01-01 tick=7s time=30 sequence=3",
];

/// `@` stands for the time, and `?` for a condition on it.
const QUERIES: [&str; 15] = [
    "SELECT id FROM t WHERE ? ORDER BY id",
    "SELECT id, ? FROM t WHERE ? ORDER BY id",
    "SELECT id FROM twice t WHERE ? ORDER BY id",
    "SELECT k, id FROM few LEFT JOIN t ON ? ORDER BY k, id",
    "SELECT k, id FROM few RIGHT JOIN t ON ? ORDER BY k, id",
    "SELECT k, id FROM few LEFT JOIN t ON id % 5 = k WHERE ? ORDER BY k, id",
    "SELECT k, id FROM few FULL JOIN t ON @ = moment AND ? ORDER BY k, id",
    "SELECT k FROM few WHERE NOT EXISTS (SELECT FROM t WHERE ?) ORDER BY k",
    "SELECT min(@), max(@) FROM t WHERE ?",
    "SELECT @ FROM t WHERE ? ORDER BY @ DESC NULLS LAST LIMIT 7",
    "SELECT id FROM t WHERE ? ORDER BY @, id DESC LIMIT 7",
    "SELECT id FROM twice t WHERE ? ORDER BY @ DESC, id LIMIT 7",
    "SELECT k, id FROM few LEFT JOIN t ON ? ORDER BY @ DESC, k, id LIMIT 7",
    "SELECT k, id FROM few JOIN t ON ? ORDER BY @, k, id LIMIT 7",
    "WITH gone AS (DELETE FROM t WHERE ? RETURNING id) SELECT id FROM gone ORDER BY id",
];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn any_condition(rng: &mut Rng, moments: &[&str]) -> String {
    let (time, types): (_, &[&str]) = match rng.u32(..12) {
        0 => return format!("NOT ({})", any_condition(rng, moments)),
        kind @ 1..=3 => {
            let joint = if kind == 1 { "AND" } else { "OR" };
            let [left, right] = [(); 2].map(|_| any_condition(rng, moments));
            return format!("({left} {joint} {right})");
        }
        4..=7 => ("@::date", &["date"]),
        _ => ("@", &["timestamptz", "timestamptz", "timestamp", "date"]),
    };
    let [one, other] = [(); 2].map(|_| {
        let (moment, type_) = (pick(rng, moments), pick(rng, types));
        // A literal is read straight into its type, so that it is a constant.
        let cast = if moment.starts_with('\'') { "" } else { "::timestamptz" };
        format!("({moment}){cast}::{type_}")
    });
    let operator = pick(rng, &["<", "<=", "=", ">=", ">"]);
    match rng.u32(..5) {
        0 => format!("{time} BETWEEN {one} AND {other}"),
        1 | 2 => format!("{one} {operator} {time}"),
        _ => format!("{time} {operator} {one}"),
    }
}

/// Rows around the jump and at both ends of the layout, several to a tick, and one with no ID.
fn fill(db: &mut Session, jump: &str) {
    db.run(&format!(
        "TRUNCATE t, few; SELECT setseed(0.25);
         INSERT INTO t SELECT id, snowflake_time(id) FROM (
             SELECT snowflake_min('{jump}'::timestamptz + step * size) + sequence
             FROM generate_series(-5, 5) step, generate_series(0, 1) sequence,
                  unnest('{{7s, 30s, 15min, 6h}}'::interval[]) size
             UNION VALUES (0), (NULL)
             UNION SELECT snowflake_max(expires_at - interval '1us') FROM snowflake_layout_info()) ids (id);
         INSERT INTO few SELECT row_number() OVER (), at FROM (SELECT at FROM t ORDER BY random() LIMIT 4) it;
         INSERT INTO few VALUES (0, NULL); ANALYZE t, few"
    ));
}

fn compare(db: &mut Session, rng: &mut Rng, layout: &str) -> usize {
    let literals = db.text(
        "SELECT quote_literal(at + shift) FROM t, unnest('{0, 0, 0, -1us, 1us, 1h}'::interval[]) shift
         WHERE at IS NOT NULL",
    );
    let literals: Vec<_> = literals.lines().collect();
    let mut with_rows = 0;
    for query in QUERIES.repeat(3) {
        let [first, second, parameter] = [(); 3].map(|_| pick(rng, &literals));
        let odd = pick(rng, &["NULL", "'infinity'", "'-infinity'", "'0001-01-01'", "now()"]);
        let mut moments = vec![first, first, second, second, "$1", "$1", odd];
        moments.extend(["moment"; 4].iter().filter(|_| query.contains("few")));
        let query = query.replace('?', &any_condition(rng, &moments));
        let (mode, scans) = (pick(rng, &["generic", "custom"]), rng.bool());
        db.run(&format!("SET plan_cache_mode = force_{mode}_plan; SET enable_seqscan = {scans}"));
        let with_layout = format!("snowflake_time(id, '{layout}')");
        let time = pick(rng, &["snowflake_time(id)", &with_layout, "snowflake_time(id, $2)"]);
        let [expected, actual] = ["at", time].map(|time| {
            db.text(&format!(
                "BEGIN; PREPARE it(timestamptz, text) AS {}; EXECUTE it({parameter}, '{layout}');
                 DEALLOCATE it; ROLLBACK",
                query.replace('@', time)
            ))
        });
        assert_eq!(actual, expected, "{query}\nwith {time}, $1 = {parameter}, a {mode} plan");
        with_rows += usize::from(expected.len() > 1);
    }
    with_rows
}

#[test]
fn seeded_queries_agree_with_stored_times() {
    let server = Server::new();
    let mut db = server.connect();
    let mut rng = Rng::with_seed(11);
    for (index, layout) in LAYOUTS.into_iter().enumerate() {
        server.reload(&format!("pg_snowflake.layout = '{layout}'"));
        db.run("SELECT snowflake_reset(true); DROP TABLE IF EXISTS t, few CASCADE");
        db.run(
            "CREATE TABLE t (id bigint UNIQUE, at timestamptz) PARTITION BY RANGE (id);
             CREATE TABLE rest PARTITION OF t DEFAULT; CREATE TABLE few (k int, moment timestamptz);
             CREATE TABLE early PARTITION OF t FOR VALUES FROM (0) TO (snowflake_min('2021-11-07 05:00Z'));
             CREATE VIEW twice AS TABLE t UNION ALL (SELECT * FROM t WHERE id % 2 = 0) UNION ALL TABLE rest",
        );
        // Bounds are constants only under a layout that is remembered.
        if index < 2 {
            db.next_id();
        }
        for (zone, jump) in JUMPS {
            db.run(&format!("SET timezone = '{zone}'"));
            fill(&mut db, jump);
            assert!(compare(&mut db, &mut rng, layout) > QUERIES.len(), "{layout} in {zone}");
            // Random conditions seldom fall on the very day, so every one near it is tried.
            for operator in ["<", "<=", "=", ">=", ">"] {
                let [expected, actual] = ["at", "snowflake_time(id)"].map(|time| {
                    db.text(&format!(
                        "SELECT ARRAY(SELECT id FROM t WHERE {time}::date {operator} '{jump}'::date + n ORDER BY id)
                         FROM generate_series(-2, 2) n"
                    ))
                });
                assert_eq!(actual, expected, "date {operator} in {zone}");
            }
        }
    }
}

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
