CREATE OR REPLACE FUNCTION snowflake_internal.citus_tables() RETURNS TABLE (rel regclass, distributed_by smallint)
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL THEN
        RETURN QUERY SELECT logicalrelid, substring(partkey FROM 'varattno ([0-9]+)')::smallint
                     FROM pg_dist_partition;
    END IF;
END
$$;
