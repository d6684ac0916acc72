-- IDs as text.

CREATE FUNCTION snowflake_to_text(id bigint, format text DEFAULT 'base62') RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_to_text';
COMMENT ON FUNCTION snowflake_to_text(bigint, text) IS 'An ID in base62 or base32';

CREATE FUNCTION snowflake_from_text(text text, format text DEFAULT 'base62') RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_from_text';
COMMENT ON FUNCTION snowflake_from_text(text, text) IS 'The ID that base62 or base32 text stands for';
