-- Whatever is in snowflake_internal and not on this list is conversion's, or an earlier version's.
DO $$
DECLARE
    callers_quoting CONSTANT text := current_setting('quote_all_identifiers');
BEGIN
    SET LOCAL quote_all_identifiers = off;
    EXECUTE format(
        'CREATE OR REPLACE FUNCTION snowflake_internal.core_helpers() RETURNS text[] RETURN %L::text[]',
        ARRAY(SELECT oid::regprocedure::text COLLATE "C" FROM pg_proc
              WHERE pronamespace = 'snowflake_internal'::regnamespace
                AND ctid <> ALL (current_setting('installing.rows_found')::tid[])
              ORDER BY 1));
    PERFORM set_config('quote_all_identifiers', callers_quoting, true);
END
$$;

-- Only new objects get rights. A GRANT on an older one would record the users' own grants as the
-- extension's, and dumps would then leave them out.
DO $$
DECLARE
    -- Outside an extension, a restore without privileges opens every function and closes all else.
    lacks_rights CONSTANT boolean := snowflake_internal.version() < ARRAY[0, 1, 0]
        OR NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_snowflake')
           AND has_function_privilege('public', '@extschema@.snowflake_reset(boolean)', 'EXECUTE');
    routine regprocedure;
    audience text;
BEGIN
    FOR routine, audience IN
        SELECT oid, role FROM pg_proc JOIN (VALUES
            ('snowflake_advance', NULL), ('snowflake_reset', NULL), ('snowflake_configure', NULL),
            ('_snowflake_time_stand_in', NULL), ('snowflake_check', 'pg_monitor'),
            ('_snowflake_problems', 'pg_monitor'), ('_snowflake_status', 'pg_monitor')
        ) restricted (proname, role) USING (proname)
        WHERE pronamespace = '@extschema@'::regnamespace
          AND (lacks_rights OR oid <> ALL (current_setting('installing.routines_found')::oid[]))
    LOOP
        EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', routine);
        IF audience IS NOT NULL THEN
            EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO %I', routine, audience);
        END IF;
    END LOOP;

    -- Conversion gives keys this new function, so it is as open as the one that they got before.
    IF snowflake_internal.version() < ARRAY[0, 4, 0] THEN
        IF NOT has_function_privilege('public', '@extschema@.snowflake_next()', 'EXECUTE') THEN
            REVOKE ALL ON FUNCTION @extschema@.snowflake_nextval() FROM PUBLIC;
        ELSIF NOT has_function_privilege('public', '@extschema@.snowflake_nextval()', 'EXECUTE') THEN
            GRANT EXECUTE ON FUNCTION @extschema@.snowflake_nextval() TO PUBLIC;
        END IF;
    END IF;

    IF lacks_rights THEN
        GRANT USAGE ON SCHEMA snowflake_internal TO PUBLIC;
        GRANT SELECT ON @extschema@.snowflake_status TO pg_monitor;
        -- Whoever dumps the database must read the sequences, and they tell no more than an ID does.
        GRANT SELECT ON SEQUENCE @extschema@.snowflake_mark, @extschema@.snowflake_layout_epoch,
            @extschema@.snowflake_layout_shape TO PUBLIC;
        GRANT SELECT ON ALL SEQUENCES IN SCHEMA snowflake_internal TO PUBLIC;
    END IF;
END
$$;
