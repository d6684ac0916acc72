-- Default privileges must not let others move the generator.
DO $$
DECLARE
    removal text;
BEGIN
    FOR removal IN
        SELECT format('REVOKE ALL ON FUNCTION %s FROM %s', oid::regprocedure, grantee::regrole)
        FROM pg_proc, aclexplode(proacl)
        WHERE pronamespace = '@extschema@'::regnamespace AND proname IN ('snowflake_advance', 'snowflake_reset')
          AND oid <> ALL (current_setting('installing.routines_found')::oid[]) AND grantee NOT IN (proowner, 0)
    LOOP
        EXECUTE removal;
    END LOOP;
END
$$;

-- Other sessions hear of replaced functions one by one, in this order. The settings come last, since
-- old helpers can't read new ones. Version 0.3.0 had the node only in its settings, and a datacenter_id
-- of 0 when none was set.
DO $$
DECLARE
    settings snowflake_internal.settings := snowflake_internal.settings();
BEGIN
    IF snowflake_internal.version() = ARRAY[0, 3, 0] THEN
        settings.datacenter_id := nullif(settings.datacenter_id, 0);
        settings.worker_id := CASE WHEN current_setting('installing.had_node')::boolean THEN settings.worker_id END;
        PERFORM snowflake_internal.store_settings(settings, 0, snowflake_internal.this_home());
        PERFORM setval(name, snowflake_internal.own_node())
        FROM unnest('{snowflake_internal.node, snowflake_internal.last_node}'::regclass[]) name;
    END IF;
    -- This changes nothing, but counts as replacing the function, so that the script keeps it.
    ALTER FUNCTION snowflake_internal.settings() STABLE;
END
$$;
