-- The search_path under which a conversion runs what it prints.

-- Users' own code needs the caller's path. But widening makes PostgreSQL resolve the names in CHECKs,
-- indexes and views again, and a planted overload for bigint would win. So this is the caller's path,
-- except that pg_catalog comes first, and that a schema is left out if a stranger has overloaded one
-- of pg_catalog's names in it. The tables' owners are no strangers: their code runs in any case.
CREATE OR REPLACE FUNCTION snowflake_internal.safe_path(scope snowflake_internal.scoped_column[], callers_path text) RETURNS text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    schemas CONSTANT name[] := snowflake_internal.query_value('SELECT pg_catalog.current_schemas(true)', callers_path);
    trapped name[];
BEGIN
    SELECT array_agg(nspname) INTO trapped FROM (
        SELECT pronamespace, proowner FROM pg_proc
        WHERE proname IN (SELECT proname FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace)
        UNION
        SELECT oprnamespace, oprowner FROM pg_operator
        WHERE oprname IN (SELECT oprname FROM pg_operator WHERE oprnamespace = 'pg_catalog'::regnamespace)
    ) overload (namespace, owner)
    JOIN pg_namespace n ON n.oid = namespace JOIN pg_roles r ON r.oid = owner
    WHERE nspname = ANY (schemas) AND NOT rolsuper AND rolname <> current_user
      AND owner NOT IN (SELECT relowner FROM unnest(scope) JOIN pg_class c ON c.oid = rel WHERE is_key);
    IF trapped IS NULL AND schemas[1] = 'pg_catalog' THEN
        RETURN callers_path;
    END IF;
    RETURN array_to_string('pg_catalog'::text || ARRAY(
        SELECT quote_ident(s) FROM unnest(schemas) s WHERE s <> ALL (trapped || 'pg_catalog'::name)), ', ');
END
$$;

-- Runs a statement that makes an object again. convert/text_settings.sql gives this the settings under
-- which constants are read as they were printed.
CREATE OR REPLACE FUNCTION snowflake_internal.run_definition(statement text, path text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM snowflake_internal.run(statement, path);
END
$$;

-- Runs one statement of a conversion. `path` comes from safe_path(). A definition qualifies all that
-- is not in pg_catalog, so only an event trigger could need more of a path. A materialized view is
-- filled under the caller's own settings.
CREATE OR REPLACE FUNCTION snowflake_internal.run_in_phase(phase text, statement text, path text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF phase = 'refresh' THEN
        PERFORM snowflake_internal.run(statement, path);
    ELSIF phase = 'recreate' AND NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtenabled <> 'D') THEN
        PERFORM snowflake_internal.run_definition(statement, 'pg_catalog, pg_temp');
    ELSE
        PERFORM snowflake_internal.run_definition(statement, path);
    END IF;
END
$$;
