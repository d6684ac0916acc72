//! Foreign keys act in the same order after either kind of conversion.

use super::*;

/// Each cascade logs its table. Of the keys, those on `id` as `int` are made again.
fn schema(order: &[&str], is_partitioned: bool) -> String {
    let mut schema = String::from(
        "CREATE TABLE log (place serial, name text);
         CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN INSERT INTO log (name) VALUES (TG_ARGV[0]); RETURN OLD; END';
         CREATE TABLE orders (id serial, zone int, code text, UNIQUE (id, zone), UNIQUE (code, zone))",
    );
    if is_partitioned {
        schema += " PARTITION BY LIST (zone); CREATE TABLE all_orders PARTITION OF orders DEFAULT";
    }
    schema += "; INSERT INTO orders VALUES (1, 1, '1');";
    // The tables are older than their keys, and in another order.
    let mut tables = order.to_vec();
    tables.sort_unstable();
    for table in tables {
        let kind = table.split('_').next().unwrap();
        let columns = if kind == "text" { "(key text, zone int)" } else { "(key int, zone int)" };
        schema += &format!("CREATE TABLE {table} {columns}");
        if kind == "parted" {
            schema += &format!(
                " PARTITION BY LIST (zone); CREATE TABLE {table}_1 PARTITION OF {table} FOR VALUES IN (1);
                 CREATE TABLE {table}_2 PARTITION OF {table} DEFAULT"
            );
        }
        schema += &format!(
            "; INSERT INTO {table} VALUES ('1', 1);
             CREATE TRIGGER log BEFORE DELETE ON {table} FOR EACH ROW EXECUTE FUNCTION log({table});"
        );
    }
    for table in order {
        let key = if table.starts_with("text") { "code" } else { "id" };
        schema += &format!(
            "ALTER TABLE {table} ADD FOREIGN KEY (key, zone) REFERENCES orders ({key}, zone) ON DELETE CASCADE;"
        );
    }
    schema
}

fn acting_order(db: &mut Session) -> String {
    db.run("BEGIN; DELETE FROM orders");
    db.text("SELECT string_agg(name, ' ' ORDER BY place) FROM log; ROLLBACK")
}

#[test]
fn also_beside_keys_that_are_not_made_again() {
    let server = Server::new();
    let mut order = ["int_a", "int_b", "text_a", "text_b", "parted_a", "parted_b"];
    for seed in 0..4 {
        fastrand::Rng::with_seed(seed).shuffle(&mut order);
        let mut db = server.add_database(&format!("shop_{seed}"));
        db.run(&schema(&order, seed / 2 == 1));
        let before = acting_order(&mut db);
        assert_eq!(before.split(' ').count(), order.len());
        let statements = match seed % 2 {
            0 => steps(&mut db, PLAN, "true"),
            _ => vec!["SELECT snowflake_convert('orders', 'id')".into()],
        };
        for statement in statements {
            db.run(&statement);
            assert_eq!(acting_order(&mut db), before, "seed {seed}, after {statement}");
        }
    }
}
