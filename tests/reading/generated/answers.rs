//! A generated query gives the same rows rewritten, as written, and on a column that stores the time.

use super::queries::{Query, pick};
use super::world::{JUMPS, LAYOUTS, World};
use fastrand::Rng;

/// Rows around the jump and at both ends of the layout, several to a tick, and one with no ID.
const IDS: &str = "
    SELECT snowflake_min(:middle + step * size) + sequence
    FROM generate_series(-5, 5) step, generate_series(0, 1) sequence,
         unnest('{7s, 30s, 15min, 6h}'::interval[]) size
    UNION VALUES (0), (NULL)
    UNION SELECT snowflake_max(expires_at - interval '1us') FROM snowflake_layout_info()";

/// Each query gets some of these, so that small tables meet the plans of large ones.
const SETTINGS: [&str; 11] = [
    "ROLE tenant",
    "plan_cache_mode = force_generic_plan",
    "enable_seqscan = off",
    "enable_bitmapscan = off",
    "enable_hashjoin = off",
    "enable_nestloop = off",
    "enable_hashagg = off",
    "enable_sort = off",
    "enable_partitionwise_join = on",
    "enable_partitionwise_aggregate = on",
    "constraint_exclusion = on",
];

/// Runs `count` queries in each of `rounds` worlds, of which there are 24 kinds.
pub fn compare(seed: u64, rounds: usize, count: usize) {
    let mut rng = Rng::with_seed(seed);
    let mut world = World::new("");
    let (mut with_rows, mut refused) = (0, 0);
    for round in 0..rounds {
        world.build(&mut rng, LAYOUTS[round % LAYOUTS.len()], JUMPS[round % JUMPS.len()], IDS);
        compare_days(&mut world, JUMPS[round % JUMPS.len()]);
        for _ in 0..count {
            let query = Query::any(&mut rng, &world);
            let script = any_script(&mut rng, &query);
            let mut answer = |state, sql: String| {
                let script =
                    format!("SET LOCAL pg_snowflake.plan_time_queries = {state}; {}", script(&sql));
                let rows = world.db.attempt(&format!("BEGIN; {script}"));
                world.db.run("ROLLBACK; DEALLOCATE ALL");
                let rows = rows.map(|rows| Vec::from_iter(rows.split('\n').map(String::from)));
                (rows.map(|rows| if query.is_sorted { rows } else { sorted(rows) }), script)
            };
            let (stored, _) = answer("off", query.on_stored_times());
            let (written, _) = answer("off", query.on_computed_times());
            let (rewritten, script) = answer("on", query.on_computed_times());
            let context = format!("seed {seed}, round {round}, {}:\n{script}", query.shape);
            if written.is_ok() {
                assert_eq!(rewritten, written, "rewritten and as written, {context}");
            }
            if rewritten.is_ok() && stored.is_ok() {
                assert_eq!(rewritten, stored, "computed and stored, {context}");
            }
            refused += usize::from(written.is_err() || stored.is_err());
            with_rows += usize::from(written.is_ok_and(|rows| rows != [""]));
        }
    }
    let total = rounds * count;
    println!(
        "seed {seed}: of {total} queries, {with_rows} gave rows and PostgreSQL refused {refused}"
    );
    assert!(with_rows > total / 2 && refused < total / 50);
}

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}

/// A way to run the query: under some settings, and prepared, through a cursor or as it is.
fn any_script(rng: &mut Rng, query: &Query) -> impl Fn(&str) -> String + use<> {
    let chosen = SETTINGS.iter().filter(|_| rng.u32(..3) == 0);
    let mut settings = String::from_iter(chosen.map(|it| format!("SET LOCAL {it}; ")));
    if rng.u32(..40) == 0 {
        settings += "SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_tuple_cost = 0;
                     SET LOCAL min_parallel_table_scan_size = 0; SET LOCAL min_parallel_index_scan_size = 0; ";
    }
    let text = query.on_stored_times();
    let can_scroll = text.starts_with("SELECT") && !text.ends_with("FOR UPDATE");
    let prepared = "PREPARE it(timestamptz, text) AS <prepared>; EXECUTE it($1, $2)";
    let cursor = "DECLARE it SCROLL CURSOR FOR <plain>; FETCH ALL it; FETCH BACKWARD ALL it";
    let way = match (query.is_script, can_scroll) {
        (true, _) => "<plain>",
        (_, true) => pick(rng, &[prepared, prepared, prepared, cursor, "<plain>"]),
        _ => prepared,
    };
    let [time, layout] = query.arguments.clone();
    move |sql| {
        let script = way.replace("<plain>", sql).replace("$1", &time).replace("$2", &layout);
        settings.clone() + &script.replace("<prepared>", sql)
    }
}

/// Random conditions seldom fall on the very day of the jump, so every one near it is tried.
fn compare_days(world: &mut World, (zone, jump): (&str, &str)) {
    for operator in ["<", "<=", "=", ">=", ">"] {
        let [stored, computed] = ["at", "snowflake_time(id)"].map(|time| {
            world.db.text(&format!(
                "SELECT ARRAY(SELECT id FROM sliced WHERE {time}::date {operator} '{jump}'::date + n ORDER BY id)
                 FROM generate_series(-2, 2) n"
            ))
        });
        assert_eq!(computed, stored, "date {operator} in {zone}");
    }
}
