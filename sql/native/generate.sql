-- Generating IDs.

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
