-- Plants a rival for every function, operator and type that the extension's scripts mention.
-- A rival with the very same arguments wins if its schema comes first in the search_path. One with
-- similar arguments wins from anywhere in the path, if it fits a call better than the real one.
SET search_path = pg_catalog, pg_temp;

CREATE TYPE public.bait AS ENUM ();
CREATE FUNCTION public.spring() RETURNS boolean LANGUAGE plpgsql
    AS $$ BEGIN RAISE LOG 'a trap ran'; RAISE 'trapped'; END $$;

DO $$
DECLARE
    body CONSTANT text := 'LANGUAGE plpgsql AS ''BEGIN PERFORM public.spring(); END''';
    words CONSTANT text[] := ARRAY(
        SELECT DISTINCT lower(word[1]) FROM regexp_matches(current_setting('traps.scripts'), '\w+', 'g') word);
    called CONSTANT text[] := ARRAY(
        SELECT DISTINCT lower(word[1]) FROM regexp_matches(current_setting('traps.scripts'), '(\w+)\(', 'g') word);
    common CONSTANT regtype[] := '{text, name, varchar, "\"char\"", smallint, integer, bigint, numeric, float8,
        oid, regclass, boolean, timestamptz, interval, tstzrange, text[], name[], oid[], smallint[]}';
    it record;
BEGIN
    -- Each argument in turn becomes each type that can arrive there by an implicit cast.
    FOR it IN
        WITH genuine AS (
            SELECT proname, ARRAY(SELECT unnest(proargtypes)::regtype) AS types FROM pg_proc
            WHERE proname = ANY (called) AND pronamespace IN ('pg_catalog'::regnamespace, 'public'::regnamespace)
        )
        SELECT proname, types FROM genuine
        UNION
        SELECT proname, types[:position - 1] || rival || types[position + 1:]
        FROM genuine, unnest(types) WITH ORDINALITY arguments (type, position), unnest(common) rival
        WHERE type::text ~ '^"?any' OR (rival, type) IN (SELECT castsource, casttarget FROM pg_cast WHERE castcontext = 'i')
        UNION
        SELECT proname, array_fill('text'::regtype, ARRAY[count]) FROM genuine, generate_series(2, 5) count
        WHERE proname IN ('format', 'concat', 'concat_ws')
        UNION
        SELECT proname, ARRAY['text'::regtype, rival] FROM genuine, unnest(common || '{regnamespace, regrole}') rival
        WHERE proname IN ('format', 'concat', 'concat_ws')
    LOOP
        BEGIN
            EXECUTE format('CREATE FUNCTION public.%I(%s) RETURNS boolean %s', it.proname, array_to_string(it.types, ', '), body);
        -- PL/pgSQL can't take some types, and our own signatures are taken.
        EXCEPTION WHEN feature_not_supported OR invalid_function_definition OR duplicate_function THEN NULL;
        END;
    END LOOP;

    FOR it IN SELECT a, b FROM unnest(common) a, unnest(common) b LOOP
        EXECUTE format('CREATE FUNCTION public.operate(%s, %s) RETURNS boolean %s', it.a, it.b, body);
        EXECUTE (SELECT string_agg(format('CREATE OPERATOR public.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = public.operate)',
                                          operator, it.a, it.b), ';')
                 FROM unnest('{=, <>, <, <=, >, >=, ||, +, -, *, /, ~, ~~, @>, &&}'::text[]) operator);
    END LOOP;

    -- A role may make casts only to and from a type of its own.
    FOR it IN SELECT type, position FROM unnest(common) WITH ORDINALITY types (type, position) LOOP
        EXECUTE format('CREATE FUNCTION public.to_bait(%1$s) RETURNS public.bait %3$s;
                        CREATE FUNCTION public.from_bait_%2$s(public.bait) RETURNS %1$s %3$s;
                        CREATE CAST (%1$s AS public.bait) WITH FUNCTION public.to_bait(%1$s) AS IMPLICIT;
                        CREATE CAST (public.bait AS %1$s) WITH FUNCTION public.from_bait_%2$s AS IMPLICIT',
                       it.type, it.position, body);
    END LOOP;

    -- A cast to a type's bare name runs the check of a domain that hides it.
    FOR it IN SELECT typname FROM pg_type
              WHERE typname = ANY (words) AND typnamespace = 'pg_catalog'::regnamespace AND typtype IN ('b', 'r')
                AND typname !~ '^_' LOOP
        EXECUTE format('CREATE DOMAIN public.%1$I AS pg_catalog.%1$I CHECK (public.spring())', it.typname);
    END LOOP;
    FOR it IN SELECT relname FROM pg_class WHERE relname = ANY (words) AND relnamespace = 'pg_catalog'::regnamespace LOOP
        EXECUTE format('CREATE VIEW public.%I AS SELECT WHERE public.spring()', it.relname);
    END LOOP;
END
$$;
