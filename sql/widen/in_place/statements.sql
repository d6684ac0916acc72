-- Widening columns by rewriting their tables.

-- Widening rebuilds the column's indexes. PostgreSQL won't remake the foreign keys on one that only
-- includes the column, or that is a partition of another.
CREATE OR REPLACE FUNCTION snowflake_internal.foreign_keys_in_the_way(scope snowflake_internal.scoped_column[]) RETURNS SETOF oid
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT DISTINCT k.oid
    FROM unnest(scope) JOIN pg_index ON indrelid = rel AND attnum = ANY (indkey) JOIN pg_constraint k ON conindid = indexrelid
    WHERE is_narrow AND contype = 'f' AND conparentid = 0
      AND (attnum <> ALL (confkey) OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid))
$$;

-- The phases are those of dependant_statements(), and: widen, restore and analyze. `place` orders the
-- statements of one phase.
CREATE OR REPLACE FUNCTION snowflake_internal.widening_statements(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (phase text, place integer, sql text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT phase, step, sql FROM snowflake_internal.dependant_statements(scope)
    UNION
    SELECT remade.* FROM snowflake_internal.foreign_keys_in_the_way(scope) fk JOIN pg_constraint k ON k.oid = fk,
    LATERAL (
        VALUES ('drop', 0, format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)),
               ('recreate', -1, format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(fk)))
        UNION ALL
        SELECT 'recreate', 0, unnest(snowflake_internal.comment_statements('pg_constraint', fk))
    ) remade
    UNION
    SELECT 'recreate', 0, unnest(snowflake_internal.constraint_trigger_statements(snowflake_internal.relations_to_lock(scope)))
    WHERE EXISTS (SELECT FROM unnest(scope) WHERE is_narrow)
    UNION
    -- One statement a table, so that it is rewritten once.
    SELECT 'widen', 0, format('ALTER TABLE %s %s', rel, string_agg(
               format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
    FROM unnest(scope) WHERE is_narrow AND is_root GROUP BY rel
    UNION
    SELECT 'restore', place::integer, sql
    FROM unnest(snowflake_internal.restoring_statements(scope)) WITH ORDINALITY restoring (sql, place)
    UNION
    -- Analyzing a partitioned table covers its partitions.
    SELECT 'analyze', 0, format('ANALYZE %s', rel)
    FROM unnest(scope) JOIN pg_class c ON c.oid = rel WHERE is_narrow AND NOT relispartition
      AND rel NOT IN (SELECT rel FROM snowflake_internal.citus_tables())
$$;

-- What to pass to lock_all(), in the order in which an application's statement locks them. It leaves
-- out what the caller may not lock, so that the findings can name it.
CREATE OR REPLACE FUNCTION snowflake_internal.relations_to_lock(scope snowflake_internal.scoped_column[]) RETURNS regclass[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT c.oid::regclass FROM (
            SELECT rel, -place FROM snowflake_internal.dependants(scope) WHERE kind LIKE '%view'
            UNION ALL
            SELECT rel, CASE WHEN is_key THEN 1 ELSE 2 END FROM unnest(scope) WHERE is_key OR is_narrow
            UNION ALL
            SELECT rel, 3 FROM snowflake_internal.dependants(scope)
            UNION ALL
            -- Widening a column recreates its foreign keys, which locks the tables at both ends.
            SELECT unnest(ARRAY[conrelid, confrelid]), 3
            FROM snowflake_internal.users_of_narrow(scope) JOIN pg_constraint k ON k.oid = objid
            WHERE classid = 'pg_constraint'::regclass AND contype = 'f'
            UNION ALL
            SELECT conrelid, 3 FROM pg_constraint WHERE oid IN (SELECT snowflake_internal.foreign_keys_in_the_way(scope))
            UNION ALL
            SELECT seq, 4 FROM snowflake_internal.key_sources(scope)
        ) needed (rel, place) JOIN pg_class c ON c.oid = rel
        WHERE has_schema_privilege(relnamespace, 'USAGE') AND NOT pg_is_other_temp_schema(relnamespace)
          AND (pg_has_role(relowner, 'USAGE') OR relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'UPDATE'))
        GROUP BY c.oid ORDER BY min(place), c.oid)
$$;
