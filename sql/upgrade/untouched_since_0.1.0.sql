-- What 0.1.0 has that no upgrade script has touched, so that scripts/upgrade-script.sh knows of it.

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
REVOKE ALL ON FUNCTION snowflake_advance(bigint), snowflake_reset(boolean) FROM PUBLIC;

REVOKE ALL ON FUNCTION _snowflake_status() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION _snowflake_status() TO pg_monitor;
GRANT SELECT ON snowflake_status TO pg_monitor;

CREATE FUNCTION snowflake_to_text(id bigint, format text DEFAULT 'base62') RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_to_text';
COMMENT ON FUNCTION snowflake_to_text(bigint, text) IS 'An ID in base62 or base32';
CREATE FUNCTION snowflake_from_text(text text, format text DEFAULT 'base62') RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_from_text';
COMMENT ON FUNCTION snowflake_from_text(text, text) IS 'The ID that base62 or base32 text stands for';
