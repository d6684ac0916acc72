//! How a conversion's time grows with the schema. The tables are all but empty, so this is all overhead.

use crate::measure::{compare, milliseconds};
use crate::server;
use std::time::Instant;

const PARTITIONS: &str = "
    CREATE TABLE t (id serial CHECK (id > 0), part int, PRIMARY KEY (id, part)) PARTITION BY LIST (part);
    DO $$ BEGIN FOR n IN 1..SIZE LOOP
        EXECUTE format('CREATE TABLE t%s PARTITION OF t FOR VALUES IN (%1$s)', n);
    END LOOP; END $$";

const TABLES: &str = "
    DO $$ BEGIN FOR n IN 1..SIZE LOOP
        EXECUTE format('CREATE TABLE t%s (id serial PRIMARY KEY, up int REFERENCES t%s);
                        CREATE VIEW v%1$s AS TABLE t%1$s', n, greatest(1, n - 1));
    END LOOP; END $$";

pub fn tenfold_sizes() {
    for (title, schema, sizes) in [
        (
            "ms to convert a partitioned table",
            PARTITIONS,
            [("50 partitions", 50), ("500 partitions", 500)],
        ),
        (
            "ms to convert a schema, with a view a table",
            TABLES,
            [("50 tables", 50), ("500 tables", 500)],
        ),
    ] {
        let server = server("max_locks_per_transaction = 1024");
        let contenders =
            sizes.map(|(name, size)| (name, schema.replace("SIZE", &size.to_string())));
        let mut databases = 0;
        compare(title, 3, &contenders, |schema| {
            // A database of its own, so that no run searches the catalogs of another.
            databases += 1;
            let mut db = server.add_database(&format!("run{databases}"));
            db.run(schema);
            milliseconds(&mut db, "SELECT snowflake_convert_schema('public')")
        });
    }
    online_with_a_year_of_partitions();
}

/// The partitions refer to the key, and have a row each.
fn online_with_a_year_of_partitions() {
    let server = server("max_locks_per_transaction = 1024");
    let sizes = [("36 partitions", "36".into()), ("365 partitions", "365".into())];
    let mut databases = 0;
    compare("ms to convert online", 1, &sizes, |size| {
        databases += 1;
        let mut db = server.add_database(&format!("run{databases}"));
        db.run(&format!(
            "{}; CREATE TABLE orders (id serial PRIMARY KEY);
             INSERT INTO orders SELECT generate_series(1, {size}); INSERT INTO t SELECT id, id FROM orders;
             ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES orders;
             SET snowflake_convert.accept = 'column order'",
            PARTITIONS.replace("SIZE", size)
        ));
        let start = Instant::now();
        let plan = db.text("SELECT sql FROM snowflake_convert_plan('orders', 'id') ORDER BY step");
        plan.lines().for_each(|step| db.run(step));
        start.elapsed().as_secs_f64() * 1000.0
    });
}
