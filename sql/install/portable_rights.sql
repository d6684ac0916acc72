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
