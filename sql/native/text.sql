-- IDs as text.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_to_text(id bigint, format text DEFAULT 'base62') RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_to_text';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_from_text(text text, format text DEFAULT 'base62') RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_from_text';
