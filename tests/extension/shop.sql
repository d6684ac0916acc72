-- Enough to take every helper through real work. Widening makes PostgreSQL look up the CHECK's
-- `format` again, and a trap fits it better.
CREATE TABLE orders (id serial PRIMARY KEY CHECK (format('%s', id) <> ''), note text,
                     size integer GENERATED ALWAYS AS (length(note)) STORED);
CREATE TABLE lines (orders integer REFERENCES orders, month integer, UNIQUE (orders, month)) PARTITION BY LIST (month);
CREATE TABLE all_lines PARTITION OF lines DEFAULT;
CREATE TABLE notes (orders integer REFERENCES orders, order_id integer);
ALTER TABLE notes DISABLE TRIGGER ALL;
CREATE STATISTICS pairs ON id, note FROM orders;
ALTER STATISTICS pairs SET STATISTICS 10;
CREATE VIEW recent WITH (security_barrier) AS SELECT id FROM orders;
GRANT SELECT ON recent TO pg_monitor;
CREATE POLICY known ON lines USING (orders IS NOT NULL);
CREATE RULE kept AS ON DELETE TO notes WHERE OLD.orders = 1 DO INSTEAD NOTHING;
CREATE TRIGGER same BEFORE UPDATE OF id ON orders FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
CREATE FUNCTION newest() RETURNS integer LANGUAGE plpgsql AS $$
    DECLARE newest integer;
    BEGIN
        SELECT id INTO newest FROM orders;
        INSERT INTO notes (order_id) VALUES (abs(newest));
        INSERT INTO events VALUES (newest);
        RETURN nextval('orders_id_seq');
    END $$;
INSERT INTO orders (note) VALUES ('first');
CREATE TABLE events (id bigint PRIMARY KEY DEFAULT public.snowflake_next()) PARTITION BY RANGE (id);
CREATE TABLE other_events PARTITION OF events DEFAULT;
INSERT INTO events VALUES (7);
SELECT public.snowflake_create_partitions(
    'events'::regclass, '2020-01-01'::timestamptz, '2020-01-03'::timestamptz, '1 day'::interval);
-- Retention would hold those two back if a gap followed them.
SELECT public.snowflake_create_partitions(
    'events'::regclass, '2020-01-03'::timestamptz, now(), now() - '2020-01-03'::timestamptz);
