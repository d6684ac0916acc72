-- The part of snowflake_check() that looks at partitioned tables.

CREATE OR REPLACE FUNCTION snowflake_internal.tables_partitioned_by_id() RETURNS SETOF regclass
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
          WHERE d.refclassid = 'pg_proc'::regclass AND d.refobjid IN (
              '@extschema@.snowflake_next()'::regprocedure, '@extschema@.snowflake_nextval()'::regprocedure))
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.partition_problems() RETURNS TABLE (severity text, problem text, hint text)
    LANGUAGE plpgsql STABLE
    SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO'
    SET quote_all_identifiers = off SET lock_timeout = '1ms'
AS $$
DECLARE
    present CONSTANT timestamptz := statement_timestamp();
    present_id bigint;
    layout_end timestamptz;
    tbl regclass;
    default_partition regclass;
    covered numrange;
    covered_until timestamptz;
    last_length interval;
BEGIN
    severity := 'warning';
    BEGIN
        present_id := @extschema@.snowflake_min(present);
        layout_end := (@extschema@.snowflake_layout_info()).expires_at;
    EXCEPTION WHEN OTHERS THEN
        -- Without a layout, bounds have no times. snowflake_check() has its own row for that.
        RETURN;
    END;
    FOR tbl IN SELECT t FROM snowflake_internal.tables_partitioned_by_id() t ORDER BY t::text LOOP
        -- Last year's partition, itself cut into months, gets no new IDs.
        CONTINUE WHEN EXISTS (
            SELECT FROM pg_partition_ancestors(tbl) ancestor JOIN pg_inherits ON inhrelid = relid
            WHERE CASE WHEN snowflake_internal.partition_key(inhparent) = snowflake_internal.partition_key(tbl)
                       THEN EXISTS (SELECT FROM snowflake_internal.partition_ranges(inhparent)
                                    WHERE part = inhrelid AND NOT ids @> present_id::numeric) END);
        default_partition := (SELECT nullif(partdefid, 0) FROM pg_partitioned_table WHERE partrelid = tbl);
        -- A table that has only a default partition is not meant to have others.
        CONTINUE WHEN ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = tbl) = ARRAY[default_partition::oid];
        SELECT run INTO covered
        FROM unnest((SELECT range_agg(ids) FROM snowflake_internal.partition_ranges(tbl))) run
        WHERE run @> present_id::numeric;
        covered_until := snowflake_internal.bound_time(upper(covered));
        SELECT covered_until - snowflake_internal.bound_time(lower(ids)) INTO last_length
        FROM snowflake_internal.partition_ranges(tbl) WHERE upper(ids) = upper(covered);
        CONTINUE WHEN upper_inf(covered) OR covered_until >= layout_end
                   OR covered_until >= present + least(2 * last_length, '3 days');

        problem := CASE WHEN covered IS NULL THEN format('table %s has run out of partitions', tbl)
                        ELSE format('table %s runs out of partitions at %s', tbl, covered_until) END;
        hint := 'Schedule snowflake_maintain_partitions(), or give it a longer "ahead". Without a partition, '
                || coalesce('new rows go to ' || default_partition::text || '.', 'inserts fail.');
        RETURN NEXT;
    END LOOP;
    FOR tbl IN
        SELECT DISTINCT c.oid FROM pg_class c, pg_partition_ancestors(c.oid)
        WHERE relispartition AND relpersistence <> 't'
          AND (relid IN (SELECT snowflake_internal.tables_partitioned_by_id())
               -- Where a table is given its IDs, only the names show that we created its partitions.
               OR relname ~ '_p[0-9]{8}(_|$)' AND snowflake_internal.partition_key(relid) IS NOT NULL)
        ORDER BY 1
    LOOP
        problem := format('partition %s allows more access than its parent', tbl);
        hint := 'Run: ' || nullif(array_to_string(snowflake_internal.closing_statements(tbl), '; '), '');
        IF hint IS NOT NULL THEN
            RETURN NEXT;
        END IF;
    END LOOP;
EXCEPTION WHEN lock_not_available THEN
    -- A health check must not hang.
    RETURN;
END
$$;
