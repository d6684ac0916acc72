-- What the status view and the health check ask the generator.

CREATE FUNCTION _snowflake_status(
    OUT datacenter_id integer, OUT worker_id integer, OUT worker_id_source text, OUT layout text,
    OUT last_id bigint, OUT ahead_of_clock_ms bigint, OUT ids_issued bigint, OUT waits bigint,
    OUT clock_rollbacks bigint, OUT expires_at timestamptz)
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_status';
COMMENT ON FUNCTION _snowflake_status() IS 'Internal: the row of snowflake_status';

CREATE FUNCTION _snowflake_lease_until() RETURNS timestamptz
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'snowflake_lease_until_wrapper';
COMMENT ON FUNCTION _snowflake_lease_until() IS 'Internal: the last column of snowflake_status';

CREATE FUNCTION _snowflake_problems() RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE c VOLATILE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'snowflake_problems_wrapper';
COMMENT ON FUNCTION _snowflake_problems() IS 'Internal: what is wrong with the generator';
