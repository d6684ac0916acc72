-- The same for what 0.3.0 added.
SET client_min_messages = error;

CREATE TABLE outbox (id bigint PRIMARY KEY DEFAULT snowflake_next(), note text);
INSERT INTO outbox (note) VALUES ('first'), ('second');
SELECT note FROM snowflake_tail(NULL::outbox, 0);
SELECT note FROM snowflake_tail(NULL::outbox, after => 0, max_rows => 1, wait => '1 min', col => 'id');

CREATE TABLE tallies (id bigint PRIMARY KEY, total integer);
SELECT sql FROM snowflake_widen_plan('tallies', '{total}') ORDER BY step \gexec
SELECT atttypid::regtype FROM pg_attribute WHERE attrelid = 'tallies'::regclass AND attname = 'total';

CREATE TABLE carts (id serial PRIMARY KEY);
SELECT count(*) FROM snowflake_convert_check('carts', 'id', online => true) WHERE severity = 'error';
