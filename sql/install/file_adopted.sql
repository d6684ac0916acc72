-- PostgreSQL keeps an extension from replacing a function that is not its own, but not a file.
DO $$
DECLARE
    routine regprocedure;
BEGIN
    SELECT p.oid INTO routine FROM pg_proc p, pg_namespace helpers
    WHERE pronamespace = '@extschema@'::regnamespace AND helpers.nspname = 'snowflake_internal'
      AND p.oid = ANY (current_setting('installing.routines_found')::oid[])
      AND p.ctid <> ALL (current_setting('installing.rows_found')::tid[])
      AND (snowflake_internal.version() < ARRAY[0, 1, 0]
           OR snowflake_internal.version() < ARRAY[0, 4, 0] AND proname IN ('snowflake_nextval', 'snowflake_horizon')
           OR proname ~ 'convert|widen' AND NOT current_setting('installing.had_conversion')::boolean
           OR proowner <> nspowner AND NOT (SELECT rolsuper FROM pg_roles WHERE oid = proowner));
    IF FOUND THEN
        RAISE duplicate_function USING
            MESSAGE = format('function %s already exists, and is not pg_snowflake''s', routine),
            HINT = 'Rename it, or make this file with another SCHEMA.';
    END IF;
END
$$;
