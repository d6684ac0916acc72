-- What would reject the next ID, or collide with it.

-- The tables in which a row with this ID could land, as the planner's pruning finds them.
CREATE FUNCTION snowflake_internal.partitions_for_id(tbl regclass, col name, id bigint, path text) RETURNS regclass[]
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
    SET enable_partition_pruning = on SET constraint_exclusion = off SET row_security = off
AS $$
BEGIN
    IF (SELECT relkind FROM pg_class WHERE oid = tbl) <> 'p' THEN
        RETURN ARRAY[tbl];
    END IF;
    RETURN ARRAY(
        SELECT format('%I.%I', scan ->> 'Schema', scan ->> 'Relation Name')::regclass
        FROM jsonb_path_query(snowflake_internal.query_value(format(
            'EXPLAIN (VERBOSE, FORMAT JSON) SELECT FROM %s WHERE %I OPERATOR(pg_catalog.=) %L::bigint', tbl, col, id
        ), path)::jsonb, 'strict $.** ? (exists (@."Relation Name"))') scan);
EXCEPTION WHEN insufficient_privilege THEN
    RETURN ARRAY(SELECT relid FROM pg_partition_tree(tbl));
END
$$;
COMMENT ON FUNCTION snowflake_internal.partitions_for_id(regclass, name, bigint, text) IS
    'The partitions that could take an ID';

CREATE FUNCTION snowflake_internal.find_no_partition(scope snowflake_internal.scoped_column[], next_id bigint, path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'no_partition', 'error', 'table ' || rel, format('%s has no partition for the next ID.', rel),
           'Add the partition.'
    FROM unnest(scope)
    WHERE CASE WHEN is_root AND (is_narrow OR type = 'bigint'::regtype)
               THEN snowflake_internal.partitions_for_id(rel, attname, next_id, path) = '{}' END
$$;
COMMENT ON FUNCTION snowflake_internal.find_no_partition(snowflake_internal.scoped_column[], bigint, text) IS
    'Tables with no partition for the next ID';

-- What a new row of the table must get through, as conditions, with the columns that each reads.
-- What a partition or child merely inherits is left to its parent.
CREATE FUNCTION snowflake_internal.row_conditions(rel regclass)
    RETURNS TABLE (object text, condition text, columns smallint[])
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH condition (object, condition, tree) AS (
        SELECT format('check constraint %I on %s', conname, rel), pg_get_expr(conbin, rel), conbin::text
        FROM pg_constraint WHERE conrelid = rel AND contype = 'c' AND conislocal
          AND NOT snowflake_internal.is_scaffolding(rel, tableoid, oid)
        UNION ALL
        SELECT format('generated column %s.%I', rel, attname),
               format(CASE WHEN attnotnull THEN '%I IS NOT NULL' ELSE 'ROW(%I)::text IS NOT NULL' END, attname), adbin::text
        FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = rel AND attgenerated <> '' AND attinhcount = 0
        UNION ALL
        SELECT format('index %s', indexrelid::regclass), format('CASE WHEN %s THEN ROW(%s)::text IS NOT NULL END',
                   coalesce(pg_get_expr(indpred, rel), 'true'), pg_get_expr(indexprs, rel)), concat(indexprs, indpred)
        FROM pg_index WHERE indrelid = rel AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
          AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid)
        UNION ALL
        SELECT format('the partition key of %s', rel), format('ROW(%s)::text IS NOT NULL', pg_get_expr(partexprs, rel)),
               partexprs::text
        FROM pg_partitioned_table WHERE partrelid = rel AND partexprs IS NOT NULL
        UNION ALL
        SELECT format('statistics object %s.%I', stxnamespace::regnamespace, stxname),
               format('ROW(%s)::text IS NOT NULL', pg_get_expr(stxexprs, rel)), stxexprs::text
        FROM pg_statistic_ext WHERE stxrelid = rel AND stxexprs IS NOT NULL
        UNION ALL
        SELECT format('policy %I on %s', polname, rel), pg_get_expr(tree, rel), tree::text
        FROM pg_policy, LATERAL (VALUES (polqual), (polwithcheck)) trees (tree) WHERE polrelid = rel AND tree IS NOT NULL
    )
    SELECT object, condition, ARRAY(
        -- A generated column stands for the columns that it is computed from.
        SELECT DISTINCT coalesce(base[1], var[1])::smallint FROM regexp_matches(tree, ':varattno ([0-9]+)', 'g') var
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (rel, var[1]::smallint)
        LEFT JOIN regexp_matches(adbin::text, ':varattno ([0-9]+)', 'g') base ON true)
    FROM condition
