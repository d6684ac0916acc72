-- What the status view and the health check ask the generator.

CREATE OR REPLACE FUNCTION @extschema@._snowflake_status(
    OUT datacenter_id integer, OUT worker_id integer, OUT worker_id_source text, OUT layout text,
    OUT last_id bigint, OUT ahead_of_clock_ms bigint, OUT ids_issued bigint, OUT waits bigint,
    OUT clock_rollbacks bigint, OUT expires_at timestamptz)
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'pg_snowflake_status';

CREATE OR REPLACE FUNCTION @extschema@._snowflake_lease_until() RETURNS timestamptz
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'snowflake_lease_until_wrapper';

CREATE OR REPLACE FUNCTION @extschema@._snowflake_problems() RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE c VOLATILE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'snowflake_problems_wrapper';
