-- Narrow columns that are named like a reference, and have no foreign key. A name doesn't tell which
-- table a column refers to, as author_id shows. So this lists them all.
CREATE OR REPLACE FUNCTION snowflake_internal.find_likely_reference(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'warning', label, format('%s has no foreign key and will not become bigint.', label),
           CASE WHEN is_plain THEN format(
                    'If it holds these IDs, first widen it with the steps of snowflake_widen_plan(%L, %L).',
                    c.oid::regclass, ARRAY[attname])
                ELSE 'If it holds these IDs, first change its type to bigint, or to an array of that.' END
    FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid,
         snowflake_internal.column_label(c.oid, attname) label,
         snowflake_internal.is_narrow_integer(atttypid) is_plain
    -- Objects below 16384 came with PostgreSQL.
    WHERE c.oid >= 16384 AND relkind IN ('r', 'p') AND relpersistence <> 't' AND attinhcount = 0
      AND (attname ~ '(_[Ii]|[a-z]I)[Dd]s?$' OR attname IN (
               SELECT attname FROM unnest(scope) WHERE is_key AND attname <> 'id'))
      AND snowflake_internal.is_narrow(atttypid)
      AND (snowflake_internal.source_of(c.oid, attnum)).kind NOT IN ('serial', 'identity')
      AND (c.oid, attnum) NOT IN (SELECT rel::oid, attnum FROM unnest(scope))
      AND NOT EXISTS (SELECT FROM pg_constraint WHERE (conrelid, contype) = (c.oid, 'f') AND attnum = ANY (conkey))
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e'))
$$;
