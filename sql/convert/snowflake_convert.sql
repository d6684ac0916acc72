-- No SET clause, so that it can hand on the caller's search_path.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_convert(tbl regclass, col name, dry_run boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
AS $$
    SELECT snowflake_internal.convert_in_place(ARRAY[tbl], ARRAY[key], snowflake_internal.column_label(tbl, key), dry_run,
                                      pg_catalog.current_setting('search_path'))
    FROM snowflake_internal.column_meant(tbl, col) key
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert(regclass, name, boolean) IS
    'Converts a column to snowflake IDs, and returns the statements';
