CREATE OR REPLACE FUNCTION snowflake_registry.withhold_nodes(duration interval) RETURNS integer
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    until_ms bigint;
    withheld integer;
BEGIN
    -- It can't be undone. No grant reaches further ahead than 31 days.
    IF duration IS NULL OR duration <= interval '0' OR duration > interval '32 days' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'duration must be positive, and at most 32 days';
    END IF;
    until_ms := snowflake_registry._now_ms() + ceil(extract(epoch FROM duration) * 1000);
    UPDATE snowflake_registry._nodes
    SET granted_until_ms = until_ms, granted_from_ms = NULL, held_since_ms = NULL, token = NULL,
        holder = NULL, cluster_name = NULL, granted_at = clock_timestamp()
    WHERE in_pool AND granted_until_ms < until_ms;
    GET DIAGNOSTICS withheld = ROW_COUNT;
    RETURN withheld;
END
$$;
COMMENT ON FUNCTION snowflake_registry.withhold_nodes IS
    'After a restore: counts every node of the pool as granted for this long, and returns how many that changed';
