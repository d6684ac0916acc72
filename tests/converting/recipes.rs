//! The query for keys that are close to overflow, on the page on migrations.

use harness::{Server, documented};

const PAGE: &str = "docs/guides/migrations.md";

#[test]
fn the_keys_that_are_closest_to_overflow_come_first() {
    let [query] = documented(PAGE, "Keys that are close to overflow", "sql");
    let server = Server::new();
    let mut db = server.connect();
    db.run(
        "CREATE DOMAIN tiny AS smallint;
         CREATE TABLE orders (shop int, id bigserial PRIMARY KEY, note text, UNIQUE (shop, id));
         CREATE TABLE items (order_id int UNIQUE, shop int, FOREIGN KEY (shop, order_id) REFERENCES orders (shop, id));
         CREATE TABLE notes (order_id int REFERENCES items (order_id));
         CREATE TABLE identities (id smallint GENERATED ALWAYS AS IDENTITY);
         CREATE TABLE widened (id serial); ALTER TABLE widened ALTER id TYPE bigint;
         CREATE SEQUENCE shared; CREATE TABLE drawn (id tiny DEFAULT nextval('shared'), label text DEFAULT nextval('shared'));
         CREATE TABLE wrapped (id int GENERATED ALWAYS AS IDENTITY (MINVALUE -2147483648));
         CREATE TABLE unused (id serial);
         SELECT setval('orders_id_seq', 1900000000), setval('identities_id_seq', 16384), setval('shared', 8192),
                setval('widened_id_seq', 2147483000), setval('wrapped_id_seq', -1073741824)",
    );
    db.gives(
        &query,
        "wrapped.id|integer|-1073741824|-50.0\n\
         widened.id|bigint|2147483000|100.0\n\
         items.order_id|integer|1900000000|88.5\n\
         notes.order_id|integer|1900000000|88.5\n\
         identities.id|smallint|16384|50.0\n\
         drawn.id|tiny|8192|25.0\n\
         orders.id|bigint|1900000000|0.0",
    );
}
