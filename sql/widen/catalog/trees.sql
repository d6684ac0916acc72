-- Partition trees, read from the catalogs alone: pg_partition_tree would lock each table.

CREATE OR REPLACE FUNCTION snowflake_internal.with_partitions(rel regclass) RETURNS TABLE (member regclass, depth integer, has_rows boolean)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE tree (member, depth, relkind) AS (
        SELECT oid, 0, relkind FROM pg_class WHERE oid = rel
        UNION ALL
        SELECT child.oid, depth + 1, child.relkind FROM tree, LATERAL (
            SELECT c.oid, c.relkind FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = member OFFSET 0
        ) child WHERE tree.relkind = 'p'
    )
    SELECT member, depth, relkind <> 'p' FROM tree
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.with_ancestors(rel regclass) RETURNS regclass[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce(array_agg(relid), ARRAY[rel]) FROM pg_partition_ancestors(rel)
$$;
