-- Generating IDs, and what a database remembers about them.

-- Sequences, because their values survive rollback and travel with every kind of copy.
-- docs/design.md has their format.
CREATE SEQUENCE snowflake_mark MINVALUE 0;
CREATE SEQUENCE snowflake_layout_epoch MINVALUE -9223372036854775808 START 0;
CREATE SEQUENCE snowflake_layout_shape MINVALUE 0;
COMMENT ON SEQUENCE snowflake_mark IS
    'No ID that this database generated is later than this Unix time, in milliseconds';
COMMENT ON SEQUENCE snowflake_layout_epoch IS 'The epoch of this database''s IDs';
COMMENT ON SEQUENCE snowflake_layout_shape IS 'The tick and fields of this database''s IDs';

SELECT pg_catalog.pg_extension_config_dump('snowflake_mark', '');
SELECT pg_catalog.pg_extension_config_dump('snowflake_layout_epoch', '');
SELECT pg_catalog.pg_extension_config_dump('snowflake_layout_shape', '');

-- Whoever dumps the database must read them, and they tell no more than an ID does.
GRANT SELECT ON SEQUENCE snowflake_mark, snowflake_layout_epoch, snowflake_layout_shape TO PUBLIC;

CREATE FUNCTION snowflake_next() RETURNS bigint
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'pg_snowflake_next';
COMMENT ON FUNCTION snowflake_next() IS 'The next ID';

CREATE FUNCTION snowflake_next_batch(count integer) RETURNS SETOF bigint
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'pg_snowflake_next_batch';
COMMENT ON FUNCTION snowflake_next_batch(integer) IS 'That many IDs, ascending';

CREATE FUNCTION snowflake_current() RETURNS bigint
    LANGUAGE c VOLATILE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'pg_snowflake_current';
COMMENT ON FUNCTION snowflake_current() IS 'The last ID that this connection got';

CREATE FUNCTION _snowflake_preview() RETURNS bigint
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'pg_snowflake_preview';
COMMENT ON FUNCTION _snowflake_preview() IS 'Internal: about what the next ID would be';

CREATE FUNCTION snowflake_advance(id bigint) RETURNS void
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'pg_snowflake_advance';
COMMENT ON FUNCTION snowflake_advance(bigint) IS 'Makes every later ID greater than this one';

CREATE FUNCTION snowflake_reset(forget_layout boolean DEFAULT false) RETURNS void
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'pg_snowflake_reset';
COMMENT ON FUNCTION snowflake_reset(boolean) IS
    'Forgets the marks of the server and this database; later IDs may repeat earlier ones';

CREATE FUNCTION _snowflake_status(
    OUT datacenter_id integer, OUT worker_id integer, OUT worker_id_source text, OUT layout text,
    OUT last_id bigint, OUT ahead_of_clock_ms bigint, OUT ids_issued bigint, OUT waits bigint,
    OUT clock_rollbacks bigint, OUT expires_at timestamptz)
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_status';
COMMENT ON FUNCTION _snowflake_status() IS 'Internal: the row of snowflake_status';

CREATE VIEW snowflake_status AS
    SELECT datacenter_id, worker_id, worker_id_source, layout, last_id,
           pg_catalog.interval_mul('1 millisecond', ahead_of_clock_ms::float8) AS ahead_of_clock,
           ids_issued, waits, clock_rollbacks, expires_at
    FROM _snowflake_status();
COMMENT ON VIEW snowflake_status IS 'The generator''s settings, position and counters';

REVOKE ALL ON FUNCTION snowflake_advance(bigint), snowflake_reset(boolean), _snowflake_status()
    FROM PUBLIC;
GRANT EXECUTE ON FUNCTION _snowflake_status() TO pg_monitor;
GRANT SELECT ON snowflake_status TO pg_monitor;

