-- Generating IDs.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_next() RETURNS bigint
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'pg_snowflake_next';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_nextval() RETURNS bigint
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'snowflake_nextval_wrapper';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_next_batch(count integer) RETURNS SETOF bigint
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'pg_snowflake_next_batch';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_current() RETURNS bigint
    LANGUAGE c VOLATILE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'pg_snowflake_current';

CREATE OR REPLACE FUNCTION @extschema@._snowflake_preview() RETURNS bigint
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'pg_snowflake_preview';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_advance(id bigint) RETURNS void
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'pg_snowflake_advance';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_reset(forget_layout boolean DEFAULT false) RETURNS void
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'pg_snowflake_reset';
