-- What a new row of the table must get through, as conditions, with the columns that each reads. What
-- a partition or child merely inherits is left to its parent.
CREATE OR REPLACE FUNCTION snowflake_internal.row_conditions(rel regclass)
    RETURNS TABLE (object text, is_policy boolean, condition text, columns smallint[])
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH condition (object, is_policy, condition, tree) AS (
        SELECT format('check constraint %I on %s', conname, rel), false, pg_get_expr(conbin, rel), conbin::text
        FROM pg_constraint WHERE conrelid = rel AND contype = 'c' AND conislocal
          AND NOT snowflake_internal.is_scaffolding(rel, tableoid, oid)
        UNION ALL
        SELECT format('generated column %s.%I', rel, attname), false,
               format(CASE WHEN attnotnull THEN '%I IS NOT NULL' ELSE 'ROW(%I)::text IS NOT NULL' END, attname), adbin::text
        FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = rel AND attgenerated <> '' AND attinhcount = 0
        UNION ALL
        SELECT format('index %s', indexrelid::regclass), false, format('CASE WHEN %s THEN ROW(%s)::text IS NOT NULL END',
                   coalesce(pg_get_expr(indpred, rel), 'true'), pg_get_expr(indexprs, rel)), concat(indexprs, indpred)
        FROM pg_index WHERE indrelid = rel AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
          AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid)
        UNION ALL
        SELECT format('the partition key of %s', rel), false,
               format('ROW(%s)::text IS NOT NULL', pg_get_expr(partexprs, rel)), partexprs::text
        FROM pg_partitioned_table WHERE partrelid = rel AND partexprs IS NOT NULL
        UNION ALL
        SELECT format('statistics object %s.%I', stxnamespace::regnamespace, stxname), false,
               format('ROW(%s)::text IS NOT NULL', pg_get_expr(stxexprs, rel)), stxexprs::text
        FROM pg_statistic_ext WHERE stxrelid = rel AND stxexprs IS NOT NULL
        UNION ALL
        SELECT format('policy %I on %s', polname, rel), true, pg_get_expr(tree, rel), tree::text
        FROM pg_policy, LATERAL (VALUES (polqual), (polwithcheck)) trees (tree) WHERE polrelid = rel AND tree IS NOT NULL
    )
    SELECT object, is_policy, condition, ARRAY(
        -- A generated column stands for the columns that it is computed from.
        SELECT DISTINCT coalesce(base[1], var[1])::smallint FROM regexp_matches(tree, ':varattno ([0-9]+)', 'g') var
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (rel, var[1]::smallint)
        LEFT JOIN regexp_matches(adbin::text, ':varattno ([0-9]+)', 'g') base ON true)
    FROM condition
$$;

-- The expressions that tables compute from an ID. `id_attnums` are the scope's columns that a
-- condition reads, and `others` the rest.
CREATE OR REPLACE FUNCTION snowflake_internal.id_conditions(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (rel regclass, object text, is_policy boolean, condition text, id_attnums smallint[], others smallint[])
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT rel, object, is_policy, condition, ARRAY(SELECT n FROM unnest(held) n WHERE n = ANY (columns)),
           ARRAY(SELECT n FROM unnest(columns) n WHERE n <> ALL (held))
    -- A row's own ID is newer than those that it refers to.
    FROM (SELECT rel, array_agg(attnum ORDER BY is_key, attnum) AS held FROM unnest(scope)
          WHERE is_narrow OR type = 'bigint'::regtype GROUP BY rel) tables, snowflake_internal.row_conditions(rel)
    WHERE held && columns
$$;

-- Constraints, generated columns and indexes that cannot be made on bigint.
CREATE OR REPLACE FUNCTION snowflake_internal.find_broken_expression(scope snowflake_internal.scoped_column[], path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'error', object,
           format('%s%s does not work on bigint: %s.',
                  upper(left(object, 1) COLLATE "C"), substr(object, 2), substr(wide, 8)),
           'Change it to take IDs of up to 19 digits, or drop it.'
    -- Policies are left to find_broken_definition().
    FROM (SELECT * FROM snowflake_internal.id_conditions(scope)
          WHERE NOT is_policy AND rel IN (SELECT rel FROM unnest(scope) WHERE is_narrow) OFFSET 0) conditions,
         format('SELECT (%s) IS NULL FROM ', condition) query,
         snowflake_internal.try_query(
             query || snowflake_internal.made_up_row(rel, id_attnums, others, 1, true, 'plain'), path) wide
    -- Class 42 has the errors of a statement that can't be parsed or resolved.
    WHERE CASE WHEN wide LIKE '42%' THEN snowflake_internal.try_query(
              query || snowflake_internal.made_up_row(rel, id_attnums, others, 1, false, 'plain'), path) NOT LIKE '42%' END
$$;
