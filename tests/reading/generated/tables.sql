-- Every table and view has the rows of `ids`, or some of them, as (id, k, at). `at` stores the ID's
-- time, and a view's `t` computes it. :layout is the layout's text, and :middle a time among the rows.

CREATE FUNCTION made(bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $$SELECT public.snowflake_time($1, :layout)$$;
CREATE DOMAIN key AS bigint CHECK (snowflake_time(VALUE, :layout) > '-infinity');

CREATE TABLE plain (id bigint UNIQUE, k int, at timestamptz, filler text DEFAULT repeat('x', 60));
CREATE INDEX ON plain (k);
INSERT INTO plain (id, k, at)
SELECT id, (random() * (SELECT count(*) / 8 FROM ids))::int, snowflake_time(id) FROM ids ORDER BY id;
CREATE TABLE few AS SELECT id, k, at FROM plain ORDER BY random() LIMIT 4;
INSERT INTO few VALUES (NULL, 0, NULL);

CREATE TABLE sliced (LIKE plain INCLUDING ALL) PARTITION BY RANGE (id);
CREATE TABLE sliced_early PARTITION OF sliced FOR VALUES FROM (1) TO (snowflake_min(:middle));
CREATE TABLE sliced_rest (filler text, at timestamptz, k int, id bigint) PARTITION BY HASH (id);
CREATE TABLE sliced_rest_0 PARTITION OF sliced_rest FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE sliced_rest_1 PARTITION OF sliced_rest FOR VALUES WITH (MODULUS 2, REMAINDER 1);
ALTER TABLE sliced ATTACH PARTITION sliced_rest DEFAULT;
INSERT INTO sliced TABLE plain;

CREATE TABLE by_time (LIKE plain) PARTITION BY RANGE (made(id));
CREATE TABLE by_time_early PARTITION OF by_time FOR VALUES FROM (MINVALUE) TO (:middle);
CREATE TABLE by_time_rest PARTITION OF by_time DEFAULT;
INSERT INTO by_time TABLE plain;

CREATE TABLE parent (LIKE plain);
CREATE TABLE early (CHECK (snowflake_time(id, :layout) < :middle)) INHERITS (parent);
CREATE TABLE late (UNIQUE (id), CHECK (made(id) >= :middle)) INHERITS (parent);
INSERT INTO early TABLE by_time_early;
INSERT INTO late TABLE by_time_rest;

CREATE TABLE indexed AS TABLE plain;
CREATE INDEX ON indexed (made(id));
CREATE INDEX ON indexed (at);

CREATE TABLE guarded AS SELECT id::key, k, at, filler FROM plain;
CREATE INDEX ON guarded (id DESC, k);
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_rows ON guarded USING (k % 2 = 0 OR snowflake_time(id) >= :middle);

CREATE FOREIGN TABLE far (id bigint, k int, at timestamptz) SERVER itself OPTIONS (schema_name 'generated', table_name 'plain');

CREATE VIEW dated AS SELECT id, k, at, snowflake_time(id) t FROM sliced;
CREATE VIEW fenced WITH (security_barrier) AS SELECT id, k, at, made(id) t FROM plain WHERE k <> 1;
CREATE VIEW twice AS SELECT id, k, at, snowflake_time(id) t FROM plain UNION ALL TABLE dated;
CREATE VIEW halves AS SELECT id, k, at, made(id) t FROM early UNION ALL SELECT id, k, at, made(id) FROM late;
CREATE VIEW mixed AS
    SELECT NULL::bigint id, 1 k, NULL::timestamptz at, NULL::timestamptz t
    UNION ALL SELECT id, 0, at, at FROM few
    UNION ALL (SELECT * FROM dated WHERE k % 3 = 0)
    UNION ALL SELECT id, k, at, made(id) FROM guarded;
CREATE VIEW padded AS
    SELECT id, few.k, it.at, t FROM (SELECT k FROM few) few
    LEFT JOIN (SELECT id, k, at, CASE WHEN k >= 0 THEN snowflake_time(id) END t FROM plain) it USING (k);

GRANT ALL ON ALL TABLES IN SCHEMA generated TO tenant;
ANALYZE plain, few, sliced, by_time, parent, early, late, indexed, guarded;
