-- No SET clause, so that it can hand on the caller's search_path.
CREATE FUNCTION snowflake_convert_check(tbl regclass, col name)
    RETURNS TABLE (severity text, object text, problem text, hint text)
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
AS $$
    SELECT severity, object, problem, hint
    FROM snowflake_internal.findings(
        snowflake_internal.scope(ARRAY[tbl], ARRAY[snowflake_internal.column_meant(tbl, col)]),
        pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION snowflake_convert_check(regclass, name) IS
    'Lists what would block the conversion of a column, or stop working after it';
