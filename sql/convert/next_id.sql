-- What would reject the next ID, or collide with it.

-- The tables in which a row with this ID could land, as the planner's pruning finds them.
CREATE OR REPLACE FUNCTION snowflake_internal.partitions_for_id(tbl regclass, col name, id bigint, path text) RETURNS regclass[]
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
    SET enable_partition_pruning = on SET constraint_exclusion = off SET row_security = off
AS $$
DECLARE
    condition text := format('%I OPERATOR(pg_catalog.=) %L::bigint', col, id);
    expression text;
    test text;
BEGIN
    IF (SELECT relkind FROM pg_class WHERE oid = tbl) <> 'p' THEN
        RETURN ARRAY[tbl];
    END IF;
    -- The planner prunes by an expression only if it is told the expression's value.
    FOR expression IN SELECT DISTINCT unnest(snowflake_internal.split_list(pg_get_expr(partexprs, partrelid)))
                      FROM pg_partitioned_table WHERE tbl IN (SELECT pg_partition_ancestors(partrelid))
    LOOP
        BEGIN
            test := format('(%s) %s', expression, coalesce('OPERATOR(pg_catalog.=) ' || quote_literal(snowflake_internal.query_value(
                format('SELECT %s FROM (SELECT %L::bigint AS %I) one', expression, id, col), path)), 'IS NULL'));
            PERFORM snowflake_internal.query_value(format('EXPLAIN SELECT FROM %s WHERE %s', tbl, test), path);
            condition := condition || ' AND ' || test;
        EXCEPTION WHEN OTHERS THEN
            -- It reads other columns too, or it rejects the ID, which is a finding of its own.
        END;
    END LOOP;
    RETURN ARRAY(
        SELECT format('%I.%I', scan ->> 'Schema', scan ->> 'Relation Name')::regclass
        FROM jsonb_path_query(snowflake_internal.query_value(format(
            'EXPLAIN (VERBOSE, FORMAT JSON) SELECT FROM %s WHERE %s', tbl, condition
        ), path)::jsonb, 'strict $.** ? (exists (@."Relation Name"))') scan);
EXCEPTION WHEN insufficient_privilege THEN
    RETURN ARRAY(SELECT relid FROM pg_partition_tree(tbl));
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.find_no_partition(scope snowflake_internal.scoped_column[], next_id bigint, path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    WITH landing AS MATERIALIZED (
        SELECT root.rel, partrelid, partstrat, partdefid, leaves
        FROM (SELECT * FROM unnest(scope) WHERE is_root AND (is_narrow OR type = 'bigint'::regtype) OFFSET 0) root,
             snowflake_internal.partitions_for_id(rel, attname, next_id, path) leaves,
             snowflake_internal.with_partitions(rel) JOIN pg_partitioned_table ON partrelid = member
        JOIN pg_attribute a ON attrelid = member
        -- A table that is partitioned by other columns may just have no partitions yet.
        WHERE a.attname = root.attname AND snowflake_internal.is_in_partition_key(member, a.attnum)
    )
    SELECT 'error', 'table ' || rel, format('%s has no partition for the next ID.', rel),
           'Add the partition.'
    FROM landing WHERE leaves = '{}'
    UNION
    SELECT 'warning', 'table ' || partdefid::regclass,
           format('The default partition %s would take every new ID.', partdefid::regclass),
           'First add a partition for them, since none can be added for rows that the default one holds.'
    FROM landing
    WHERE partstrat = 'r' AND leaves && ARRAY(SELECT member FROM snowflake_internal.with_partitions(partdefid))
      AND NOT leaves && ARRAY(SELECT member FROM snowflake_internal.with_partitions(partrelid)
                              EXCEPT SELECT member FROM snowflake_internal.with_partitions(partdefid))
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.find_rejected_id(scope snowflake_internal.scoped_column[], next_id bigint, path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    WITH reached AS MATERIALIZED (
        SELECT reached FROM (SELECT * FROM unnest(scope) WHERE is_root AND (is_narrow OR type = 'bigint'::regtype) OFFSET 0) id_column,
             unnest(snowflake_internal.partitions_for_id(rel, attname, next_id, path)) leaf,
             LATERAL (SELECT leaf UNION SELECT pg_partition_ancestors(leaf)) line (reached)
    )
    -- A policy is meant to keep some rows out, and a child table to hold only some.
    SELECT CASE WHEN NOT is_always OR NOT is_reached OR is_policy THEN 'warning'
                -- Only what reads nothing but a key is sure to meet the row that was tried.
                WHEN (rel, id_attnums || others) IN (SELECT rel, ARRAY[attnum] FROM unnest(scope) WHERE is_key) THEN 'error'
                ELSE 'guess' END,
           object,
           format('%s%s rejects the next ID%s%s.', upper(left(object, 1) COLLATE "C"), substr(object, 2),
                  CASE WHEN NOT is_always THEN ' in some rows' END, ': ' || reason),
           'Change it to take IDs of up to 19 digits, or drop it.'
    FROM snowflake_internal.id_conditions(scope) JOIN pg_class c ON c.oid = rel,
         LATERAL (SELECT rel IN (TABLE reached)) lands (is_reached),
         snowflake_internal.try_new_ids(rel, condition, id_attnums, others, next_id, path)
    WHERE is_reached OR NOT relispartition
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.find_higher_id(scope snowflake_internal.scoped_column[], next_id bigint, path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET row_security = off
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
            -- One day is the default of max_clock_rollback, beyond which snowflake_advance refuses.
            IF greatest_id > @extschema@.snowflake_max(clock_timestamp() + interval '24 hours') THEN
                RETURN NEXT ROW('error', key.label,
                    format('%s holds %s, which as an ID is more than a day in the future.', key.label, greatest_id),
                    'Set the layout that made such IDs, or give those rows lower keys.')::snowflake_internal.finding;
            -- Asked again: a dry run takes no lock, so the scan may have seen IDs of ours that are newer.
            ELSIF greatest_id >= @extschema@._snowflake_preview() THEN
                RETURN NEXT ROW('error', key.label,
                    format('%s holds %s, which is above the next ID: run snowflake_advance(%2$s) first.', key.label, greatest_id),
                    'New IDs must start above the existing ones.')::snowflake_internal.finding;
            END IF;
        EXCEPTION WHEN insufficient_privilege THEN
            RETURN NEXT ROW('error', key.label,
                format('The greatest value of %s cannot be read: %s.', key.label, SQLERRM),
                'Convert as a role that can read every row.')::snowflake_internal.finding;
        END;
    END LOOP;
END
$$;

-- What is in the way of the next ID, or why there is none. `indexed` is the scope, and the columns of
-- materialized views that hold its values.
CREATE OR REPLACE FUNCTION snowflake_internal.next_id_findings(
    scope snowflake_internal.scoped_column[], indexed snowflake_internal.scoped_column[], path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    next_id bigint;
    hint text;
BEGIN
    BEGIN
        next_id := @extschema@._snowflake_preview();
    EXCEPTION WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        RETURN QUERY SELECT 'error', 'function snowflake_next()', format('snowflake_next() would fail: %s.', SQLERRM),
                            coalesce(nullif(hint, ''), 'Fix that first.');
        RETURN;
    END;
    RETURN QUERY SELECT * FROM snowflake_internal.find_no_partition(scope, next_id, path)
           UNION SELECT * FROM snowflake_internal.find_rejected_id(indexed, next_id, path)
           UNION SELECT * FROM snowflake_internal.find_higher_id(scope, next_id, path);
END
$$;
