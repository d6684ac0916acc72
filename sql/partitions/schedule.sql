-- Which slices snowflake_maintain_partitions() creates, and which partitions it retires.

-- IDs from an old sequence are small numbers, which decode to the first moments of the epoch.
CREATE OR REPLACE FUNCTION snowflake_internal.is_legacy_bound(bound numeric) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT bound IS NULL OR bound <= @extschema@.snowflake_min(epoch + interval '24 hours')
    FROM @extschema@.snowflake_layout_info()
$$;
COMMENT ON FUNCTION snowflake_internal.is_legacy_bound(numeric) IS
    'Whether a lower bound is MINVALUE or within a day of the epoch';

CREATE OR REPLACE FUNCTION snowflake_internal.missing_slices(tbl regclass, step interval, ahead interval, keep interval)
    RETURNS TABLE (suffix text, ids numrange)
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    -- It begins a year and is a Monday, so that weeks, months and quarters all come out round.
    round_origin CONSTANT timestamptz := '2001-01-01 00:00Z';
    -- Past slices are empty. Thousands would overflow the lock table, and so block today's too.
    max_past_slices CONSTANT integer := 500;
    last_id CONSTANT numeric := @extschema@.snowflake_min(now() + ahead);
    stop CONSTANT timestamptz := least(now() + ahead + step, (@extschema@.snowflake_layout_info()).expires_at);
    gap numrange;
    origin timestamptz;
    shift interval;
    start timestamptz;
BEGIN
    -- Usually there is one gap, above the last bound. A partition far in the future makes another.
    FOR gap IN
        SELECT uncovered
        FROM unnest('{(,)}'::nummultirange -
                    (SELECT coalesce(range_agg(r.ids), '{}') FROM snowflake_internal.partition_ranges(tbl) r)) uncovered
        WHERE uncovered && numrange(@extschema@.snowflake_min(now()), last_id, '[]')
    LOOP
        origin := round_origin;
        start := now();
        IF NOT snowflake_internal.is_legacy_bound(lower(gap)) THEN
            origin := snowflake_internal.bound_time(lower(gap));
            IF upper_inf(gap) AND keep IS NOT NULL THEN
                start := now() - least(keep, max_past_slices * step);
            END IF;
        END IF;
        -- Months that begin east of Greenwich have their bounds on the last day in UTC.
        shift := CASE WHEN snowflake_internal.is_whole_months(step) AND extract(day FROM origin + interval '1 day') = 1
                      THEN '1 day' ELSE '0' END;
        RETURN QUERY
            SELECT s.suffix, numrange(low, high) * gap
            FROM snowflake_internal.slices(origin, shift, step, start, stop) s
            WHERE numrange(low, high) && gap AND high > @extschema@.snowflake_min(start) AND low <= last_id;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.missing_slices(regclass, interval, interval, interval) IS
    'The slices that a table lacks, oldest first';

CREATE OR REPLACE FUNCTION snowflake_internal.expired_partitions(tbl regclass, keep interval)
    RETURNS TABLE (part regclass, ids numrange)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
    SELECT part, ids FROM snowflake_internal.partition_ranges(tbl) JOIN pg_inherits ON inhrelid = part
    WHERE upper(ids) <= @extschema@.snowflake_min(now() - keep)
      AND NOT snowflake_internal.is_legacy_bound(lower(ids))
      -- Whoever began to detach it means to keep it.
      AND NOT inhdetachpending
    ORDER BY ids
$$;
COMMENT ON FUNCTION snowflake_internal.expired_partitions(regclass, interval) IS
    'The partitions whose every ID is older than this, oldest first';

-- A script that draws from every sequence marks both words as set. A real shape also has the
-- version of its format, from bit 59 up.
CREATE OR REPLACE FUNCTION snowflake_internal.is_layout_remembered() RETURNS boolean
    LANGUAGE sql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT epoch.is_called AND shape.is_called AND shape.last_value >> 59 > 0
    FROM @extschema@.snowflake_layout_epoch epoch, @extschema@.snowflake_layout_shape shape
$$;
COMMENT ON FUNCTION snowflake_internal.is_layout_remembered() IS
    'Whether the layout is the one of this database''s IDs, and not merely the configured one';
