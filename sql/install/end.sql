-- The version of pg_snowflake that is installed.
CREATE OR REPLACE FUNCTION snowflake_internal.version() RETURNS integer[]
    RETURN string_to_array('@version@', '.')::integer[];

-- Whoever may use a public function or view must be able to run its helpers, even where default
-- privileges withhold new functions. The planner puts some of them into anyone's query.
DO $$
DECLARE
    helper regprocedure;
BEGIN
    FOR helper IN
        SELECT oid FROM pg_proc
        WHERE (pronamespace = 'snowflake_internal'::regnamespace
               OR pronamespace = '@extschema@'::regnamespace
                  AND proname ~ '^_snowflake_(bound|day_is_unbroken|lease_until|period_min|period_max|preview)$')
          AND (proacl IS NULL OR NOT has_function_privilege('public', oid, 'EXECUTE'))
    LOOP
        EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO PUBLIC', helper);
    END LOOP;
END
$$;
