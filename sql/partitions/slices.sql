-- Cutting time into slices. The arithmetic is in UTC, so that every session gets the same bounds.

-- Bound n is origin + n * step. Adding `shift` first and taking it off afterwards keeps bounds on
-- the last day of their months. The slices that end by `start` are skipped.
CREATE OR REPLACE FUNCTION snowflake_internal.slices(
    origin timestamptz, shift interval, step interval, start timestamptz, stop timestamptz)
    RETURNS TABLE (suffix text, slice_stop timestamptz, low bigint, high bigint)
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    max_slices CONSTANT integer := 10000;
    layout CONSTANT record := @extschema@.snowflake_layout_info();
    tick CONSTANT interval :=
        @extschema@.snowflake_time(@extschema@.snowflake_max(layout.epoch) + 1) - layout.epoch;
    name_format CONSTANT text := CASE WHEN step < '1 day' THEN 'YYYYMMDD_HH24MISS' ELSE 'YYYYMMDD' END;
    skipped bigint := 0;
    slice_start timestamptz := origin;
BEGIN
    IF NOT (isfinite(start) AND isfinite(stop) AND start <= stop) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot slice the time from %s to %s', start, stop),
            HINT = 'Give finite times, the earlier first.';
    END IF;
    -- Half the way each time, because months differ in length and a division could overshoot.
    WHILE slice_start < start AND origin + shift + (skipped + 1) * step - shift <= start LOOP
        skipped := skipped + greatest(1, div(extract(epoch FROM start - slice_start), 2 * extract(epoch FROM step)));
        slice_start := origin + shift + skipped * step - shift;
    END LOOP;
    FOR n IN 1..max_slices LOOP
        EXIT WHEN slice_start >= stop;
        -- Multiplied, because a month added again and again drifts from the 31st to the 28th.
        slice_stop := origin + shift + (skipped + n) * step - shift;
        IF slice_stop < slice_start + tick THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('step %s is shorter than one tick', step),
                HINT = format('Use a step of at least %s.', tick);
        END IF;
        suffix := '_p' || to_char(slice_start, name_format);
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
COMMENT ON FUNCTION snowflake_internal.slices(timestamptz, interval, interval, timestamptz, timestamptz) IS
    'The name suffixes and ID ranges of time slices';

CREATE OR REPLACE FUNCTION snowflake_internal.is_whole_months(step interval) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT step = date_trunc('month', step)
$$;
COMMENT ON FUNCTION snowflake_internal.is_whole_months(interval) IS 'Whether a step has no days or time';

-- Midnight of 1 March in Berlin is 28 February in UTC, and a month after that is 28 March.
CREATE OR REPLACE FUNCTION snowflake_internal.refuse_drifting_months(start timestamptz, stop timestamptz, step interval)
    RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    missed timestamptz;
BEGIN
    IF extract(day FROM start) = 1 AND snowflake_internal.is_whole_months(step) THEN
        -- An hour's miss is only daylight saving time.
        SELECT min(slice_stop) INTO missed FROM snowflake_internal.slices(start, '0', step, start, stop)
        WHERE 1 NOT IN (extract(day FROM slice_stop - interval '1 hour'),
                        extract(day FROM slice_stop + interval '1 hour'), extract(day FROM slice_stop));
    END IF;
    IF missed IS NOT NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('months are counted in UTC, so a slice would end at %s and not on the 1st', missed),
            DETAIL = format('The start is the 1st in time zone %s, but %s in UTC.',
                            current_setting('timezone'), start AT TIME ZONE 'UTC'),
            HINT = format('Give the times in UTC, such as ''%s 00:00 UTC''.', to_char(start, 'YYYY-MM-DD'));
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_drifting_months(timestamptz, timestamptz, interval) IS
    'Refuses monthly slices that start on the session''s 1st and would not stay there';
