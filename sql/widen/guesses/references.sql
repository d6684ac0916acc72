-- Columns that seem to refer to a key, though no foreign key says so.

-- Words joined by "_", and cut so that a singular and its plural come out the same.
CREATE OR REPLACE FUNCTION snowflake_internal.stem_of(identifier text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    SELECT regexp_replace(replace(snowflake_internal.folded(
        regexp_replace(identifier COLLATE "C", '([a-z])([A-Z])', '\1_\2', 'g')), 'people', 'person'), '(.)[eisy0-9]*$', '\1')
$$;
COMMENT ON FUNCTION snowflake_internal.stem_of(text) IS 'A name, in the form in which tables and references are compared';

CREATE OR REPLACE FUNCTION snowflake_internal.find_likely_reference(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH users_table AS MATERIALIZED (
        SELECT c.oid AS rel, relnamespace, snowflake_internal.stem_of(relname) AS stem FROM pg_class c
        -- Objects below 16384 came with PostgreSQL.
        WHERE c.oid >= 16384 AND relkind IN ('r', 'p') AND relpersistence <> 't' AND NOT relispartition
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e'))
    ),
    key AS MATERIALIZED (
        SELECT rel, label, stem, snowflake_internal.folded(attname) AS name
        FROM unnest(scope) JOIN users_table USING (rel) WHERE is_key AND is_root
    ),
    loose AS MATERIALIZED (
        SELECT rel, relnamespace, attname, atttypid, name,
               -- It is users who do things, as in deleted_by_id.
               snowflake_internal.stem_of(regexp_replace(prefix, '_by$', '_user')) AS stem, prefix
        FROM users_table JOIN pg_attribute a ON attrelid = rel, snowflake_internal.folded(attname) name,
             substring(attname::text FROM '^(.*[^_])_?[Ii][Dd]s?$') prefix
        WHERE attnum > 0 AND attinhcount = 0 AND atttypid = ANY (ARRAY(
                  SELECT oid FROM pg_type WHERE ARRAY[oid, typbasetype] && '{smallint,integer,smallint[],integer[]}'::regtype[]::oid[]))
          AND (rel, attnum) NOT IN (SELECT rel::oid, attnum FROM unnest(scope))
          AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = rel AND contype = 'f' AND attnum = ANY (conkey))
    ),
    likely (rel, attname, atttypid, rank, why) AS (
        SELECT l.rel, attname, atttypid, abs(length(l.stem) - length(k.stem)), format('by its name, it refers to %s', label)
        FROM loose l, key k
        WHERE (k.name <> 'id' AND right('_' || l.name, length(k.name) + 1) = '_' || k.name
               OR l.stem = 'parent' AND l.rel = k.rel
               -- Either may have more words in front, as parent_topic_id and Django's blog_post do.
               OR right('_' || l.stem, length(k.stem) + 1) = '_' || k.stem OR right(k.stem, length(l.stem) + 1) = '_' || l.stem)
          -- Unless another table has just that name.
          AND (l.stem IS NULL OR (l.relnamespace, l.stem) IN (SELECT relnamespace, stem FROM users_table WHERE rel IN (SELECT rel FROM key))
               OR (l.relnamespace, l.stem) NOT IN (SELECT relnamespace, stem FROM users_table))
        UNION ALL
        SELECT rel, l.attname, l.atttypid, NULL, format('with %I beside it, it may refer to any table', a.attname)
        FROM loose l JOIN pg_attribute a ON attrelid = rel
        WHERE prefix IS NOT NULL AND replace(snowflake_internal.folded(a.attname), '_', '') IN (
            replace(snowflake_internal.folded(prefix), '_', '') || 'type', CASE name WHEN 'object_id' THEN 'contenttypeid' END)
    )
    SELECT 'likely_reference', 'warning', label, format('%s has no foreign key and stays narrow, but %s.', label, why),
           CASE WHEN is_plain THEN format('If so, first widen it with the steps of snowflake_widen_plan(%L, %L).', rel::regclass,
                    array_agg(attname) FILTER (WHERE is_plain)
                        OVER (PARTITION BY rel ORDER BY attname ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING))
                ELSE 'If so, first change its type to bigint, or to an array of that.' END
    FROM (SELECT DISTINCT ON (rel, attname) *, atttypid IN ('smallint'::regtype, 'integer'::regtype) AS is_plain
          FROM likely ORDER BY rel, attname, rank, why) best, snowflake_internal.column_label(rel, attname) label
$$;
COMMENT ON FUNCTION snowflake_internal.find_likely_reference(snowflake_internal.scoped_column[]) IS
    'Narrow columns that are named like a reference to a key';
