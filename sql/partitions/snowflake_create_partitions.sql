CREATE OR REPLACE FUNCTION snowflake_internal.create_partitions(
    tbl regclass, start timestamptz, stop timestamptz, step interval, callers_path text) RETURNS SETOF regclass
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
DECLARE
    parent CONSTANT record := snowflake_internal.begin_slicing(tbl, dry_run => false);
    slice record;
    qualified text;
    default_partition regclass;
BEGIN
    PERFORM snowflake_internal.refuse_drifting_months(start, stop, step);
    FOR slice IN
        WITH existing AS MATERIALIZED (SELECT * FROM snowflake_internal.partition_ranges(tbl))
        SELECT parent.base_name || suffix AS slice_name, low, high,
               (SELECT string_agg(part::text, ', ' ORDER BY ids) FROM existing
                WHERE ids && numrange(low, high)) AS overlapping
        FROM snowflake_internal.slices(start, '0', step, start, stop)
        WHERE numrange(low, high) NOT IN (SELECT ids FROM existing)
        ORDER BY low
    LOOP
        qualified := format('%s.%I', parent.schema, slice.slice_name);
        IF slice.overlapping IS NOT NULL THEN
            RAISE invalid_object_definition USING
                MESSAGE = format('partition %s would overlap %s', qualified, slice.overlapping),
                HINT = 'Keep the step of earlier runs and start on one of their bounds, '
                       'or use snowflake_maintain_partitions(), which continues from the last bound.';
        ELSIF NOT snowflake_internal.is_name_free(parent.schema, slice.slice_name) THEN
            RAISE duplicate_table USING
                MESSAGE = format('partition name %s is taken', qualified),
                HINT = 'Rename or drop what has it. Names go down to seconds, so a step must too.';
        END IF;
        default_partition := snowflake_internal.default_holding(tbl, slice.low, slice.high, callers_path);
        IF default_partition IS NOT NULL THEN
            RAISE check_violation USING
                MESSAGE = format('default partition %s has rows that belong in %s', default_partition, qualified),
                HINT = format('Move the rows with %I from %s to below %s out of it first.',
                              snowflake_internal.partition_key(tbl), slice.low, slice.high);
        END IF;
        PERFORM snowflake_internal.attach_slice(tbl, qualified, slice.low, slice.high, callers_path);
        RETURN NEXT qualified::regclass;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.create_partitions(regclass, timestamptz, timestamptz, interval, text) IS
    'The work of snowflake_create_partitions';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_create_partitions(
    tbl regclass, start timestamptz, stop timestamptz, step interval) RETURNS SETOF regclass
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
AS $$
BEGIN
    RETURN QUERY SELECT * FROM snowflake_internal.create_partitions(
        tbl, start, stop, step, pg_catalog.current_setting('search_path'));
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_create_partitions(regclass, timestamptz, timestamptz, interval) IS
    'Creates the missing time slices of a table that is range-partitioned on its ID';
