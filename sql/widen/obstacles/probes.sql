-- Trying a table's expressions on made-up rows, with old IDs and with new.

-- 'passes', 'fails', or an error as 'SQLSTATE: message'. It runs users' code, so it is read-only and
-- always rolled back.
CREATE OR REPLACE FUNCTION snowflake_internal.try_query(query text, path text, OUT result text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    SET LOCAL transaction_read_only = on;
    SET LOCAL client_min_messages = error;
    result := CASE snowflake_internal.query_value(query, path) WHEN 'false' THEN 'fails' WHEN 'true' THEN 'passes' ELSE '' END;
    RAISE transaction_rollback;
EXCEPTION WHEN OTHERS OR assert_failure THEN
    result := coalesce(result, format('%s: %s', SQLSTATE, translate(SQLERRM, chr(10), ' ')));
END
$$;
COMMENT ON FUNCTION snowflake_internal.try_query(text, text) IS 'What comes of a query of one boolean';

-- An expression's value as a column of this type would take it. A cast would cut a long string short.
CREATE OR REPLACE FUNCTION snowflake_internal.as_stored(expression text, type oid, typmod integer) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format(CASE WHEN typcategory IN ('S', 'V') OR typcategory = 'A' AND typmod >= 0
                       THEN '(SELECT v FROM pg_catalog.json_to_record(pg_catalog.json_build_object(''v'', %s)) r (v %s))'
                       ELSE '(%s)::%s' END, expression, format_type(type, typmod))
    FROM pg_type WHERE oid = type
$$;
COMMENT ON FUNCTION snowflake_internal.as_stored(text, oid, integer) IS 'An expression, assigned to a type';

CREATE OR REPLACE FUNCTION snowflake_internal.has_steady_default(rel regclass, attnum smallint) RETURNS boolean
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT EXISTS (SELECT FROM pg_attrdef WHERE (adrelid, adnum) = (rel, attnum) AND NOT EXISTS (
        SELECT FROM regexp_matches(adbin::text, ':funcid ([0-9]+)', 'g') called
        JOIN pg_proc p ON p.oid = called[1]::oid WHERE provolatile = 'v'))
$$;
COMMENT ON FUNCTION snowflake_internal.has_steady_default(regclass, smallint) IS 'Whether a column has a default that is not volatile';

-- A FROM item with one row of the table. The columns `id_attnums` take rising values from `first_id`, as
-- bigint if `is_wide`. The others are filled in one of these ways:
--   defaults: their default, or else NULL if they may be, or else as in plain;
--   plain: some small value of their type;
--   other: another such value;
--   large: as in plain, but bigint and numeric columns without a default exceed the IDs;
--   stored: from a row of the table, if it has one.
CREATE OR REPLACE FUNCTION snowflake_internal.made_up_row(rel regclass, id_attnums smallint[], first_id bigint, is_wide boolean,
                                               filling text) RETURNS text
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('(SELECT *%s FROM (SELECT %s%s) given) %I',
        string_agg(format(', %s AS %I', snowflake_internal.as_stored(expression, atttypid, atttypmod), attname), '')
            FILTER (WHERE attgenerated <> ''),
        string_agg(format('%s AS %I', CASE
            WHEN attnum = ANY (id_attnums) THEN format('%L::%s', first_id + array_position(id_attnums, attnum) - 1,
                                                    CASE WHEN is_wide THEN 'bigint' ELSE type END)
            WHEN filling = 'stored' THEN quote_ident(attname)
            WHEN filling IN ('defaults', 'large') AND snowflake_internal.has_steady_default(rel, attnum)
                THEN format('(%s)::%s', expression, type)
            WHEN filling = 'other' AND typcategory IN ('N', 'S', 'B', 'E') THEN format('(%s)::%s', CASE typcategory
                WHEN 'B' THEN 'false' WHEN 'E' THEN format('pg_catalog.enum_last(NULL::%s)', type) ELSE '''7''' END, type)
            WHEN filling = 'large' AND atttypid IN ('bigint'::regtype, 'numeric'::regtype)
                THEN format('%L::%s', first_id + 1000, atttypid::regtype)
            ELSE format('(%s)::%s', CASE WHEN filling = 'defaults' AND NOT attnotnull THEN 'NULL' ELSE CASE typcategory
                WHEN 'N' THEN '1' WHEN 'S' THEN '''a''' WHEN 'B' THEN 'true' WHEN 'D' THEN 'pg_catalog.now()'
                WHEN 'T' THEN '''1 day''' WHEN 'A' THEN '''{}''' WHEN 'E' THEN format('pg_catalog.enum_first(NULL::%s)', type)
                ELSE 'NULL' END END, type) END, attname), ', ') FILTER (WHERE attgenerated = ''),
        CASE filling WHEN 'stored' THEN format(' FROM %s LIMIT 1', rel) END,
        (SELECT relname FROM pg_class WHERE oid = rel))
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
         format_type(atttypid, atttypmod) type, pg_get_expr(adbin, adrelid) expression
    WHERE attrelid = rel AND attnum > 0
$$;
COMMENT ON FUNCTION snowflake_internal.made_up_row(regclass, smallint[], bigint, boolean, text) IS
    'A row on which to try an expression';

-- Whether a condition on a table's rows stops holding when `id_attnums` get new IDs. A row counts only if
-- it passes with old ones, so that a failure for any other reason is no obstacle. `verdict` is
--   unresolved: it no longer parses;
--   always: it rejects the row of defaults, or every row;
--   sometimes; or NULL for never.
-- `others` are the other columns that it reads.
CREATE OR REPLACE FUNCTION snowflake_internal.try_new_ids(rel regclass, condition text, id_attnums smallint[], others smallint[],
                                               next_id bigint, path text, OUT verdict text, OUT reason text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    query CONSTANT text := format('SELECT (%s) IS NOT FALSE FROM ', condition);
    needs_values CONSTANT boolean := EXISTS (
        SELECT FROM pg_attribute WHERE attrelid = rel AND attnum = ANY (others) AND attnotnull
          AND NOT snowflake_internal.has_steady_default(rel, attnum));
    filling text;
    with_new text;
    with_old text;
    has_passed boolean := false;
BEGIN
    FOREACH filling IN ARRAY CASE others WHEN '{}' THEN '{defaults}'::text[] ELSE '{defaults,plain,large,stored}' END LOOP
        with_new := snowflake_internal.try_query(
            query || snowflake_internal.made_up_row(rel, id_attnums, next_id, true, filling), path);
        has_passed := has_passed OR with_new = 'passes';
        CONTINUE WHEN with_new IN ('passes', '');
        with_old := snowflake_internal.try_query(
            query || snowflake_internal.made_up_row(rel, id_attnums, 1, false, filling), path);
        IF with_new LIKE '42%' AND with_old NOT LIKE '42%' AND snowflake_internal.try_query(
               query || snowflake_internal.made_up_row(rel, id_attnums, 1, true, filling), path) = with_new THEN
            SELECT 'unresolved', substr(with_new, 8) INTO verdict, reason;
            RETURN;
        END IF;
        -- The old IDs may have started above 1, and NULL stands for any of them.
        CONTINUE WHEN NOT (with_old = 'passes' OR with_new LIKE '22%' AND with_old = 'fails'
            OR cardinality(id_attnums) = 1 AND with_old = 'fails' AND (others = '{}' OR 'passes' = snowflake_internal.try_query(
                   query || snowflake_internal.made_up_row(rel, id_attnums, NULL, false, filling), path)));
        SELECT 'sometimes', nullif(substr(with_new, 8), '') INTO verdict, reason;
        IF filling = 'defaults' AND NOT needs_values THEN
            verdict := 'always';
            RETURN;
        END IF;
    END LOOP;
    IF verdict IS NOT NULL AND NOT has_passed AND 'passes' <> snowflake_internal.try_query(
           query || snowflake_internal.made_up_row(rel, id_attnums, next_id, true, 'other'), path) THEN
        verdict := 'always';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.try_new_ids(regclass, text, smallint[], smallint[], bigint, text) IS
    'Whether a condition rejects new IDs';
