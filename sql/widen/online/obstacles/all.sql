-- What blocks only an online widening, or stops working during or after it.
CREATE OR REPLACE FUNCTION snowflake_internal.online_findings(scope snowflake_internal.scoped_column[], callers_path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT * FROM snowflake_internal.find_positional_code(scope)
    UNION
    SELECT * FROM snowflake_internal.find_pglogical(scope)
    UNION
    SELECT 'warning', object,
           format('%s uses the plug-in %s, which ignores a publication''s column list, so it will send the new bigint columns.', object, plugin),
           'Make its consumer take columns by name, and ignore those that start with _snowflake_.'
    FROM pg_replication_slots, format('replication slot %I', slot_name) object
    -- find_pglogical() knows which tables that one sends.
    WHERE database = current_database() AND plugin NOT IN ('pgoutput', 'pglogical_output')
      AND EXISTS (SELECT FROM unnest(scope) WHERE is_narrow)
    UNION
    SELECT 'error', object, format('%s %s.', object, problem), hint FROM (
        SELECT * FROM snowflake_internal.online_table_obstacles(scope, callers_path)
        UNION SELECT * FROM snowflake_internal.online_rights_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_trigger_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_replication_obstacles(scope)
        UNION SELECT * FROM snowflake_internal.online_dependant_obstacles(scope)
    ) obstacles
    UNION
    SELECT 'guess', 'column order', format('The swap moves %s to the end of the row.', moved),
           'Make every INSERT and COPY name its columns, or they will put values in the wrong ones.'
    FROM snowflake_internal.moved_columns(scope, callers_path) moved WHERE moved IS NOT NULL
$$;
