-- The same for what 0.2.0 added.
SET client_min_messages = error;

SELECT count(*) FROM snowflake_check() WHERE severity = 'error';
SELECT lease_until FROM snowflake_status;

CREATE TABLE visits (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
SELECT DISTINCT action, stop - start FROM snowflake_maintain_partitions('visits', '1 day', '2 days');
SELECT count(*) FROM snowflake_maintain_partitions('visits', step => '1 day', ahead => '0', keep => '30 days',
                                                   detach => true, dry_run => true);

CREATE TABLE readings AS SELECT snowflake_min('2030-01-01'::timestamptz + hours * interval '1 hour') AS id
FROM generate_series(0, 71) hours;
CREATE INDEX ON readings (id);
SET enable_seqscan = off;
SELECT count(*) FROM readings WHERE snowflake_time(id) >= '2030-01-02'::date;
SELECT count(*) FROM readings WHERE snowflake_time(id, 'twitter')::date = '2030-01-02';
SELECT min(snowflake_time(id)), max(snowflake_time(id)) FROM readings;
SELECT snowflake_time(id) FROM readings ORDER BY 1 DESC LIMIT 1;
RESET enable_seqscan;

CREATE SCHEMA shop;
CREATE TABLE shop.orders (id serial PRIMARY KEY);
CREATE TABLE shop.users (id serial PRIMARY KEY);
CREATE TABLE shop.small (id serial PRIMARY KEY CHECK (id < 1000));
SELECT DISTINCT severity FROM snowflake_convert_check('shop.small', 'id') WHERE severity = 'error';
DROP TABLE shop.small;
SELECT count(*) FROM snowflake_convert_plan('shop.orders', 'id', undo => true);
SELECT sql FROM snowflake_convert_plan('shop.orders', 'id') ORDER BY step \gexec
SELECT count(*) > 0 FROM snowflake_convert_schema('shop', dry_run => true);
SELECT count(*) > 0 FROM snowflake_convert_schema('shop');
INSERT INTO shop.orders DEFAULT VALUES RETURNING id = snowflake_current();
INSERT INTO shop.users DEFAULT VALUES RETURNING id = snowflake_current();
