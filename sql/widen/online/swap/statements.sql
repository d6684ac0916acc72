-- The statements of the swap. None of them reads a row.

-- The extended statistics that go with the old columns.
CREATE OR REPLACE FUNCTION snowflake_internal.remade_statistics(scope snowflake_internal.scoped_column[]) RETURNS SETOF oid
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT DISTINCT objid FROM unnest(scope) JOIN pg_depend
        ON (classid, refclassid, refobjid, refobjsubid) = ('pg_statistic_ext'::regclass, 'pg_class'::regclass, rel, attnum)
    WHERE is_narrow
$$;

-- Stages: 1 clears the way, 2 and 3 equip the shadows, 4 exchanges the columns, 5 to 7 the indexes,
-- and the rest put back what went with the old columns.
CREATE OR REPLACE FUNCTION snowflake_internal.swap_statements(scope snowflake_internal.scoped_column[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH remade AS MATERIALIZED (
        SELECT *, conrelid::regclass AS rel, obj_description(oid, 'pg_constraint') AS remark
        FROM snowflake_internal.remade_constraints(scope) JOIN pg_constraint ON oid = constraint_id
    ),
    list (stage, statements) AS (
        SELECT * FROM snowflake_internal.column_swaps(scope)
        UNION ALL
        SELECT * FROM snowflake_internal.index_swaps(scope)
        UNION ALL
        SELECT 1, ARRAY[format('ALTER TABLE %s DROP CONSTRAINT %I', rel, conname)] FROM remade
        UNION ALL
        SELECT 10, array_agg(statement ORDER BY oid, member, part)
        FROM remade, snowflake_internal.with_partitions(rel), unnest(snowflake_internal.readding_statements(
            oid, member, concat(CASE WHEN convalidated THEN snowflake_internal.validation_note(depth) END, remark)
        )) WITH ORDINALITY readding (statement, part)
        WHERE CASE WHEN is_split THEN has_rows ELSE depth = 0 END
        UNION ALL
        SELECT 11, snowflake_internal.comment_statements('pg_constraint', inherited.oid)
        FROM remade, snowflake_internal.with_partitions(rel) JOIN pg_constraint inherited ON inherited.conrelid = member
        WHERE depth > 0 AND (inherited.conname, inherited.contype) = (remade.conname, 'c')
        UNION ALL
        SELECT 11, pg_get_statisticsobjdef(x) || snowflake_internal.statistics_properties(x) FROM snowflake_internal.remade_statistics(scope) x
    )
    SELECT ARRAY(SELECT sql FROM list, unnest(statements) WITH ORDINALITY one (sql, place)
                 WHERE sql IS NOT NULL ORDER BY stage, statements COLLATE "C", place)
$$;
