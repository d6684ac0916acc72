-- Time slices for a table that is range-partitioned on its ID.

CREATE FUNCTION snowflake_internal.slices(base_name text, start timestamptz, stop timestamptz, step interval)
    RETURNS TABLE (slice_name text, low bigint, high bigint)
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    max_slices CONSTANT integer := 10000;
    layout CONSTANT record := @extschema@.snowflake_layout_info();
    tick CONSTANT interval :=
        @extschema@.snowflake_time(@extschema@.snowflake_max(layout.epoch) + 1) - layout.epoch;
    suffix CONSTANT text := CASE WHEN step < '1 day' THEN 'YYYYMMDD_HH24MISS' ELSE 'YYYYMMDD' END;
    slice_start timestamptz := start;
    slice_stop timestamptz;
BEGIN
    IF NOT (isfinite(start) AND isfinite(stop) AND start <= stop) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot slice the time from %s to %s', start, stop),
            HINT = 'Give finite times, the earlier first.';
    END IF;
    FOR n IN 1..max_slices LOOP
        EXIT WHEN slice_start >= stop;
        -- Multiplied, because a month added again and again drifts from the 31st to the 28th.
        slice_stop := start + n * step;
        IF slice_stop < slice_start + tick THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('step %s is shorter than one tick', step),
                HINT = format('Use a step of at least %s.', tick);
        END IF;
        slice_name := base_name || '_p' || to_char(slice_start, suffix);
        low := @extschema@.snowflake_min(slice_start);
        high := @extschema@.snowflake_min(slice_stop);
        IF low = high THEN
            RAISE datetime_field_overflow USING
                MESSAGE = format('the slice from %s is outside the layout', slice_start),
                HINT = format('Stay between %s and %s.', layout.epoch, layout.expires_at);
        END IF;
        RETURN NEXT;
        slice_start := slice_stop;
    END LOOP;
    IF slice_start < stop THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('a step of %s from %s to %s makes more than %s slices',
                             step, start, stop, max_slices),
            HINT = 'Use a longer step or a shorter time.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.slices(text, timestamptz, timestamptz, interval) IS
    'The names and ID ranges of time slices';
