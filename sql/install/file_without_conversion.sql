-- What the core file does about conversion, which has a file of its own.

-- Those that users and their saved plans call.
CREATE OR REPLACE FUNCTION snowflake_internal.conversion_routines() RETURNS SETOF regprocedure
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT oid::regprocedure FROM pg_proc
    WHERE (pronamespace = '@extschema@'::regnamespace
           AND proname ~ '^snowflake_(convert|convert_check|convert_plan|convert_schema|widen_plan)$'
           OR pronamespace = 'snowflake_internal'::regnamespace AND proname ~ '^(convert|widen|run)_step$')
      -- Without conversion's helpers, a function of such a name is the user's.
      AND to_regproc('snowflake_internal.convert_step') IS NOT NULL
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.drop_conversion() RETURNS void
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    routine regprocedure;
BEGIN
    FOR routine IN SELECT snowflake_internal.conversion_routines() LOOP
        EXECUTE format('DROP ROUTINE %s', routine);
    END LOOP;
    PERFORM snowflake_internal.drop_helpers_except(snowflake_internal.core_helpers());
END
$$;
COMMENT ON FUNCTION snowflake_internal.drop_conversion() IS 'Removes what pg_snowflake_convert.sql installed';
