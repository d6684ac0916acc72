CREATE OR REPLACE FUNCTION snowflake_internal.drop_helpers_except(kept text[]) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT
    SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
DECLARE
    unwanted text;
BEGIN
    SELECT string_agg(oid::regprocedure::text, ', ') INTO unwanted FROM pg_proc p
    WHERE pronamespace = 'snowflake_internal'::regnamespace
      AND proname NOT IN ('version', 'core_helpers', 'drop_helpers_except')
      AND oid::regprocedure::text <> ALL (kept);
    IF unwanted IS NOT NULL THEN
        EXECUTE 'DROP ROUTINE ' || unwanted;
    END IF;

    SELECT string_agg(reltype::regtype::text, ', ') INTO unwanted FROM pg_class
    WHERE relnamespace = 'snowflake_internal'::regnamespace AND relkind = 'c' AND NOT EXISTS (
        SELECT FROM pg_depend WHERE (refclassid, refobjid, deptype) = ('pg_type'::regclass, reltype, 'n'));
    IF unwanted IS NOT NULL THEN
        EXECUTE 'DROP TYPE ' || unwanted;
    END IF;
END
$$;

-- Replacing a helper would keep the comment that 0.3.0 gave it.
DO $$
DECLARE
    helper regprocedure;
BEGIN
    FOR helper IN
        SELECT oid FROM pg_proc WHERE pronamespace = 'snowflake_internal'::regnamespace
        AND proname <> 'settings' AND snowflake_internal.version() = ARRAY[0, 3, 0]
    LOOP
        EXECUTE format('COMMENT ON ROUTINE %s IS NULL', helper);
    END LOOP;
END
$$;
