-- No SET clause, so that they can hand on the caller's search_path.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_convert_check(tbl regclass, col name)
    RETURNS TABLE (severity text, object text, problem text, hint text)
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
AS $$
    SELECT severity, object, problem, hint
    FROM snowflake_internal.findings(
        snowflake_internal.scope_of(ARRAY[tbl], ARRAY[snowflake_internal.column_meant(tbl, col)]),
        false, true, pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_check(regclass, name) IS
    'Lists what would block the conversion of a column, or stop working after it';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_convert_check(tbl regclass, col name, online boolean)
    RETURNS TABLE (severity text, object text, problem text, hint text)
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
AS $$
    SELECT severity, object, problem, hint
    FROM snowflake_internal.findings(
        snowflake_internal.scope_of(ARRAY[tbl], ARRAY[snowflake_internal.column_meant(tbl, col)]),
        online, true, pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_check(regclass, name, boolean) IS
    'Lists the findings of snowflake_convert_plan if online, and else those of snowflake_convert';
