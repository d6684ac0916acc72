CREATE OR REPLACE FUNCTION snowflake_internal.announce_online(scope snowflake_internal.scoped_column[]) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    it record;
BEGIN
    -- Each row gets a second version, with entries in every index and 8 more bytes a shadow. A twin is
    -- taken to be half as large again as its original.
    FOR it IN
        SELECT coalesce(pg_partition_root(rel), rel) AS root, sum(bytes) AS bytes FROM (
            SELECT rel, pg_relation_size(rel) + pg_indexes_size(rel) + 8 * count(*) * greatest(min(reltuples), 0)::bigint
            FROM snowflake_internal.shadows(scope) JOIN pg_class c ON c.oid = rel WHERE NOT is_proved GROUP BY rel
            UNION ALL
            SELECT rel, pg_relation_size(original) * 3 / 2 FROM snowflake_internal.twin_indexes(scope) WHERE NOT is_built
        ) needs (rel, bytes) GROUP BY 1 ORDER BY 1
    LOOP
        RAISE NOTICE '% needs up to about % more space, and at least as much WAL', it.root, pg_size_pretty(it.bytes);
    END LOOP;
END
$$;
