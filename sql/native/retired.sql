-- The names of 0.1.0's helpers. After GRANT or REVOKE ... ON ALL FUNCTIONS, a dump made with 0.1.0
-- names each of them, and could not be restored if they were gone.
DO $$
DECLARE
    helper pg_catalog.text;
BEGIN
    FOREACH helper IN ARRAY ARRAY[
        '_snowflake_announce(regclass, name)', '_snowflake_check_rejects(oid, name, bigint)',
        '_snowflake_column(regclass, name)', '_snowflake_destinations(regclass, name, bigint)',
        '_snowflake_partition_ranges(regclass)', '_snowflake_schema_blockers(regclass, name)',
        '_snowflake_scope(regclass, name)', '_snowflake_slices(text, timestamptz, timestamptz, interval)',
        '_snowflake_sources(regclass, name)', '_snowflake_statements(regclass, name)',
        '_snowflake_value_blockers(regclass, name)']
    LOOP
        EXECUTE pg_catalog.format($create$
            CREATE FUNCTION %1$s RETURNS void LANGUAGE plpgsql AS $body$
                BEGIN RAISE feature_not_supported USING MESSAGE = 'this helper of pg_snowflake 0.1.0 is retired'; END
            $body$;
            COMMENT ON FUNCTION %1$s IS 'Internal: unused, but old dumps may grant rights on it'
        $create$, helper);
    END LOOP;
END
$$;
