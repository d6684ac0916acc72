CREATE OR REPLACE FUNCTION @extschema@.snowflake_widen_plan(tbl regclass, cols name[], undo boolean DEFAULT false)
    RETURNS TABLE (step integer, phase text, lock text, sql text)
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
AS $$
    SELECT * FROM snowflake_internal.online_plan(tbl, cols, false, undo, pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION @extschema@.snowflake_widen_plan(regclass, name[], boolean) IS
    'The steps that make some columns bigint while their table is in use';
