//! An online conversion that 0.2.0 began, and the statements that it printed.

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
    assert_same(&schema(server, &db.text("SELECT current_database()")), wanted);
}

#[test]
fn it_can_be_finished_or_undone_from_any_step_and_from_a_dump() {
    let machine = Machine::of("0.2.0");
    let server = machine.server("autovacuum = off");
    let mut db = server.add_database("after_0");
    db.run(SHOP);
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
    assert_eq!((saved.len(), swap, saved_undo.len()), (11, 7, 1), "{saved:#?}");
    let [original, converted] = ["after_0", "after_11"].map(|it| schema(&server, it));
    let dumps =
        [2, swap, swap + 1].map(|done| (done, server.run("pg_dump", &[&format!("after_{done}")])));

    machine.install_new_version();
    for done in 0..saved.len() {
        println!("after {done} steps");
        let stopped = format!("after_{done}");
        update_in(&mut server.connect_with(&format!("dbname={stopped}")));
        let mut db = copy(&server, &stopped, &format!("finished_{done}"));
        assert_leads_to(&server, &mut db, &saved[done..], &converted);

        let mut db = server.connect_with(&format!("dbname={stopped}"));
        if done <= swap {
            assert_leads_to(&server, &mut db, &saved_undo, &original);
        } else {
            db.refuses(&saved_undo[0], "55000", &["cannot be undone"]);
        }
    }

    // The new version must also recognise the scaffolding when it makes a plan of its own.
    for (done, dump) in dumps {
        server.connect().run(&format!("CREATE DATABASE restored_{done}"));
        server.psql(&format!("\\connect restored_{done}\n{dump}"));
        let mut db = server.connect_with(&format!("dbname=restored_{done}"));
        let remaining = plan(&mut db, false);
        assert_leads_to(&server, &mut db, &remaining, &converted);
    }
}
