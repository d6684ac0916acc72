//! How many buffers a generated query reads on large tables, rewritten and as written.

use super::queries::{Query, pick};
use super::world::{JUMPS, LAYOUTS, World};
use fastrand::Rng;
use std::collections::BTreeMap;

/// 100,000 rows over 70 days.
const IDS: &str =
    "SELECT snowflake_min(:middle + n * interval '1min') FROM generate_series(-50000, 49999) n";

const TARGET: f64 = 2.0;

/// Fewer buffers count as this many, since they don't matter.
const FEW: i64 = 100;

#[derive(Default)]
struct Tally {
    queries: usize,
    misses: usize,
    worst: f64,
    worst_script: String,
}

/// Prints the shapes that miss the target, each with its worst query.
pub fn compare(seed: u64, count: usize) {
    let mut rng = Rng::with_seed(seed);
    let mut world = World::new("shared_buffers = 256MB\nmax_parallel_workers_per_gather = 0");
    world.build(&mut rng, LAYOUTS[0], JUMPS[0], IDS);
    world.db.next_id();
    world.db.run("VACUUM");
    let mut shapes = BTreeMap::<_, Tally>::new();
    let (mut gains, mut endless) = (0, 0);
    for _ in 0..count {
        let query = std::iter::repeat_with(|| Query::any(&mut rng, &world))
            .find(|it| !it.is_script)
            .unwrap();
        let script = format!(
            "SET LOCAL plan_cache_mode = force_{}_plan; PREPARE it(timestamptz, text) AS {};
             EXPLAIN (ANALYZE, BUFFERS, TIMING off, FORMAT json) EXECUTE it({})",
            pick(&mut rng, &["generic", "custom"]),
            query.on_computed_times(),
            query.arguments.join(", ")
        );
        let Some(written) = buffers(&mut world, "off", 10, &script) else {
            endless += 1;
            continue;
        };
        let ratio =
            buffers(&mut world, "on", 100, &script).map_or(f64::INFINITY, |it| it / written);
        let tally = shapes.entry(query.shape).or_default();
        tally.queries += 1;
        tally.misses += usize::from(ratio > TARGET);
        gains += usize::from(ratio < 1.0 / TARGET);
        if ratio > tally.worst {
            (tally.worst, tally.worst_script) = (ratio, script);
        }
    }
    for (shape, it) in shapes.iter().filter(|(_, it)| it.misses > 0) {
        println!("{shape}: {} of {}, at worst {:.1}", it.misses, it.queries, it.worst);
        println!("    {}", it.worst_script);
    }
    let misses: usize = shapes.values().map(|it| it.misses).sum();
    println!(
        "seed {seed}: of {count} queries, {gains} read under half the buffers and {misses} over twice"
    );
    println!("{endless} were left out, because they take too long as written");
    assert!(gains > misses * 5, "the rewriting gains too seldom for what it loses");
}

/// `None` if it takes longer than `seconds`.
fn buffers(world: &mut World, state: &str, seconds: u32, script: &str) -> Option<f64> {
    let plan = world.db.attempt(&format!(
        "BEGIN; SET LOCAL pg_snowflake.plan_time_queries = {state};
         SET LOCAL statement_timeout = '{seconds}s'; {script}"
    ));
    world.db.run("ROLLBACK; DEALLOCATE ALL");
    // What a write leaves behind would be read by the next query.
    if ["DELETE", "UPDATE", "INSERT"].iter().any(|it| script.contains(it)) {
        world.db.run("VACUUM plain, few, sliced, by_time, early, late, indexed, guarded");
    }
    let plan =
        plan.inspect_err(|error| assert!(error.ends_with("(57014)"), "{script}\n{error}")).ok()?;
    let read = world.db.number(&format!(
        "SELECT sum(value::bigint)::bigint FROM json_each_text($plan${plan}$plan$::json -> 0 -> 'Plan')
         WHERE key ~ '(Hit|Read) Blocks'"
    ));
    Some(read.max(FEW) as f64)
}
