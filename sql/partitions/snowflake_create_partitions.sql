-- Each gap is cut in step with a partition beside it, if that is one step long.
CREATE OR REPLACE FUNCTION snowflake_internal.missing_partitions(
    tbl regclass, start timestamptz, stop timestamptz, step interval) RETURNS TABLE (suffix text, ids numrange)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
    SELECT suffix, ids * gap
    FROM snowflake_internal.partition_gaps(tbl) gap,
         greatest(start, snowflake_internal.bound_time(lower(gap))) gap_start,
         least(stop, snowflake_internal.bound_time(upper(gap)) + step) gap_stop,
         coalesce((SELECT min(CASE WHEN ids << gap THEN low + step ELSE low END)
                   FROM snowflake_internal.partition_ranges(tbl), snowflake_internal.bound_time(lower(ids)) low
                   WHERE ids -|- gap AND upper(ids) = @extschema@.snowflake_min(low + step)), gap_start) origin,
         snowflake_internal.time_steps(origin, step, gap_start, gap_stop)
    WHERE gap_start < gap_stop AND ids && gap
    ORDER BY 2
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.create_partitions(
    tbl regclass, start timestamptz, stop timestamptz, step interval, callers_path text) RETURNS SETOF regclass
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
DECLARE
    suffix text;
    new_ids numrange;
    qualified text;
    default_partition regclass;
BEGIN
    IF NOT (isfinite(start) AND isfinite(stop) AND start <= stop) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot partition the time from %s to %s', start, stop),
            HINT = 'Give finite times, the earlier first.';
    END IF;
    PERFORM snowflake_internal.refuse_bad_span('step', step, '0');
    PERFORM snowflake_internal.begin_partitioning(tbl, dry_run => false);
    FOR suffix, new_ids IN SELECT * FROM snowflake_internal.missing_partitions(tbl, start, stop, step) LOOP
        qualified := snowflake_internal.new_partition_name(tbl, suffix);
        default_partition := snowflake_internal.default_holding(tbl, new_ids, callers_path);
        IF default_partition IS NOT NULL THEN
            RAISE check_violation USING
                MESSAGE = format('default partition %s has rows that belong in %s', default_partition, qualified),
                HINT = format('Move the rows with %I from %s to below %s out of it first.',
                              snowflake_internal.partition_key(tbl), lower(new_ids), upper(new_ids));
        END IF;
        PERFORM snowflake_internal.attach_partition(tbl, qualified, new_ids, callers_path);
        RETURN NEXT qualified::regclass;
    END LOOP;
END
$$;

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
    'Creates the missing partitions of a table that is range-partitioned on its ID';
