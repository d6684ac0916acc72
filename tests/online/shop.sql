-- A key with most of what can hang on one.
CREATE ROLE clerk;
CREATE TABLE regions (code text PRIMARY KEY);
CREATE TABLE orders (
    id serial PRIMARY KEY CONSTRAINT positive CHECK (id > 0),
    parent int REFERENCES orders ON UPDATE CASCADE ON DELETE SET NULL,
    region text NOT NULL DEFAULT 'north' REFERENCES regions,
    amount int NOT NULL DEFAULT 0,
    edits int NOT NULL DEFAULT 0,
    UNIQUE (region, id)
);
CREATE TABLE items (
    order_id int NOT NULL REFERENCES orders ON UPDATE CASCADE ON DELETE CASCADE,
    line int NOT NULL,
    amount int NOT NULL DEFAULT 0,
    CONSTRAINT items_key UNIQUE (order_id, line)
);
CREATE TABLE "Item Notes" (
    note serial PRIMARY KEY,
    "Order" int DEFAULT 1,
    line int,
    FOREIGN KEY ("Order", line) REFERENCES items (order_id, line)
        ON UPDATE CASCADE ON DELETE SET NULL ("Order") DEFERRABLE INITIALLY DEFERRED
);
CREATE TABLE invoices (number serial PRIMARY KEY, order_id bigint);
CREATE INDEX by_parent ON orders (parent DESC NULLS LAST, (id % 7)) INCLUDE (amount)
    WITH (fillfactor = 70) WHERE parent IS NOT NULL AND region <> 'id';
CREATE STATISTICS order_pairs (ndistinct) ON id, parent FROM orders;
ALTER TABLE orders CLUSTER ON orders_pkey, ALTER id SET STATISTICS 50, ALTER parent SET (n_distinct = 10);
ALTER TABLE items REPLICA IDENTITY USING INDEX items_key;

INSERT INTO regions VALUES ('north');
INSERT INTO orders (parent) SELECT nullif(n / 2, 0) FROM generate_series(1, 2000) n;
INSERT INTO items (order_id, line) SELECT id, line FROM orders, generate_series(1, 2) line;
INSERT INTO "Item Notes" ("Order", line) SELECT order_id, line FROM items WHERE order_id % 5 = 0;
ALTER TABLE invoices ADD FOREIGN KEY (order_id) REFERENCES orders NOT VALID;

CREATE FUNCTION count_edit() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN IF NEW.id > 0 THEN NEW.edits := OLD.edits + 1; END IF; RETURN NEW; END';
CREATE TRIGGER count_edit BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION count_edit();
CREATE TRIGGER same_key BEFORE UPDATE OF order_id ON items FOR EACH ROW WHEN (OLD.order_id = NEW.order_id)
    EXECUTE FUNCTION suppress_redundant_updates_trigger();
CREATE VIEW totals AS
    SELECT o.id, o.region, sum(i.amount) FROM orders o JOIN items i ON i.order_id = o.id GROUP BY o.id;
CREATE VIEW large_totals WITH (security_barrier) AS SELECT * FROM totals WHERE sum > 10;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON orders TO clerk USING (id % 2 = 0);
GRANT SELECT (id, amount), UPDATE (parent) ON orders TO clerk;
GRANT SELECT ON totals TO clerk WITH GRANT OPTION;
CREATE PUBLICATION shop FOR TABLE orders, items WHERE (order_id > 0), "Item Notes" (note, "Order", line);
COMMENT ON COLUMN orders.id IS 'The order''s number';
COMMENT ON CONSTRAINT orders_pkey ON orders IS 'The key';
COMMENT ON CONSTRAINT items_order_id_fkey ON items IS 'The order';
COMMENT ON INDEX by_parent IS 'For the tree';
COMMENT ON STATISTICS order_pairs IS 'Correlated';
