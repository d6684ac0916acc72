-- `path` comes from safe_path().
CREATE OR REPLACE FUNCTION snowflake_internal.widening_obstacles(scope snowflake_internal.scoped_column[], path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT * FROM snowflake_internal.find_wrong_type(scope)
    UNION SELECT * FROM snowflake_internal.find_fixed_column(scope)
    UNION SELECT * FROM snowflake_internal.find_own_not_null(scope)
    UNION SELECT * FROM snowflake_internal.find_stored_row_type(scope)
    UNION SELECT * FROM snowflake_internal.find_operator_class(scope || snowflake_internal.materialized_columns(scope))
    UNION SELECT * FROM snowflake_internal.find_fixed_dependant(scope)
    UNION SELECT * FROM snowflake_internal.find_unpopulated_source(scope)
    UNION SELECT * FROM snowflake_internal.find_half_done(scope)
    UNION SELECT * FROM snowflake_internal.find_missing_right(scope)
    UNION SELECT * FROM snowflake_internal.find_citus_limit(scope)
    UNION SELECT * FROM snowflake_internal.find_broken_definition(scope, path)
    UNION SELECT * FROM snowflake_internal.find_broken_expression(scope || snowflake_internal.materialized_columns(scope), path)
$$;
COMMENT ON FUNCTION snowflake_internal.widening_obstacles(snowflake_internal.scoped_column[], text) IS
    'What is in the way of widening, in place or online';
