-- The part of snowflake_check() that looks at partitioned tables.

CREATE OR REPLACE FUNCTION snowflake_internal.tables_sliced_for(id bigint) RETURNS SETOF regclass
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT c.oid
    FROM pg_partitioned_table p JOIN pg_class c ON c.oid = p.partrelid,
         snowflake_internal.partition_key(c.oid) key
    WHERE c.relpersistence <> 't'
      -- Found by its dependency, because printing a default would lock its table.
      AND EXISTS (
          SELECT FROM pg_partition_ancestors(c.oid) ancestor
          JOIN pg_attribute a ON (a.attrelid, a.attname) = (ancestor.relid, key)
          JOIN pg_attrdef def ON (def.adrelid, def.adnum) = (a.attrelid, a.attnum)
          JOIN pg_depend d ON (d.classid, d.objid) = ('pg_attrdef'::regclass, def.oid)
          WHERE (d.refclassid, d.refobjid) = ('pg_proc'::regclass, '@extschema@.snowflake_next()'::regprocedure))
      -- Last year's partition, itself cut into months, gets no new IDs.
      AND NOT EXISTS (
          SELECT FROM pg_partition_ancestors(c.oid) ancestor JOIN pg_inherits i ON i.inhrelid = ancestor.relid
          WHERE CASE WHEN snowflake_internal.partition_key(i.inhparent) = key THEN EXISTS (
              SELECT FROM snowflake_internal.partition_ranges(i.inhparent)
              WHERE part = i.inhrelid AND NOT ids @> id::numeric) END)
$$;
COMMENT ON FUNCTION snowflake_internal.tables_sliced_for(bigint) IS
    'The tables that are range-partitioned on a snowflake default and can be sent this ID';

CREATE OR REPLACE FUNCTION snowflake_internal.partition_problems() RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE plpgsql STABLE PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO' SET lock_timeout = '1ms'
AS $$
DECLARE
    present CONSTANT timestamptz := statement_timestamp();
    present_id bigint;
    layout_end timestamptz;
    tbl regclass;
    default_partition regclass;
    covered numrange;
    covered_until timestamptz;
    last_slice interval;
BEGIN
    BEGIN
        present_id := @extschema@.snowflake_min(present);
        layout_end := (@extschema@.snowflake_layout_info()).expires_at;
    EXCEPTION WHEN OTHERS THEN
        -- Without a layout, bounds have no times. snowflake_check() has its own row for that.
        RETURN;
    END;
    FOR tbl IN SELECT t FROM snowflake_internal.tables_sliced_for(present_id) t ORDER BY t::text LOOP
        default_partition := (SELECT nullif(partdefid, 0) FROM pg_partitioned_table WHERE partrelid = tbl);
        -- A table that has only a default partition is not being sliced.
        CONTINUE WHEN default_partition IS NOT NULL
                  AND NOT EXISTS (SELECT FROM snowflake_internal.partition_ranges(tbl));
        SELECT run INTO covered
        FROM unnest((SELECT range_agg(ids) FROM snowflake_internal.partition_ranges(tbl))) run
        WHERE run @> present_id::numeric;
        covered_until := snowflake_internal.bound_time(upper(covered));
        SELECT covered_until - snowflake_internal.bound_time(lower(ids)) INTO last_slice
        FROM snowflake_internal.partition_ranges(tbl) WHERE upper(ids) = upper(covered);
        CONTINUE WHEN upper_inf(covered) OR covered_until >= layout_end
                   OR covered_until >= present + least(2 * last_slice, '3 days');

        severity := 'warning';
        problem := CASE WHEN covered IS NULL THEN format('table %s has run out of partitions', tbl)
                        ELSE format('table %s runs out of partitions at %s', tbl, covered_until) END;
        hint := 'Schedule snowflake_maintain_partitions(), or give it a longer "ahead". Without a partition, '
                || coalesce('new rows go to ' || default_partition::text || '.', 'inserts fail.');
        RETURN NEXT;
    END LOOP;
EXCEPTION WHEN lock_not_available THEN
    -- Only a catalog or one of our own sequences can be in the way, and a health check must not hang.
    RETURN;
END
$$;
COMMENT ON FUNCTION snowflake_internal.partition_problems() IS
    'A warning for each table that is about to run out of partitions';
