-- The generator as a monitoring system sees it.

CREATE FUNCTION _snowflake_status(
    OUT datacenter_id integer, OUT worker_id integer, OUT worker_id_source text, OUT layout text,
    OUT last_id bigint, OUT ahead_of_clock_ms bigint, OUT ids_issued bigint, OUT waits bigint,
    OUT clock_rollbacks bigint, OUT expires_at timestamptz)
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_status';
COMMENT ON FUNCTION _snowflake_status() IS 'Internal: the row of snowflake_status';

CREATE FUNCTION _snowflake_lease_until() RETURNS timestamptz
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'snowflake_lease_until_wrapper';
COMMENT ON FUNCTION _snowflake_lease_until() IS 'Internal: the last column of snowflake_status';

CREATE VIEW snowflake_status AS
    SELECT datacenter_id, worker_id, worker_id_source, layout, last_id,
           pg_catalog.interval_mul('1 millisecond', ahead_of_clock_ms::float8) AS ahead_of_clock,
           ids_issued, waits, clock_rollbacks, expires_at, _snowflake_lease_until() AS lease_until
    FROM _snowflake_status();
COMMENT ON VIEW snowflake_status IS 'The generator''s settings, position and counters';
