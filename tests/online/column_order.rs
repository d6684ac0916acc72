//! The swap moves columns to the end of the row, which the user must accept.

use super::*;
use crate::NOT_READY;

const ASK: &str = "SELECT * FROM snowflake_convert_plan('orders', 'id')";

#[test]
fn the_plan_and_its_first_step_refuse_until_it_is_accepted() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(SMALL_SHOP);
    let plan = steps(&mut server.connect(), PLAN, "true");
    let phrases = ["public.items.order_id, public.orders.id", ACCEPT];
    for refused in [ASK, &plan[0], "SELECT snowflake_widen_plan('orders', '{id}')"] {
        db.refuses(refused, NOT_READY, &phrases);
    }
    db.run(ACCEPT);
    db.run(&plan[0]);

    let mut next_day = server.connect();
    next_day.run(ASK);
    plan[1..].iter().for_each(|step| next_day.run(step));
    next_day.gives(ASK, "");
}

#[test]
fn nothing_is_asked_if_the_order_stays_or_the_table_is_empty() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE TABLE orders (amount int, id serial PRIMARY KEY, gone int); ALTER TABLE orders DROP gone;
         CREATE TABLE links (n int, z int REFERENCES orders, a int REFERENCES orders);
         CREATE TABLE items (order_id int REFERENCES orders, n int) PARTITION BY LIST (n);
         CREATE TABLE some_items (n int, order_id int); ALTER TABLE items ATTACH PARTITION some_items DEFAULT;
         INSERT INTO orders VALUES (7, 1), (8, 2); INSERT INTO links VALUES (9, 2, 1);
         INSERT INTO items VALUES (1, 5)",
    );
    db.refuses(ASK, NOT_READY, &["moves public.items.order_id to"]);
    db.run("DELETE FROM items");
    for step in db.text(&ASK.replace('*', "sql")).lines() {
        db.run(step);
    }
    db.gives("TABLE links", "9|2|1");
}