$$;
COMMENT ON FUNCTION snowflake_internal.row_conditions(regclass) IS 'The expressions that a table computes for a new row';

CREATE FUNCTION snowflake_internal.find_rejected_id(scope snowflake_internal.scoped_column[], next_id bigint, path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH id_column AS (SELECT * FROM unnest(scope) WHERE is_narrow OR type = 'bigint'::regtype),
    reached AS MATERIALIZED (
        SELECT reached FROM id_column, unnest(snowflake_internal.partitions_for_id(rel, attname, next_id, path)) leaf,
             LATERAL (SELECT leaf UNION SELECT pg_partition_ancestors(leaf)) line (reached)
        WHERE is_root
    ),
    tried AS MATERIALIZED (
        SELECT rel, object, condition, id_attnums, others
        -- A row's own ID is newer than those that it refers to.
        FROM (SELECT rel, array_agg(attnum ORDER BY is_key, attnum) AS held FROM id_column GROUP BY rel) tables,
        snowflake_internal.row_conditions(rel), LATERAL (
            SELECT ARRAY(SELECT n FROM unnest(held) n WHERE n = ANY (columns)) AS id_attnums,
                   ARRAY(SELECT n FROM unnest(columns) n WHERE n <> ALL (held)) AS others
        ) split
        WHERE id_attnums <> '{}'
    )
    SELECT 'rejected_id',
           -- A policy is meant to keep some rows out, and a child table to hold only some.
           CASE WHEN verdict = 'unresolved' OR verdict = 'always' AND is_reached AND object NOT LIKE 'policy %'
                THEN 'error' ELSE 'warning' END,
           object,
           format('%s%s %s%s.', upper(left(object, 1) COLLATE "C"), substr(object, 2),
                  CASE verdict WHEN 'unresolved' THEN 'does not work on bigint' WHEN 'always' THEN 'rejects the next ID'
                               ELSE 'rejects the next ID in some rows' END, ': ' || reason),
           'Change it to take IDs of up to 19 digits, or drop it.'
    FROM tried JOIN pg_class c ON c.oid = rel, LATERAL (SELECT rel IN (TABLE reached)) lands (is_reached),
         snowflake_internal.try_new_ids(rel, condition, id_attnums, others, next_id, path)
    -- A policy that no longer parses is a broken definition.
    WHERE CASE verdict WHEN 'unresolved' THEN object NOT LIKE 'policy %'
                       ELSE verdict IS NOT NULL AND (is_reached OR NOT relispartition) END
$$;
COMMENT ON FUNCTION snowflake_internal.find_rejected_id(snowflake_internal.scoped_column[], bigint, text) IS
    'Constraints, generated columns, indexes and policies that reject the next ID';

CREATE FUNCTION snowflake_internal.find_higher_id(scope snowflake_internal.scoped_column[], next_id bigint, path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    key snowflake_internal.scoped_column;
    greatest_id bigint;
BEGIN
    FOR key IN SELECT * FROM unnest(scope)
               WHERE is_key AND is_root AND (type = 'bigint'::regtype OR is_narrow AND next_id <= 2147483647)
    LOOP
        BEGIN
            greatest_id := snowflake_internal.query_value(format('SELECT pg_catalog.max(%I) FROM %s', key.attname, key.rel), path);
            -- Asked again: a dry run takes no lock, so the scan may have seen IDs of ours that are newer.
            IF greatest_id >= @extschema@._snowflake_preview() THEN
                RETURN NEXT ROW('higher_id', 'error', key.label,
                    format('%s holds %s, which is above the next ID: run snowflake_advance(%2$s) first.', key.label, greatest_id),
                    'New IDs must start above the existing ones.')::snowflake_internal.finding;
            END IF;
        EXCEPTION WHEN insufficient_privilege THEN
            RETURN NEXT ROW('higher_id', 'error', key.label,
                format('The greatest value of %s cannot be read: %s.', key.label, SQLERRM),
                'Convert as a role that can read every row.')::snowflake_internal.finding;
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.find_higher_id(snowflake_internal.scoped_column[], bigint, text) IS
    'Keys that hold a value above the next ID';

CREATE FUNCTION snowflake_internal.preview_next_id(OUT next_id bigint, OUT failure snowflake_internal.finding)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    next_id := @extschema@._snowflake_preview();
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS failure.hint = PG_EXCEPTION_HINT;
    failure := ROW('generator', 'error', 'function snowflake_next()', format('snowflake_next() would fail: %s.', SQLERRM),
                   coalesce(nullif(failure.hint, ''), 'Mend that first.'));
END
$$;
COMMENT ON FUNCTION snowflake_internal.preview_next_id() IS 'About what the next ID would be, or why there is none';
