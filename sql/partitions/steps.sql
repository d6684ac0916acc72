-- Cutting time into steps. The arithmetic is in UTC, so that every session gets the same bounds.

-- The partitions for the steps that meet the time from start to stop. Bound n is origin + n * step,
-- and n may be negative.
CREATE OR REPLACE FUNCTION snowflake_internal.time_steps(
    origin timestamptz, step interval, start timestamptz, stop timestamptz)
    RETURNS TABLE (suffix text, ids numrange)
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    max_steps CONSTANT integer := 10000;
    layout CONSTANT record := @extschema@.snowflake_layout_info();
    tick CONSTANT interval :=
        @extschema@.snowflake_time(@extschema@.snowflake_max(layout.epoch) + 1) - layout.epoch;
    name_format CONSTANT text := CASE WHEN step < '1 day' THEN 'YYYYMMDD_HH24MISS' ELSE 'YYYYMMDD' END;
    -- Months that begin east of Greenwich have their bounds on the last day in UTC. Counting from
    -- the next day keeps them there.
    shift CONSTANT interval :=
        CASE WHEN step = date_trunc('month', step) AND extract(day FROM origin + interval '1 day') = 1
             THEN '1 day' ELSE '0' END;
    skipped bigint;
    step_start timestamptz;
    step_stop timestamptz;
BEGIN
    IF step < tick THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('step %s is shorter than one tick', step),
            HINT = format('Use a step of at least %s.', tick);
    END IF;
    -- Months differ in length, so the division is only an estimate.
    skipped := div(extract(epoch FROM start - origin), extract(epoch FROM step));
    WHILE origin + shift + skipped * step - shift <= start LOOP
        skipped := skipped + 1;
    END LOOP;
    LOOP
        skipped := skipped - 1;
        step_start := origin + shift + skipped * step - shift;
        EXIT WHEN step_start <= start;
    END LOOP;
    FOR n IN 1..max_steps LOOP
        EXIT WHEN step_start >= stop;
        -- Multiplied, because a month added again and again drifts from the 31st to the 28th.
        step_stop := origin + shift + (skipped + n) * step - shift;
        suffix := '_p' || to_char(step_start, name_format);
        ids := numrange(@extschema@.snowflake_min(step_start), @extschema@.snowflake_min(step_stop));
        IF isempty(ids) THEN
            RAISE datetime_field_overflow USING
                MESSAGE = format('the partition from %s is outside the layout', step_start),
                HINT = format('Stay between %s and %s.', layout.epoch, layout.expires_at);
        END IF;
        RETURN NEXT;
        step_start := step_stop;
    END LOOP;
    IF step_start < stop THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('a step of %s from %s to %s makes more than %s partitions',
                             step, start, stop, max_steps),
            HINT = 'Use a longer step or a shorter time.';
    END IF;
END
$$;
