CREATE OR REPLACE FUNCTION @extschema@.snowflake_convert_plan(tbl regclass, col name, undo boolean DEFAULT false)
    RETURNS TABLE (step integer, phase text, lock text, sql text)
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
AS $$
    SELECT * FROM snowflake_internal.online_plan(
        tbl, ARRAY[col], true, undo, pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_plan(regclass, name, boolean) IS
    'The steps that convert a column to snowflake IDs while its table is in use';
