-- No SET clause, so that it can hand on the caller's search_path.
CREATE FUNCTION snowflake_convert_schema(schema regnamespace, dry_run boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
AS $$
    SELECT snowflake_internal.convert(tbls, cols, pg_catalog.concat('schema ', schema), dry_run,
                                      pg_catalog.current_setting('search_path'))
    FROM snowflake_internal.keys_of(schema)
$$;
COMMENT ON FUNCTION snowflake_convert_schema(regnamespace, boolean) IS
    'Moves the serial and identity primary keys of a schema to snowflake_next(), and returns the statements';
