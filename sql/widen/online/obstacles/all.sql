-- The findings of any conversion, but for those that we deal with in another way, and those of an
-- online one.
CREATE FUNCTION snowflake_internal.online_findings(scope snowflake_internal.holder[], callers_path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
    SELECT * FROM snowflake_internal.findings(scope, callers_path)
    WHERE kind NOT IN ('publication', 'refreshed_view', 'unfinished_plan')
    UNION
    SELECT * FROM snowflake_internal.find_positional_function(scope)
    UNION
    SELECT 'online', 'error', object, format('%s %s.', object, problem), hint FROM (
        SELECT * FROM snowflake_internal.online_table_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_column_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_index_obstacles(scope, callers_path)
        UNION SELECT * FROM snowflake_internal.online_rights_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_trigger_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_replication_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_dependant_obstacles(scope)
    ) obstacles
    ORDER BY severity, problem
$$;
COMMENT ON FUNCTION snowflake_internal.online_findings(snowflake_internal.holder[], text) IS
    'What blocks an online conversion, or stops working during or after it';
