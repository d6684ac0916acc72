-- Uses every function of 0.1.0 as a program would. The output is the same at each run.
SET client_min_messages = error;
\set id 1541815603606036480

SELECT snowflake_next() = snowflake_current();
SELECT count(DISTINCT id), max(id) = snowflake_current() FROM snowflake_next_batch(10000) id;
SELECT snowflake_min(now() + '500ms') AS ahead \gset
SELECT snowflake_advance(:ahead), snowflake_next() > :ahead;
SELECT datacenter_id, worker_id, layout, expires_at, last_id = snowflake_current(), ids_issued > 10000,
       waits >= 0, clock_rollbacks, ahead_of_clock < '1h', worker_id_source LIKE '%postgresql.conf%'
FROM snowflake_status;

SELECT snowflake_decode(:id), snowflake_decode(:id, 'discord');
SELECT snowflake_time(:id + n), snowflake_time(:id + n, 'sonyflake') FROM generate_series(0, 9000000, 4500000) n;
SELECT snowflake_compose('2030-01-01', 1, 2, 3), snowflake_compose('2030-01-01', 1, 2, 3, 'discord');
SELECT snowflake_min(at), snowflake_max(at), snowflake_min(at, 'js53'), snowflake_max(at, 'js53')
FROM unnest('{2030-01-01,-infinity,infinity}'::timestamptz[]) at;
SELECT snowflake_during(:id, period), snowflake_during(:id, period, 'discord')
FROM unnest(ARRAY['[2022-01-01,2023-01-01)', '(2023-01-01,)', '(,)', 'empty']::tstzrange[]) period;
SELECT snowflake_layout_info(), snowflake_layout_info('js53');
SELECT snowflake_to_text(:id), snowflake_to_text(:id, 'base32'), snowflake_from_text('Tea'), snowflake_from_text('TEA', 'base32');

CREATE TABLE events (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('events', '2030-01-01', '2030-01-04', '1 day');
SELECT pg_get_expr(relpartbound, oid) FROM pg_class WHERE relname = 'events_p20300102';
EXPLAIN (COSTS OFF) SELECT * FROM events WHERE snowflake_during(id, '[2030-01-02,2030-01-03)') AND id + 0 > 0;

CREATE TABLE tickets (id serial PRIMARY KEY CHECK (id > 0));
CREATE TABLE replies (ticket integer REFERENCES tickets);
CREATE TABLE logs (id bigserial) PARTITION BY RANGE (id);
CREATE TABLE all_logs PARTITION OF logs FOR VALUES FROM (MINVALUE) TO (MAXVALUE);
INSERT INTO tickets DEFAULT VALUES;
SELECT count(*) > 0 FROM snowflake_convert('tickets', 'id', dry_run => true);
SELECT count(*) > 0 FROM snowflake_convert('tickets', 'id');
SELECT count(*) > 0 FROM snowflake_convert('logs', 'id');
WITH new AS (INSERT INTO tickets DEFAULT VALUES RETURNING id)
INSERT INTO replies SELECT id FROM new RETURNING ticket = snowflake_current();

SELECT snowflake_reset();
SELECT last_value < 1000 FROM snowflake_mark;
