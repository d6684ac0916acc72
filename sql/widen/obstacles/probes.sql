-- Trying a table's expressions on made-up rows, with old IDs and with new.

-- Runs a query of one boolean, and gives 'passes', 'fails', or an error as 'SQLSTATE: message'. It
-- runs users' code, so it is read-only and always rolled back.
CREATE OR REPLACE FUNCTION snowflake_internal.try_query(query text, path text, OUT result text)
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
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

-- An expression's value as a column of this type would take it. A cast would cut a long string short.
CREATE OR REPLACE FUNCTION snowflake_internal.as_stored(expression text, type oid, typmod integer) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format(CASE WHEN typcategory IN ('S', 'V') OR typcategory = 'A' AND typmod >= 0
                       THEN '(SELECT v FROM pg_catalog.json_to_record(pg_catalog.json_build_object(''v'', %s)) r (v %s))'
                       ELSE '(%s)::%s' END, expression, format_type(type, typmod))
    FROM pg_type WHERE oid = type
$$;

-- A FROM item with one row of the table. The columns `id_attnums` take rising values from `first_id`,
-- as bigint if `is_wide`. The columns `others` are filled in one of these ways:
--   defaults: their default, or else NULL if they may be, or else as in plain;
--   plain: a small value of their type;
--   other: another value, which in a bigint or numeric column exceeds the IDs;
--   stored: from a row of the table, if it has one.
CREATE OR REPLACE FUNCTION snowflake_internal.made_up_row(
    rel regclass, id_attnums smallint[], others smallint[], first_id bigint, is_wide boolean, filling text)
    RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('(SELECT *%s FROM (SELECT %s%s) given) %I',
        string_agg(format(', %s AS %I', snowflake_internal.as_stored(expression, atttypid, atttypmod), attname), '')
            FILTER (WHERE attgenerated <> ''),
        string_agg(format('(%s)::%s AS %I', CASE
            WHEN attnum = ANY (id_attnums) THEN (first_id + array_position(id_attnums, attnum) - 1)::text
            WHEN attnum <> ALL (others) THEN 'NULL'
            WHEN filling = 'stored' THEN quote_ident(attname)
            WHEN filling = 'defaults' AND (atthasdef OR NOT attnotnull) THEN coalesce(expression, 'NULL')
            WHEN filling = 'other' AND type IN ('bigint', 'numeric') THEN (first_id + 1000)::text
            WHEN filling = 'other' AND typcategory IN ('N', 'S') THEN '7'
            ELSE CASE typcategory
                WHEN 'N' THEN '1' WHEN 'S' THEN '''a''' WHEN 'B' THEN (filling <> 'other')::text
                WHEN 'D' THEN 'pg_catalog.now()' WHEN 'T' THEN '''1 day''' WHEN 'A' THEN '''{}'''
                WHEN 'E' THEN format('pg_catalog.enum_%s(NULL::%s)',
                                     CASE filling WHEN 'other' THEN 'last' ELSE 'first' END, type)
                ELSE 'NULL' END END,
            CASE WHEN is_wide AND attnum = ANY (id_attnums) THEN 'bigint' ELSE type END, attname), ', ')
            FILTER (WHERE attgenerated = ''),
        CASE filling WHEN 'stored' THEN format(' FROM %s LIMIT 1', rel) END,
        (SELECT relname FROM pg_class WHERE oid = rel))
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
         format_type(atttypid, atttypmod) type, pg_get_expr(adbin, adrelid) expression
    WHERE attrelid = rel AND attnum > 0
$$;

-- Gives no row, unless some made-up row passes the condition with a small ID and fails it with the
-- next one. `is_always` is true if no row passes with the next ID. `reason` is the error, if there was
-- one.
CREATE OR REPLACE FUNCTION snowflake_internal.try_new_ids(
    rel regclass, condition text, id_attnums smallint[], others smallint[], next_id bigint, path text)
    RETURNS TABLE (is_always boolean, reason text)
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    WITH trial AS MATERIALIZED (
        SELECT filling, query, snowflake_internal.try_query(query || snowflake_internal.made_up_row(
                   rel, id_attnums, others, next_id, true, filling), path) AS result
        FROM unnest(CASE others WHEN '{}' THEN '{plain}' ELSE '{defaults,plain,other,stored}'::text[] END) filling,
             format('SELECT (%s) IS NOT FALSE FROM ', condition) query
    ),
    -- The old IDs may start above 1, as with CHECK (id BETWEEN 1000 AND 9999).
    small (id) AS (
        SELECT 1 UNION SELECT number[1]::integer + step
        FROM regexp_matches(condition, '[ (]([1-9][0-9]{0,8})[ ,)]', 'g') number, generate_series(0, 1) step
    )
    SELECT 'passes' NOT IN (SELECT result FROM trial), nullif(substr(result, 8), '') FROM trial
    -- An error of class 42 is left to find_broken_expression().
    WHERE CASE WHEN result !~ '^(passes|42|$)' THEN EXISTS (
              SELECT FROM small WHERE 'passes' = snowflake_internal.try_query(
                  query || snowflake_internal.made_up_row(rel, id_attnums, others, id, false, filling), path)) END
    LIMIT 1
$$;
