-- A routine that is replaced keeps its OID and gets a new row. From that, the end of the script tells
-- which routines it created, replaced and left alone.
DO $$
BEGIN
    PERFORM set_config('installing.routines_found', array_agg(oid)::text, true),
            set_config('installing.rows_found', array_agg(ctid)::text, true),
            set_config('installing.had_conversion', (to_regproc('snowflake_internal.convert_step') IS NOT NULL)::text, true)
    FROM pg_proc WHERE pronamespace IN ('snowflake_internal'::regnamespace, '@extschema@'::regnamespace);
END
$$;
