CREATE OR REPLACE VIEW @extschema@.snowflake_status AS
    SELECT datacenter_id, worker_id, worker_id_source, layout, last_id,
           pg_catalog.interval_mul('1 millisecond', ahead_of_clock_ms::float8) AS ahead_of_clock,
           ids_issued, waits, clock_rollbacks, expires_at, @extschema@._snowflake_lease_until() AS lease_until
    FROM @extschema@._snowflake_status();
COMMENT ON VIEW @extschema@.snowflake_status IS 'The generator''s settings, position and counters';
