-- One of the findings of any conversion: converting in place would leave the shadows behind.
CREATE FUNCTION snowflake_internal.find_unfinished_plan(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'unfinished_plan', 'error', label, format('%s is being converted by snowflake_convert_plan.', label),
           'Run the rest of that plan, or undo it.'
    FROM unnest(scope)
    WHERE EXISTS (SELECT FROM pg_attribute a
                  WHERE (a.attrelid, a.attname) = (rel, snowflake_internal.scaffold_name(unnest.attname, unnest.attname)))
$$;
COMMENT ON FUNCTION snowflake_internal.find_unfinished_plan(snowflake_internal.holder[]) IS
    'Columns that have a shadow';
