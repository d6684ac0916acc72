-- Which partitions snowflake_maintain_partitions() creates, and which it retires.

-- IDs from an old sequence are small numbers, which decode to the first moments of the epoch.
CREATE OR REPLACE FUNCTION snowflake_internal.is_legacy_bound(bound numeric) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT bound IS NULL OR bound <= @extschema@.snowflake_min(epoch + interval '24 hours')
    FROM @extschema@.snowflake_layout_info()
$$;

-- Past time gets no partitions. The gap that this leaves is how later runs know that the clock may
-- have jumped.
CREATE OR REPLACE FUNCTION snowflake_internal.coming_partitions(tbl regclass, step interval, ahead interval)
    RETURNS TABLE (suffix text, ids numrange)
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    -- It begins a year and is a Monday, so that weeks, months and quarters all come out round.
    round_origin CONSTANT timestamptz := '2001-01-01 00:00Z';
    wanted CONSTANT numrange :=
        numrange(@extschema@.snowflake_min(now()), @extschema@.snowflake_min(now() + ahead), '[]');
    stop CONSTANT timestamptz := least(now() + ahead + step, (@extschema@.snowflake_layout_info()).expires_at);
    gap numrange;
    origin timestamptz;
BEGIN
    -- Usually there is one gap, above the last bound. A partition far in the future makes another.
    FOR gap IN SELECT g FROM snowflake_internal.partition_gaps(tbl) g WHERE g && wanted LOOP
        origin := CASE WHEN snowflake_internal.is_legacy_bound(lower(gap)) THEN round_origin
                       ELSE snowflake_internal.bound_time(lower(gap)) END;
        RETURN QUERY SELECT s.suffix, s.ids * gap FROM snowflake_internal.time_steps(origin, step, now(), stop) s
                     WHERE s.ids && (gap * wanted);
    END LOOP;
END
$$;

-- The partitions that look expired, oldest first, with any reason to doubt that. A gap before the
-- present may be missed runs, a jump of the clock, or bounds from another layout. All that is sure of
-- the rows before it is that they are older than the first partition that was created after them. So
-- they are held until that one has expired. `planned` is what a dry run would have created.
CREATE OR REPLACE FUNCTION snowflake_internal.partitions_past_keep(
    tbl regclass, step interval, keep interval, planned nummultirange)
    RETURNS TABLE (part regclass, ids numrange, held_because text)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE
    SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO'
AS $$
    WITH existing AS MATERIALIZED (SELECT * FROM snowflake_internal.partition_ranges(tbl)),
    clock AS MATERIALIZED (
        SELECT @extschema@.snowflake_min(now()) AS present, @extschema@.snowflake_min(now() - keep) AS cutoff),
    doubt AS MATERIALIZED (
        SELECT gap, format(
                   'no partition covers %s to %s, so the clock may have jumped or the layout changed; if that time '
                   'really passed, run SELECT %s.snowflake_create_partitions(%L, %1$L, %2$L, %5$L)',
                   start, stop, '@extschema@', tbl, stop - start) AS reason
        FROM clock, unnest((SELECT '{(,)}' - range_agg(ids) - planned FROM existing)) gap,
             snowflake_internal.bound_time(lower(gap)) start,
             snowflake_internal.bound_time(least(upper(gap), present)) stop
        -- A jump leaves out whole steps. Hand-made bounds may leave out an ID or an hour.
        WHERE lower(gap) <= present AND stop - start >= step / 2
          AND (SELECT upper(ids) <= cutoff FROM existing WHERE ids >> gap AND lower(ids) <= present
                 -- One from an earlier jump is older than those created since the clock was corrected.
                 AND part > ALL (SELECT part FROM existing WHERE upper(ids) = lower(gap))
               ORDER BY part LIMIT 1) IS NOT TRUE)
    SELECT part, ids, (SELECT reason FROM doubt WHERE ids << gap ORDER BY gap DESC LIMIT 1)
    FROM clock, existing JOIN pg_inherits ON inhrelid = part
    -- Whoever began to detach it means to keep it.
    WHERE CASE WHEN upper(ids) <= cutoff THEN NOT (inhdetachpending OR snowflake_internal.is_legacy_bound(lower(ids))) END
    ORDER BY ids
$$;
