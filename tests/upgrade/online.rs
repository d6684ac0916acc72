//! Online conversions that earlier releases began, and the statements that they printed.

use crate::definition::assert_same;
use crate::files::Machine;
use crate::update_in;
use harness::{Server, Session};

const SHOP: &str = r#"
    CREATE TABLE orders (id serial PRIMARY KEY CHECK (id > 0), amount int);
    CREATE TABLE "Items" ("Order" int NOT NULL REFERENCES orders ON DELETE CASCADE, amount int);
    CREATE INDEX ON "Items" ("Order");
    CREATE VIEW totals AS SELECT id, sum(i.amount) FROM orders JOIN "Items" i ON "Order" = id GROUP BY id;
    CREATE PUBLICATION shop FOR TABLE orders;
    INSERT INTO orders (amount) SELECT generate_series(1, 100);
    INSERT INTO "Items" SELECT id, amount FROM orders"#;

/// 0.3.0 has steps for each partition, sorted by name among those of the other tables.
const PARTITIONS: &str = "
    CREATE TABLE notes (part int, order_id int REFERENCES orders) PARTITION BY LIST (part);
    CREATE TABLE all_notes PARTITION OF notes DEFAULT;
    CREATE TABLE some_notes PARTITION OF notes FOR VALUES IN (1);
    CREATE INDEX ON notes (order_id); INSERT INTO notes SELECT id % 2, id FROM orders";

const ADD_ORDER: &str = r#"
    WITH new AS (INSERT INTO orders (amount) VALUES (1000) RETURNING id)
    INSERT INTO "Items" ("Order", amount) SELECT id, 1000 FROM new"#;

fn plan(db: &mut Session, undo: bool) -> Vec<String> {
    let query = "SELECT sql FROM snowflake_convert_plan('orders', 'id', $1) ORDER BY step";
    db.client.query(query, &[&undo]).unwrap().iter().map(|row| row.get(0)).collect()
}

fn schema(server: &Server, database: &str) -> String {
    let dump = server.run("pg_dump", &["--schema-only", database]);
    dump.lines().filter(|line| !line.contains("restrict ")).collect::<Vec<_>>().join("\n")
}

fn copy(server: &Server, original: &str, name: &str) -> Session {
    server.connect().run(&format!("CREATE DATABASE {name} TEMPLATE {original}"));
    server.connect_with(&format!("dbname={name}"))
}

/// Runs the statements, each after a write, and compares the outcome.
#[track_caller]
fn assert_leads_to(server: &Server, db: &mut Session, statements: &[String], wanted: &str) {
    for statement in statements {
        db.run(ADD_ORDER);
        db.run(statement);
    }
    let added = statements.len();
    db.gives(
        "SELECT count(*), sum(sum) FROM totals JOIN orders USING (id) WHERE sum = amount",
        &format!("{}|{}", 100 + added, 5050 + 1000 * added),
    );
    let schema = schema(server, &db.text("SELECT current_database()"));
    // The releases gave a key the other default.
    assert_same(&schema.replace("snowflake_nextval()", "snowflake_next()"), wanted);
}

#[test]
fn what_0_2_0_began_is_finished_or_undone_by_a_new_plan() {
    from_each_step("0.2.0", SHOP, |db, _saved, undo| plan(db, undo));
}

#[test]
fn a_plan_saved_from_0_3_0_still_runs() {
    from_each_step("0.3.0", &format!("{SHOP}; {PARTITIONS}"), |_db, saved, _undo| saved.to_vec());
}

/// Stops a release's plan after each step, and updates. `remaining` then gives the steps to run, from
/// those that the release had printed, and from whether they are to undo.
fn from_each_step(
    release: &str,
    tables: &str,
    remaining: impl Fn(&mut Session, &[String], bool) -> Vec<String>,
) {
    let machine = Machine::of(release);
    let server = machine.server("autovacuum = off");
    let mut db = server.add_database("after_0");
    db.run(tables);
    let saved = plan(&mut db, false);
    let swap = saved.iter().position(|step| step.contains("'swap'")).unwrap();
    let mut saved_undo = Vec::new();
    for (done, step) in (1..).zip(&saved) {
        drop(db);
        db = copy(&server, &format!("after_{}", done - 1), &format!("after_{done}"));
        db.run(step);
        if done == 1 {
            saved_undo = plan(&mut db, true);
        }
    }
    let [original, converted] = [0, saved.len()].map(|it| schema(&server, &format!("after_{it}")));
    let dumps =
        [2, swap, swap + 1].map(|done| (done, server.run("pg_dump", &[&format!("after_{done}")])));

    machine.install_new_version();
    for done in 0..saved.len() {
        println!("after {done} steps");
        let stopped = format!("after_{done}");
        update_in(&mut server.connect_with(&format!("dbname={stopped}")));
        let mut db = copy(&server, &stopped, &format!("finished_{done}"));
        // Only a conversion that has not begun is asked.
        if done == 0 {
            db.run("SET snowflake_convert.accept = 'column order'");
        }
        let steps = remaining(&mut db, &saved[done..], false);
        assert_leads_to(&server, &mut db, &steps, &converted);

        if done <= swap {
            let mut db = server.connect_with(&format!("dbname={stopped}"));
            let steps = remaining(&mut db, &saved_undo, true);
            assert_leads_to(&server, &mut db, &steps, &original);
        }
    }

    for (done, dump) in dumps {
        server.connect().run(&format!("CREATE DATABASE restored_{done}"));
        server.psql(&format!("\\connect restored_{done}\n{dump}"));
        let mut db = server.connect_with(&format!("dbname=restored_{done}"));
        let steps = remaining(&mut db, &saved[done..], false);
        assert_leads_to(&server, &mut db, &steps, &converted);
    }
}
